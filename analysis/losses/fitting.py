"""What a cohort's own answers say about how far to trust the model's runs and the fixations."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import log_expit, logit

from analysis.losses.causes import CAUSES, IS_SWAP, fit_weights
from analysis.losses.looks import Habits, fit_habits
from analysis.losses.posterior import Case, Explanation
from analysis.running.processes import share_out
from analysis.statistics.controls import EARLY_SHARE
from model.cores import in_parts
from model.stimulus import FloatArray

Result = TypeVar("Result")

TRUSTS = (0, 1 / 8, 1 / 4, 1 / 2, 1)
_CELLS_AT_ONCE = 10**6
_SHARES = 30
"""The cases go to the processes in about this many."""
_FITTED_LOSSES = 400
"""The weights and the trust are fitted on trials that have about this many between them."""
_FITTED_LOOKS = 200
"""And a person's habits on at most about this many."""


class Fit(NamedTuple):
    habits: Habits
    weights: FloatArray
    """Of the `CAUSES`."""
    shares: FloatArray
    """Of the losses, that each of them accounts for."""
    trust: float
    """The power to which the fixations' likelihood is raised. They are not independent, so 1 is too sure."""

    @property
    def swap_share(self) -> float:
        return float(self.shares[IS_SWAP].sum())


def fit_cases(cases: list[Case], people: int) -> Fit:
    """The weights come from the clicks alone."""
    habits, sample = _habits(cases, people), _sample(cases)
    by_part = for_each_part(partial(_chances_by_cause, habits), sample, "Weighing causes of losses")
    exposure = sum((own for own, _ in by_part), np.zeros(len(CAUSES)))
    weights = fit_weights(np.vstack([support for _, support in by_part]), exposure)
    fit = Fit(habits, weights, weights * exposure / (weights @ exposure), 0)
    with_looks = (case for case in sample if len(case.looks.trial))
    scores = for_each_part(partial(_trust_scores, fit), with_looks, "Weighing fixations")
    return fit._replace(trust=float(TRUSTS[sum(scores, np.zeros(len(TRUSTS))).argmax()]))


def for_each_part(work: Callable[[Case], Result], cases: Iterable[Case], description: str) -> list[Result]:
    """`work` on a few losses of each case at a time, in order."""
    parts = [part for case in cases for part in case.parts(_CELLS_AT_ONCE)]
    size = len(parts) // _SHARES + 1
    shares = in_parts(parts, size)
    done = share_out(lambda share: list(map(work, share)), shares, description)
    return [result for share in done for result in share]


def _chances_by_cause(habits: Habits, case: Case) -> tuple[FloatArray, FloatArray]:
    """What one case adds to the exposure and to the support that `fit_weights` takes."""
    explanation, missed = Explanation(case, habits), case.answers.missed[case.losses]
    (evidence,), _ = explanation.evidence(0.5, [0], clicks=True)
    return explanation.by_cause().sum(axis=0), explanation.by_cause(evidence)[missed]


def _habits(cases: list[Case], people: int) -> Habits:
    """From the fixations before most errors: those of trials without any, and early ones of the others."""
    most, parts = max(case.showings.scene.load for case in cases), []
    for case in cases:
        (trial, moment, place), scene = case.looks, case.showings.scene
        faultless = case.answers.found.sum(axis=1) == scene.load
        sure = faultless[trial] | (moment < EARLY_SHARE * case.moments)
        targets = np.full((sure.sum(), most), np.nan, np.complex64)
        targets[:, : scene.load] = case.places(moment[sure])[:, scene.is_target]
        parts.append((case.person[trial[sure]], place[sure], targets))
    person, place, targets = map(np.concatenate, zip(*parts, strict=True))
    kept = np.random.default_rng(0).random(len(person)) * np.bincount(person)[person] < _FITTED_LOOKS
    return fit_habits(person[kept], place[kept], targets[kept], people)


def _sample(cases: list[Case]) -> list[Case]:
    """Trials from all over the cohort. Their `losses` are all targets that were found or missed."""
    rng, sample, missed = np.random.default_rng(0), [], sum(len(case.losses[0]) for case in cases)
    for case in cases:
        kept = rng.random((len(case.person), 1)) * missed < _FITTED_LOSSES
        if (known := kept & (case.answers.found | case.answers.missed)).any():
            sample.append(replace(case, losses=known.nonzero()))
    return sample


def _trust_scores(fit: Fit, case: Case) -> FloatArray:
    """How well the fixations tell a missed target from a found one, unaided by its click, at each trust."""
    explanation = Explanation(case, fit.habits)
    prior, sign = explanation.prior(fit.weights), 2 * case.answers.missed[case.losses] - 1
    lost = np.einsum("lmo->l", prior)
    log_odds = logit(lost.clip(0.01, 0.9))
    evidence, log_factor = explanation.evidence(fit.swap_share, TRUSTS, clicks=False)
    ratio = np.einsum("lmo,tlmo->tl", prior, evidence) / lost
    return log_expit(sign * (log_odds + log_factor + np.log(ratio))).sum(axis=1)
