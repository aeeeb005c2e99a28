"""Where people look: classes of fixation, the spread of gaze, and its distance from the objects over time."""

import numpy as np
import pandas as pd

from analysis.cohorts.batches import Batch, lengths, map_batches
from analysis.cohorts.checks.gaze import following
from analysis.cohorts.cohort import Cohort
from analysis.errors import NotComputable
from analysis.statistics.estimates import mean_interval
from analysis.statistics.frames import having
from stimuli.scene import FloatArray

RADII_DEG = (4, 2)
CLASSES = {
    "exclusive": ("centroid", "target", "nontarget", "other"),
    "paper": ("centroid", "object", "other"),
}
TIME_BINS = 40


def class_column(scheme: str, name: str, radius_deg: int) -> str:
    """The column of `gaze_measures` with one class's share of the frames."""
    return f"{'paper_' * (scheme == 'paper')}{name}_share_{radius_deg}deg"


def gaze_measures(cohort: Cohort) -> pd.DataFrame:
    """For each trial: the share of frames in each class, the spread of gaze, and how it follows the targets.

    exclusive: the nearest of centroid, target and nontarget, if it is inside the radius.
    paper: the centroid and the objects count apart, the objects as a number over load. Other is the rest.
    `spread_deg` is the paper's SD of distance from the top left corner, `rms_deg` the RMS distance from mean
    gaze. The rest are those of `checks.gaze.following`.
    """
    corner_deg = _corner_deg(cohort)

    def measured(batch: Batch) -> pd.DataFrame:
        centroids_deg = [
            scene.xy_deg.T[:, scene.is_target].mean(axis=1, dtype=float) for scene in batch.scenes
        ]
        gaze_deg, centroid_deg = batch.gaze_deg.astype(float), np.stack(centroids_deg, axis=1)
        measures = _class_shares(
            batch.from_gaze_deg(batch.of_kind(targets=True)),
            batch.from_gaze_deg(batch.of_kind(targets=False)),
            lengths(gaze_deg - centroid_deg[:, batch.shown]),
        )
        for prefix, path_deg, of in (("", gaze_deg, slice(None)), ("centroid_", centroid_deg, batch.shown)):
            measures[f"{prefix}spread_deg"] = lengths(path_deg - corner_deg[:, None, None]).std(axis=1)[of]
            measures[f"{prefix}rms_deg"] = np.sqrt(path_deg.var(axis=2).sum(axis=0))[of]
        measures |= following(gaze_deg.transpose(1, 2, 0), centroid_deg.transpose(1, 2, 0)[batch.shown])
        return pd.DataFrame(np.column_stack(list(measures.values())), batch.rows, list(measures))

    if not (tables := map_batches(measured, cohort.trials["scene"].tolist(), cohort.gaze, cohort.scenes)):
        raise NotComputable("No trial has usable gaze.")
    return pd.concat(tables).reindex(cohort.trials.index)


def fixation_classes(trials: pd.DataFrame) -> pd.DataFrame:
    """The mean `share` of time in each class, over `classified` trials with their `gaze_measures`."""
    known = classified(trials)
    shares = [
        pd.DataFrame({"scheme": scheme, "radius_deg": radius_deg, "class": [name]}).join(
            mean_interval(known.assign(share=known[class_column(scheme, name, radius_deg)]), "share")
        )
        for scheme, names in CLASSES.items()
        for radius_deg in RADII_DEG
        for name in names
    ]
    return pd.concat(shares, ignore_index=True).dropna(subset="share").astype({"participants": int})


