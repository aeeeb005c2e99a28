"""Predictions of accuracy that need no model of tracking, and the scores that all predictions are given.

A `fold` has a label for each row. Each row is predicted by a fit to the rows with other labels.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import least_squares
from scipy.special import expit

from analysis.cohorts.cohort import Cohort, original_scenes
from analysis.statistics.design import MAX_LEVELS
from analysis.statistics.link import MIN_PARTICIPANTS, varies
from model.stimulus import FloatArray, IntArray
from stimuli.scene import Scene

FOLDS = 5
CENTROID_RADIUS_DEG = 4
_TOUCHING_DEG = 0.1  # keeps the logarithm finite where objects pass through each other
_RIDGE = 1e-3  # gives an answer where terms coincide


def scene_folds(trials: pd.DataFrame) -> IntArray:
    """Each trial's fold, from 0. Scenes are dealt out in order of load, so that the folds are alike."""
    return trials.groupby(["load", original_scenes(trials)]).ngroup().to_numpy() % FOLDS


def trial_baselines(cohort: Cohort, fold: ArrayLike) -> dict[str, FloatArray]:
    """By baseline: each trial's held-out accuracy. Every trial must have a response and gaze."""
    trials = cohort.trials
    terms = {"constant": trials[[]], "regression": design_terms(cohort)}
    if not cohort.policy and trials["participant"].nunique() >= MIN_PARTICIPANTS:
        terms["centroid share"] = centroid_share(cohort).to_frame()
    return {name: held_out_curve(columns, trials["accuracy"], fold) for name, columns in terms.items()}


def cell_baselines(cells: pd.DataFrame, chance: ArrayLike, fold: ArrayLike) -> dict[str, FloatArray]:
    """By baseline: each cell's held-out `accuracy`, from its `load` and `speed_deg_s`."""
    terms, accuracy = cells[["load", "speed_deg_s"]], cells["accuracy"]
    return {
        "constant": held_out_curve(cells[[]], accuracy, fold),
        "linear_regression": held_out_curve(terms, accuracy, fold, floor=None),
        "logistic_regression": held_out_curve(np.log(terms), accuracy, fold, floor=chance),
    }


def design_terms(cohort: Cohort) -> pd.DataFrame:
    """For each trial: its design factors, and the logs of its load, objects, speed and closest approach."""
    trials = cohort.trials
    measures = {name: _measures(cohort.scenes[name]) for name in trials["scene"].unique()}
    terms = pd.DataFrame([measures[name] for name in trials["scene"]], trials.index)
    # A factor between people, such as their expertise, would tell this baseline what no model is told.
    within = [name for name in cohort.factors if name not in (*terms, *cohort.layout.between)]
    others = [name for name in within if 1 < trials[name].nunique() <= MAX_LEVELS]
    return pd.concat([terms, *(pd.get_dummies(trials[name], dtype=float) for name in others)], axis=1)


def centroid_share(cohort: Cohort) -> pd.Series:
    """For each trial: the share of all of that person's time that gaze was near the targets' centroid."""
    near = np.full(len(cohort.trials), np.nan)
    for name, rows in cohort.rows_by_scene().items():
        scene = cohort.scenes[name]
        centroid_deg = scene.xy_deg[:, scene.is_target].mean(axis=1, dtype=float)
        for row in rows:
            if gaze := cohort.gaze[row]:
                near[row] = np.mean(np.hypot(*(gaze.xy_deg - centroid_deg).T) <= CENTROID_RADIUS_DEG)
    return pd.Series(near, cohort.trials.index).groupby(cohort.trials["participant"]).transform("mean")


def held_out_curve(
    terms: ArrayLike, accuracy: ArrayLike, fold: ArrayLike, floor: ArrayLike | None = 0.0
) -> FloatArray:
    """Least squares of a logistic curve from `floor` to 1, or of a plane if that is None."""
    terms, accuracy, fold = np.asarray(terms, float), np.asarray(accuracy, float), np.asarray(fold)

    def curve(b: FloatArray, x: FloatArray) -> FloatArray:
        return x @ b if floor is None else 1 - (1 - np.asarray(floor)) * expit(x @ b)

    def errors(b: FloatArray, x: FloatArray, used: np.ndarray) -> FloatArray:
        return np.append((curve(b, x) - accuracy)[used], _RIDGE * b)

    predicted = np.empty(len(fold))
    for used in fold != np.unique(fold)[:, None]:
        x = terms[:, np.ptp(terms[used], axis=0) > 1e-9]
        x = np.column_stack([np.ones(len(x)), (x - x[used].mean(axis=0)) / x[used].std(axis=0)])
        predicted[~used] = curve(least_squares(errors, np.zeros(x.shape[1]), args=(x, used)).x, x)[~used]
    return predicted


def scores(table: pd.DataFrame, predicted: ArrayLike) -> dict[str, float]:
    """How well `table["accuracy"]` is predicted. With one target, the square of `rmse` is the Brier score.

    `r_scenes` and `r_people` are over means, the latter with scene means removed where scenes are shared.
    Each is NaN where the table lacks that column, or the prediction does not vary over it.
    """
    pairs = pd.DataFrame({"observed": table["accuracy"], "predicted": np.asarray(predicted)})
    error = pairs["predicted"] - pairs["observed"]
    found = {"rmse": np.sqrt(np.mean(error**2)), "bias": error.mean(), "r_scenes": np.nan, "r_people": np.nan}
    if "scene" in table and pairs["predicted"].nunique() > FOLDS:  # A constant differs only between folds.
        found["r_scenes"] = _r(pairs.groupby(table["scene"]).mean())
        if table.groupby("scene")["participant"].nunique().median() > 1:
            pairs -= pairs.groupby(table["scene"]).transform("mean")
        found["r_people"] = _r(pairs.groupby(table["participant"]).mean())
    return {name: float(value) for name, value in found.items()}


def _r(means: pd.DataFrame) -> float:
    enough = len(means) >= MIN_PARTICIPANTS and all(varies(means[name].to_numpy()) for name in means)
    return means["observed"].corr(means["predicted"]) if enough else np.nan


def _measures(scene: Scene) -> dict[str, float]:
    z_deg = scene.xy_deg[..., 0] + 1j * scene.xy_deg[..., 1]
    gap_deg = np.abs(z_deg[:, scene.is_target, None] - z_deg[:, None, ~scene.is_target])
    speed_deg_s = np.abs(np.diff(z_deg, axis=0)).sum(axis=0).mean() / np.ptp(scene.time_s)
    return {
        "load": np.log(scene.load),
        "objects": np.log(len(scene.is_target)),
        "speed_deg_s": np.log(speed_deg_s + 0.01),
        "closest_approach": np.log(gap_deg.min(axis=(0, 2), initial=360) + _TOUCHING_DEG).mean(),
    }
