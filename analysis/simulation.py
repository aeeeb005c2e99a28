"""Run the model on every trial of a cohort, with that trial's gaze."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.cohorts.cohort import Cohort, rows_by
from analysis.errors import AnalysisError
from analysis.running.models import Fitted, choose_model, fitted_in
from analysis.running.parallel import Meanwhile, as_finished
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
    return simulate_each(cohort, None if gaze is None else [gaze], [runs], model, seed, scheduler, fitted)[0]


def simulate_each(
    cohort: Cohort,
    gazes: Sequence[Sequence[Gaze]] | None,
    runs: Sequence[int],
    model: ModelLike | None,
    seed: int,
    scheduler: str | None,
    fitted: Fitted | None = None,
    meanwhile: Meanwhile = None,
) -> list[Simulation]:
    """`simulate` with each of several gazes and its number of runs, in one pass over the scenes."""
    trials = len(cohort.gaze)
    if not 2 <= min(runs) <= max(runs) <= MAX_RUNS or sum(runs) * trials > MAX_TOTAL_RUNS:
        most = min(MAX_RUNS, MAX_TOTAL_RUNS // (trials * len(runs)))
        raise AnalysisError(f"Cannot do {max(runs)} runs. Ask for 2 to {most:,}.")
    fitted, model = fitted or fitted_in(model), choose_model(cohort.study.model, model)
    cohort = cohort.seen_by(model)
    looks_itself = (cohort.looks_itself & (gazes is None)).tolist()
    paths = list(map(list, gazes or [[own.xy_deg if own else None for own in cohort.gaze]]))
    questions = cohort.questions()
    whose = [name if name in fitted.people else None for name in cohort.trials["participant"].tolist()]
    models = {who: fitted.model_of(who, model) for who in set(whose)}
    can_run = [
        question.given_as and any(path is not None for path in own)
        for question, *own in zip(questions, *paths, strict=True)
    ]
    seen = rows_by(zip(cohort.trials["scene"].tolist(), cohort.masks(), looks_itself, whose, strict=True))
    rows = {
        view: usable
        for view, shown in seen.items()
        if cohort.scenes[view[0]].load and (usable := [row for row in shown.tolist() if can_run[row]])
    }
    stimuli = stimuli_for(
        {scene: cohort.scenes[scene] for scene, *_ in rows}, cohort.trial_set, model, cohort.study.display
    )

    # The longest first, so that the cores end together.
    views = sorted(rows, key=lambda view: -len(rows[view]) * stimuli[view[0]].xy_deg.size)
    size = max(1, len(views) // _ENOUGH_PARTS)
    parts = [views[first : first + size] for first in range(0, len(views), size)]
    equal_runs = {count: alike.tolist() for count, alike in rows_by(runs).items()}
    takers: dict[View, list[list[list[tuple[int, int]]]]] = {}
    """For each job of a view, and each gaze of that job: which simulations and rows get its result."""

    def jobs(view: View) -> Iterator[SceneJob]:
        (scene, mask, own_gaze, who), takers[view] = view, []
        stimulus = replace(stimuli[scene], mask=mask) if mask else stimuli[scene]
        for count, alike in equal_runs.items():
            # A policy gives everyone on a scene the very same path, which need be tracked only once.
            distinct = defaultdict(list)
            for k, row in product(alike, rows[view]):
                if (path := paths[k][row]) is not None:
                    distinct[id(path), id(questions[row])].append((k, row))
            if firsts := [same[0] for same in distinct.values()]:
                takers[view].append(list(distinct.values()))
                given = None if own_gaze else [paths[k][row] for k, row in firsts]
                asked = [questions[row] for _, row in firsts]
                yield SceneJob(stimulus, given, asked, models[who], count, scene_seed(seed, scene))

    n_correct = [np.full((trials, count), -1, np.int8) for count in runs]
    probability: list[list[FloatArray | None]] = [[None] * trials for _ in runs]
    n_asked = np.full((len(runs), trials), np.nan)
    # A window or scotoma makes each gaze a call of its own.
    calls = sum(len(own) * len(runs) if mask else len(equal_runs) for (_, mask, *_), own in rows.items())
    in_python = is_small(model, sum(runs) * sum(map(len, rows.values())) / max(1, calls))
    work = ([list(jobs(view)) for view in part] for part in parts)
    finishing = as_finished(_run_scenes, work, scheduler, in_python, meanwhile)
    results = (pair for position, found in finishing for pair in zip(parts[position], found, strict=True))
    for view, found in progress(results, "Simulating", len(views)):
        load = cohort.scenes[view[0]].load
        for of_job, result in zip(takers.pop(view), found, strict=True):
            for same, right, chances in zip(
                of_job, result["n_correct"], result["probability"].copy(), strict=True
            ):
                for k, row in same:
                    n_correct[k][row], probability[k][row] = right, chances
                    n_asked[k, row] = questions[row].asked(load)
    return [
        Simulation(*_accuracy(right, asked), right, chances, model, count, seed)
        for right, asked, chances, count in zip(n_correct, n_asked, probability, runs, strict=True)
    ]


def _run_scenes(part: list[list[SceneJob]]) -> list[list[np.ndarray]]:
    return [list(map(run_scene, jobs)) for jobs in part]


def _accuracy(n_correct: NDArray[np.int8], asked: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each trial's mean and standard error."""
    (trials, runs), (mean, error) = n_correct.shape, np.empty((2, len(asked)))
    for some in np.array_split(np.arange(trials), n_correct.size // _RUNS_AT_ONCE + 1):
        share = n_correct[some] / asked[some, None]
        mean[some], error[some] = share.mean(axis=1), share.std(axis=1, ddof=1) / np.sqrt(runs)
    return mean, error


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
