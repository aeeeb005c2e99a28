"""The population that a pilot study came from, as far as the pilot tells.

Over T trials, people's mean accuracy and the model's have the covariance B + W / T: B between people, and W
from trial to trial. A pilot measures neither exactly, so each planned cohort gets a pair of its own, drawn
from what the pilot leaves possible.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import invwishart

from analysis.errors import NotComputable
from analysis.layout import Layout
from analysis.statistics.frames import paired, shares_scenes
from analysis.statistics.individuals import comparable
from analysis.statistics.link import participant_effects, varies
from calibration.arrays import FloatArray

_DRAWS, _LEAST_KEPT = 6000, 200


@dataclass(frozen=True, eq=False)
class Pilot:
    """Covariances of (people's accuracy, the model's), with each scene's mean removed."""

    between: FloatArray
    """(draws, 2, 2): possible values of B."""
    within: FloatArray
    """(draws, 2, 2): the W that goes with each."""

    def correlations(self, trials: int) -> FloatArray:
        """(draws,): the link's r in the population, for each possible B and W."""
        return _correlation(self.between + self.within / trials)

    def at_quantile(self, quantile: float, trials: int) -> Self:
        """The one population whose r, with this many trials, is at this quantile of the possible ones."""
        draw = self.correlations(trials).argsort()[round(quantile * (len(self.between) - 1))]
        return type(self)(self.between[[draw]], self.within[[draw]])

    def cohort(self, people: int, trials: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        """People's mean accuracy and the model's, (people, 1), on arbitrary scales."""
        draw = rng.integers(len(self.between))
        r = _correlation(self.between[draw] + self.within[draw] / trials)
        model, other = rng.standard_normal((2, people, 1))
        return r * model + np.sqrt(1 - r**2) * other, model

    def describe(self, trials: int, rng: np.random.Generator) -> dict[str, float]:
        """The median `r`. There is no pool whose size would add an error."""
        return {"r": float(np.median(self.correlations(trials))), "z_se": 0.0}


def pilot_grids(trials: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`accuracy` and `model_accuracy` by participant and scene, for those whom a report would compare."""
    known = comparable(paired(trials))
    if not shares_scenes(known) or known["scene"].nunique() < 2:
        raise NotComputable("The participants must have seen the same scenes, and at least two.")
    values = known[["accuracy", "model_accuracy"]]
    if "probed" in known:  # A hard probe is hard for the model too, which would pass for poor gaze.
        means = values.groupby([known["scene"], known["probed"].fillna("")]).transform("mean")
        values = values - means + values.groupby(known["scene"]).transform("mean")
    # A scene may come with another viewing for each person, and that difference is no noise.
    within = [name for name in layout.factors if name not in layout.between]
    if crossed := [known[name] for name in within if known.groupby("scene")[name].nunique().max() > 1]:
        values = values - values.groupby(crossed).transform("mean") + values.mean()
    means = values.groupby([known["participant"], known["scene"]]).mean()
    return means["accuracy"].unstack(), means["model_accuracy"].unstack()


def estimate_pilot(human: FloatArray, model: FloatArray, seed: int = 0) -> Pilot:
    """From accuracies (participants, scenes), both NaN where there is no trial."""
    grids, known = np.array([human, model]), ~np.isnan(human)
    people, scenes = human.shape
    effects = np.array([participant_effects(grid) for grid in grids])
    freedom = known.sum() - people - scenes + 1
    residuals = (grids - np.nanmean(grids, axis=1, keepdims=True) - effects[..., None])[:, known]
    of_people, of_trials = (people - 1) * np.cov(effects), residuals @ residuals.T
    if not all(map(varies, effects)) or min(freedom, *np.linalg.matrix_rank([of_people, of_trials])) < 2:
        raise NotComputable(
            "The pilot has too few trials, or its participants do not differ in accuracy and gaze."
        )
    # The posteriors of two normal covariances under Jeffreys' prior.
    rng = np.random.default_rng(seed)
    within = invwishart.rvs(freedom, of_trials, size=_DRAWS, random_state=rng)
    total = invwishart.rvs(people - 1, of_people, size=_DRAWS, random_state=rng)
    scale = np.sqrt(np.outer(np.diag(of_people), np.diag(of_people)))
    values, vectors = np.linalg.eigh((total - within * np.mean(1 / known.sum(axis=1))) / scale)
    between = (vectors * values.clip(0)[:, None]) @ vectors.mT * scale
    # A draw with a negative variance is impossible, and clipped it has a correlation of ±1 between people.
    # So the nearest of those are used only where there are too few others.
    kept = np.argsort(-values[:, 0])[: max(np.count_nonzero(values[:, 0] >= 0), _LEAST_KEPT)]
    return Pilot(between[kept], within[kept])


def _correlation(covariance: FloatArray) -> FloatArray:
    spread = np.sqrt(covariance[..., 0, 0] * covariance[..., 1, 1])
    return (covariance[..., 0, 1] / np.maximum(spread, 1e-300)).clip(-1, 1)
