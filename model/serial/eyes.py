"""The model's own gaze: saccades to goals that it draws from its beliefs, and pursuit between them."""

import math
from typing import Any

from model.compilation import compiled, inlined, kernel
from model.lanes import LANES, Lanes, Number, bits, full, lane, load, records, where
from model.serial import noise as rows
from model.serial.filters import expected, least
from model.serial.goals import AIM, PULL, REACH, REMEMBERED, SCATTER, fill_goals, held_mean
from model.serial.records import Eyes, Gaze
from model.stimulus import FloatArray

DURATION_LOG_SD = 0.62
"""Of the time between people's saccades."""
FIXATION, DUE_S, FOLLOWED = map(Gaze._fields.index, ("fixation", "due_s", "followed"))

RANGE_DEG = 60.0
"""The eyes turn no farther, whatever the model believes."""


@compiled
def settle(filters: Any, holds: Any, first: FloatArray, draws: FloatArray, eyes: Eyes, habits: Any) -> None:
    """Write the first gaze (fields of Gaze, LANES), which is on the centroid of the targets."""
    for run in range(LANES):
        _read_targets(filters, holds, run, eyes.targets)
        for axis in range(2):
            first[axis, run] = held_mean(eyes.targets, axis)
            for back in range(REMEMBERED):
                eyes.places[run, back, axis] = first[axis, run]
        first[FIXATION, run], first[FOLLOWED, run] = 0, len(filters)
        first[DUE_S, run] = _duration_s(draws, run, habits)


@inlined
def move(
    filters: Any,
    holds: Any,
    ages: Any,
    motion: FloatArray,
    path: FloatArray,
    tick: int,
    dt: float,
    draws: FloatArray,
    eyes: Eyes,
    habits: Any,
) -> Gaze:
    """This tick's gaze, from the beliefs and the objects (`motion`) of the tick before. It joins the path."""
    gazes = records(Gaze, path)
    gazes[tick] = _pursued(gazes[tick - 1], filters, habits.pursuit_gain * dt)
    due = bits(load(path[tick, DUE_S], 0) <= tick * dt)
    for run in range(LANES if due else 0):
        if due >> run & 1:
            _read_targets(filters, holds, run, eyes.targets)
            _read_others(motion, holds, ages, run, eyes)
            _saccade(path[tick - 1], path[tick], run, draws, eyes, habits)
    now = gazes[tick]
    gazes[tick] = Gaze(_in_range(now.x), _in_range(now.y), now.fixation, now.due_s, now.followed)
    return gazes[tick]


@inlined
def _in_range(degrees: Lanes) -> Lanes:
    return where(degrees < -RANGE_DEG, -RANGE_DEG, least(degrees, full(RANGE_DEG)))


@inlined
def _pursued(gaze: Gaze, filters: Any, gain_s: float) -> Gaze:
    """Gaze moves with its target, or else with the centroid of those that are held."""
    vx, vy, count = full(0), full(0), full(0)
    for i in range(len(filters)):
        f = filters[i]
        counts = (f.x == f.x) & ((gaze.followed == i) | (full(len(filters)) <= gaze.followed))
        vx, vy, count = vx + where(counts, f.vx, 0), vy + where(counts, f.vy, 0), count + where(counts, 1, 0)
    step_s = gain_s / where(count < 1, 1, count)
    return Gaze(gaze.x + step_s * vx, gaze.y + step_s * vy, gaze.fixation, gaze.due_s, gaze.followed)


@compiled
def _saccade(before: FloatArray, now: FloatArray, run: int, draws: Any, eyes: Eyes, habits: Any) -> None:
    places, goals = eyes.places[run], eyes.goals
    for axis in range(2):
        for back in range(REMEMBERED - 1, 0, -1):
            places[back, axis] = places[back - 1, axis]
        places[0, axis] = before[axis, run]
    fill_goals(eyes.targets, eyes.others, places, habits, goals)
    goal = _drawn(goals, _normal(draws, rows.GOAL, run))
    reach = _normal(draws, rows.REACH, run)
    for axis in range(2):
        scatter = goals[goal, SCATTER] * _normal(draws, rows.LANDING + axis, run)
        now[axis, run] = goals[goal, AIM + axis] + reach * goals[goal, REACH + axis] + scatter
    now[FIXATION, run] += 1
    now[DUE_S, run] += _duration_s(draws, run, habits)
    now[FOLLOWED, run] = goal


@compiled
def _normal(draws: FloatArray, row: int, run: int) -> float:
    return draws[rows.GROUP_RUNS * row + run]


@compiled
def _duration_s(draws: FloatArray, run: int, habits: Any) -> float:
    spread = DURATION_LOG_SD * (_normal(draws, rows.DURATION, run) - DURATION_LOG_SD / 2)
    return habits.fixation_s * math.exp(spread)


@compiled
def _drawn(goals: FloatArray, normal: float) -> int:
    left = (1 + math.erf(normal / math.sqrt(2))) / 2
    for goal in range(len(goals)):
        left -= goals[goal, PULL]
        if left < 0:
            return goal
    return len(goals) - 1


@compiled
def _read_targets(filters: Any, holds: Any, run: int, targets: FloatArray) -> None:
    for i in range(len(filters)):
        x, y, vx, vy = expected(filters[i])
        targets[i, 0], targets[i, 1] = lane(x, run), lane(y, run)
        targets[i, 2], targets[i, 3] = lane(vx, run), lane(vy, run)
        targets[i, 4] = math.sqrt(lane(holds[i].speed_squared, run))


@compiled
def _read_others(motion: FloatArray, holds: Any, ages: Any, run: int, eyes: Eyes) -> None:
    """The objects that are seen, and are not taken for targets."""
    for m in range(len(ages)):
        for field in range(4):
            eyes.others[m, field] = motion[field, m] if lane(ages[m].value, run) >= 2 else math.nan
    for i in range(len(holds)):
        if not math.isnan(eyes.targets[i, 0]):
            eyes.others[int(lane(holds[i].object, run)), 0] = math.nan


@kernel
def on_frames(path: FloatArray, ticks: FloatArray, gaze_deg: FloatArray, first_block: int) -> None:
    """Fill gaze_deg (frames, 2, blocks, LANES) from `Eyes.path`, given each frame's time in ticks.

    Pursuit is smooth, and a saccade takes no time.
    """
    for block in range(len(path)):
        gazes = records(Gaze, path[block])
        for frame in range(len(ticks)):
            tick = min(int(ticks[frame]), len(gazes) - 2)
            a, b, share = gazes[tick], gazes[tick + 1], ticks[frame] - tick
            share = where(a.fixation == b.fixation, share, share > 0.5)
            for axis in range(2):
                places = records(Number, gaze_deg[frame, axis])
                places[first_block + block] = Number(a[axis] + share * (b[axis] - a[axis]))
