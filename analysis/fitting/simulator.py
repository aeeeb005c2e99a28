"""A model's simulated responses to the rows of a fit, with as many runs as their use needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from analysis.fitting.data import Rows, Showing
from analysis.running.cache import Arrays, unchanging_stimuli
from analysis.running.parallel import run_parts
from analysis.running.processes import MAX_HELPERS, current_helpers
from experiment.record.ids import seed_of
from experiment.study.responses import right_answers
from model.cores import available_cores, in_parts
from model.interface import Model
from model.registry import track
from model.stimulus import FloatArray, IntArray, Stimulus

Plan = Sequence[tuple[IntArray, Model]]
"""Rows, and the model that is to do them."""

_LEAST_PARTS, _MOST_IN_A_PART = 32, 1000  # in gazes × models
_ROWS_FOR_HELPERS = 100
_GAZES_FOR_THREADS = 8
"""With fewer to a scene, a model spends most of its time in Python, which only processes can share.

With more, threads are better where there are more cores than helper processes.
"""


@dataclass(frozen=True)
class Simulator:
    """Runs models on rows. Each `purpose` gets noise of its own from `seed`."""

    seed: int = 0
    scheduler: str | None = None
    cached: bool = True

    @contextmanager
    def ready_for(self, rows: Rows) -> Iterator[None]:
        """A fit is many short jobs on the same stimuli. None would start helper processes for itself."""
        with current_helpers() as helpers, unchanging_stimuli():
            if not self.scheduler and max(len(rows.table), len(rows.showings)) > _ROWS_FOR_HELPERS:
                helpers.prepare(__name__)
            yield

    def survey(self, rows: Rows, models: Sequence[Model], purpose: str) -> tuple[FloatArray, FloatArray]:
        """Every model on every row, as `responses`. A fit sums over both, so each needs few runs.

        More are run where there are few gazes, and where each stands for many trials.
        """
        gazes = sum(len(showing.gazes) for showing in rows.showings)
        groups = max(900, len(rows.table) / 2) / gazes
        runs = 16 * int(np.clip(round(groups), 1, 4)) if models[0].is_quick else models[0].default_runs
        return self.responses(rows, models, runs, purpose)

    def test(self, rows: Rows, plan: Plan, purpose: str) -> tuple[FloatArray, FloatArray]:
        """With runs enough for a score: shares (rows, columns), and each row's squared error.

        That is less the part which is only Monte Carlo error.
        """
        which, models, model = np.zeros((len(rows.table), 1), int), list[Model](), plan[0][1]
        for own, each in plan:
            models += [each] * (each not in models)
            which[own] = models.index(each)
        runs = 16 * int(np.clip(20_000 // len(which), 3, 16))
        runs = runs if model.is_quick else max(model.default_runs, 32)
        runs = runs if rows.cohort else 16  # Scenes differ far more than runs do, and a cell has many.
        shares, variance = self.responses(rows, models, runs, purpose, which)
        return shares[..., 0], np.nansum((shares[..., 0] - rows.observed) ** 2, axis=1) - variance[:, 0]

    def responses(
        self, rows: Rows, models: Sequence[Model], runs: int, purpose: str, which: IntArray | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Shares (rows, columns, turns) as in `Rows.observed`, and their summed variance (rows, turns).

        `which` (rows, turns) has the index of the model that does each. Without it, each model has a turn.
        """
        which = np.tile(np.arange(len(models)), (len(rows.table), 1)) if which is None else which
        jobs = [
            (
                each,
                rows.stimuli[each.scene],
                (self.seed, seed_of(f"{purpose} {each.scene}")),
                which[each.rows],
            )
            for each in rows.showings
        ]
        gazes = sum(len(each.gazes) for each in rows.showings)
        size = -(-len(jobs) // max(_LEAST_PARTS, gazes * which.shape[1] // _MOST_IN_A_PART))
        results = run_parts(
            partial(_respond, tuple(models), runs, rows.observed.shape[1]),
            in_parts(jobs, size),
            purpose,
            self.scheduler,
            in_python=gazes < _GAZES_FOR_THREADS * len(jobs) or available_cores() <= 1 + MAX_HELPERS,
            cached=self.cached,
        )
        at = np.concatenate([showing.rows for showing in rows.showings])
        means = csr_array((1 / np.bincount(at).astype(np.float32)[at], (at, np.arange(len(at)))))
        shares, variance = (np.concatenate([each[name] for each in results]) for name in results[0])
        return (means @ shares.reshape(len(at), -1)).reshape(-1, *shares.shape[1:]), means**2 @ variance


def _respond(
    models: tuple[Model, ...],
    runs: int,
    columns: int,
    part: list[tuple[Showing, Stimulus, tuple[int, int], IntArray]],
) -> Arrays:
    shares, variances = [], []
    for showing, stimulus, seed, which in part:
        stimulus = replace(stimulus, mask=showing.mask) if showing.mask else stimulus
        shares.append(share := np.zeros((len(which), columns, which.shape[1]), np.float32))
        variances.append(variance := np.zeros(which.shape, np.float32))
        gazes_deg = np.array(showing.gazes, np.float32)
        for turn, indices in enumerate(which.T):
            for k in set(indices.tolist()):
                own = np.flatnonzero(indices == k)
                given = gazes_deg[own] if len(own) < len(gazes_deg) else gazes_deg
                itself = showing.looks_itself and models[k].chooses_gaze
                done = track(
                    stimulus, None if itself else given, models[k], runs=runs, seed=(*seed, turn), threads=1
                )
                if columns == 1:
                    asked = [showing.questions[row] for row in own]
                    right = right_answers(asked, done) / [
                        [each.asked(done.chosen.shape[2])] for each in asked
                    ]
                    p = right.sum(axis=1, keepdims=True) / runs
                    spread = ((right - p) ** 2).sum(axis=1) / runs
                else:
                    p = done.selection_probability
                    spread = (p - p * p).sum(axis=1)
                share[own, : p.shape[1], turn], variance[own, turn] = p, spread / (runs - 1)
    return {"shares": np.concatenate(shares), "variance": np.concatenate(variances)}
