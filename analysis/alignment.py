"""Whether gaze is in the scenes' coordinates, judged by how it follows the targets' centroid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.cohort import Cohort, rows_by
from analysis.statistics.link import ALPHA
from calibration.arrays import FloatArray

MIN_FOLLOWING_R = 0.15
MAX_OFFSET_DEG = 3.0
MIN_SCENES_TO_JUDGE = 3
_QUICK_FRAMES, _QUICK_SCENES = 40, 30
_MEASURES = (
    *("follow_xx", "follow_xy", "follow_yx", "follow_yy"),
    *("gaze_x_deg", "gaze_y_deg", "offset_x_deg", "offset_y_deg"),
)


class Alignment(NamedTuple):
    """How one participant's gaze follows the target centroid. None stands for everyone together."""

    participant: str | None
    scenes: int
    follow_xx: float
    follow_yy: float
    offset_x_deg: float
    offset_y_deg: float
    fault: str | None


def following(gaze_deg: FloatArray, centroid_deg: FloatArray) -> dict[str, FloatArray]:
    """For gaze (trials, frames, 2): its mean, its mean offset from the centroid, and their correlations.

    `follow_xy` is the correlation of gaze's x with the centroid's y, and so on.
    """
    gaze_mean, centroid_mean = gaze_deg.mean(axis=1), centroid_deg.mean(axis=0)
    gaze, centroid = gaze_deg - gaze_mean[:, None], centroid_deg - centroid_mean
    spread = np.linalg.norm(gaze, axis=1)[:, :, None] * np.linalg.norm(centroid, axis=0)
    r = gaze.transpose(0, 2, 1) @ centroid / np.where(spread > 1e-6, spread, np.nan)
    measures = {f"follow_{a}{b}": r[:, i, j] for i, a in enumerate("xy") for j, b in enumerate("xy")}
    for i, axis in enumerate("xy"):
        measures[f"gaze_{axis}_deg"] = gaze_mean[:, i]
        measures[f"offset_{axis}_deg"] = gaze_mean[:, i] - centroid_mean[i]
    return measures


def gaze_alignment(trials: Mapping[str, ArrayLike]) -> list[Alignment]:
    """Everyone together, then each participant, with the fault that their gaze suggests, if any.

    `trials` has the columns `participant`, `scene` and those of `following`. A fault must be large, and
    consistent over `MIN_SCENES_TO_JUDGE` scenes.
    """
    known = np.isfinite(np.asarray(trials["gaze_x_deg"], float))
    measures = np.array([np.asarray(trials[name], float)[known] for name in _MEASURES])
    scene = np.unique(np.asarray(trials["scene"], str)[known], return_inverse=True)[1]
    people = rows_by(np.asarray(trials["participant"])[known].tolist())
    return [
        _judged(None, measures, scene, ALPHA),
        *(_judged(name, measures[:, own], scene[own], ALPHA / len(people)) for name, own in people.items()),
    ]


def alignment_warning(alignments: Sequence[Alignment]) -> str:
    """Their faults in words. Empty if there are none."""
    faults = [
        f"participant {one.participant} ({one.fault})"
        if one.participant
        else f"everyone together ({one.fault})"
        for one in alignments
        if one.fault
    ]
    if not faults:
        return ""
    named = ", ".join(faults[:4]) + f" and {len(faults) - 4} more" * (len(faults) > 4)
    return (
        f"Gaze may not be in the scenes' coordinates for {named}. It must be in degrees from the screen's "
        "centre, y up. Check that before you use any result."
    )


def quick_alignment_warning(cohort: Cohort) -> str:
    """The same warning, from few enough frames and scenes that every command can afford it."""
    rows: list[int] = []
    measures = []
    scenes = list(cohort.rows_by_scene().items())
    for name, shown in scenes[:: max(1, len(scenes) // _QUICK_SCENES)]:
        scene = cohort.scenes[name]
        frames = slice(None, None, max(1, len(scene.time_s) // _QUICK_FRAMES))
        if usable := {row: gaze.xy_deg[frames] for row in shown if (gaze := cohort.gaze[row])}:
            centroid_deg = scene.xy_deg[frames, scene.is_target].mean(axis=1)
            measures.append(following(np.array(list(usable.values()), float), centroid_deg))
            rows += usable
    if not rows:
        return ""
    columns = {name: np.concatenate([scene[name] for scene in measures]) for name in measures[0]}
    ids = {name: np.take(cohort.column(name), rows) for name in ("participant", "scene")}
    return alignment_warning(gaze_alignment({**ids, **columns}))


def _judged(
    participant: str | None, measures: FloatArray, scene: NDArray[np.intp], alpha: float
) -> Alignment:
    """`measures` is (measures, trials). Each scene counts once."""
    shown, place = np.unique(scene, return_inverse=True)
    sums, counts = np.zeros((2, len(measures), len(shown)))
    known = np.isfinite(measures)
    np.add.at(sums.T, place, np.where(known, measures, 0).T)
    np.add.at(counts.T, place, known.T)
    scenes = dict(zip(_MEASURES, sums / np.where(counts, counts, np.nan), strict=True))
    means = {name: _mean(values) for name, values in scenes.items() if name in Alignment._fields}
    return Alignment(participant, len(shown), **means, fault="; ".join(_faults(scenes, alpha)) or None)


def _faults(scenes: dict[str, FloatArray], alpha: float) -> Iterator[str]:
    straight, crossed = scenes["follow_xx"] + scenes["follow_yy"], scenes["follow_xy"] + scenes["follow_yx"]
    if _mean(crossed) > abs(_mean(straight)) and _clearly_above(crossed / 2, MIN_FOLLOWING_R, alpha):
        yield "x and y look swapped"
        return
    for axis in "xy":
        offset_deg = scenes[f"offset_{axis}_deg"]
        # Staying at the centre of the screen while the targets are elsewhere is no offset.
        away = abs(_mean(scenes[f"gaze_{axis}_deg"])) > MAX_OFFSET_DEG
        if _clearly_above(-scenes[f"follow_{axis}{axis}"], MIN_FOLLOWING_R, alpha):
            yield f"{axis} looks flipped"
        if away and _clearly_above(offset_deg * np.sign(_mean(offset_deg)), MAX_OFFSET_DEG, alpha):
            yield f"{axis} looks offset by {_mean(offset_deg):+.1f}°"


def _clearly_above(values: FloatArray, least: float, alpha: float) -> bool:
    """The mean is above `least`, and above 0 by a one-sided t test."""
    values = values[np.isfinite(values)]
    if len(values) < MIN_SCENES_TO_JUDGE or values.mean() <= least:
        return False
    from scipy.special import stdtrit  # Slow to import, and sound data do not get here.

    return bool(values.mean() > stdtrit(len(values) - 1, 1 - alpha) * values.std(ddof=1) / len(values) ** 0.5)


def _mean(values: FloatArray) -> float:
    known = values[np.isfinite(values)]
    return float(known.sum() / len(known)) if len(known) else np.nan
