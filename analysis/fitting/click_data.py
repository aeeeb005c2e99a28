"""Which of a cohort's trials can be fitted, and the tracker's grid of responses for each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.cache import Arrays
from analysis.cohort import USABLE, Cohort
from analysis.errors import AnalysisError
from analysis.fitting.response_table import LAGS_S, simulate_grid
from analysis.parallel import run_parts
from analysis.simulation import scene_seed
from analysis.statistics.quality import exclusions
from experiment.study.model_input import model_stimuli
from model.parameters import DiscModel
from model.stimulus import IntArray, Stimulus

MIN_SCENES = 3
RUNS = 32
STEP = 1 / 64
"""Grids are kept as bytes in units of this, at 14 kB a trial. Their coefficients lie within ±2."""
MAX_TRIALS = 100_000
_GAZES_AT_ONCE = 25


def fittable(cohort: Cohort, each: bool) -> tuple[Cohort, list[str]]:
    """The trials with gaze and a response that the study's rules keep, and notices about the others."""
    trials, notices = cohort.trials, []
    if len(trials) > MAX_TRIALS:
        raise AnalysisError(
            f"{cohort.path}: a fit takes at most {MAX_TRIALS:,} trials. Split the participants up."
        )
    needs = {
        "excluded by the study's rules": exclusions(trials, cohort.study.exclusion)[0],
        "without usable gaze": trials["gaze_status"] == USABLE,
        "without a response": trials["n_correct"].notna(),
        "without nontargets": trials["scene"].map(lambda name: not cohort.scenes[name].is_target.all()),
    }
    keep = np.ones(len(trials), bool)
    for reason, met in needs.items():
        if lost := np.sum(keep & ~met):
            notices.append(f"Left out {lost} of {len(trials)} trials, {reason}.")
        keep = keep & met.to_numpy()

    for participant, rows in split(cohort, each).items():
        if (scenes := trials["scene"].iloc[rows[keep[rows]]].nunique()) < MIN_SCENES:
            who = "The group" if participant is None else f"Participant {participant}"
            notices.append(
                f"{who} has {scenes} of the {MIN_SCENES} usable scenes that cross-validation needs."
            )
            keep[rows] = False
    if not keep.any():
        remedy = "A fit needs gaze, and `selected` or `n_correct`, on more scenes."
        raise AnalysisError("\n".join([f"{cohort.path}: there is nothing to fit. {remedy}", *notices]))
    return cohort.subset(keep), notices


def split(cohort: Cohort, each: bool) -> dict[str | None, IntArray]:
    """The rows of each participant, or all of them under None."""
    if each:
        return dict(cohort.trials.groupby("participant", sort=False).indices)
    return {None: np.arange(len(cohort.trials))}


def simulate_grids(
    cohort: Cohort, model: DiscModel, seed: int, scheduler: str | None = None
) -> list[NDArray[np.int8]]:
    """For each trial, all of which have gaze: (noises, rates, lags, 2, objects) in units of `STEP`."""
    by_scene = cohort.rows_by_scene()
    stimuli = model_stimuli({name: cohort.scenes[name] for name in by_scene}, None, model)
    gaze = {row: own.xy_deg for row, own in enumerate(cohort.gaze) if own}
    batches, parts = [], []
    for name, rows in by_scene.items():
        for batch in np.split(rows, range(_GAZES_AT_ONCE, len(rows), _GAZES_AT_ONCE)):
            batches.append(batch)
            parts.append(_Part(stimuli[name], [gaze[row] for row in batch], model, scene_seed(seed, name)))
    grids: dict[int, NDArray[np.int8]] = {}
    for batch, result in zip(
        batches, run_parts(_simulate, parts, "Simulating the grid", scheduler), strict=True
    ):
        grids |= dict(zip(batch, np.moveaxis(result["held"], -2, 0), strict=True))
    return [grids[row] for row in range(len(gaze))]


@dataclass(frozen=True, eq=False)
class _Part:
    stimulus: Stimulus
    gazes: list[NDArray[np.float32]]
    model: DiscModel
    seed: tuple[int, int]


def _simulate(part: _Part) -> Arrays:
    shares = simulate_grid(part.stimulus, np.array(part.gazes), part.model, LAGS_S, RUNS, part.seed)
    return {"held": np.rint(shares / STEP).astype(np.int8)}
