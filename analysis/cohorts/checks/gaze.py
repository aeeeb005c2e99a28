"""Judge each participant's gaze: its unit, origin and clock, and whether it is gaze at these scenes."""

from functools import cache

import numpy as np
import pandas as pd

from analysis.cohorts.checks.likelihood import Goals
from analysis.cohorts.checks.ranges import (
    ROAMING_DEG,
    beyond,
    roams_deg,
    stays_near_zero,
    too_far,
    too_near,
    untimely,
    wrong_clock,
)
from analysis.cohorts.checks.readings import against_centroid, better_reading
from analysis.cohorts.checks.viewings import Viewings, neighbours_of
from analysis.cohorts.cohort import Cohort, original_scenes, rows_by
from calibration.arrays import FloatArray
from stimuli.reading.checks import NORMALISED, one_axis_twice
from stimuli.reading.problems import DEGREES, SECONDS, Problem

MOMENTS = 24
"""Gaze is held against the targets at this many moments of each trial."""

_SHOWN = ["follow_xx", "follow_yy", "offset_x_deg", "offset_y_deg"]

Measures = dict[str, FloatArray]


def gaze_problems(cohort: Cohort, spans_s: FloatArray) -> tuple[dict[str, list[Problem]], pd.DataFrame]:
    """Those whose gaze looks wrong, and everyone's measures. The id "" stands for everyone together.

    `spans_s` (trials, 2) has the first and last time of each trial's gaze, or NaN.
    """
    scene, names = pd.factorize(cohort.trials["scene"])
    scenes, people = [cohort.scenes[name] for name in names], rows_by(cohort.trials["participant"].tolist())
    frames = np.outer([len(each.time_s) - 1 for each in scenes], np.arange(1, MOMENTS + 1)) // MOMENTS
    targets_deg, farthest_deg = [], np.empty((len(scenes), 2))
    for each, shown, own_deg in zip(scenes, frames, farthest_deg, strict=True):
        paths_deg = each.xy_deg.take(shown, axis=0).astype(float)
        targets_deg.append(paths_deg[:, each.of_interest])
        own_deg[:] = np.abs(paths_deg).max(axis=(0, 1))
    centroid_deg = np.array([paths.mean(axis=1) for paths in targets_deg])[scene]
    reach_deg = np.percentile(farthest_deg, 90, axis=0)
    motion_s = np.array([each.time_s[[0, -1]] for each in scenes])[scene]
    gaze_deg = np.full((len(scene), MOMENTS, 2), np.nan)
    for row, (gaze, shown) in enumerate(zip(cohort.gaze, scene.tolist(), strict=True)):
        if gaze:
            gaze_deg[row] = gaze.xy_deg.take(frames[shown], axis=0)

    known = np.isfinite(gaze_deg[:, 0, 0])
    free = known & _free_to_follow(cohort)
    place = cohort.trials.groupby("participant").cumcount().to_numpy()
    in_order = np.concatenate(list(people.values())).argsort()

    @cache
    def everyone() -> Viewings:
        return Viewings(
            Goals(targets_deg, np.unique(scene[free])),
            float(np.median(np.ptp(motion_s, axis=1))) / MOMENTS,
            gaze_deg,
            pd.factorize(cohort.trials["participant"])[0],
            scene,
            pd.factorize(original_scenes(cohort.trials))[0],
            np.concatenate([neighbours_of(scene[rows]) for rows in people.values()])[in_order],
        )

    seen = {name: rows[known[rows]] for name, rows in people.items() if known[rows].any()}
    own_roams_deg = [roams_deg(gaze_deg[rows[free[rows]]]) for rows in seen.values() if free[rows].any()]
    others_roam = bool(np.mean([roam_deg > ROAMING_DEG / 2 for roam_deg in own_roams_deg] or 0) >= 0.5)
    measures = following(gaze_deg, centroid_deg)
    clocks = {name: wrong_clock(spans_s[rows], motion_s[rows]) for name, rows in people.items()}
    found = {name: [problem] if problem else [] for name, problem in clocks.items()}

    def misread(rows: np.ndarray, tests: int) -> Problem | None:
        if not len(rows := rows[free[rows]]):
            return None
        viewings = everyone().pick(rows := rows[place[rows].argsort(kind="stable")])
        better, near = better_reading(viewings, tests), None
        if not stays_near_zero(viewings.gaze_deg):
            return better or against_centroid(viewings, {k: v[rows] for k, v in measures.items()}, tests)
        if reach_deg.max() > 3 * NORMALISED:
            near = too_near(viewings.gaze_deg, second_sign=others_roam or bool(better))
        return max(filter(None, [near, better]), key=lambda problem: problem.certain, default=None)

    for name, rows in seen.items():
        if not _is_wrong(found[name]):
            far = too_far(gaze_deg[rows], centroid_deg[rows], reach_deg)
            found[name] += filter(None, [far or one_axis_twice(gaze_deg[rows])])
    in_range = {name: rows for name, rows in seen.items() if not _is_wrong(found[name])}
    for name, rows in in_range.items():
        found[name] += filter(None, [misread(rows, len(seen))])
    if len(in_range) > 1 and len(in_range) >= len(seen) / 2:  # What is faint in each may be plain in all.
        seen = {"": np.concatenate(list(in_range.values())), **seen}
        found[""] = list(filter(None, [misread(seen[""], 1)]))
    table = [
        {"participant": name or None, "scenes": len(set(scene[rows].tolist()))}
        | {measure: _mean(measures[measure][rows]) for measure in _SHOWN}
        | {"fault": "; ".join(problem.cause for problem in found[name]) or None}
        for name, rows in seen.items()
    ]
    return {name: problems for name, problems in found.items() if problems}, pd.DataFrame(table)


