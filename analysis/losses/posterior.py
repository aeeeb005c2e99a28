"""Bayes' rule for each missed target of one scene: when it was lost, and to what.

The prior is from `causes`. From the moment of the loss on, the stray belief is a Markov chain over the
objects, which must explain the later fixations and end on a wrong click.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.losses.answers import Answers
from analysis.losses.causes import model_losses
from analysis.losses.looks import Habits, Looks, Places, likelihoods
from analysis.losses.runs import Showings
from model.compilation import kernel
from model.stimulus import FloatArray, IntArray
from stimuli.scene import Scene

_SWAP_DEG = 1.0
"""Without a model, a swap is half as likely at this distance as at none, and falls with its fourth power."""


@dataclass(frozen=True, eq=False)
class Case:
    """All that is known of the showings of one scene."""

    showings: Showings
    answers: Answers
    person: IntArray
    """(trials,): the row of `Habits`."""
    edges_s: FloatArray
    """(moments + 1,): the trial, cut into equal moments."""
    looks: Looks
    rate: float
    """How often a belief on this scene goes astray in a whole trial."""
    losses: tuple[IntArray, ...]
    """The trial and the object of each target whose loss is to be explained."""

    @property
    def moments(self) -> int:
        return len(self.edges_s) - 1

    def places(self, moments: IntArray | slice = slice(None)) -> Places:
        """(moments, objects), at the middle of each. Kept for every scene, these would fill much memory."""
        xy_deg = self.showings.scene.positions_at(middles_of(self.edges_s)[moments])
        return xy_deg.astype(np.float32, order="C").view(np.complex64)[..., 0]

    def parts(self, cells: int) -> Iterator[Self]:
        """The same case with a few of its losses at a time, so that an array of chances has about `cells`."""
        step = max(1, cells // (self.moments * len(self.showings.scene.is_target)))
        for first in range(0, len(self.losses[0]), step):
            yield replace(self, losses=tuple(each[first : first + step] for each in self.losses))


def middles_of(edges_s: FloatArray) -> FloatArray:
    return (edges_s[1:] + edges_s[:-1]) / 2


class Explanation:
    """The two factors of Bayes' rule, as arrays (losses, moments, objects + 1). The last column is a drop."""

    def __init__(self, case: Case, habits: Habits) -> None:
        scene, runs, (trial, target) = case.showings.scene, case.showings.runs, case.losses
        self._case, self._places, self._habits = case, case.places(), habits
        self._nearness, self._free = _nearness(self._places, scene), _free(case)
        self._chances = np.zeros((3, len(trial), case.moments, len(scene.is_target) + 1), np.float32)
        """From own runs, from the scene's and from no model, at a weight of 1."""
        self._chances[2] = self._any_loss()
        if runs:
            number = scene.is_target.cumsum()[target] - 1
            own, pooled = model_losses(runs, trial, number, case.edges_s, len(scene.is_target))
            self._chances[0], self._chances[1] = own, pooled[number]

    def prior(self, weights: FloatArray) -> FloatArray:
        """The chance of each loss, with these weights of the `CAUSES`."""
        (swaps, drops), chances = weights.reshape(2, 3).astype(np.float32), self._chances
        prior = (swaps @ chances.reshape(3, -1)).reshape(chances.shape[1:])
        prior[..., -1] = np.einsum("s,slm->lm", drops, chances[..., -1])
        return prior

    def by_cause(self, factor: FloatArray | None = None) -> FloatArray:
        """(losses, causes): each cause's `prior` at a weight of 1, times any `factor`, and summed."""
        sums = np.einsum("slmo->lso", self._chances if factor is None else self._chances * factor)
        return np.hstack([sums[..., :-1].sum(axis=2), sums[..., -1]])

    def evidence(
        self, swap_share: float, trusts: Sequence[float], *, clicks: bool
    ) -> tuple[FloatArray, FloatArray]:
        """How much likelier each loss makes what came after it, and (losses,) the log of a factor left out.

        swap_share: of a stray belief's further losses. trusts: powers to which the fixations are raised.
        Both results have a first axis for those.
        """
        case, (moments, objects), powers = self._case, self._places.shape, np.array(trusts, np.float32)
        losses = len(self._free)
        by_power = np.ones((moments, objects + 1, len(powers), losses), np.float32)
        if any(trusts) and len(case.looks.trial):
            loss, moment, ratio = _look_ratios(case, self._places, self._habits)
            by_power[moment, :, :, loss] = ratio[..., None] ** powers
        evidence = by_power.reshape(moments, objects + 1, -1)
        endings = _endings(case) if clicks else np.ones((losses, objects + 1))
        swap = self._nearness * np.float32(case.rate * swap_share)
        drop = np.float32(-np.expm1(-case.rate * (1 - swap_share) / moments))
        swap *= (1 - drop) / (1 + np.einsum("mij->mi", swap)[..., None])  # Rates become chances.
        later, free = (
            np.concatenate([each] * len(powers), dtype=np.float32).T.copy() for each in (endings, self._free)
        )
        factors = np.empty((moments, len(powers) * losses), np.float32)
        _look_back(evidence, later, free, swap, drop, factors)
        log_scale = -np.log(factors, dtype=float).cumsum(axis=0)
        log_scale -= log_scale[-1]
        log_factor = log_scale.max(axis=0)
        evidence *= np.exp(log_scale - log_factor).astype(np.float32)[:, None]
        return by_power.transpose(2, 3, 0, 1), log_factor.reshape(-1, losses)

    def _any_loss(self) -> FloatArray:
        """The causes that need no model."""
        case, (moments, objects) = self._case, self._places.shape
        by_chance = case.showings.scene.load / objects
        held = by_chance + (1 - by_chance) * np.exp(-case.rate * np.arange(moments) / moments)
        chance = np.empty((len(self._free), moments, objects + 1), np.float32)
        chance[..., :-1] = self._nearness.swapaxes(0, 1)[case.losses[1]] * self._free[:, None]
        chance[..., -1] = 1 / moments
        return chance * (held / held.mean()).astype(np.float32)[:, None]


