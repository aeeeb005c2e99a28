"""Models whose every answer is known, and findings small enough to test with."""

from collections.abc import Callable

import numpy as np

from analysis.benchmark.experiment import measure
from analysis.benchmark.verdicts import Outcome
from experiment.study.schema import load_study
from model.interface import Model
from model.tracking import Beliefs, Tracking


def centroid(stimulus, late_s=0.0):
    return stimulus.positions_at(stimulus.time_s - late_s)[:, stimulus.is_target].mean(axis=1)


class Planted(Model):
    """It knows the targets, holds each with the chance that `holds` gives, and else guesses them all."""

    kind: str = "planted"
    variant: str = "planted"
    holds: Callable = lambda stimulus: 1
    looks: Callable = centroid
    late_s: Callable = lambda load: 0.0
    rate_hz: float = 60

    @property
    def chooses_gaze(self):
        return True

    @property
    def default_runs(self):
        return 8

    @property
    def cache_key(self):
        return None

    def track(self, stimulus, gaze_deg, *, runs=100, seed=0, beliefs=False, threads=None):
        rng, load = np.random.default_rng(seed), len(stimulus.targets)
        guessed = rng.random((runs, len(stimulus.is_target))).argsort()[:, :load]
        chosen = np.where(rng.random((runs, 1)) < self.holds(stimulus), stimulus.targets, guessed)
        end_s = stimulus.sample_times_s(self.rate_hz)[-1:]
        located_deg = stimulus.positions_at(end_s - self.late_s(load))[0, chosen][None, :, None]
        own = Beliefs(end_s, located_deg, located_deg[..., 0] * 0, chosen[None, :, None])
        gaze_deg = np.tile(self.looks(stimulus), (runs, 1, 1)) if gaze_deg is None else None
        return Tracking(chosen[None], stimulus.is_target, self, seed, own, gaze_deg)


def small(name, scenes=8):
    study = load_study(name)
    return study.model_copy(update={"finding": study.finding.model_copy(update={"model_scenes": scenes})})


def tried(name, model, scenes=8, seed=0):
    study = small(name, scenes)
    return Outcome(study, model.name, False, measure(study, model, seed))
