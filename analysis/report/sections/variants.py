"""The occlusion paper's comparison of its three models, and its grid of slopes."""

from collections.abc import Callable

import pandas as pd

from analysis.report.content import Finding, Section
from analysis.report.evidence import Evidence
from analysis.report.wording import listed, p_value, with_interval
from analysis.simulation import simulate
from analysis.statistics.accuracy import accuracy_by_level
from analysis.statistics.frames import having
from analysis.statistics.link import ALPHA
from analysis.statistics.published import Published
from analysis.statistics.variants import (
    GAZES_PER_SCENE,
    VARIANTS,
    condition_agreement,
    participant_agreement,
    slope_grid,
    variant_tests,
)
from analysis.writing.figures import accuracy as figures
from model.interface import Model
from model.occlusion.parameters import OcclusionModel
from model.registry import with_variant


def variants_section(evidence: Evidence, model: OcclusionModel, published: Published) -> Section:
    """Figure 3 of the occlusion paper, and the correlations over conditions."""
    section = Section("variants", "Which model fits the conditions?")
    cohort, runs, seed, scheduler = evidence.cohort, evidence.runs, evidence.seed, evidence.scheduler
    section.say(
        "The base model sees without noise, the constant model with the same noise everywhere, and the "
        f"fixation model with noise that grows away from gaze. Each ran {runs} times on each trial, "
        "since more runs alone would raise a model's correlation."
    )
    trials = evidence.trials.copy()
    counts = dict.fromkeys(VARIANTS, runs)
    grid_runs = -(-runs // 2)
    section.numbers["variant_runs"] = counts | {"slope_grid": grid_runs * GAZES_PER_SCENE}
    for variant in VARIANTS:
        other = with_variant(model, variant)
        trials[variant] = simulate(
            cohort, model=other, runs=counts[variant], seed=seed, scheduler=scheduler
        ).accuracy
    with section.attempt("The three models by factor"):
        having(trials, "model_accuracy")
        table = accuracy_by_level(trials, evidence.factors, values=("accuracy", *VARIANTS))
        caption = "People and the three models at each level of each factor."
        section.plot("variants_by_factor", caption, figures.accuracy_by_level, table, published.by_level)
        section.table("variants_by_factor", caption, table, "folded")
    with section.attempt("Correlations over the conditions and the grid of slopes"):
        table = condition_agreement(trials, VARIANTS)
        table.insert(0, "variant", VARIANTS)
        section.table("variants", "Each model against people, over the conditions' means.", table)
        known = table.dropna(subset="r")
        clauses = listed(
            f"{with_interval(row, 'r')} for the {row['variant']} model" for row in known.to_dict("records")
        )
        answer = f"Over {known['points'].iloc[0]} conditions, the correlation with people was {clauses}."
        section.findings.append(Finding("variants", "Do the models follow the conditions?", answer))
        with section.attempt("The paired tests of the three models"):
            _paired_tests(section, participant_agreement(trials, VARIANTS))

        grid = slope_grid(cohort, trials, model, runs=grid_runs, seed=seed, scheduler=scheduler)
        caption = (
            "The fixation model against people over the conditions' means, at each pair of slopes, from "
            f"{grid_runs * GAZES_PER_SCENE} runs a scene with up to {GAZES_PER_SCENE} people's gaze. Both "
            "slopes at 0 is the constant model. Picking the best cell overstates its r, and the "
            "differences between cells are not tested."
        )
        section.plot("slope_grid", caption, figures.slope_grid, grid)
        section.table("slope_grid", "The grid of slopes.", grid)
    return section


def _paired_tests(section: Section, agreement: pd.DataFrame) -> None:
    caption = "Each participant's correlation with each model, over the conditions."
    section.plot(
        "variants_by_participant", f"{caption} Bars are means.", figures.variant_agreement, agreement
    )
    section.table("variants_by_participant", caption, agreement, "folded")
    tests = variant_tests(agreement)
    caption = (
        "Paired t tests of those correlations, over participants. Everyone shares a scene's Monte Carlo "
        "noise, which these tests ignore: repeat a close result with more runs."
    )
    section.table("variant_tests", caption, tests)
    for row in tests.to_dict("records"):
        models, found = f"the {row['compared_with']} model", row["p_holm"] <= ALPHA
        verdict = f"fitted people {'better' if row['difference'] > 0 else 'worse'} than"
        detail = (
            f"Their correlations differ by {with_interval(row, 'difference')}, {p_value(row['p'])} "
            f"(with Holm's adjustment, {p_value(row['p_holm'])})."
        )
        finding = Finding(
            f"variants: {row['variant']} and {row['compared_with']}",
            f"Does the {row['variant']} model fit better than {models}?",
            f"The {row['variant']} model {verdict if found else 'did not differ reliably from'} {models}.",
            detail,
            found,
        )
        section.findings.append(finding.sized("difference in r", row, "difference"))


OWN_SECTIONS: dict[type[Model], Callable[..., Section]] = {OcclusionModel: variants_section}
"""Sections that repeat an analysis of one model's paper, and so appear only with that model."""