def classified(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with gaze. If some have a centroid apart from their targets, only those."""
    known = having(trials, "model_accuracy")
    return known[known["load"] > 1] if (known["load"] > 1).any() else known


def distance_over_time(cohort: Cohort) -> pd.DataFrame:
    """Mean distance from gaze for targets and nontargets, selected or not (Peters et al. 2024, Appendix D).

    Trials that do not say which objects were selected are used only where none does, as `response` "any".
    """
    usable = [row for row, gaze in enumerate(cohort.gaze) if gaze is not None]
    if not usable:
        raise NotComputable("No trial has usable gaze.")
    with_clicks = [row for row in usable if cohort.selected[row]]
    cohort = cohort.subset(with_clicks or usable)
    people, names = pd.factorize(cohort.trials["participant"])
    shown = cohort.trials["scene"].tolist()
    duration_s = max(np.ptp(cohort.scenes[name].time_s) for name in set(shown))

    def summed(batch: Batch) -> tuple[np.ndarray, ...]:
        bins = ((batch.time_s - batch.time_s[0]) / duration_s * TIME_BINS).astype(int).clip(max=TIME_BINS - 1)
        in_bin = (bins[:, None] == np.arange(TIME_BINS)).astype(np.float32)
        selected = np.zeros((len(batch.rows), batch.is_target.shape[1]), int)
        for position, row in enumerate(batch.rows):
            selected[position, list(cohort.selected[row] or ())] = 1
        cells = np.unique(cell := 4 * people[batch.rows, None] + 2 * batch.is_target[batch.shown] + selected)
        in_cell = (cells[:, None] == cell.ravel()).astype(float)
        binned = batch.from_gaze_deg(batch.xy_deg).reshape(cell.size, -1) @ in_bin
        return cells, in_cell @ binned, np.outer(in_cell.sum(axis=1), in_bin.sum(axis=0))

    sums, counts = np.zeros((2, len(names) * 4, TIME_BINS))
    for cells, total, count in map_batches(summed, shown, cohort.gaze, cohort.scenes):
        sums[cells] += total
        counts[cells] += count
    person, is_target, is_selected, time_bin = np.nonzero(counts.reshape(-1, 2, 2, TIME_BINS))
    means = pd.DataFrame(
        {
            "participant": person,
            "objects": np.where(is_target, "targets", "nontargets"),
            "response": np.where(is_selected, "selected", "not selected" if with_clicks else "any"),
            "time_s": (time_bin + 0.5) * duration_s / TIME_BINS,
            "distance_deg": sums[counts > 0] / counts[counts > 0],
        }
    )
    return mean_interval(means, "distance_deg", ["objects", "response", "time_s"])


def _class_shares(
    to_targets_deg: FloatArray, to_nontargets_deg: FloatArray, to_centroid_deg: FloatArray
) -> dict[str, FloatArray]:
    """From the distances of gaze: (trials, objects, frames), and for the centroid (trials, frames)."""
    kinds, load = (to_targets_deg, to_nontargets_deg), to_targets_deg.shape[1]
    to_target, to_nontarget = (each.min(axis=1, initial=np.inf) for each in kinds)
    on_centroid = to_centroid_deg < np.minimum(to_target, to_nontarget) - 1e-4
    on_target = ~on_centroid & (to_target <= to_nontarget)
    nearest = {"centroid": on_centroid, "target": on_target, "nontarget": ~on_centroid & ~on_target}
    shares: dict[str, FloatArray] = {}
    for radius_deg in RADII_DEG:
        near_centroid = to_centroid_deg <= radius_deg
        near_objects = sum((each <= radius_deg).sum(axis=1, dtype=np.int16) for each in kinds)
        inside = near_centroid | (near_objects > 0)
        frames = {("exclusive", name): wins & inside for name, wins in nearest.items()} | {
            ("exclusive", "other"): ~inside,
            ("paper", "centroid"): near_centroid,
            ("paper", "object"): near_objects / load,
            ("paper", "other"): 1 - near_centroid - near_objects / load,
        }
        shares |= {
            class_column(scheme, name, radius_deg): values.mean(axis=1)
            for (scheme, name), values in frames.items()
        }
        if load == 1:  # It is its own centroid. The time is the target's, and no 0% on the centroid.
            shares[class_column("exclusive", "centroid", radius_deg)][:] = np.nan
    return shares


def _corner_deg(cohort: Cohort) -> FloatArray:
    """The arena's top left corner. Where the data state no arena, it is as far as objects go."""
    if cohort.design is not None:
        return np.array(cohort.design.arena_deg) * (-0.5, 0.5)
    reach_deg = np.max([np.abs(scene.xy_deg).max(axis=(0, 1)) for scene in cohort.scenes.values()], axis=0)
    return reach_deg * (-1, 1)
