"""The model's runs on every trial of a cohort, reduced to its swaps and drops."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.cohorts.cohort import BROKEN_SCENE, Cohort
from analysis.losses.holding import holding_of
from analysis.losses.passes import Passes, close_passes
from analysis.running.cache import Arrays
from analysis.running.parallel import as_finished, run_parts
from analysis.running.scene_job import is_small
from analysis.simulation import scene_seed
from experiment.study.model_input import stimuli_for
from model.cores import in_parts
from model.interface import Model
from model.registry import track
from model.stimulus import FloatArray, IntArray, Stimulus
from stimuli.progress import progress
from stimuli.scene import Scene

_MOST_BATCHES, _LEAST_IN_BATCH = 4, 8
"""The gazes of one call share their noise. A scene's runs are pooled, so they come from several calls."""
_TRIALS_IN_PART = 64
_BELIEFS_AT_ONCE = 4 * 10**6


class ModelRuns(NamedTuple):
    """For the trials of one `Showings`. A trial without gaze has no run, and is NaN throughout."""

    ran: NDArray[np.bool_]
    """(trials,)."""
    lost_s: FloatArray
    """(trials, runs, targets), as in `Holding`."""
    lost_to: IntArray
    swap_chance: FloatArray
    """(trials, passes): of the runs that had the target before a pass, the share that left with the other."""


@dataclass(frozen=True, eq=False)
class Showings:
    """The trials that showed one scene through one mask."""

    scene: Scene
    rows: IntArray
    passes: Passes
    runs: ModelRuns | None
    """None if the model has no beliefs, or none of the trials has gaze."""


class _Job(NamedTuple):
    stimulus: Stimulus
    passes: Passes
    gazes: list[FloatArray | None]
    looks_itself: NDArray[np.bool_]
    model: Model
    runs: int
    seed: tuple[int, int]


def showings_of(cohort: Cohort, model: Model, runs: int, seed: int, scheduler: str | None) -> list[Showings]:
    """Every sound scene that has targets, with what the model did on it."""
    broken, jobs = (
        set(cohort.trials["scene"][cohort.trials["gaze_status"] == BROKEN_SCENE]),
        dict[int, _Job](),
    )
    views = {view: rows for view, rows in cohort.rows_by_view().items() if view[0] not in broken}
    scenes = {name: cohort.scenes[name] for name, _ in views}
    passes = {name: close_passes(scene) for name, scene in scenes.items()}
    gazes = [gaze.xy_deg if gaze else None for gaze in cohort.gaze]
    seen = {name: scenes[name] for (name, _), rows in views.items() if any(cohort.gaze[row] for row in rows)}
    looks_itself = cohort.seen_by(model).looks_itself
    stimuli = stimuli_for(seen, cohort.trial_set, model, cohort.study.display)
    for index, ((name, mask), rows) in enumerate(views.items()):
        if any(cohort.gaze[row] for row in rows):
            stimulus = replace(stimuli[name], mask=mask) if mask else stimuli[name]
            own = [gazes[row] for row in rows]
            jobs[index] = _Job(
                stimulus, passes[name], own, looks_itself[rows], model, runs, scene_seed(seed, name)
            )
    found = {}
    if jobs and run_parts(_offers_beliefs, [next(iter(jobs.values()))], "Asking", scheduler)[0]["offers"]:
        found = dict(zip(jobs, _results(list(jobs.values()), scheduler), strict=True))
    return [
        Showings(scenes[name], rows, passes[name], found.get(index))
        for index, ((name, _), rows) in enumerate(views.items())
    ]


def _offers_beliefs(job: _Job) -> Arrays:
    gaze = next(gaze for gaze in job.gazes if gaze is not None)
    tracking = track(job.stimulus, gaze, job.model, runs=1, seed=job.seed, beliefs=True, threads=1)
    return {"offers": np.array(tracking.beliefs is not None)}


def _results(jobs: list[_Job], scheduler: str | None) -> list[ModelRuns]:
    """Small jobs go to the processes many at a time, and are not worth a file in the cache."""
    trials, title = sum(len(job.gazes) for job in jobs), "Following beliefs"
    calls = sum(len(job.gazes) if job.stimulus.mask else 1 for job in jobs)
    if not is_small(jobs[0].model, jobs[0].runs * trials / calls):
        return [ModelRuns(**arrays) for arrays in run_parts(_run_to_keep, jobs, title, scheduler)]
    size = math.ceil(_TRIALS_IN_PART * len(jobs) / trials)
    parts = in_parts(jobs, size)
    done = dict(progress(as_finished(_run_all, parts, scheduler, in_python=True), title, len(parts)))
    return [runs for position in range(len(parts)) for runs in done[position]]


def _run_to_keep(job: _Job) -> Arrays:
    return _run(job)._asdict()


def _run_all(jobs: list[_Job]) -> list[ModelRuns]:
    return list(map(_run, jobs))


def _run(job: _Job) -> ModelRuns:
    stimulus, passes, load = job.stimulus, job.passes, len(job.stimulus.targets)
    usable = {trial: gaze for trial, gaze in enumerate(job.gazes) if gaze is not None}
    lost_s = np.full((len(job.gazes), job.runs, load), np.nan, np.float32)
    chance = np.full((len(job.gazes), len(passes.frame)), np.nan, np.float32)
    lost_to = np.zeros(lost_s.shape, np.int8)
    for_memory = len(usable) * job.runs * len(stimulus.time_s) * load // _BELIEFS_AT_ONCE + 1
    batches = max(min(_MOST_BATCHES, len(usable) // _LEAST_IN_BATCH), min(for_memory, len(usable)))
    given = np.array([trial for trial in usable if not job.looks_itself[trial]], int)
    parts = [*(np.array_split(given, batches) if batches > 1 else [given]), np.flatnonzero(job.looks_itself)]
    for batch, trials in enumerate(filter(len, parts)):
        gazes = None if job.looks_itself[trials[0]] else np.array([usable[trial] for trial in trials])
        seed = (*job.seed, batch)
        tracking = track(stimulus, gazes, job.model, runs=job.runs, seed=seed, beliefs=True, threads=1)
        followed, lost_s[trials], lost_to[trials] = holding_of(tracking, stimulus.territory)
        assert tracking.beliefs is not None
        time_s = tracking.beliefs.time_s
        before = followed[:, :, (time_s.searchsorted(passes.before_s, "right") - 1).clip(0)]
        after = followed[:, :, time_s.searchsorted(passes.after_s).clip(max=len(time_s) - 1)]
        had = before == passes.target.astype(np.int8)[:, None]
        swapped = had & (after == passes.other.astype(np.int8)[:, None])
        with np.errstate(invalid="ignore"):
            chance[trials] = swapped.sum(axis=1).sum(axis=-1) / had.sum(axis=1).sum(axis=-1)
    return ModelRuns(np.array([gaze is not None for gaze in job.gazes]), lost_s, lost_to, chance)
