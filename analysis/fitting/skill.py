"""Each person's skill: the value at which the model, with their gaze on their trials, scores as they did.

People are taken to come from one bell curve of log skill, whose centre and width are estimated with them. So
someone with few trials is drawn, or shrunk, toward the group. The posterior is worked out on a grid.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, softmax

from analysis.fitting.data import Rows
from analysis.fitting.emulator import Range
from analysis.fitting.simulator import Simulator
from model.interface import Model
from model.stimulus import FloatArray

SKILL = "skill"
_SIMULATED, _GRID = np.linspace(0, 1, 5), np.linspace(0, 1, 151)
"""Shares of the parameter's range."""
_WIDTHS = np.linspace(0.01, 0.5, 25)
"""The standard deviations that the group may have, all as likely beforehand, in the same shares."""
_QUANTILES = {SKILL: 0.5, f"{SKILL}_low": 0.025, f"{SKILL}_high": 0.975}


def has_skill(model: Model) -> bool:
    """Whether it has one number for how well a person tracks."""
    return SKILL in model.ranges


class Skills(NamedTuple):
    """Medians of the posterior, with 95% intervals."""

    people: pd.DataFrame
    """By participant: `skill`, `skill_low`, `skill_high`, and `skill_unshrunk` from their trials alone."""
    group: pd.Series
    """The first three of those, for the group's centre."""
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class SkillCurves:
    """How the model's accuracy on each trial rises with skill. No answer has a say in it."""

    trials: pd.DataFrame
    bounds: Range
    accuracy: FloatArray
    """(trials, simulated skills)."""

    @classmethod
    def of(cls, rows: Rows, model: Model, simulator: Simulator) -> Self:
        """Only a person's mean is used, so a few runs of each trial will do.

        A sample of the trials is simulated at every skill, and all at the two between which people's mean
        lies. From those two, a regression on the sample gives the others.
        """
        assert rows.cohort
        low, high = model.ranges[SKILL]
        bounds, shown = Range(low, high, logarithmic=low > 0), rows.shown_to(model)

        def simulated(some: Rows, shares: FloatArray, purpose: str) -> FloatArray:
            models = [model.with_settings(skill=skill) for skill in bounds.at(shares).tolist()]
            runs = 16 * int(np.clip(1000 // len(rows.table), 1, 4))
            return some.accuracy(np.moveaxis(simulator.responses(some, models, runs, purpose)[0], -1, 0)).T

        sample = rows.sample(simulator.seed)
        accuracy = simulated(shown.subset(sample), _SIMULATED, "Trying skills")
        if len(sample) < len(rows.table):
            pair = np.sum(accuracy.mean(axis=0)[1:-1] < rows.table["accuracy"].mean()) + np.arange(2)
            known = simulated(shown, _SIMULATED[pair], "Finding each person's skill")
            chance = rows.chance[:, None]
            terms = np.hstack([chance**0, chance, chance * known, known, known**2, known**3])
            accuracy = terms @ np.linalg.lstsq(terms[sample], accuracy)[0]
            accuracy[:, pair] = known
        return cls(rows.cohort.trials, bounds, accuracy)

    def estimate(self, used: NDArray[np.bool_] | slice = slice(None)) -> Skills:
        """From these trials' answers. Someone who has none of them is placed by the group alone."""
        person, names = pd.factorize(self.trials["participant"])
        log_likelihood = np.zeros((len(names), len(_GRID)))
        present, index = np.unique(person[used], return_inverse=True)
        log_likelihood[present] = _log_likelihood(index, self.trials[used], self.accuracy[used])
        posterior, centre = _pooled(log_likelihood)
        people = pd.DataFrame([self._summary(each) for each in posterior], names.rename("participant"))
        best = log_likelihood.argmax(axis=1)
        people[f"{SKILL}_unshrunk"] = self.bounds.at(_GRID[best])
        beyond = np.isin(best[present], (0, len(_GRID) - 1)).sum()
        warning = (
            f"For {beyond} of {len(names)} people, no skill from {self.bounds.low:g} to {self.bounds.high:g} "
            "makes the model score as they did. Their skill is a limit or rests on the group."
        )
        return Skills(people, pd.Series(self._summary(centre)), [warning] * bool(beyond))

    def _summary(self, probability: FloatArray) -> dict[str, float]:
        shares = np.interp(list(_QUANTILES.values()), probability.cumsum() - probability / 2, _GRID)
        return dict(zip(_QUANTILES, self.bounds.at(shares).tolist(), strict=True))


def _log_likelihood(person: NDArray[np.intp], trials: pd.DataFrame, simulated: FloatArray) -> FloatArray:
    """(people, grid): binomial for a person's mean accuracy, but as noisy as the trials really are.

    Targets are often lost together, and the model misjudges some scenes. So an answer is worth less than a
    toss of a coin. How much less follows from what the model leaves unexplained, over all people.
    """
    from scipy.interpolate import CubicSpline  # Slow to import, and most models have no skill.

    observed, count = trials["accuracy"].to_numpy(float), np.bincount(person)
    mean = np.bincount(person, observed) / count
    curves = pd.DataFrame(simulated).groupby(person).mean().to_numpy(float)
    expected = expit(CubicSpline(_SIMULATED, logit(curves.clip(0.002, 0.998)), axis=1)(_GRID))
    per_toss = mean[:, None] * np.log(expected) + (1 - mean[:, None]) * np.log1p(-expected)

    weights = CubicSpline(_SIMULATED, np.eye(len(_SIMULATED)))(_GRID[per_toss.argmax(axis=1)])
    errors = observed - (simulated * weights[person]).sum(axis=1)
    errors -= (np.bincount(person, errors) / count)[person]
    inverse_asked = np.bincount(person, 1 / trials["n_asked"].to_numpy(float))
    binomial = (mean * (1 - mean) * inverse_asked).sum()
    worth = (binomial + 0.25) / (errors @ errors + 0.25)  # As if one more toss: all may be at ceiling.
    return (worth * (count - 1).clip(1) * count / inverse_asked)[:, None] * per_toss


def _pooled(log_likelihood: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The posterior of each person (people, grid), and of the group's centre (grid,)."""
    # Numbers that underflow would make the products a hundred times slower.
    likelihood = softmax(log_likelihood, axis=1).clip(1e-100)
    evidence = likelihood @ _bells().T
    weights = softmax(np.log(evidence).sum(axis=0))
    posterior = likelihood * ((weights.clip(1e-100) / evidence) @ _bells())
    return posterior / posterior.sum(axis=1, keepdims=True), weights.reshape(len(_WIDTHS), -1).sum(axis=0)


@functools.cache
def _bells() -> FloatArray:
    """(widths × centres, grid): every spread of skills that the group may have. Its tails go to the ends."""
    edges = np.concatenate([[-np.inf], (_GRID[1:] + _GRID[:-1]) / 2, [np.inf]])
    below = ndtr((edges - _GRID[:, None]) / _WIDTHS[:, None, None])
    return np.diff(below).clip(1e-50).reshape(-1, len(_GRID))
