"""Fit the disc tracker to the objects that people clicked, given where they looked."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cohort import IDS, Cohort
from analysis.fitting.candidates import Free, candidates_for, simplest_adequate, standard_error_of_sum
from analysis.fitting.click_data import STEP, fittable, simulate_grids, split
from analysis.fitting.response_table import Block, predict, predict_with_error
from analysis.fitting.search import (
    Problem,
    Units,
    bootstrap,
    estimates_table,
    fit_subsets,
    values_of,
    with_values,
)
from analysis.parallel import run_parts
from analysis.simulation import simulate
from model.parameters import DiscModel
from model.stimulus import FloatArray, IntArray

FOLDS = 5
FEW_SCENES = 20
SMOOTHING = 0.01
"""The weight of chance in every probability, so that a click that no run made is not impossible."""
MIN_GROUP = 5
GROUP_MARGIN_SE = 2
"""A group's clicks are precise enough for the grid's own small errors to win a comparison by one SE."""


@dataclass(frozen=True, eq=False)
class ClickFit:
    """The fit to one participant, or to all together."""

    participant: str | None
    name: str
    """The chosen candidate: the simplest that predicts held-out scenes about as well as the best."""
    model: DiscModel
    estimates: pd.DataFrame
    resampled: str
    """What the intervals are over: scenes, or participants and scenes."""
    comparison: pd.DataFrame
    """A row for each candidate: its fitted `values`, and its log-likelihoods."""
    trials: pd.DataFrame
    """Each trial's `accuracy`, and that `predicted` by the fit without its scene."""
    simulated_accuracy: float
    """The tracker's own mean under `model`, on fresh noise: a check on `interpolated_accuracy`."""
    interpolated_accuracy: float
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Clicks:
    """Trials as a problem whose columns are their objects."""

    cohort: Cohort
    problem: Problem
    row: IntArray
    """(columns,): each one's row of `cohort.trials`."""
    is_target: NDArray[np.bool_]

    @property
    def fold(self) -> IntArray:
        """Each trial's fold. Scenes are dealt out in order of load, so that the folds are alike."""
        return self.cohort.trials.groupby(["load", "scene"]).ngroup().to_numpy() % FOLDS

    @property
    def is_group(self) -> bool:
        return self.cohort.trials["participant"].nunique() >= MIN_GROUP

    def units(self, factors: Sequence[str]) -> Units:
        return [pd.factorize(self.cohort.trials[name])[0][self.row] for name in factors]

    def accuracy(self, probability: FloatArray) -> FloatArray:
        """Each trial's expected accuracy, from each column's probability of being chosen."""
        return np.bincount(self.row, probability * self.is_target) / np.bincount(self.row, self.is_target)


def fit_clicks(
    cohort: Cohort,
    model: DiscModel,
    *,
    each: bool = False,
    free: Sequence[str] = (),
    seed: int = 0,
    scheduler: str | None = None,
) -> tuple[list[ClickFit], list[str]]:
    """One fit for the group, or one for `each` participant; and notices of what was left out.

    `model` has the variant, and the values of what is not fitted. `free` names the parameters of one
    model to fit, in place of comparing the candidates.
    """
    cohort, notices = fittable(cohort, each)
    candidates = candidates_for(free, several_loads=cohort.trials["load"].nunique() > 1, own_gaze=True)
    grids = simulate_grids(cohort, model, seed, scheduler)
    groups = split(cohort, each)
    sets = [clicks_of(cohort.subset(rows), [grids[row] for row in rows], model) for rows in groups.values()]
    del grids  # The sets have their own copies, of 14 kB a trial.
    compared = compare(sets, candidates, scheduler)

    chosen = [str(table["chosen"].idxmax()) for table, _ in compared]
    # Scenes are always resampled: all who saw one share its Monte Carlo error, and the model's misfit to it.
    factors = ["participant", "scene"] if sets[0].is_group else ["scene"]
    jobs = [
        (clicks.problem, candidates[name], clicks.units(factors))
        for clicks, name in zip(sets, chosen, strict=True)
    ]
    resamples = bootstrap(jobs, seed, scheduler)

    fits = []
    for who, clicks, name, (table, trials), draws in zip(
        groups, sets, chosen, compared, resamples, strict=True
    ):
        fitted = model.model_copy(update=table.loc[name, "values"])
        fits.append(
            ClickFit(
                participant=who,
                name=name,
                model=fitted,
                estimates=estimates_table(fitted, candidates[name], draws, clicks.units(factors)),
                resampled=" and ".join(f"{factor}s" for factor in factors),
                comparison=table.reset_index(),
                trials=trials,
                simulated_accuracy=float(
                    simulate(clicks.cohort, model=fitted, seed=seed + 1).accuracy.mean()
                ),
                interpolated_accuracy=float(clicks.accuracy(predict(clicks.problem.blocks, fitted)).mean()),
                warnings=clicks.problem.warnings(fitted, candidates[name]) + _size_warnings(trials),
            )
        )
    return fits, notices


def _size_warnings(trials: pd.DataFrame) -> list[str]:
    if (scenes := trials["scene"].nunique()) >= FEW_SCENES:
        return []
    return [
        f"{scenes} scenes are too few to trust the choice of model or its intervals. Use {FEW_SCENES} or "
        "more."
    ]


