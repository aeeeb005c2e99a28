"""The disc model's loop: observe, predict, assign, update (Upadhyayula & Flombaum 2020, section 4.2).

Equation numbers are the paper's. Lengths are in degrees, and velocities in degrees per sample. Each `Lanes`
value stands for many runs at once, so a choice that differs between runs is `where(condition, a, b)`.
To assign is to find the `nearest` and then to `settle`, both in `matching`.
The attention model is the same loop, with `expect_slow` before each step and `let_go` after it.
"""

from typing import Any, NamedTuple

import numpy as np

from model.compilation import announce_compilation, compiled, inlined, kernel
from model.discs.attention import Attention, Hold, overload, strain, trust_in_velocity
from model.discs.matching import Observation, Point, View, nearest, settle
from model.discs.records import Filter, Scratch, records_in
from model.discs.settings import RELEASED_PX_PER_DEG
from model.history import keep_belief
from model.lanes import Lanes, bits, choose, full, records, sqrt, where
from model.stimulus import FloatArray, IntArray

PAPER, RELEASED, KALMAN = range(3)
GATE_SD = 3
"""A coasting filter wakes for an object that comes out within this many SD of where it expects one."""
_FAR_DEG = 1e6  # where hidden objects are put, so that no filter is given one


class Rules(NamedTuple):
    """What differs between the variants."""

    variant: int
    position_q: float
    velocity_q: float
    hiding: bool
    """Whether any object is ever hidden. A hidden object's σ is infinite."""


@kernel
def run_steps(
    state: FloatArray,
    first_step: int,
    xy_deg: FloatArray,
    sd_deg: FloatArray,
    noise: FloatArray,
    targets: IntArray,
    rules: Rules,
    attention: Attention | None,
    effort: Any,
    room: Scratch,
    history: FloatArray,
) -> None:
    """Advance every run under every gaze, in place, over the steps that sd_deg covers.

    state is (gazes, blocks, rows, LANES); a block is LANES runs.
    xy_deg is (all steps, objects, 2), sd_deg is (gazes, steps, objects), and noise is (blocks, all steps,
    objects, 2, LANES). `attention` comes with its `Effort`. Where it is None, its steps are compiled away.
    history, unless it is empty, is from `empty_history`, for all steps, and receives the beliefs.
    """
    seen_before = records(Point, room.seen_before)
    for block in range(len(noise)):
        for gaze in range(len(sd_deg)):
            filters, assigned, holds, seen = records_in(state[gaze, block], len(targets))
            for step in range(first_step, first_step + sd_deg.shape[1]):
                xy, sd = xy_deg[step], sd_deg[gaze, step - first_step]
                draws = records(Point, noise[block, step])
                if rules.variant == RELEASED or rules.hiding:
                    for m in range(len(seen)):
                        seen_before[m] = seen[m]
                for m in range(len(seen)):
                    seen[m] = observe(xy[m, 0], xy[m, 1], sd[m], draws[m])

                if attention is not None:
                    q = attention.process_variance[step]
                    rules = Rules(rules.variant, q, q, rules.hiding)
                    for i in range(len(filters)):
                        filters[i] = expect_slow(filters[i], attention)

                view = View(seen, sd, room.objects)
                if rules.hiding:
                    _step_with_hidden(filters, assigned, view, step, targets, rules, room)
                else:
                    _step(filters, assigned, view, step, targets, rules, room)

                if attention is not None:
                    demand, shift = effort.demand[gaze, step - first_step], attention.shift_deg[step]
                    for i in range(len(filters)):
                        speed = sqrt(filters[i].vx * filters[i].vx + filters[i].vy * filters[i].vy)
                        own, moved = strain(assigned[i].object, speed, demand, shift, room.objects)
                        holds[i] = Hold(holds[i].grip - attention.slip_per_deg * moved, own)
                    let_go(filters, holds, effort.midline_deg[gaze, step - first_step], step, attention)

                if len(history):
                    for i in range(len(filters)):
                        f, believed = filters[i], history[gaze, step, i]
                        keep_belief(believed, block, f.x, f.y, f.position_variance, assigned[i].object)


announce_compilation(run_steps, "the disc model")