def _nearness(places: Places, scene: Scene) -> FloatArray:
    """(moments, objects, objects): chances of a swap within a territory. The average target's sum to 1."""
    nearness = np.empty((*places.shape, len(scene.is_target)), np.float32)
    x, y = np.ascontiguousarray(places.real), np.ascontiguousarray(places.imag)
    _fill_nearness(x, y, scene.is_target, scene.territory, nearness)
    return nearness


@kernel
def _fill_nearness(
    x: FloatArray, y: FloatArray, is_target: NDArray[np.bool_], territory: IntArray, nearness: FloatArray
) -> None:
    (moments, objects), total, targets, one = x.shape, 0.0, 0, np.float32(1)
    for i in range(objects):
        targets += is_target[i]
        for moment in range(moments):
            for j in range(objects):
                squared = (
                    (x[moment, i] - x[moment, j]) ** 2 + (y[moment, i] - y[moment, j]) ** 2
                ) * np.float32(_SWAP_DEG**-2)
                nearness[moment, i, j] = np.float32(territory[i] == territory[j]) / (one + squared * squared)
            nearness[moment, i, i] = 0
            for j in range(objects if is_target[i] else 0):
                total += 0 if is_target[j] else nearness[moment, i, j]
    every, scale = nearness.flat, np.float32(targets / total if total else 1)
    for k in range(nearness.size):
        every[k] *= scale


def _free(case: Case) -> FloatArray:
    """(losses, objects): the chance that no other belief is on each. Two that change places lose nothing."""
    is_target, (trial, target) = case.showings.scene.is_target, case.losses
    kept = np.exp(-case.rate)
    lucky = 1 - kept / (kept + (1 - kept) * case.showings.scene.load / len(is_target))
    # A target that has been lost was free for half of the trial, on average.
    free = np.where(is_target, np.where(case.answers.missed[trial], 1, lucky) / 2, 1).astype(np.float32)
    free[np.arange(len(trial)), target] = 0
    return free


def _endings(case: Case) -> FloatArray:
    """(losses, objects + 1): the chance of the clicks, if the belief ends on each object or on none."""
    scene, (trial, target) = case.showings.scene, case.losses
    home = scene.territory == scene.territory[target, None]
    wrong, open_to_it = case.answers.wrong_clicks[trial] & home, home & ~case.answers.found[trial]
    # The `CAUSES` count no drop that ends in a lucky guess, so the guess is one of the nontargets.
    by_guess = wrong.sum(axis=1, keepdims=True) / (home & ~scene.is_target).sum(axis=1, keepdims=True).clip(1)
    endings = np.hstack([np.where(open_to_it, wrong, by_guess), by_guess])
    return np.where(wrong.any(axis=1, keepdims=True), endings, 1.0)


def _look_ratios(case: Case, places: Places, habits: Habits) -> tuple[IntArray, IntArray, FloatArray]:
    """For each loss and moment that has a fixation: how much likelier that is with the belief elsewhere."""
    (trial, target), looks, answers = case.losses, case.looks, case.answers
    loss, look = (trial[:, None] == looks.trial).nonzero()
    trial, target, moment = trial[loss], target[loss], looks.moment[look]
    own = np.arange(places.shape[1]) == target[:, None]
    # The other missed targets pass to the wrong clicks as the trial goes on.
    strays, wrong = answers.missed[trial] & ~own, answers.wrong_clicks[trial]
    gone = moment[:, None] / case.moments
    each = strays.sum(axis=1, keepdims=True) / wrong.sum(axis=1, keepdims=True).clip(1)
    others = (case.showings.scene.is_target & ~own) + gone * (each * wrong - strays)
    theirs = Habits(*(values[case.person[trial]].astype(np.float32) for values in habits))
    density = likelihoods(looks.place[look], places[moment], others.astype(np.float32), theirs)
    return loss, moment, density / density[np.arange(len(loss)), target, None]


@kernel
def _look_back(
    evidence: FloatArray,
    later: FloatArray,
    free: FloatArray,
    swap: FloatArray,
    drop: float,
    factors: FloatArray,
) -> None:
    """The backward pass of a hidden Markov model. Losses are the last axis, so that the loops vectorise.

    evidence (moments, states, losses) comes with each moment's own. It leaves with that of all later ones
    and of the ending, `later` (states, losses), given what is held after that moment. The step back from
    a moment is divided by a factor, which goes into factors (moments, losses).
    """
    moments, states, losses = evidence.shape
    for moment in range(moments - 1, -1, -1):
        now, spare = evidence[moment], factors[moment]
        for i in range(states):
            for k in range(losses):
                now[i, k], later[i, k] = later[i, k], now[i, k]
        for i in range(states - 1):
            for k in range(losses):
                spare[k] = now[i, k] + drop * (now[-1, k] - now[i, k])
            for j in range(states - 1):
                rate = swap[moment, i, j]
                for k in range(losses):
                    spare[k] += rate * free[j, k] * (now[j, k] - now[i, k])
            for k in range(losses):
                later[i, k] *= spare[k]
        for k in range(losses):
            later[-1, k] *= now[-1, k]
            spare[k] = 0
        for i in range(states):
            for k in range(losses):
                spare[k] += later[i, k]
        for i in range(states):
            for k in range(losses):
                later[i, k] /= spare[k]
