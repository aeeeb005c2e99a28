"""Fit several models, and score each beside the baselines on rows that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort, require_own_gaze
from analysis.fitting.candidates import UNFITTED, candidates_for, refined, survey
from analysis.fitting.cells import SCENES_PER_CELL, cell_rows
from analysis.fitting.data import Rows, fittable, split, trial_rows
from analysis.fitting.emulator import Emulator
from analysis.fitting.scoring import CLOSE_ACCURACY, Fit, Score, by_name, score_tables
from analysis.fitting.search import Optimum, Search
from analysis.fitting.simulator import Simulator
from analysis.fitting.skill import SKILL, has_skill
from analysis.fitting.skill_fit import fit_skills
from analysis.running.models import choose_model
from model.interface import Model
from model.policies import OWN
from model.registry import ModelLike, kalman_family
from model.stimulus import FloatArray
from stimuli.design import Design

NEAR_BOUND = 0.01
CLOSE_LOSS = 0.015
"""A fit to all of the rows may lower the loss by this share, beside a fit to the sample."""


@dataclass(frozen=True, eq=False)
class _Entry(Score):
    search: Search
    optimum: Optimum

    @classmethod
    def of(cls, name: str, search: Search, best: Optimum, predicted: FloatArray, losses: FloatArray) -> Self:
        return cls(
            name,
            best.name,
            search.emulator.at(best.free, best.point),
            best.free,
            predicted,
            losses,
            search,
            best,
        )


def fit_cohort(
    cohort: Cohort,
    models: Sequence[ModelLike] = (),
    *,
    each: bool = False,
    free: Sequence[str] = (),
    seed: int = 0,
    scheduler: str | None = None,
) -> tuple[list[Fit], list[str]]:
    """One fit for the group, or one for `each` participant; and notices of what was left out.

    `models` defaults to the `rivals`. `free` names the parameters to fit, in place of each model's own.
    Where each person's skill is all that is to be fitted, there is one fit: people inform each other.
    """
    cohort, notices = fittable(cohort, each)
    rows, study_model = trial_rows(cohort), cohort.study.model
    named, simulator = [choose_model(study_model, model) for model in models], Simulator(seed, scheduler)
    for model in (named or [study_model]) * (cohort.asked_policy == OWN):
        require_own_gaze(model)
    with simulator.ready_for(rows):
        if each and only_skill(named or [study_model], free):
            return [fit_skills(rows, named or [study_model], simulator)], notices
        compared = named or rivals(study_model, cohort.asked_policy)
        if cohort.free_to_look.any() and len({model.chooses_gaze for model in compared}) > 1:
            notices.append(
                "In free viewing, models that can look for themselves do. Others follow the centroid."
            )
        return fit_rows(rows, rows, compared, free, each, simulator), notices


def only_skill(models: Sequence[Model], free: Sequence[str]) -> bool:
    """Whether a fit of these models to each person is one of skill."""
    return set(free) <= {SKILL} and all(map(has_skill, models))


def rivals(own: Model, policy: str | None) -> list[Model]:
    """What is compared by default: the Kalman family, as far as it can follow the policy."""
    return [model for model in kalman_family(own) if policy != OWN or model.chooses_gaze]


def fit_cells(
    cells: pd.DataFrame,
    design: Design,
    models: Sequence[Model],
    *,
    policy: str | None = None,
    free: Sequence[str] = (),
    scenes_per_cell: dict[str, int] = SCENES_PER_CELL,
    seed: int = 0,
    scheduler: str | None = None,
) -> Fit:
    """Fit `cells` (from `read_cells`) on scenes of this design, and score the fits on other such scenes."""
    for model in list(models) * (policy == OWN):
        require_own_gaze(model)
    fitting, testing = (
        cell_rows(cells, design, policy, scenes_per_cell[purpose], f"{purpose} {seed}")
        for purpose in ("fitting", "testing")
    )
    with (simulator := Simulator(seed, scheduler)).ready_for(fitting):
        return fit_rows(fitting, testing, models, free, False, simulator)[0]


def fit_rows(
    rows: Rows, testing: Rows, models: Sequence[Model], free: Sequence[str], each: bool, simulator: Simulator
) -> list[Fit]:
    """The search interpolates. The scores come from running the model itself on `testing`.

    A group's models are first fitted to a sample of the rows. The best is then fitted to all, and so is any
    other that might win by it. A score changes far less with the rows fitted than an estimate does.
    """
    groups, named = split(rows.table, each), by_name(models)
    sample = np.arange(len(rows.table)) if each else rows.sample(simulator.seed)
    shown = {name: rows.shown_to(model) for name, model in named.items()}
    tested = shown if testing is rows else {name: testing.shown_to(model) for name, model in named.items()}
    emulators = {
        name: Emulator(model, candidates_for(model, free, rows), shown[name].subset(sample))
        for name, model in named.items()
    }
    survey(list(emulators.values()), simulator)

    def entries(name: str, emulator: Emulator) -> list[_Entry]:
        searches = [Search(emulator, own if each else None) for own in groups.values()]
        fold, share = rows.table["fold"].to_numpy(), len(emulator.rows.table) / len(rows.table)
        plan = [
            (own[fold[own] == label], search.without(label, share))
            for own, search in zip(groups.values(), searches, strict=True)
            for label in np.unique(fold[own])
        ]
        shares, losses = simulator.test(tested[name], plan, f"Testing {name}")
        return [
            _Entry.of(name, search, search.best(share), rows.accuracy(shares[own], own), losses[own])
            for own, search in zip(groups.values(), searches, strict=True)
        ]

    table: dict[str, list[_Entry]] = {}  # by model, with an entry for each of the groups
    first = {name: Search(emulator) for name, emulator in emulators.items()}
    for name in sorted(first, key=lambda name: first[name].least_loss):
        least = min((own[0].losses.sum() for own in table.values()), default=np.inf)
        if each or table:
            table[name] = entries(name, emulators[name])
        if not each and (name not in table or table[name][0].losses.sum() <= least + CLOSE_LOSS * abs(least)):
            table[name] = entries(name, refined(emulators[name], shown[name], simulator))

    ranked = [sorted(own, key=lambda entry: entry.losses.sum()) for own in zip(*table.values(), strict=True)]
    name = max((own[0].name for own in ranked), key=lambda name: named[name].needs_trial_set)

    def run(models: list[Model]) -> tuple[FloatArray, FloatArray]:
        plan = list(zip(groups.values(), models, strict=True))
        return simulator.test(tested[name], plan, f"Testing {name}")

    unfitted, losses = run([named[own[0].name] for own in ranked])
    best = ranked[0][0]
    if not each and best.search.fits[0].name == UNFITTED and losses.sum() <= best.losses.sum():
        # The interpolation promised a gain that the model itself does not show.
        ranked[0][0] = _Entry.of(name, best.search, best.search.fits[0], rows.accuracy(unfitted), losses)
    fitted, _ = run([own[0].model for own in ranked])
    fits = [_result(rows, who, own, fitted, unfitted) for who, own in zip(groups, ranked, strict=True)]
    if not each:
        return fits

    # People's best models may differ. To be simulated together, they get their values in the best of all.
    name = min(table, key=lambda name: sum(entry.losses.sum() for entry in table[name]))
    group = first[name].best()
    people = {
        str(who): {key: entry.model.settings[key] for key in (*entry.free, *group.free)}
        for who, entry in zip(groups, table[name], strict=True)
    }
    return [replace(fit, group=emulators[name].at(group.free, group.point), people=people) for fit in fits]


def _result(
    rows: Rows, who: str | None, entries: list[_Entry], fitted: FloatArray, unfitted: FloatArray
) -> Fit:
    best, own = entries[0], entries[0].search.rows
    models, held_out, warnings = score_tables(rows, own, entries, fitted, unfitted)
    shares = best.search.emulator.shares(best.optimum.free, best.optimum.point, own)
    return Fit(
        who,
        best.candidate,
        best.model,
        models,
        held_out,
        warnings + _estimate_warnings(best, rows.accuracy(shares - fitted[own], own).mean()),
        best.search.estimates(best.optimum, fitted).assign(participant=who or "all"),
        " and ".join(rows.units(own)) if rows.cohort else "cells",
        best.model,
        [{"model": entry.name} | record for entry in entries for record in entry.search.records()],
    )


def _estimate_warnings(best: _Entry, interpolation_error: float) -> list[str]:
    warnings = [
        f"{name} = {bounds.at(share):.3g} is at a bound of its range, {bounds.low:g} to {bounds.high:g}. "
        "Read it as a limit, not an estimate, or fit a model without it."
        for name, share in zip(best.free, best.optimum.point, strict=True)
        if not NEAR_BOUND < share < 1 - NEAR_BOUND and (bounds := best.search.emulator.ranges[name])
    ]
    if {"lapse_rate", "drop_rate_per_s"} & set(best.free):
        warnings.append(
            "Lapses and random drops look alike to this fit. Read either as how often targets are given up."
        )
    if abs(interpolation_error) > CLOSE_ACCURACY:
        warnings.append(
            f"The search misjudged the model's accuracy at these values by {interpolation_error:+.3f}, so "
            "better ones may exist. Narrow the ranges, or free fewer parameters."
        )
    return warnings
