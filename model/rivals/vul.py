"""The Rao-Blackwellised particle filter of Vul, Frank, Tenenbaum & Alvarez (2009).

A particle is one guess at which observation came from which object. Given that guess, a Kalman filter for
each object does the rest exactly. docs/reference/model-rivals.md lists the departures from the paper.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from model.compilation import inlined, kernel
from model.kalman import Filter
from model.lanes import LANES, Lanes, Number, bits, choose, empty_lanes, full, load, records, where
from model.normal import normal_pairs
from model.rivals.filters import RATE_HZ, Observation, likelihood, predict, see_position, see_velocity, start
from model.stimulus import FloatArray, IntArray, Stimulus

DESCRIPTION = "A particle filter after Vul, Frank, Tenenbaum and Alvarez (2009)"
RANGES = {"noise_sd_deg": (0.015, 0.8), "memory_sd_deg": (0.005, 0.5)}
FITTED_TO = ("speed-limit-by-load",)
RUNS = 4

GATE_SD = 5
"""A filter is not considered for an observation that lies farther than this from its prediction."""
STRAY_DENSITY = 1e-12
"""The likelihood of an observation that no filter explains."""
_UNSEEN_VARIANCE = 1e4  # of the velocity of an object that has only just come out
GROUP_RUNS = 16
"""So many runs are done side by side. They share only the order in which they take a step's observations."""
_BEST_WEIGHT, _LEAST_WEIGHT = 1e12, 1e-24  # Between these, a weight times a likelihood fits in 32 bits.
_FREE = -1


class Noise(NamedTuple):
    """What a group of runs draws."""

    normal: FloatArray
    """(steps, objects, 6, runs): for the seen x, y, vx and vy, and the drift of a remembered x and y."""
    uniform: FloatArray
    """(steps, particles, objects + 1, runs): for each observation's filter, and then for resampling."""
    order: IntArray
    """(steps, objects)."""


class _Room(NamedTuple):
    """A kernel's buffers. Each but the last ends in LANES."""

    filters: FloatArray
    """(2, particles, objects, fields): this step and the last, by turns."""
    held: FloatArray
    """(particles, objects): the object whose observation each filter took."""
    weight: FloatArray
    """(particles,)."""
    evidence: FloatArray
    """(particles, objects): the likelihood of each observation."""
    observed: FloatArray
    """(objects, fields)."""
    taken: FloatArray
    """(objects, fields): the observation that each filter took."""
    odds: FloatArray
    """(objects,): the running sum of the likelihoods of the filters in `near`."""
    near: IntArray


def track(
    stimulus: Stimulus,
    gaze_deg: FloatArray,
    runs: int,
    rng: np.random.Generator,
    *,
    noise_sd_deg: float = 0.08,
    noise_slope_per_deg: float = 0.42,
    velocity_noise_share: float = 0.05,
    memory_sd_deg: float = 0.05,
    inertia: float = 0.9,
    kick_share: float = 0.5,
    particles: int = 8,
) -> IntArray:
    """(runs, targets): the objects that most particles take for targets, each in its likeliest place.

    velocity_noise_share, kick_share: the SD of a seen velocity, and of its expected change in a step, as
        shares of the objects' speed.
    memory_sd_deg: how far each remembered position drifts in a step, for each target that is tracked.
    """
    time_s = stimulus.sample_times_s(RATE_HZ)
    xy_deg, visible = stimulus.seen_at(time_s)
    (steps, objects), targets = visible.shape, stimulus.targets
    velocity = np.diff(xy_deg, axis=0, prepend=xy_deg[:1]) * RATE_HZ
    seen_twice = visible & np.vstack([np.zeros(objects, bool), visible[:-1]])
    speed = max(math.sqrt(np.sum(velocity[seen_twice] ** 2) / max(seen_twice.sum(), 1)), 0.01)
    eccentricity_deg = np.linalg.norm(xy_deg - gaze_deg[stimulus.frames_at(time_s), None], axis=-1)
    position_variance = (noise_sd_deg * (1 + noise_slope_per_deg * eccentricity_deg)) ** 2
    velocity_variance = np.where(seen_twice, (velocity_noise_share * speed) ** 2, _UNSEEN_VARIANCE)
    position_sd, velocity_sd = np.sqrt([position_variance, velocity_variance * seen_twice])
    truth = [xy_deg, velocity * seen_twice[..., None], position_variance, velocity_variance]
    seen = np.dstack([*truth, position_sd, velocity_sd]).astype(np.float32)
    dynamics = float(inertia), (kick_share * speed) ** 2, float(memory_sd_deg * len(targets))

    room, cued = _room(particles, objects), start(xy_deg[0])[..., None]
    chosen = np.empty((math.ceil(runs / GROUP_RUNS), GROUP_RUNS, len(targets)), int)
    for number, group in enumerate(chosen):
        noise, ties = draw(rng, steps, objects, particles), rng.random((GROUP_RUNS, objects))
        for first in range(0, min(GROUP_RUNS, runs - number * GROUP_RUNS), LANES):
            room.filters[0], room.weight[:], room.held[:] = cued, 1, np.arange(objects)[:, None]
            _follow(seen, visible, noise, first, dynamics, room)
            these = slice(first, first + LANES)
            group[these] = answers(room.held[:, targets], room.weight, ties[these])
    return chosen.reshape(-1, len(targets))[:runs]