def stray_trials(cohort: Cohort, spans_s: FloatArray) -> dict[Problem, np.ndarray]:
    """Masks of the trials whose gaze cannot be right, as when one of a person's sessions has other units."""
    scenes = [cohort.scenes[name] for name in cohort.trials["scene"]]
    reach_deg = np.array([np.abs(scene.xy_deg).max() for scene in dict.fromkeys(scenes)])
    glimpses = {
        row: gaze.xy_deg[:: 1 + len(gaze.xy_deg) // MOMENTS] for row, gaze in enumerate(cohort.gaze) if gaze
    }
    sizes = np.array([len(glimpse) for glimpse in glimpses.values()], int)
    outside = beyond(np.concatenate([np.empty((0, 2)), *glimpses.values()]), reach_deg)
    counts = np.bincount(np.repeat(np.arange(len(sizes)), sizes), outside, len(sizes))
    far = pd.Series(counts > sizes / 4, list(glimpses)).reindex(range(len(scenes)), fill_value=False)
    # Anyone may look away for a trial or two, and gaze that is always out there is judged as a whole.
    own = far.groupby(cohort.trials["participant"])
    far &= (own.transform("sum") > 2) & (own.transform("mean") < 0.5)
    late = untimely(spans_s, np.array([scene.time_s[[0, -1]] for scene in scenes]))
    late &= cohort.trials["gaze_loss"].to_numpy() < 1
    return {
        Problem("on some trials gaze lies far beyond the objects", DEGREES, True): far.to_numpy(),
        Problem("on some trials times look like milliseconds", SECONDS, True): late,
    }


def following(gaze_deg: FloatArray, centroid_deg: FloatArray) -> Measures:
    """For gaze (trials, frames, 2): its mean, its mean offset from the centroid, and their correlations.

    `follow_xy` is the correlation of gaze's x with the centroid's y, and so on.
    """
    gaze, centroid = (np.ascontiguousarray(path_deg.mT) for path_deg in (gaze_deg, centroid_deg))
    gaze_mean, centroid_mean = gaze.mean(axis=-1), centroid.mean(axis=-1)
    gaze, centroid = gaze - gaze_mean[..., None], centroid - centroid_mean[..., None]
    spread = np.linalg.norm(gaze, axis=-1)[:, :, None] * np.linalg.norm(centroid, axis=-1)[..., None, :]
    r = gaze @ centroid.mT / np.where(spread > 1e-6, spread, np.nan)
    measures = {f"follow_{a}{b}": r[:, i, j] for i, a in enumerate("xy") for j, b in enumerate("xy")}
    for i, axis in enumerate("xy"):
        measures[f"gaze_{axis}_deg"] = gaze_mean[:, i]
        measures[f"offset_{axis}_deg"] = gaze_mean[:, i] - centroid_mean[..., i]
    return measures


def _free_to_follow(cohort: Cohort) -> np.ndarray:
    """The trials on which gaze should go with the targets. On the others, only its unit and clock count."""
    told = cohort.trials.reindex(columns=["gaze_rule", "mask_kind"])
    return (
        ~told.isin(["fixed", "guided", "scotoma"]).any(axis=1) & (cohort.trials["n_asked"] > 0)
    ).to_numpy()


def _is_wrong(problems: list[Problem]) -> bool:
    return any(problem.certain for problem in problems)


def _mean(values: FloatArray) -> float:
    known = values[np.isfinite(values)]
    return float(known.sum() / len(known)) if len(known) else np.nan
