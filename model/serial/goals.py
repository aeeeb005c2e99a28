"""Where the next saccade may go: a mixture of Gaussians, one for each goal.

The same compiled function serves the model's own gaze and the likelihood of a person's.
"""

import functools
import math
from collections import namedtuple
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from model.compilation import compiled, kernel
from model.errors import ModelError
from model.serial.settings import Looking
from model.stimulus import FloatArray, Stimulus

THREAT_DEG, THREAT_S = 1.5, 0.5
"""A nontarget is half a threat if it will come this near within this time."""
COMPANY_DEG = 3.0
"""Another target counts half at this distance."""
REFERENCE_LOAD, REFERENCE_SPEED_DEG_S = 5, 3.6
HEADING_S = 0.05
REMEMBERED = 3
"""The places that gaze can return to, the present one first."""
FURTHER_GOALS = 2 + REMEMBERED
"""After the targets come their centroid, the middle and those places."""
PULL, AIM, SCATTER, REACH, GOAL_FIELDS = 0, 1, 3, 4, 6
"""A goal's fields. Gaze lands at the aim (x, y), plus round scatter, plus a normal number × reach (x, y)."""

Habits = namedtuple("Habits", list(Looking.model_fields))  # type: ignore[misc]
"""`Looking`, as compiled code takes it."""


@functools.lru_cache(maxsize=1024)
def habits_of(looking: Looking) -> Habits:
    return Habits(*(float(getattr(looking, name)) for name in Looking.model_fields))


@compiled
def fill_goals(
    targets: FloatArray, others: FloatArray, places: FloatArray, habits: Any, goals: FloatArray
) -> None:
    """Write `goals` (targets + FURTHER_GOALS, GOAL_FIELDS), with pulls that add up to 1.

    `targets` and `others` have a row of x, y, velocity and speed for each object. NaN marks one that does
    not count. A remembered velocity fades, and the speed does not.
    """
    count, gaze_x, gaze_y = len(targets), places[0, 0], places[0, 1]
    x, y = held_mean(targets, 0), held_mean(targets, 1)
    held, squares, speeds = 0, 0.0, 0.0
    goals[:] = 0
    goals[:, SCATTER] = 1
    for i in range(count):
        own_x, own_y, own_vx, own_vy = targets[i, 0], targets[i, 1], targets[i, 2], targets[i, 3]
        if math.isnan(own_x):
            continue
        held, squares = held + 1, squares + (own_x - x) ** 2 + (own_y - y) ** 2
        speeds += targets[i, 4]
        way = math.sqrt((own_x - gaze_x) ** 2 + (own_y - gaze_y) ** 2)
        appeal = habits.threat_gain * _threat(targets[i], others) + habits.company_gain * _company(i, targets)
        aim_x = _aim(own_x, own_vx, gaze_x, habits) + habits.global_effect * (x - own_x)
        aim_y = _aim(own_y, own_vy, gaze_y, habits) + habits.global_effect * (y - own_y)
        pull = math.exp(appeal - habits.distance_exponent * math.log(1 + way))
        _set(goals, i, pull, aim_x, aim_y, habits.scatter_deg + habits.scatter_per_deg * way)
        goals[i, REACH] = habits.undershoot_sd * (own_x - gaze_x)
        goals[i, REACH + 1] = habits.undershoot_sd * (own_y - gaze_y)

    if held:
        vx, vy = held_mean(targets, 2), held_mean(targets, 3)
        as_one = speeds / held / REFERENCE_SPEED_DEG_S * REFERENCE_LOAD / count
        pull = habits.centroid_pull * (as_one + 1e-6) ** habits.centroid_exponent
        scatter = habits.scatter_deg + habits.centroid_scatter * math.sqrt(squares / held)
        _set(goals, count, pull, _aim(x, vx, gaze_x, habits), _aim(y, vy, gaze_y, habits), scatter)
    _set(goals, count + 1, habits.middle_pull, 0.0, 0.0, habits.middle_scatter_deg)
    for back in range(REMEMBERED):
        pull = habits.return_pull / max(back, 1)
        _set(goals, count + 2 + back, pull, places[back, 0], places[back, 1], habits.place_scatter_deg)

    total = 0.0
    for goal in range(len(goals)):
        total += goals[goal, PULL]
    for goal in range(len(goals)):
        goals[goal, PULL] /= total


@compiled
def held_mean(targets: FloatArray, field: int) -> float:
    """Over the targets that are held, and 0 if none is."""
    total, held = 0.0, 0
    for i in range(len(targets)):
        if not math.isnan(targets[i, 0]):
            total, held = total + targets[i, field], held + 1
    return total / max(held, 1)


