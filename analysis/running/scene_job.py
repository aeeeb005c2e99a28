"""One scene's simulations, through the cache."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.running import cache
from experiment.study.responses import Response, right_answers
from model.interface import Model
from model.registry import track
from model.stimulus import Stimulus

LEAST_RUNS_KEPT = 1000
"""Over all gazes. A quick model does fewer in about the time that it takes to hash, write and read them."""
_RUNS_AT_ONCE = 10**6


@dataclass(frozen=True, eq=False)
class SceneJob:
    stimulus: Stimulus
    gazes: Sequence[ArrayLike] | None
    """One for each question. With None the model looks for itself."""
    questions: list[Response]
    model: Model
    runs: int
    seed: tuple[int, int]


def run_scene(job: SceneJob) -> np.ndarray:
    """A record for each gaze of one scene. Those that the cache lacks are tracked, and added to it."""
    small = is_small(job.model, len(job.questions) * job.runs)
    key = None if small else cache.fingerprint(run_scene, job.stimulus, job.model, job.runs, job.seed)
    if key is None:
        return _tracked(job, list(range(len(job.questions))))
    stored = (cache.load(key) or {}).get("results", _tracked(job, []))
    gazes = job.gazes or [()] * len(job.questions)
    hashes = [_digest(gaze, question) for gaze, question in zip(gazes, job.questions, strict=True)]
    row_of = {known: row for row, known in enumerate(stored["gaze"].tolist())}
    if new := {known: index for index, known in enumerate(hashes) if known not in row_of}:
        row_of |= {known: row for row, known in enumerate(new, start=len(stored))}
        added = _tracked(job, list(new.values()))
        added["gaze"] = list(new)
        cache.store(key, {"results": (stored := np.concatenate([stored, added]))})
    return stored[[row_of[known] for known in hashes]]


def is_small(model: Model, runs: float) -> bool:
    """Whether a scene with so many runs, over all its gazes, takes more Python than arithmetic."""
    return model.is_quick and runs < LEAST_RUNS_KEPT


def _tracked(job: SceneJob, indices: list[int]) -> np.ndarray:
    objects, at_once = job.stimulus.is_target.shape, _RUNS_AT_ONCE // job.runs
    record = [("gaze", "V32"), ("n_correct", "i1", (job.runs,)), ("probability", "f8", objects)]
    results = np.zeros(len(indices), record)
    for start in range(0, len(indices), at_once):
        batch, piece = indices[start : start + at_once], results[start : start + at_once]
        given = None if job.gazes is None else np.array([job.gazes[index] for index in batch], np.float32)
        tracking = track(job.stimulus, given, job.model, runs=job.runs, seed=job.seed, threads=1)
        piece["n_correct"] = right_answers([job.questions[index] for index in batch], tracking)
        piece["probability"] = tracking.selection_probability
    return results


def _digest(gaze: ArrayLike, question: Response) -> bytes:
    digest = hashlib.sha256(np.asarray(gaze, np.float32).tobytes())
    digest.update(repr(question).encode())
    return digest.digest()
