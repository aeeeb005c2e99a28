"""Run the model on every trial of a cohort, with that trial's gaze."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.cohorts.cohort import Cohort, rows_by
from analysis.errors import AnalysisError
from analysis.running.models import Fitted, choose_model, fitted_in
from analysis.running.parallel import as_finished
from analysis.running.scene_job import SceneJob, is_small, run_scene
from calibration.arrays import FloatArray
from experiment.record.ids import seed_of
from experiment.study.columns import IDS
from experiment.study.model_input import stimuli_for
from experiment.study.responses import MarkAll
from model.interface import Model
from model.registry import ModelLike
from model.stimulus import Mask
from stimuli.progress import progress

Gaze = ArrayLike | None
View = tuple[str, Mask | None, bool, str | None]
"""A scene, its window or scotoma, whether the model looks for itself, and whose own values it has."""

MAX_RUNS = 100_000
MAX_TOTAL_RUNS = 10**9
_ENOUGH_PARTS = 100
"""Beyond this many, scenes are handed to a core several at a time."""
_RUNS_AT_ONCE = 10**6
_REPORTED = ("accuracy", "gaze_status", "gaze_loss", "gaze_from", "data_kind", "rehearsal")


@dataclass(frozen=True, eq=False)
class Simulation:
    """The model's responses, row for row with the cohort's trials.

    They are NaN, -1 or None where there is no gaze, or nothing was asked.
    """

    accuracy: FloatArray
    """(trials,): the share of right answers to the trial's question, averaged over runs."""
    accuracy_se: FloatArray
    """(trials,): its Monte Carlo standard error."""
    n_correct: NDArray[np.int8]
    """(trials, runs). Run r has the same noise in every trial of a scene, so average trials before runs."""
    selection_probability: list[FloatArray | None]
    """For each trial (objects,): the share of runs that chose each object."""
    model: Model
    runs: int
    seed: int


def scene_seed(seed: int, scene: str) -> tuple[int, int]:
    """The seed of one scene's noise, which everyone who saw the scene shares."""
    return seed, seed_of(scene)


def simulate(
    cohort: Cohort,
    *,
    model: ModelLike | None = None,
    runs: int = 100,
    seed: int = 0,
    gaze: Sequence[Gaze] | None = None,
    scheduler: str | None = None,
    fitted: Fitted | None = None,
) -> Simulation:
    """Track each trial `runs` times. Results are cached by scene and gaze, so only new work is done.

    `model` is a name, a file or a function, and defaults to the study's.
    `gaze` replaces people's own: for each trial (frames, 2), or None. A window or scotoma follows it.
    `fitted` has people's own values. It defaults to those in `model`, if that is a fit's file.
    """
    trials = len(cohort.gaze)
    if not 2 <= runs <= MAX_RUNS or runs * trials > MAX_TOTAL_RUNS:
        raise AnalysisError(
            f"Cannot do {runs} runs. Ask for 2 to {min(MAX_RUNS, MAX_TOTAL_RUNS // trials):,}."
        )
    fitted, model = fitted or fitted_in(model), choose_model(cohort.study.model, model)
    cohort = cohort.seen_by(model)
    looks_itself = (cohort.looks_itself & (gaze is None)).tolist()
    gaze = [own.xy_deg if own else None for own in cohort.gaze] if gaze is None else list(gaze)
    questions = cohort.questions()
    whose = [name if name in fitted.people else None for name in cohort.trials["participant"].tolist()]
    models = {who: fitted.model_of(who, model) for who in set(whose)}
    jobs = rows_by(zip(cohort.trials["scene"].tolist(), cohort.masks(), looks_itself, whose, strict=True))
    rows = {
        view: usable
        for view, shown in jobs.items()
        if cohort.scenes[view[0]].load
        and (usable := [row for row in shown.tolist() if gaze[row] is not None and questions[row].given_as])
    }
    stimuli = stimuli_for(
        {scene: cohort.scenes[scene] for scene, *_ in rows}, cohort.trial_set, model, cohort.study.display
    )

    # The longest first, so that the cores end together.
    views = sorted(rows, key=lambda view: -len(rows[view]) * stimuli[view[0]].xy_deg.size)
    size = max(1, len(views) // _ENOUGH_PARTS)
    parts = [views[first : first + size] for first in range(0, len(views), size)]
    like: dict[View, list[int]] = {}

    def job(view: View) -> SceneJob:
        # A policy gives everyone on a scene the very same path, which need be copied and hashed only once.
        (scene, mask, own_gaze, who), first = view, dict[tuple[int, int], int]()
        same = [first.setdefault((id(gaze[row]), id(questions[row])), row) for row in rows[view]]
        distinct = {row: place for place, row in enumerate(first.values())}
        like[view] = [distinct[row] for row in same]
        gazes = None if own_gaze else [path for row in distinct if (path := gaze[row]) is not None]
        asked = [questions[row] for row in distinct]
        stimulus = replace(stimuli[scene], mask=mask) if mask else stimuli[scene]
        return SceneJob(stimulus, gazes, asked, models[who], runs, scene_seed(seed, scene))

    n_correct, n_asked = np.full((trials, runs), -1, np.int8), [np.nan] * trials
    probability: list[FloatArray | None] = [None] * trials
    # A window or scotoma makes each gaze a call of its own.
    calls = sum(len(own) if mask else 1 for (_, mask, *_), own in rows.items())
    in_python = is_small(model, runs * sum(map(len, rows.values())) / max(1, calls))
    finishing = as_finished(_run_scenes, (list(map(job, part)) for part in parts), scheduler, in_python)
    results = (pair for position, found in finishing for pair in zip(parts[position], found, strict=True))
    for view, found in progress(results, "Simulating", len(views)):
        own, chances, load = like.pop(view), list(found["probability"].copy()), cohort.scenes[view[0]].load
        n_correct[rows[view]] = found["n_correct"][own]
        for row, place in zip(rows[view], own, strict=True):
            probability[row], n_asked[row] = chances[place], questions[row].asked(load)
    (accuracy, accuracy_se), asked = np.empty((2, trials)), np.array(n_asked)
    for some in np.array_split(np.arange(trials), trials * runs // _RUNS_AT_ONCE + 1):
        share = n_correct[some] / asked[some, None]
        accuracy[some], accuracy_se[some] = share.mean(axis=1), share.std(axis=1, ddof=1) / np.sqrt(runs)
    return Simulation(accuracy, accuracy_se, n_correct, probability, model, runs, seed)


def _run_scenes(jobs: list[SceneJob]) -> list[np.ndarray]:
    return list(map(run_scene, jobs))


def simulation_table(cohort: Cohort, simulation: Simulation) -> pd.DataFrame:
    """A row for each trial: its design, the model's accuracy, the person's, and what made the result."""
    kinds = cohort.trials.get("response_kind", pd.Series()).dropna()
    asked = ["response_kind"] * bool((kinds != MarkAll.name).any())
    return cohort.trials[[*IDS, *cohort.design_columns, *cohort.covariates, *asked]].assign(
        model_accuracy=simulation.accuracy,
        model_accuracy_se=simulation.accuracy_se,
        **cohort.seen_by(simulation.model).trials[list(_REPORTED)],
        variant=simulation.model.variant,
        signal=cohort.signal,
        runs=simulation.runs,
        seed=simulation.seed,
    )