@inlined
def _step(
    filters: list[Filter],
    assigned: list[Observation],
    view: View,
    step: int,
    targets: IntArray,
    rules: Rules,
    room: Scratch,
) -> None:
    """Predict, assign and update, with every object in view."""
    expected = records(Point, room.expected)
    given = records(Observation, room.given)
    for i in range(len(filters)):
        prior = predict(filters[i], step, rules)
        expected[i] = Point(prior.x, prior.y)
        given[i] = nearest(expected[i], view)
    settle(expected, view, given, room.matching)

    # Predicting again is quicker than storing the prediction, and two loops quicker than one.
    if rules.variant == RELEASED:
        # The authors' script knows the object's own past, and does not square σ.
        for i in range(len(filters)):
            z, r = given[i], full(view.sd[targets[i]] / RELEASED_PX_PER_DEG)
            z_before = _position_of(z.object, records(Point, room.seen_before), room.objects)
            filters[i] = update(predict(filters[i], step, rules), z, z_before, r, rules)
            assigned[i] = z
    else:
        for i in range(len(filters)):
            z, r = given[i], given[i].sd * given[i].sd
            filters[i] = update(predict(filters[i], step, rules), z, assigned[i], r, rules)
            assigned[i] = z


@compiled
def _step_with_hidden(
    filters: list[Filter],
    assigned: list[Observation],
    view: View,
    step: int,
    targets: IntArray,
    rules: Rules,
    room: Scratch,
) -> None:
    """A step of a trial in which objects get hidden, which the paper has none of.

    A filter whose observation vanishes coasts: it predicts, and does not update. It wakes when an object
    comes out where it expects one, or when nothing is hidden. It is never told which object that is.
    """
    seen_before = records(Point, room.seen_before)
    expected = records(Point, room.expected)
    given = records(Observation, room.given)
    hidden = 0
    for m in range(len(view.xy)):
        if np.isinf(view.sd[m]):
            view.xy[m], hidden = Point(full(_FAR_DEG), full(_FAR_DEG)), hidden + 1

    nowhere = Point(full(np.nan), full(np.nan))
    for i in range(len(filters)):
        f, x_now = filters[i], _position_of(assigned[i].object, view.xy, view.objects).x
        if rules.variant != KALMAN:  # A difference of two observations has twice their variance.
            doubt = where(x_now == _FAR_DEG, 2 * assigned[i].sd * assigned[i].sd, f.velocity_variance)
            f = Filter(f.x, f.y, f.vx, f.vy, f.position_variance, f.covariance, doubt, f.drop_step)
        filters[i] = f = predict(f, step, rules)
        awake = x_now < _FAR_DEG
        expected[i] = Point(f.x, f.y) if hidden == 0 else choose(awake, Point(f.x, f.y), nowhere)
    for m in range(len(view.xy)):
        came_out = seen_before[m].x == _FAR_DEG
        if bits(came_out) and not np.isinf(view.sd[m]):
            _wake(filters, expected, view.xy[m], view.sd[m])

    for i in range(len(filters)):
        given[i] = nearest(expected[i], view)
    settle(expected, view, given, room.matching)

    for i in range(len(filters)):
        f, z, z_before = filters[i], given[i], Point(assigned[i].x, assigned[i].y)
        r, x_before = z.sd * z.sd, _position_of(z.object, seen_before, view.objects)
        if rules.variant == RELEASED:
            own_sd = view.sd[targets[i]]
            r, z_before = (z.sd if np.isinf(own_sd) else full(own_sd)) / RELEASED_PX_PER_DEG, x_before
        # Without two observations in a row, the velocity comes through the gain.
        twice = (x_before.x < _FAR_DEG) & (assigned[i].object == assigned[i].object)
        by_gain = update(f, z, z_before, r, Rules(KALMAN, rules.position_q, rules.velocity_q, True))
        updated = choose(twice, update(f, z, z_before, r, rules), by_gain)
        filters[i] = choose(z.object == z.object, updated, f)
        assigned[i] = z


@inlined
def _wake(filters: list[Filter], expected: list[Point], z: Point, sd: float) -> None:
    """Give back its `expected` position to the coasting filter that z surprises least."""
    best, least = full(np.nan), full(GATE_SD**2)
    for i in range(len(filters)):
        f = filters[i]
        surprise = ((z.x - f.x) * (z.x - f.x) + (z.y - f.y) * (z.y - f.y)) / (f.position_variance + sd * sd)
        better = (expected[i].x != expected[i].x) & (surprise < least)
        best, least = where(better, i, best), where(better, surprise, least)
    for i in range(len(filters)):
        expected[i] = choose(best == i, Point(filters[i].x, filters[i].y), expected[i])


