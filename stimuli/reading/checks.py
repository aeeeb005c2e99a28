"""Judge each scene of a trajectories table, by itself and beside the others."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from stimuli.reading.problems import DEGREES, Problem
from stimuli.scene import Scene

NORMALISED = 1.2
"""Shares of the screen end at 1, and an eye tracker reports a little beyond its edge."""

_RARE = 0.1
"""What more than this share of the scenes have is taken for the design."""
_LONGEST_GAP_S = 0.25
_PARKED_S = 0.5
_LEAST_JUMP_DEG = 2
_RESTORE = "Export the scene again, with every object on every frame."


def scene_problems(
    scenes: Mapping[str, Scene],
    gaze_end_s: Mapping[str, float] | None = None,
    *,
    lengths_stated: bool = False,
) -> dict[str, list[Problem]]:
    """The scenes that look wrong. The id "" stands for the whole table.

    `gaze_end_s` says, for the scenes that have any gaze, when it usually ends.
    """
    found = {name: list(_broken_paths(scene)) for name, scene in scenes.items()}
    for name, problem in () if lengths_stated else _cut_scenes(scenes, gaze_end_s or {}):
        found[name] = [problem]  # Whatever fills its end is no fault of its own.
    low_deg, high_deg = np.array([(scene.xy_deg.min(), scene.xy_deg.max()) for scene in scenes.values()]).T
    reach_deg = np.maximum(-low_deg, high_deg)
    usual_deg = np.median(reach_deg)
    shares = (reach_deg <= NORMALISED) & (usual_deg > 3 * NORMALISED)
    cornered = (low_deg > -0.2 * usual_deg) & (reach_deg > 1.6 * usual_deg)
    large = cornered | (reach_deg > 3 * usual_deg)
    other_unit = "positions have another unit or origin than in other scenes"
    for odd, certain, cause in (
        (shares, shares, "positions look like shares of the screen"),
        (large, cornered | (reach_deg > 6 * usual_deg), other_unit),
    ):
        for name, value, sure in zip(np.array(list(scenes))[odd], reach_deg[odd], certain[odd], strict=True):
            detail = f"{value:.3g}°, where {usual_deg:.3g}° is usual"
            found[name].append(Problem(cause, DEGREES, bool(sure), detail))
    if usual_deg <= NORMALISED:
        found[""] = [Problem("positions stay within about 1 of 0, like shares of the screen", DEGREES, False)]
    elif np.mean(low_deg >= 0) > 0.9:
        found[""] = [Problem("no position is negative, so the origin looks like a corner", DEGREES, False)]
    return {name: problems for name, problems in found.items() if problems}


def one_axis_twice(xy_deg: np.ndarray) -> Problem | None:
    """Positions (..., 2) that move, but whose y is always their x."""
    if np.array_equal(xy_deg[..., 0], xy_deg[..., 1]) and np.ptp(xy_deg):
        return Problem("x and y are the same", "Give each its own column.", True)
    return None


def _cut_scenes(
    scenes: Mapping[str, Scene], gaze_end_s: Mapping[str, float]
) -> Iterator[tuple[str, Problem]]:
    """A short scene was cut if its gaze runs on. Without gaze, it was if few others have its length."""
    motion_s = pd.Series({name: _motion_s(scene) for name, scene in scenes.items()})
    usual_s = motion_s.quantile(0.5, interpolation="higher")
    one_length = ((motion_s / usual_s - 1).abs() < 0.02).mean() >= 0.5
    over_s = pd.Series(gaze_end_s, motion_s.index, float) - motion_s
    short = motion_s < usual_s * (0.9 if one_length else 0.5)
    # Gaze may run on through the response, so it is held against that of the whole scenes.
    excess_s = over_s - max(0, over_s[~short].dropna().median())
    outlasted = short & (excess_s > (usual_s - motion_s) / 2)
    # Among many short scenes, some are outlasted only because the response was slow.
    by_chance = 3 * over_s[~outlasted].std() if outlasted.sum() <= over_s[short].count() / 2 else 0
    cut = (outlasted & (excess_s > by_chance)) | (short & over_s.isna())
    remedy = f"If that is the design, give each scene's duration_s in scenes.csv. Otherwise: {_RESTORE}"
    for name in motion_s.index[cut]:
        if "duration_s" in scenes[name].factors:
            continue
        seen, own_s = name in gaze_end_s, motion_s[name]
        rare = ((motion_s - own_s).abs() < 0.05).sum() <= max(1, _RARE * len(scenes))
        certain = seen or (rare and (one_length or own_s < usual_s / 4))
        detail = f"{own_s:.3g} s, where {usual_s:.3g} s is usual" + ", and its gaze runs on" * seen
        yield name, Problem("the motion is cut short", remedy, bool(certain), detail)


def _motion_s(scene: Scene) -> float:
    """Up to the last movement, since a table of fixed length is filled with zeros or the last positions."""
    moves = np.flatnonzero(np.diff(scene.xy_deg, axis=0).any(axis=(1, 2)))
    return float(scene.time_s[moves[-1] + 1 if len(moves) else -1] - scene.time_s[0])


def _broken_paths(scene: Scene) -> Iterator[Problem]:
    yield from filter(None, [one_axis_twice(scene.xy_deg)])
    time_s, step_s = scene.time_s, scene.time_s[1:] - scene.time_s[:-1]
    gap = int(step_s.argmax())
    if step_s[gap] > _LONGEST_GAP_S and step_s[gap] > 4 * np.median(step_s):
        moved = np.abs(scene.xy_deg[gap + 1] - scene.xy_deg[gap]).max() > 0
        if moved:
            yield Problem(
                "frames are missing", _RESTORE, True, f"{time_s[gap]:.2f} to {time_s[gap + 1]:.2f} s"
            )
            return
    yield from _odd_moves(scene, step_s)


def _odd_moves(scene: Scene, step_s: np.ndarray) -> Iterator[Problem]:
    """An object that is parked, or else one that jumps in view. `step_s` is the time between frames."""
    place = np.ascontiguousarray(scene.xy_deg, float).view(complex)[..., 0]
    moves = place[1:] - place[:-1]
    still = moves == 0
    # Objects may all start at the centre, or pause together. A code for "absent" stops only some.
    alone = still & ~still.all(axis=1, keepdims=True)
    if not alone.any() and np.abs(moves.view(float)).max() < _LEAST_JUMP_DEG / 2:  # As in most scenes.
        return
    step_deg = np.abs(moves)
    jumps = step_deg > _LEAST_JUMP_DEG
    if jumps.any():
        frames = (step_s / np.median(step_s)).clip(1)[:, None]  # A step may span some that were dropped.
        jumps &= step_deg > 10 * frames * np.median(step_deg[step_deg > 0])
    at_zero, landed = alone & (place[1:] == 0), (jumps[:-1] & alone[1:]).any(axis=0)
    if (parked := (step_s @ at_zero > _PARKED_S) | (landed & (step_s @ alone > _PARKED_S))).any():
        index = int(parked.argmax())
        x_deg, y_deg = np.median(scene.xy_deg[1:][alone[:, index], index], axis=0)
        yield Problem(
            "an object is parked while the others move",
            f"Delete objects that were not shown, and a fixation cross. Otherwise: {_RESTORE}",
            True,
            f"object {scene.object_ids[index]} at ({x_deg:g}, {y_deg:g})",
        )
        return
    if scene.visible is not None:
        jumps &= scene.visible[1:] & scene.visible[:-1]
    if jumps.any():
        frame, index = np.argwhere(jumps)[0]
        size_deg, time_s = step_deg[frame, index], scene.time_s[frame + 1]
        yield Problem(
            "an object jumps while it is in view",
            "If objects wrap round the screen, do not rely on the model's results here: no model expects "
            f"that. Otherwise: {_RESTORE}",
            False,
            f"object {scene.object_ids[index]} by {size_deg:.3g}° at {time_s:.2f} s",
        )
