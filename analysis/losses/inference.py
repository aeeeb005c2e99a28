"""Every missed target of a cohort, with when it was probably lost."""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import NotComputable
from analysis.losses.answers import Answers, answers_of
from analysis.losses.fitting import Fit, fit_cases, for_each_part
from analysis.losses.gaze import gaze_at
from analysis.losses.looks import looks_in
from analysis.losses.posterior import Case, Explanation, middles_of
from analysis.losses.runs import Showings
from analysis.losses.verdicts import Verdicts, verdicts
from model.stimulus import FloatArray

MOMENT_S = 0.05
MOST_MOMENTS = 600
SOURCES = ("model", "clicks", "fixations")
_COHORT_ANSWERS = 20
"""A scene's share of missed targets leans toward the cohort's, as if by this many more answers."""


class Inference(NamedTuple):
    losses: pd.DataFrame
    """The trial's `row`, the `target`'s index, its `Verdicts`, and whether they rest on each of `SOURCES`."""
    fit: Fit


def infer_losses(cohort: Cohort, showings: list[Showings]) -> Inference:
    """Raises NotComputable if no target is known to have been missed."""
    cases = _cases(cohort, showings)
    fit = fit_cases(cases, cohort.trials["participant"].nunique())
    columns = for_each_part(partial(_timed, fit), cases, "Timing losses")
    names = ("row", "target", *Verdicts._fields, *SOURCES)
    losses = pd.DataFrame(dict(zip(names, map(np.concatenate, zip(*columns, strict=True)), strict=True)))
    return Inference(losses.sort_values(["row", "target"], ignore_index=True), fit)


def _timed(fit: Fit, case: Case) -> tuple:
    """Its columns of `Inference.losses`."""
    explanation, (trial, target) = Explanation(case, fit.habits), case.losses
    joint = explanation.prior(fit.weights)
    joint *= explanation.evidence(fit.swap_share, [fit.trust], clicks=True)[0][0]
    used = (
        np.full(len(trial), case.showings.runs is not None),
        case.answers.wrong_clicks[trial].any(axis=1),
        np.isin(trial, case.looks.trial) & (fit.trust > 0),
    )
    return case.showings.rows[trial], target, *verdicts(joint, case.edges_s), *used


def _cases(cohort: Cohort, showings: list[Showings]) -> list[Case]:
    by_trial, trials = answers_of(cohort), cohort.trials
    by_scene = [
        Answers(*map(np.array, zip(*(by_trial[row] for row in shown.rows), strict=True)))
        for shown in showings
    ]
    missed = np.array([answers.missed.sum() for answers in by_scene])
    if not missed.sum():
        raise NotComputable(
            "No target is known to have been missed."
            if (trials["accuracy"].dropna() == 1).all() or any(cohort.selected)
            else "The data do not say which targets were missed."
        )
    known = missed + [answers.found.sum() for answers in by_scene]
    miss_shares = (missed + _COHORT_ANSWERS * missed.sum() / known.sum()) / (known + _COHORT_ANSWERS)
    person, _ = pd.factorize(trials["participant"])
    told = cohort.told_where_to_look
    cases = []
    for shown, answers, miss_share in zip(showings, by_scene, miss_shares, strict=True):
        scene, rows = shown.scene, shown.rows
        edges_s = _edges_s(scene.time_s.item(0), scene.time_s.item(-1))
        gaze = gaze_at(cohort, rows, scene.time_s.searchsorted(middles_of(edges_s)))
        gaze[told[rows]] = np.nan
        # Some lost targets are clicked by luck. Near chance, the score no longer tells how many were lost.
        kept = max(1 - miss_share / max(1 - scene.load / len(scene.is_target), miss_share), 0.1)
        rest = looks_in(gaze), -np.log(kept), answers.missed.nonzero()
        cases.append(Case(shown, answers, person[rows], edges_s, *rest))
    return cases


@lru_cache
def _edges_s(first_s: float, last_s: float) -> FloatArray:
    return np.linspace(first_s, last_s, np.clip(round((last_s - first_s) / MOMENT_S), 1, MOST_MOMENTS) + 1)