def draw(rng: np.random.Generator, steps: int, objects: int, particles: int) -> Noise:
    normal = normal_pairs(rng, 1, steps * objects * 3 * GROUP_RUNS).reshape(steps, objects, 6, GROUP_RUNS)
    uniform = rng.random((steps, particles, objects + 1, GROUP_RUNS), np.float32)
    return Noise(normal, uniform, rng.random((steps, objects)).argsort())


def answers(held: FloatArray, weight: FloatArray, ties: FloatArray) -> IntArray:
    """(runs, targets), by the votes of held (particles, targets, runs), each with its particle's weight."""
    (_, targets, _), objects = held.shape, ties.shape[1]
    votes = np.einsum("ptro,pr->rto", held[..., None] == np.arange(objects), weight.astype(float))
    named = np.lexsort(np.stack([ties, -votes.sum(axis=1)]))[:, :targets]
    pairs = zip(votes, named, strict=True)
    return np.array([own[linear_sum_assignment(each[:, own], maximize=True)[1]] for each, own in pairs])


def _room(particles: int, objects: int) -> _Room:
    held, evidence = empty_lanes(2, particles, objects)
    observed, taken = empty_lanes(2, objects, len(Observation._fields))
    taken[:] = 1  # A filter that takes nothing computes with this, and discards the result.
    filters = empty_lanes(2, particles, objects, len(Filter._fields))
    weight, odds = empty_lanes(particles), empty_lanes(objects)
    return _Room(filters, held, weight, evidence, observed, taken, odds, np.empty(objects, np.intp))


@kernel
def _follow(
    seen: FloatArray,
    visible: np.ndarray,
    noise: Noise,
    first: int,
    dynamics: tuple[float, float, float],
    room: _Room,
) -> None:
    """LANES runs of a group, from number `first`. It leaves their results in `room.held` and `room.weight`.

    seen (steps, objects, 8) is an `Observation` without noise, and then the SD of its position and velocity.
    """
    inertia, kick_variance, drift_sd_deg = dynamics
    observed, weight = records(Observation, room.observed), records(Number, room.weight)
    for t in range(1, len(seen)):
        normal = noise.normal[t]
        for m in range(len(observed)):
            observed[m] = _observe(seen[t, m], normal[m], first)
        offset = load(noise.uniform[t, 0, -1], first)
        for p in range(len(weight)):
            filters = records(Filter, room.filters[t % 2, p])
            _resample(room.filters[1 - t % 2], weight, (p + offset) / len(weight), filters)
            for i in range(len(filters)):
                x, y, vx, vy, a, b, c = predict(filters[i], inertia, kick_variance)
                x = x + drift_sd_deg * load(normal[i, 4], first)
                y = y + drift_sd_deg * load(normal[i, 5], first)
                filters[i] = Filter(x, y, vx, vy, a + drift_sd_deg**2, b, c)
            _associate(filters, visible[t], noise.order[t], noise.uniform[t, p], first, p, room)
            _update(filters, records(Number, room.held[p]), records(Observation, room.taken))
        _weigh(room.evidence, visible[t], weight)


