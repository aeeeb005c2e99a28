"""Judge each participant's gaze: its unit, origin and clock, and whether it is gaze at these scenes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cohorts.checks.readings import (
    CERTAIN,
    LIKELY,
    OTHER_TRIALS,
    Fits,
    better_reading,
    fits_of,
    fits_other_scenes,
    p_above_zero,
)
from analysis.cohorts.cohort import Cohort, rows_by
from calibration.arrays import FloatArray
from stimuli.reading.checks import NORMALISED
from stimuli.reading.finding import DEGREES, SECONDS, Finding

MOMENTS = 24
"""Gaze is held against the targets at this many moments of each trial."""

_OFFSET_DEG = 3.0
_LEANING_DEG = 1.5
"""Anyone may look this far to one side of the targets, so an offset must be reliably larger."""
_ROAMING_DEG = 1.25
"""The SD of gaze within a trial. Those told to fixate stay well under it, and those who look about over."""
_STEADY_DEG = 0.6
_ENOUGH_SCENES = 6
_TOLERANCE_S = 0.6
_TRACING_R = 0.2
_SHOWN = ["follow_xx", "follow_yy", "offset_x_deg", "offset_y_deg"]

Measures = dict[str, FloatArray]


def gaze_findings(cohort: Cohort, spans_s: FloatArray) -> tuple[dict[str, list[Finding]], pd.DataFrame]:
    """Those whose gaze looks wrong, and everyone's measures. The id "" stands for everyone together.

    `spans_s` (trials, 2) has the first and last time of each trial's gaze, or NaN.
    """
    scene, names = pd.factorize(cohort.trials["scene"])
    scenes, people = [cohort.scenes[name] for name in names], rows_by(cohort.trials["participant"].tolist())
    frames = [np.arange(MOMENTS) * (len(each.time_s) - 1) // (MOMENTS - 1) for each in scenes]
    paths_deg = [each.xy_deg[shown] for each, shown in zip(scenes, frames, strict=True)]
    targets_deg = [paths[:, each.of_interest] for each, paths in zip(scenes, paths_deg, strict=True)]
    reach_deg = np.percentile([np.abs(paths).max(axis=(0, 1)) for paths in paths_deg], 90, axis=0)
    motion_s = np.array([each.time_s[[0, -1]] for each in scenes])[scene]
    gaze_deg = np.full((len(scene), MOMENTS, 2), np.nan)
    for row, (gaze, shown) in enumerate(zip(cohort.gaze, scene.tolist(), strict=True)):
        if gaze:
            gaze_deg[row] = gaze.xy_deg.take(frames[shown], axis=0)

    known = np.isfinite(gaze_deg[:, 0, 0])
    measures = following(gaze_deg, np.array([paths.mean(axis=1) for paths in targets_deg])[scene])
    step_s = np.median(motion_s[:, 1]) / (MOMENTS - 1)
    free = _free_to_follow(cohort)
    free_deg = np.where(free[:, None, None], gaze_deg, np.nan)
    fits = fits_of(free_deg, scene, list(people.values()), targets_deg, reach_deg.max() + 0.1, step_s)
    seen = {name: rows[known[rows]] for name, rows in people.items() if known[rows].any()}
    roams_deg = gaze_deg.std(axis=1).max(axis=1)
    own_roams_deg = [np.median(roams_deg[rows[free[rows]]]) for rows in seen.values() if free[rows].any()]
    others_roam = np.mean([roam_deg > _STEADY_DEG for roam_deg in own_roams_deg] or 0) >= 0.5
    found = {name: _clock(spans_s[rows], motion_s[rows]) for name, rows in people.items()}

    def judge(name: str, rows: np.ndarray, tests: int) -> None:
        own = {measure: values[rows] for measure, values in measures.items()}
        finding = _too_far(gaze_deg[rows], own, reach_deg)
        own, rows = {measure: values[free[rows]] for measure, values in own.items()}, rows[free[rows]]
        if not len(rows):
            found[name] += filter(None, [finding])
            return
        if not finding and reach_deg.max() > 3 * NORMALISED:
            finding = _too_near(gaze_deg[rows], own, scene[rows], tests, others_roam=bool(others_roam))
        # Gaze that stays in place is the same under any reading, and its small drifts would only mislead.
        if not finding and np.median(roams_deg[rows]) > _ROAMING_DEG:
            # A few scenes often mirror each other by chance, which the tests do not allow for.
            few = len(set(scene[rows].tolist())) < _ENOUGH_SCENES
            strict = tests * (10 if few and name else 1)
            finding = better_reading(fits, rows, strict, one_person=bool(name))
            finding = finding or _against(own, scene[rows], strict)
            finding = replace(finding, certain=False) if finding and few else finding
        finding = finding or _offset(own, scene[rows], tests)
        if not finding and np.median(roams_deg[rows]) > 2 * _ROAMING_DEG:
            finding = _aimless(fits, rows, tests)
        found[name] += filter(None, [finding])

    for name, rows in seen.items():
        if not _is_wrong(found[name]):
            judge(name, rows, len(seen))
    # A fault that is too faint in one person may be plain in all. Those named already must not hide it.
    rest = [rows for name, rows in seen.items() if not _is_wrong(found[name])]
    if len(seen) > 1 and len(rest) >= len(seen) / 2:
        seen, found[""] = {"": np.concatenate(rest), **seen}, []
        judge("", seen[""], 1)
    table = [
        {"participant": name or None, "scenes": len(set(scene[rows].tolist()))}
        | {measure: _mean(measures[measure][rows]) for measure in _SHOWN}
        | {"fault": "; ".join(finding.cause for finding in found[name]) or None}
        for name, rows in seen.items()
    ]
    return {name: findings for name, findings in found.items() if findings}, pd.DataFrame(table)


def stray_trials(cohort: Cohort, spans_s: FloatArray) -> dict[Finding, np.ndarray]:
    """Masks of the trials whose gaze cannot be right, as when one of a person's sessions has other units."""
    scenes = [cohort.scenes[name] for name in cohort.trials["scene"]]
    reach_deg = np.array([np.abs(scene.xy_deg).max() for scene in dict.fromkeys(scenes)])
    glimpses = {
        row: gaze.xy_deg[:: 1 + len(gaze.xy_deg) // MOMENTS] for row, gaze in enumerate(cohort.gaze) if gaze
    }
    sizes = np.array([len(glimpse) for glimpse in glimpses.values()], int)
    beyond = _beyond(np.concatenate([np.empty((0, 2)), *glimpses.values()]), reach_deg)
    counts = np.bincount(np.repeat(np.arange(len(sizes)), sizes), beyond, len(sizes))
    far = pd.Series(counts > sizes / 4, list(glimpses)).reindex(range(len(scenes)), fill_value=False)
    # Anyone may look away for a trial or two, and gaze that is always out there is judged as a whole.
    own = far.groupby(cohort.trials["participant"])
    far &= (own.transform("sum") > 2) & (own.transform("mean") < 0.5)
    untimely = _untimely(spans_s, np.array([scene.time_s[[0, -1]] for scene in scenes]))
    untimely &= cohort.trials["gaze_loss"].to_numpy() < 1
    return {
        Finding("on some trials gaze lies far beyond the objects", DEGREES, True): far.to_numpy(),
        Finding("on some trials times look like milliseconds", SECONDS, True): untimely,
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
    told = cohort.trials.reindex(columns=["gaze_rule", "mask_kind", "response_kind"])
    return ~told.isin(["fixed", "guided", "scotoma", "watch"]).any(axis=1).to_numpy()


def _is_wrong(findings: list[Finding]) -> bool:
    return any(finding.certain for finding in findings)


def _untimely(spans_s: FloatArray, motion_s: FloatArray) -> np.ndarray:
    (first_s, last_s), (onset_s, offset_s) = spans_s.T, motion_s.T
    return (first_s > offset_s) | (last_s < onset_s) | (last_s > 10 * offset_s + 60)


def _clock(spans_s: FloatArray, motion_s: FloatArray) -> list[Finding]:
    if not (known := np.isfinite(spans_s[:, 0])).any():
        return []
    times_s = np.array([spans_s, motion_s, spans_s - motion_s])[:, known]
    (first_s, last_s), (onset_s, offset_s), (late_s, over_s) = np.median(times_s, axis=1)
    if certain := _untimely(*times_s[:2]).mean() > 0.5:
        cause = "times look like milliseconds, frames or the eye tracker's clock"
    elif max(late_s, -over_s) > _TOLERANCE_S:
        cause = "gaze starts late or ends early"
    elif first_s > -0.1 and over_s > _TOLERANCE_S:
        cause = (
            "gaze starts at 0 and outlasts the motion, as if its clock started at the cue or scenes were cut"
        )
    else:
        return []
    detail = f"gaze from {first_s:.1f} to {last_s:.1f} s, motion from {onset_s:.1f} to {offset_s:.1f} s"
    return [Finding(cause, SECONDS, bool(certain), detail)]


def _beyond(gaze_deg: np.ndarray, reach_deg: FloatArray) -> np.ndarray:
    far = np.abs(gaze_deg) > 1.5 * reach_deg.max() + 3
    return far[..., 0] | far[..., 1]


def _too_far(gaze_deg: FloatArray, measures: Measures, reach_deg: FloatArray) -> Finding | None:
    middle_deg = np.median(gaze_deg, axis=(0, 1))
    offset_deg = [measures[f"offset_{axis}_deg"].mean() for axis in "xy"]
    aside = (np.abs([middle_deg, offset_deg]) > np.maximum(0.65 * reach_deg, _OFFSET_DEG)).all()
    corner = aside and middle_deg[0] > 0
    # A cross may stand beside the objects, but gaze then stays near it.
    scatters = np.median(np.abs(gaze_deg - middle_deg).max(axis=-1)) > _ROAMING_DEG
    if (outside := _beyond(gaze_deg, reach_deg).mean()) > 0.25 and (corner or scatters):
        detail = f"{outside:.0%} of it is far beyond the objects, which reach {reach_deg.max():.3g}°"
        return Finding("gaze looks like pixels or millimetres, or has another origin", DEGREES, True, detail)
    detail = f"it lies around ({middle_deg[0]:.1f}, {middle_deg[1]:.1f})"
    return Finding("gaze looks measured from a corner", DEGREES, True, detail) if corner else None


def _too_near(
    gaze_deg: FloatArray, measures: Measures, scene: np.ndarray, tests: int, *, others_roam: bool
) -> Finding | None:
    """A person who keeps still stays as near the centre, and may lean toward the targets.

    So only gaze around the very middle of 0 to 1 is certain, and only with a second sign.
    """
    if others_roam and not np.ptp(gaze_deg, axis=(0, 1)).any():
        return Finding("gaze never leaves one exact point", "Leave lost gaze empty.", False)
    if np.mean(np.abs(gaze_deg).max(axis=-1) <= NORMALISED) <= 0.98:
        return None
    r = np.mean([measures[name] * np.sign(_mean(measures[name])) for name in _SHOWN[:2]], axis=0)
    traces = _mean(r) > _TRACING_R and p_above_zero(r, scene) * tests < CERTAIN
    positive = np.mean(gaze_deg >= 0) > 0.98
    centred = positive and (np.abs(np.median(gaze_deg, axis=(0, 1)) - 0.5) < 0.15).all()
    if traces or centred or others_roam:
        cause = "gaze stays within about 1 of 0, like shares of the screen or a very steady eye"
        return Finding(cause, DEGREES, bool(centred and (traces or others_roam)))
    return None


def _against(measures: Measures, scene: np.ndarray, tests: int) -> Finding | None:
    """A flip can show in the direction of movement where there are too few scenes to compare them."""
    for axis in "xy":
        r = -measures[f"follow_{axis}{axis}"]
        if _mean(r) > _TRACING_R and (p := p_above_zero(r, scene) * tests) < LIKELY:
            return Finding(f"{axis} looks flipped", DEGREES, p < CERTAIN)
    return None


def _offset(measures: Measures, scene: np.ndarray, tests: int) -> Finding | None:
    for axis in "xy":
        offset_deg = measures[f"offset_{axis}_deg"]
        # Staying at the centre of the screen while the targets are elsewhere is no offset.
        far = min(abs(measures[f"gaze_{axis}_deg"].mean()), abs(mean_deg := offset_deg.mean())) > _OFFSET_DEG
        if far and p_above_zero(offset_deg * np.sign(mean_deg) - _LEANING_DEG, scene) * tests < LIKELY:
            return Finding(f"{axis} looks offset", DEGREES, False, f"by {mean_deg:+.1f}°")
    return None


def _aimless(fits: Fits, rows: np.ndarray, tests: int) -> Finding | None:
    """People who move their eyes while they track fit the targets at 0.15 or more."""
    fit = fits.own[rows]
    if len(set(fits.scene[rows].tolist())) < 12 or fit.mean() + 2 * fit.std() / np.sqrt(len(fit)) > 0.15:
        return None
    if fits_other_scenes(fits, rows, tests):
        return replace(OTHER_TRIALS, detail="it fits other scenes better than its own")
    doubt = Finding("gaze moves about, but not with the targets", OTHER_TRIALS.remedy, False)
    return doubt if fit.mean() < 0.04 else None


def _mean(values: FloatArray) -> float:
    known = values[np.isfinite(values)]
    return float(known.sum() / len(known)) if len(known) else np.nan
