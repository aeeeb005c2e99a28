"""What a finding can measure. Each measure is taken in the same way from a model's runs and from people."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import maximum_filter1d

from experiment.study.responses import HEADING_S
from stimuli.scene import FloatArray, IntArray, Scene

HELD_DEG = 3.0
"""A reported position that is farther from its target than this is taken for a guess."""
LOOK_DEG = 2.0
THREAT_S = 0.5
SETTLING_S = 0.5
"""Gaze is measured from here on, since every trial starts with it in one place."""
_GAZE_STEP_S = 0.05

Sums = tuple[float, float]
"""One scene's part of a measure's numerator and denominator. Each is summed over the scenes of a cell."""


@dataclass(frozen=True, eq=False)
class Responses:
    """What was done with one scene, in each of a model's runs. A person's trial is one run."""

    scene: Scene
    accuracy: float
    chosen: IntArray
    """(runs, targets): the objects that were reported. Column i answers for the ith target."""
    located_deg: FloatArray
    """(runs, targets, 2): where each target was said to have ended. NaN where that was not said."""
    gaze_deg: FloatArray
    """(runs, frames, 2). NaN in a blink or other loss."""


@dataclass(frozen=True)
class Measure:
    label: str
    """For an axis, with the unit."""
    meaning: str
    sums: Callable[[Responses], Sums]
    needs: Literal["accuracy", "chosen", "located_deg", "gaze_deg"] = "accuracy"
    """The field of `Responses` that it reads."""


def _accuracy(done: Responses) -> Sums:
    return done.accuracy, 1


def _objects_tracked(done: Responses) -> Sums:
    """The m for which found = m + (load − m)² / (objects − m), after Hulleman (2005).

    It is a ratio of sums, so that it can be pooled over trials. Above chance it equals `tracked_of_found`.
    """
    load, objects = done.scene.load, len(done.scene.is_target)
    found = done.accuracy * load
    return found * objects - load**2, objects + found - 2 * load


def _swaps_with_targets(done: Responses) -> Sums:
    is_target, load = done.scene.is_target, done.scene.load
    swapped = is_target[done.chosen] & (done.chosen != np.flatnonzero(is_target))
    return swapped.mean(), load - 1


def _swaps_with_nontargets(done: Responses) -> Sums:
    return (~done.scene.is_target[done.chosen]).mean(), (~done.scene.is_target).sum()


def _position_lag(done: Responses) -> Sums:
    scene = done.scene
    before_deg, end_deg = scene.positions_at(scene.time_s[-1] - np.array([HEADING_S, 0]))[:, scene.is_target]
    behind_deg = end_deg - done.located_deg
    held = np.linalg.norm(behind_deg, axis=-1) < HELD_DEG
    velocity_deg_s = np.broadcast_to((end_deg - before_deg) / HEADING_S, behind_deg.shape)
    return _lag_ms(behind_deg[held], velocity_deg_s[held])


def _gaze_lag(done: Responses) -> Sums:
    scene, frames = done.scene, _seen_frames(done)
    centroid_deg = scene.xy_deg[:, scene.is_target].mean(axis=1)
    velocity_deg_s = np.gradient(centroid_deg, scene.time_s, axis=0)[frames]
    return _lag_ms(centroid_deg[frames] - done.gaze_deg[:, frames].mean(axis=0), velocity_deg_s)


def _lag_ms(behind_deg: FloatArray, velocity_deg_s: FloatArray) -> Sums:
    """Least squares of behind = lag × velocity."""
    return 1000 * float(np.sum(behind_deg * velocity_deg_s)), float(np.sum(velocity_deg_s**2))


def _centroid_looks(done: Responses) -> Sums:
    goals = _nearest_goal(done)
    return np.sum(goals == len(done.scene.is_target)), goals.size


def _target_looks(done: Responses) -> Sums:
    goals = _nearest_goal(done)
    return np.append(done.scene.is_target, False)[goals].sum(), goals.size


def _nearest_goal(done: Responses) -> IntArray:
    """(runs, frames): the object that is nearest to gaze, or one past the last for the targets' centroid."""
    frames = _seen_frames(done)
    xy_deg = done.scene.xy_deg[frames]
    goals_deg = np.concatenate([xy_deg, xy_deg[:, done.scene.is_target].mean(axis=1, keepdims=True)], axis=1)
    return _distances_deg(done.gaze_deg[:, frames, None], goals_deg).argmin(axis=-1)