@inlined
def _observe(seen: FloatArray, normal: FloatArray, first: int) -> Observation:
    x, y = seen[0] + seen[6] * load(normal[0], first), seen[1] + seen[6] * load(normal[1], first)
    vx, vy = seen[2] + seen[7] * load(normal[2], first), seen[3] + seen[7] * load(normal[3], first)
    return Observation(x, y, vx, vy, full(seen[4]), full(seen[5]))


@inlined
def _resample(before: FloatArray, weight: Any, share: Lanes, filters: Any) -> None:
    """Systematic resampling: copy the particle at which the weights reach this share of their sum."""
    total = full(0)
    for each in weight:
        total = total + each.value
    reached, found = full(0), full(0)
    for parent in range(len(weight)):
        reached = reached + weight[parent].value
        is_parent = (found == 0) & (share * total <= reached)
        found = where(is_parent, 1, found)
        if bits(is_parent):
            theirs = records(Filter, before[parent])
            for i in range(len(filters)):
                filters[i] = choose(is_parent, theirs[i], filters[i])


@inlined
def _associate(
    filters: Any, visible: np.ndarray, order: IntArray, uniform: FloatArray, first: int, p: int, room: _Room
) -> None:
    """Each observation in turn draws one of particle p's free filters, by likelihood."""
    held, evidence = records(Number, room.held[p]), records(Number, room.evidence[p])
    observed, taken = records(Observation, room.observed), records(Observation, room.taken)
    odds = records(Number, room.odds)
    for i in range(len(held)):
        held[i] = Number(full(_FREE))
    for m in order:
        if not visible[m]:
            continue
        z, count, total = observed[m], 0, full(0)
        for i in range(len(held)):  # Most filters are far off in every run.
            room.near[count] = i
            count += bits(_may_take(filters[i], held[i].value, z)) != 0
        for k, i in enumerate(room.near[:count]):
            total = total + where(_may_take(filters[i], held[i].value, z), likelihood(filters[i], z), 0)
            odds[k] = Number(total)
        evidence[m] = Number(total + STRAY_DENSITY)
        drawn, below = load(uniform[m], first) * evidence[m].value, full(0)
        for k, i in enumerate(room.near[:count]):
            takes, below = (below <= drawn) & (drawn < odds[k].value), odds[k].value
            held[i], taken[i] = Number(where(takes, m, held[i].value)), choose(takes, z, taken[i])


@inlined
def _may_take(f: Filter, held: Lanes, z: Observation) -> Lanes:
    dx, dy = z.x - f.x, z.y - f.y
    return (held == _FREE) & (dx * dx + dy * dy < GATE_SD**2 * (f.position_variance + z.position_variance))


@inlined
def _update(filters: Any, held: Any, taken: Any) -> None:
    for i, z in enumerate(taken):
        placed = see_position(filters[i], z.x, z.y, z.position_variance)
        updated = see_velocity(placed, z.vx, z.vy, z.velocity_variance)
        filters[i] = choose(held[i].value == _FREE, filters[i], updated)


@inlined
def _weigh(evidence: FloatArray, visible: np.ndarray, weight: Any) -> None:
    """A particle's weight is the product of the likelihoods of all observations."""
    for p in range(len(weight)):
        weight[p] = Number(full(_BEST_WEIGHT))
    for m in range(len(visible)):
        if not visible[m]:
            continue
        best = full(0)
        for p in range(len(weight)):
            product = weight[p].value * load(evidence[p, m], 0)
            weight[p], best = Number(product), where(best < product, product, best)
        scale = _BEST_WEIGHT / best
        for p in range(len(weight)):
            scaled = weight[p].value * scale
            weight[p] = Number(where(scaled < _LEAST_WEIGHT, _LEAST_WEIGHT, scaled))
