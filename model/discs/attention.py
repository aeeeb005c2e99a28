"""What the attention model adds to the Kalman filters of `kernel`. See docs/reference/model-attention.md.

As there, each `Lanes` value stands for many runs at once, and velocities are in degrees per sample.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compilation import inlined, kernel
from model.discs.settings import AttentionSettings
from model.lanes import Lanes, full, where
from model.stimulus import FloatArray

BOUMA = 0.5
"""Objects crowd each other within about half their eccentricity (Bouma 1970)."""
FOVEA_DEG = 1.0
"""Added to eccentricity, so that the crowding zone does not vanish at the point of gaze."""


class Attention(NamedTuple):
    """The model's terms on one trial. None of them depends on gaze, or on which objects are targets."""

    process_variance: FloatArray
    """(steps,): q."""
    shift_deg: FloatArray
    """(steps, objects): how far each object was seen to move since the step before."""
    paths_deg: FloatArray
    """(objects, 2, steps). Hidden objects are infinitely far away."""
    speed_prior_variance: float
    crowding_cost: float
    capacity: float
    overload_rate: float
    """Per sample."""
    slip_per_deg: float


class Effort(NamedTuple):
    """What each gaze asks of attention, over the steps that are to be run."""

    demand: FloatArray
    """(gazes, steps, objects)."""
    midline_deg: FloatArray
    """(gazes, steps): the x of gaze, which parts the hemifields."""


class Hold(NamedTuple):
    """How firmly one filter keeps its target."""

    grip: Lanes
    """An exponential random number, less every hazard so far. At zero the target is dropped."""
    demand: Lanes


def attention_on(
    model: AttentionSettings, xy_deg: FloatArray, visible: NDArray[np.bool_], rate_hz: float, least_q: float
) -> Attention:
    """From the objects as they are seen at each step. A step's terms use no later step."""
    steps, objects = visible.shape
    mean_turn, shift_deg = np.zeros(steps), np.zeros((steps, objects), np.float32)
    paths_deg = np.empty((objects, 2, steps), np.float32)
    _fill_motion(xy_deg, visible, mean_turn, shift_deg, paths_deg)
    return Attention(
        least_q + model.process_gain * mean_turn,
        shift_deg,
        paths_deg,
        (model.speed_prior_deg_s / rate_hz) ** 2,
        model.crowding_cost,
        model.hemifield_capacity,
        model.overload_rate_per_s / rate_hz,
        model.slip_per_deg,
    )


@kernel
def _fill_motion(
    xy: FloatArray, visible: NDArray[np.bool_], mean_turn: FloatArray, shift: FloatArray, paths: FloatArray
) -> None:
    """From xy (steps, objects, 2), fill `shift` and `paths` as in `Attention`, and mean_turn (steps,).

    That is the mean so far of the squared change in an object's shift, along one axis.
    """
    turns, seen = 0.0, 0
    for t in range(len(xy)):
        for m in range(xy.shape[1]):
            for axis in range(2):
                paths[m, axis, t] = xy[t, m, axis] if visible[t, m] else np.inf
            if t and visible[t, m] and visible[t - 1, m]:
                dx, dy = xy[t, m, 0] - xy[t - 1, m, 0], xy[t, m, 1] - xy[t - 1, m, 1]
                shift[t, m] = np.sqrt(dx * dx + dy * dy)
                if t > 1 and visible[t - 2, m]:
                    dx, dy = (
                        dx - (xy[t - 1, m, 0] - xy[t - 2, m, 0]),
                        dy - (xy[t - 1, m, 1] - xy[t - 2, m, 1]),
                    )
                    turns, seen = turns + (dx * dx + dy * dy), seen + 2
        mean_turn[t] = turns / max(seen, 1)


def effort_under(attention: Attention, gaze_deg: FloatArray, first_step: int) -> Effort:
    """For gazes (gazes, steps, 2) that begin at `first_step`."""
    gaze_deg = np.ascontiguousarray(gaze_deg.swapaxes(1, 2), np.float32)
    gazes, _, steps = gaze_deg.shape
    paths_deg = np.ascontiguousarray(attention.paths_deg[..., first_step : first_step + steps])
    demand = np.empty((gazes, steps, len(paths_deg)), np.float32)
    _fill_demand(paths_deg, gaze_deg, attention.crowding_cost, demand, *np.empty((2, steps), np.float32))
    return Effort(demand, gaze_deg[:, 0].copy())


@kernel
def _fill_demand(
    xy: FloatArray, gaze: FloatArray, cost: float, demand: FloatArray, zone: FloatArray, crowd: FloatArray
) -> None:
    """An object's demand: 1, and `cost` for each other object in its crowding zone, whose edge is soft.

    Steps are the last axis, and everything is float32, so that the inner loops vectorise.
    """
    gazes, steps, objects = demand.shape
    for g in range(gazes):
        for m in range(objects):
            for t in range(steps):
                dx, dy = xy[m, 0, t] - gaze[g, 0, t], xy[m, 1, t] - gaze[g, 1, t]
                radius = np.float32(BOUMA) * (np.sqrt(dx * dx + dy * dy) + np.float32(FOVEA_DEG))
                zone[t], crowd[t] = (radius * radius) * (radius * radius), 0
            for other in range(objects):
                if other != m:
                    for t in range(steps):
                        dx, dy = xy[m, 0, t] - xy[other, 0, t], xy[m, 1, t] - xy[other, 1, t]
                        squared = dx * dx + dy * dy
                        crowd[t] += zone[t] / (zone[t] + squared * squared)
            for t in range(steps):
                demand[g, t, m] = 1 + cost * crowd[t]


@inlined
def trust_in_velocity(velocity_variance: Lanes, attention: Attention) -> Lanes:
    """The share of a velocity that is left when it is combined with a prior that objects move slowly."""
    return attention.speed_prior_variance / (attention.speed_prior_variance + velocity_variance)


@inlined
def strain(
    held: Lanes, believed_shift: Lanes, demand: FloatArray, shift: FloatArray, objects: FloatArray
) -> tuple[Lanes, Lanes]:
    """The demand and shift of the object that a filter holds. One that coasts has 1, and its own shift."""
    own_demand, own_shift = full(1), believed_shift
    for m in range(len(objects)):
        is_held = held == objects[m]
        own_demand, own_shift = where(is_held, demand[m], own_demand), where(is_held, shift[m], own_shift)
    return own_demand, own_shift


@inlined
def overload(total_demand: Lanes, attention: Attention) -> Lanes:
    """The hazard for each unit of demand in a hemifield. In sum it is the rate times the excess demand."""
    excess = total_demand - attention.capacity
    return where(0 < excess, attention.overload_rate * excess / total_demand, 0)  # noqa: SIM300