@compiled
def _set(goals: FloatArray, goal: int, pull: float, x: float, y: float, scatter: float) -> None:
    goals[goal, PULL], goals[goal, AIM], goals[goal, AIM + 1], goals[goal, SCATTER] = pull, x, y, scatter


@compiled
def _aim(position: float, velocity: float, gaze: float, habits: Any) -> float:
    return gaze + (1 - habits.undershoot) * (position + habits.lead_s * velocity - gaze)


@compiled
def _threat(target: FloatArray, others: FloatArray) -> float:
    """From 0 to 1, by the closest that any nontarget will soon come if all go straight."""
    closest = math.inf
    for m in range(len(others)):
        x, y = others[m, 0] - target[0], others[m, 1] - target[1]
        vx, vy = others[m, 2] - target[2], others[m, 3] - target[3]
        when = min(max(-(x * vx + y * vy) / (vx * vx + vy * vy + 1e-6), 0.0), THREAT_S)
        squared = (x + when * vx) ** 2 + (y + when * vy) ** 2
        if squared < closest:
            closest = squared
    return 1 / (1 + closest / THREAT_DEG**2)


@compiled
def _company(own: int, targets: FloatArray) -> float:
    total = 0.0
    for i in range(len(targets)):
        squared = (targets[i, 0] - targets[own, 0]) ** 2 + (targets[i, 1] - targets[own, 1]) ** 2
        if i != own and not math.isnan(squared):
            total += 1 / (1 + squared / COMPANY_DEG**2)
    return total


@kernel
def _fill_each(
    targets: FloatArray, others: FloatArray, places: FloatArray, habits: Any, goals: FloatArray
) -> None:
    for fixation in range(len(goals)):
        fill_goals(targets[fixation], others[fixation], places[fixation], habits, goals[fixation])


def situations(stimulus: Stimulus, start_s: ArrayLike, xy_deg: ArrayLike) -> tuple[FloatArray, ...]:
    """The targets, the others and the remembered places, as each fixation but the first begins."""
    start_s, xy_deg = np.asarray(start_s, float), np.asarray(xy_deg, float)
    if start_s.ndim != 1 or xy_deg.shape != (len(start_s), 2) or not np.isfinite(xy_deg.T + start_s).all():
        raise ModelError(
            f"start_s has shape {start_s.shape} and xy_deg {xy_deg.shape}. Give one trial's fixations as "
            "(fixations,) and (fixations, 2), with no missing values."
        )
    if (np.diff(start_s) <= 0).any():
        raise ModelError("start_s must rise from each fixation to the next. Give one trial at a time.")
    seen, times_s = stimulus.as_seen(), (start_s[1:], start_s[1:] - HEADING_S)
    now, before = (seen.positions_at(each) for each in times_s)
    shown = np.logical_and(*(stimulus.visible[stimulus.frames_at(each)] for each in times_s))[..., None]
    velocity = (now - before) / HEADING_S * shown
    motion = np.concatenate([now, velocity, np.linalg.norm(velocity, axis=2, keepdims=True)], axis=2)
    places = xy_deg[(np.arange(len(now))[:, None] - np.arange(REMEMBERED)).clip(0)]
    parts = motion[:, stimulus.is_target], np.where(shown, motion, np.nan)[:, ~stimulus.is_target], places
    return tuple(np.ascontiguousarray(part) for part in parts)


def goals_in(situation: tuple[FloatArray, ...], looking: Looking) -> FloatArray:
    """(fixations, goals, GOAL_FIELDS), as `fill_goals` writes them."""
    fixations, targets, _ = situation[0].shape
    goals = np.empty((fixations, targets + FURTHER_GOALS, GOAL_FIELDS))
    _fill_each(*situation, habits_of(looking), goals)
    return goals


def density_at(goals: FloatArray, xy_deg: FloatArray) -> FloatArray:
    """(..., fixations), per square degree, at places that broadcast to (..., fixations, 2)."""
    pull, aim_x, aim_y, scatter, reach_x, reach_y = np.moveaxis(goals, -1, 0)
    dx, dy = xy_deg[..., :1] - aim_x, xy_deg[..., 1:] - aim_y
    along = scatter**2 + reach_x**2 + reach_y**2  # The variance along the saccade.
    squared = (dx**2 + dy**2 - (dx * reach_x + dy * reach_y) ** 2 / along) / scatter**2
    return (pull / (2 * np.pi * scatter * np.sqrt(along)) * np.exp(-squared / 2)).sum(axis=-1)