def _looks(done: Responses, *, threatened: bool) -> Sums:
    scene, frames = done.scene, _gaze_frames(done.scene)
    targets_deg, others_deg = (scene.xy_deg[frames][:, own] for own in (scene.is_target, ~scene.is_target))
    covered = (_distances_deg(targets_deg[:, :, None], others_deg[:, None]) < scene.size_deg.max()).any(
        axis=2
    )
    ahead = round(THREAT_S / _GAZE_STEP_S) + 1
    soon = maximum_filter1d(covered, ahead, axis=0, mode="constant", origin=-(ahead // 2))
    looked_at = (_distances_deg(done.gaze_deg[:, frames, None], targets_deg) < LOOK_DEG).mean(axis=0)
    counted = (soon == threatened) & np.isin(frames, _seen_frames(done))[:, None]
    return looked_at[counted].sum(), counted.sum()


def _gaze_frames(scene: Scene) -> IntArray:
    return scene.time_s.searchsorted(np.arange(scene.time_s[0] + SETTLING_S, scene.time_s[-1], _GAZE_STEP_S))


def _seen_frames(done: Responses) -> IntArray:
    frames = _gaze_frames(done.scene)
    return frames[np.isfinite(done.gaze_deg[:, frames]).all(axis=(0, 2))]


def _distances_deg(a_deg: FloatArray, b_deg: FloatArray) -> FloatArray:
    return np.hypot(a_deg[..., 0] - b_deg[..., 0], a_deg[..., 1] - b_deg[..., 1])


_SWAPS, _GOALS, _LOOKS = (
    "Swaps for each pair (share)",
    "Share of the time",
    f"Share of time within {LOOK_DEG:g}°",
)
MEASURES = {
    "accuracy": Measure("Accuracy (share right)", "The share of right answers to the question.", _accuracy),
    "speed_limit": Measure(
        "Speed limit", "The speed at which accuracy falls to the staircase's criterion.", _accuracy
    ),
    "objects_tracked": Measure(
        "Targets tracked",
        "How many targets must be held, with the rest guessed, to mark so many (Hulleman 2005).",
        _objects_tracked,
    ),
    "swaps_with_targets": Measure(
        _SWAPS,
        "How often a target's label goes to one particular other target.",
        _swaps_with_targets,
        "chosen",
    ),
    "swaps_with_nontargets": Measure(
        _SWAPS,
        "How often a target's label goes to one particular nontarget.",
        _swaps_with_nontargets,
        "chosen",
    ),
    "position_lag": Measure(
        "Lag (ms)",
        f"How far a report is behind its target, in time. Those over {HELD_DEG:g}° off are left out.",
        _position_lag,
        "located_deg",
    ),
    "centroid_looks": Measure(
        _GOALS,
        "How often gaze is nearer to the targets' centroid than to any object.",
        _centroid_looks,
        "gaze_deg",
    ),
    "target_looks": Measure(
        _GOALS,
        "How often a target is nearest to gaze, of all objects and that centroid.",
        _target_looks,
        "gaze_deg",
    ),
    "looks_at_threatened": Measure(
        _LOOKS,
        f"How often gaze is within {LOOK_DEG:g}° of a target that is overlapped within {THREAT_S:g} s.",
        lambda done: _looks(done, threatened=True),
        "gaze_deg",
    ),
    "looks_at_safe": Measure(
        _LOOKS,
        f"How often gaze is within {LOOK_DEG:g}° of any other target.",
        lambda done: _looks(done, threatened=False),
        "gaze_deg",
    ),
    "gaze_lag": Measure(
        "Lag (ms)", "How far gaze is behind the targets' centroid, in time.", _gaze_lag, "gaze_deg"
    ),
}


def ratio(sums: FloatArray) -> FloatArray:
    """A measure's value from its `Sums` (..., 2). NaN where nothing counted."""
    return np.divide(
        sums[..., 0], sums[..., 1], out=np.full(sums.shape[:-1], np.nan), where=sums[..., 1] != 0
    )
