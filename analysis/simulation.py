"""Run the model on every trial of a cohort, with that trial's gaze."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.cohorts.cohort import Cohort, rows_by
from analysis.errors import AnalysisError
from analysis.running.models import Fitted, choose_model, fitted_in
from analysis.running.parallel import as_finished
from analysis.running.processes import Meanwhile
from analysis.running.scene_job import SceneJob, is_small, run_scene
from calibration.arrays import FloatArray
from experiment.record.ids import seed_of
from experiment.study.columns import IDS
from experiment.study.model_input import stimuli_for
from experiment.study.responses import MarkAll, Response
from model.cores import in_parts
from model.interface import Model
from model.registry import ModelLike
from model.stimulus import Mask
from stimuli.progress import progress

Gaze = ArrayLike | None
View = tuple[str, Mask | None, bool, str | None]
"""A scene, its window or scotoma, whether the model looks for itself, and whose own values it has."""
Takers = list[tuple[int, int]]
"""Those that get the result of one gaze in a job: each a simulation's number, and a trial's row."""

MAX_RUNS = 100_000
MAX_TOTAL_RUNS = 10**9
_ENOUGH_PARTS = 100
"""Beyond this many, scenes are handed to a core several at a time."""
_PARTS_IN_PYTHON = 32
"""Helper processes get fewer, because they idle for a moment after each."""
_MOST_SCENES_IN_PART = 100
"""This bounds the memory of a part that is copied to another process."""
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
    gazes = None if gaze is None else [gaze]
    return simulate_each(cohort, gazes, [runs], model=model, seed=seed, scheduler=scheduler, fitted=fitted)[0]


def simulate_each(
    cohort: Cohort,
    gazes: Sequence[Sequence[Gaze]] | None,
    runs: Sequence[int],
    *,
    model: ModelLike | None,
    seed: int,
    scheduler: str | None,
    fitted: Fitted | None = None,
    meanwhile: Meanwhile = None,
) -> list[Simulation]:
    """`simulate` with each of several gazes and its number of runs, in one pass over the scenes.

    With `gazes=None` there is one: people's own, or the policy's. `meanwhile` goes to `as_finished`.
    """
    trials, numbers_by_runs = len(cohort.gaze), {n: own.tolist() for n, own in rows_by(runs).items()}
    for count, numbers in numbers_by_runs.items():
        if not 2 <= count <= (most := min(MAX_RUNS, MAX_TOTAL_RUNS // (trials * len(numbers)))):
            raise AnalysisError(f"Cannot do {count} runs. Ask for 2 to {most:,}.")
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
    by_view = rows_by(zip(cohort.trials["scene"].tolist(), cohort.masks(), looks_itself, whose, strict=True))
    rows = {
        view: usable
        for view, shown in by_view.items()
        if cohort.scenes[view[0]].load and (usable := [row for row in shown.tolist() if can_run[row]])
    }
    stimuli = stimuli_for(
        {scene: cohort.scenes[scene] for scene, *_ in rows}, cohort.trial_set, model, cohort.study.display
    )

    # The longest first, so that the cores end together.
    views = sorted(rows, key=lambda view: -len(rows[view]) * stimuli[view[0]].xy_deg.size)
    takers: dict[View, list[list[Takers]]] = {}

    def jobs_of(view: View) -> list[SceneJob]:
        """One for each number of runs. Their `takers` are noted."""
        (scene, mask, own_gaze, who), jobs, takers[view] = view, [], []
        stimulus = replace(stimuli[scene], mask=mask) if mask else stimuli[scene]
        for count, numbers in numbers_by_runs.items():
            if groups := _takers(paths, questions, numbers, rows[view]):
                own = [path for (number, row), *_ in groups if (path := paths[number][row]) is not None]
                asked = [questions[row] for (_, row), *_ in groups]
                given = None if own_gaze else own
                jobs.append(SceneJob(stimulus, given, asked, models[who], count, scene_seed(seed, scene)))
                takers[view].append(groups)
        return jobs

    n_correct = [np.full((trials, count), -1, np.int8) for count in runs]
    probability: list[list[FloatArray | None]] = [[None] * trials for _ in runs]
    # A window or scotoma makes each gaze a call of its own.
    calls = sum(len(own) * len(runs) if mask else len(numbers_by_runs) for (_, mask, *_), own in rows.items())
    in_python = is_small(model, sum(runs) * sum(map(len, rows.values())) / max(1, calls))
    size = len(views) // (_PARTS_IN_PYTHON if in_python and not scheduler else _ENOUGH_PARTS)
    parts = in_parts(views, min(max(1, size), _MOST_SCENES_IN_PART))
    work = (list(map(jobs_of, part)) for part in parts)
    finishing = as_finished(_run_scenes, work, scheduler, in_python, meanwhile)
    results = (pair for position, found in finishing for pair in zip(parts[position], found, strict=True))
    for view, found in progress(results, "Simulating", len(views)):
        for groups, result in zip(takers.pop(view), found, strict=True):
            shares = result["probability"].copy()
            for group, right, chances in zip(groups, result["n_correct"], shares, strict=True):
                for number, row in group:
                    n_correct[number][row], probability[number][row] = right, chances
    loads = (cohort.scenes[scene].load for scene in cohort.trials["scene"].tolist())
    asked = np.array([question.asked(load) for question, load in zip(questions, loads, strict=True)], float)
    return [
        Simulation(*_accuracy(right, asked), right, chances, model, count, seed)
        for right, chances, count in zip(n_correct, probability, runs, strict=True)
    ]


def _takers(
    paths: list[list[Gaze]], questions: list[Response], numbers: list[int], rows: list[int]
) -> list[Takers]:
    """A policy gives everyone on a scene the very same path, which need be tracked only once."""
    distinct = defaultdict(list)
    for number, row in product(numbers, rows):
        if (path := paths[number][row]) is not None:
            distinct[id(path), id(questions[row])].append((number, row))
    return list(distinct.values())


def _run_scenes(part: list[list[SceneJob]]) -> list[list[np.ndarray]]:
    return [list(map(run_scene, jobs)) for jobs in part]


def _accuracy(n_correct: NDArray[np.int8], asked: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each trial's mean and standard error. They are NaN where it was not run."""
    (trials, runs), (mean, error) = n_correct.shape, np.empty((2, len(asked)))
    asked = np.where(n_correct[:, 0] < 0, np.nan, asked)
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