@kernel
def fill_observation_sd(
    xy_deg: FloatArray, gaze_deg: FloatArray, sd_at_gaze_deg: float, slope_per_deg: float, sd_deg: FloatArray
) -> None:
    """Eq. 4: σ = c (1 + 0.42 E), with E the distance from gaze. gaze_deg is (gazes, steps, 2)."""
    gazes, steps, objects = sd_deg.shape
    for gaze in range(gazes):
        for step in range(steps):
            for m in range(objects):
                dx = xy_deg[step, m, 0] - gaze_deg[gaze, step, 0]
                dy = xy_deg[step, m, 1] - gaze_deg[gaze, step, 1]
                sd_deg[gaze, step, m] = dx * dx + dy * dy
        values = sd_deg[gaze].flat  # One long loop vectorises, where many short ones would not.
        for k in range(steps * objects):
            values[k] = sd_at_gaze_deg * (1 + slope_per_deg * np.sqrt(values[k]))


@inlined
def observe(x: float, y: float, sd: float, draw: Point) -> Point:
    """Eq. 2 and 3: an object's true position, plus standard normal noise times σ."""
    return Point(x + sd * draw.x, y + sd * draw.y)


@inlined
def predict(f: Filter, step: int, rules: Rules) -> Filter:
    """Eq. 5 and 6: S = A S, and P = A P Aᵀ + q I."""
    tracked = step < f.drop_step
    return Filter(
        where(tracked, f.x + f.vx, np.nan),
        where(tracked, f.y + f.vy, np.nan),
        f.vx,
        f.vy,
        f.position_variance + 2 * f.covariance + f.velocity_variance + rules.position_q,
        f.covariance + f.velocity_variance,
        f.velocity_variance + rules.velocity_q,
        f.drop_step,
    )


@inlined
def update(f: Filter, z: Observation, z_before: Observation | Point, r: Lanes, rules: Rules) -> Filter:
    """Eq. 7: weigh the prediction against the assigned observation z, whose variance is taken to be r."""
    precision = 1 / (f.position_variance + r)
    position_gain, velocity_gain = f.position_variance * precision, f.covariance * precision
    error_x, error_y = z.x - f.x, z.y - f.y
    if rules.variant == KALMAN:
        vx, vy = f.vx + velocity_gain * error_x, f.vy + velocity_gain * error_y
    else:
        vx, vy = z.x - z_before.x, z.y - z_before.y
    return Filter(
        f.x + position_gain * error_x,
        f.y + position_gain * error_y,
        vx,
        vy,
        position_gain * r,  # (1 - gain) P, in a form that loses no digits
        velocity_gain * r,
        f.velocity_variance - velocity_gain * f.covariance,
        f.drop_step,
    )


@inlined
def expect_slow(f: Filter, attention: Attention) -> Filter:
    """The less sure a filter is of its velocity, the less far it extrapolates."""
    k = trust_in_velocity(f.velocity_variance, attention)
    return Filter(
        f.x,
        f.y,
        k * f.vx,
        k * f.vy,
        f.position_variance,
        k * f.covariance,
        k * f.velocity_variance,
        f.drop_step,
    )


@inlined
def let_go(filters: list[Filter], holds: list[Hold], midline: float, step: int, attention: Attention) -> None:
    """Loosen the grip of the filters in an overloaded hemifield, and drop those that have none left."""
    left = right = full(0)
    for i in range(len(filters)):  # A dropped filter is at NaN, which is on neither side.
        left = left + where(filters[i].x <= midline, holds[i].demand, 0)
        right = right + where(midline < filters[i].x, holds[i].demand, 0)
    left, right = overload(left, attention), overload(right, attention)
    for i in range(len(filters)):
        f, demand = filters[i], holds[i].demand
        holds[i] = hold = Hold(holds[i].grip - demand * where(f.x <= midline, left, right), demand)
        drop_step = where(hold.grip < 0, step, f.drop_step)
        filters[i] = Filter(
            f.x, f.y, f.vx, f.vy, f.position_variance, f.covariance, f.velocity_variance, drop_step
        )


@inlined
def _position_of(index: Lanes, seen: list[Point], objects: FloatArray) -> Point:
    x = y = full(np.nan)
    for m in range(len(seen)):
        x, y = where(index == objects[m], seen[m].x, x), where(index == objects[m], seen[m].y, y)
    return Point(x, y)