def clicks_of(cohort: Cohort, grids: Sequence[NDArray[np.int8]], model: DiscModel) -> Clicks:
    """The cohort's responses, beside their trials' grids from `simulate_grids`."""
    scenes = [cohort.scenes[name] for name in cohort.trials["scene"]]
    kinds = [(scene.load, len(scene.is_target), round(float(np.ptp(scene.time_s)), 1)) for scene in scenes]
    blocks, order, clicked = [], [], []
    for kind in sorted(set(kinds)):
        rows = [row for row in range(len(kinds)) if kinds[row] == kind]
        held = []
        for row in rows:
            grid, response = _response(cohort, row, scenes[row].is_target, grids[row])
            held.append(grid)
            clicked.append(response)
        blocks.append(Block(*kind, held=np.concatenate(held, axis=-1), step=STEP))
        order += rows

    is_target = [scenes[row].is_target for row in order]
    objects = [len(flags) for flags in is_target]
    chance = np.repeat([flags.mean() for flags in is_target], objects)
    loss = functools.partial(_negative_log_likelihood, np.concatenate(clicked), chance)
    return Clicks(cohort, Problem(model, blocks, loss), np.repeat(order, objects), np.concatenate(is_target))


def _response(
    cohort: Cohort, row: int, is_target: NDArray[np.bool_], grid: NDArray[np.int8]
) -> tuple[NDArray[np.int8], FloatArray]:
    """The trial's grid, and how much each object was clicked."""
    if (selected := cohort.selected[row]) is not None:
        return grid, np.isin(np.arange(len(is_target)), selected).astype(float)
    # Only the score is known, so targets cannot be told apart, nor can nontargets.
    found = cohort.trials["n_correct"].iloc[row]
    pooled, clicked = np.empty_like(grid), np.empty(len(is_target))
    for alike, clicks in ((is_target, found), (~is_target, is_target.sum() - found)):
        pooled[..., alike] = grid[..., alike].mean(axis=-1, keepdims=True).round()
        clicked[alike] = clicks / alike.sum()
    return pooled, clicked


def _negative_log_likelihood(
    clicked: FloatArray, chance: FloatArray, probability: FloatArray, error: FloatArray
) -> FloatArray:
    # Mixed into the model alone, chance would act as lapses, which the fit would offset with less noise.
    clicked, probability = (share + SMOOTHING * (chance - share) for share in (clicked, probability))
    # Monte Carlo error adds this to the expected loss. Left in, it would draw estimates to where the spline
    # averages most runs, which is between the nodes, and so away from the published model.
    excess = error**2 / (2 * probability * (1 - probability))
    return -clicked * np.log(probability) - (1 - clicked) * np.log(1 - probability) - excess


def compare(
    sets: Sequence[Clicks], candidates: dict[str, Free], scheduler: str | None = None
) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each set: the candidates, cross-validated over scenes, and the chosen one's held-out trials."""
    # The last subset leaves nothing out.
    subsets = [clicks.fold[clicks.row] != np.arange(FOLDS + 1)[:, None] for clicks in sets]
    parts = [
        (clicks.problem, free, kept)
        for clicks, kept in zip(sets, subsets, strict=True)
        for free in candidates.values()
    ]
    results = iter(run_parts(fit_subsets, parts, "Fitting", scheduler))
    return [_comparison(clicks, candidates, [next(results)["values"] for _ in candidates]) for clicks in sets]


def _comparison(
    clicks: Clicks, candidates: dict[str, Free], values: list[FloatArray]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    problem, fold, scene = clicks.problem, clicks.fold[clicks.row], clicks.units(["scene"])[0]
    rows, held_out = [], []
    losses: list[FloatArray] = []
    for free, by_subset in zip(candidates.values(), values, strict=True):
        *by_fold, whole = (with_values(problem.base, free, subset) for subset in by_subset)
        held_out.append(np.choose(fold, [predict_with_error(problem.blocks, model) for model in by_fold]))
        losses.append(np.bincount(scene, problem.loss(*held_out[-1])).astype(float))
        rows.append(
            {
                "values": dict(zip(free, values_of(whole, free), strict=True)),
                "log_likelihood": -problem.losses(whole).sum(),
                "held_out_log_likelihood": -losses[-1].sum(),
            }
        )
    best = min(losses, key=np.sum)
    sizes = [len(free) for free in candidates.values()]
    chosen = simplest_adequate(losses, sizes, GROUP_MARGIN_SE if clicks.is_group else 1)
    table = pd.DataFrame(rows, pd.Index(candidates, name="name")).assign(
        below_best=[np.sum(loss - best) for loss in losses],
        below_best_se=[standard_error_of_sum(loss - best) for loss in losses],
        chosen=np.arange(len(rows)) == chosen,
    )
    trials = clicks.cohort.trials[[*IDS, *clicks.cohort.factors, "accuracy"]].assign(
        predicted=clicks.accuracy(held_out[chosen][0]),
        unfitted=clicks.accuracy(predict(problem.blocks, problem.base)),
        log_likelihood=-np.bincount(clicks.row, problem.loss(*held_out[chosen])),
        fold=clicks.fold + 1,
        model=table.index[chosen],
    )
    return table, trials
