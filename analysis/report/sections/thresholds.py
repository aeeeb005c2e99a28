"""The speed that people could just manage, and what the design did to it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.errors import NotComputable
from analysis.report.content import Finding, Rank, Section
from analysis.report.evidence import Evidence
from analysis.report.sections.design_findings import Results
from analysis.report.sections.design_words import Outcome, level_words
from analysis.report.wording import listed
from analysis.statistics import effects
from analysis.statistics.contrasts import contrasts_table, means_table
from analysis.statistics.levels import ALL, by_level, chief_factor
from analysis.statistics.link import ALPHA
from analysis.statistics.thresholds import LOG, TOO_FAST, TOO_SLOW, staircase_trials, thresholds, usable_logs
from analysis.writing.figures import measures as figures
from experiment.study.columns import COLUMNS
from experiment.study.conditions import conditions_of

_MOST_STAIRCASES = 6
_BIAS = {TOO_FAST: ", which makes the mean too low", TOO_SLOW: ", which makes the mean too high"}


def thresholds_section(evidence: Evidence) -> Section:
    """For a study whose speed adapts."""
    section = Section("thresholds", "How fast could the objects move?")
    with section.attempt("Thresholds"):
        steps = staircase_trials(evidence.trials, evidence.layout)
        table = thresholds(steps, evidence.factors)
        known, factors = usable_logs(table, evidence.factors)
        unit = COLUMNS[name].unit if (name := known["unit"].iloc[0]) in COLUMNS else str(name)
        means = _as_speeds(by_level(known, factors, LOG), LOG, "threshold")
        section.findings.append(_limit(section.title, evidence, table, means, chief_factor(factors), unit))
        with suppress(NotComputable):
            _tests(section, evidence, known, factors, unit)
        names = list(known.sort_values(factors, kind="stable")["staircase"].unique())
        drawn = pd.concat([known[known["staircase"] == name] for name in names[:_MOST_STAIRCASES]])
        caption = "How the speed changed from trial to trial, and each person's threshold."
        if len(names) > _MOST_STAIRCASES:
            caption += f" These are {_MOST_STAIRCASES} of {len(names)} staircases."
        steps = steps[["staircase", "step", "staircase_level"]]
        section.plot("staircases", caption, figures.staircases, steps, drawn, unit)
        section.table("threshold_means", "Geometric means of the thresholds.", means, "folded")
        caption = "Each staircase's threshold. A log SD of 0.1 means that it is uncertain by about 10%."
        section.table("thresholds", caption, table, "folded")
    return section


def _limit(
    question: str, evidence: Evidence, table: pd.DataFrame, means: pd.DataFrame, factor: str, unit: str
) -> Finding:
    known = table[table["left_out"].isna()]
    speeds = listed(
        f"{row['threshold']:.3g}{' ' * (unit != '°/s')}{unit}"
        + f" for {level_words(factor, row['level'])}" * (factor != ALL)
        for row in means[means["factor"] == factor].to_dict("records")
    )
    reversals = known.reindex(columns=["reversals"])["reversals"]
    sought = known["accuracy"].dropna().round(2).unique()
    how = "at their threshold"
    if len(sought) == 1 and reversals.notna().nunique() == 1:
        how = (
            f"wholly right on {sought[0]:.0%} of trials"
            if reversals.notna().all()
            else f"{sought[0]:.0%} right"
        )
    answer = f"People were {how} at {speeds}."
    for reason, own in table.groupby("left_out")["participant"]:
        answer += (
            f" That leaves out {len(own)} of {len(table)} thresholds (of {listed(own.unique(), 4)}): "
            f"{reason}{_BIAS.get(str(reason), '')}."
        )
    procedures = (each.procedure for each in conditions_of(evidence.cohort.study))
    ends = {end for each in procedures for end in each.adaptive_speed.speed_range}
    if stuck := (known["threshold"].isin(ends) & (known["origin"] == "staircase")).sum():
        answer += f" But {stuck} of {len(known)} staircases ran into an end of their range of speeds."
    if unsettled := (reversals < 2).sum():
        answer += (
            f" {unsettled} of {len(known)} staircases had fewer than two reversals, so their thresholds "
            "show only how far they came."
        )
    detail = "These thresholds are geometric means over people."
    if (known["origin"] == "fit").any():
        detail += " The data give no thresholds, so a curve was fitted to each person's answers."
    plain = f"People had a speed limit: they {answer.removeprefix('People ')}"
    finding = Finding("thresholds", question, answer, detail, plain=plain, rank=Rank.LEVEL)
    return finding.sized(f"threshold ({unit})", means.iloc[0], "threshold")


def _tests(section: Section, evidence: Evidence, known: pd.DataFrame, factors: list[str], unit: str) -> None:
    planned = evidence.cohort.study.contrasts
    anovas = effects.design_anovas(known, evidence.layout.only(factors), [LOG])
    tests = effects.effects_table(anovas).drop(columns="p_new_scenes")
    section.table("threshold_effects", "Analysis of variance of the log thresholds.", tests, "folded")
    contrasts = contrasts_table(anovas, planned).drop(columns="p_new_scenes")
    ratios = _as_speeds(contrasts, "difference", "ratio")
    caption = "Contrasts of the log thresholds, as ratios. Each interval goes with the unadjusted p."
    section.table("threshold_contrasts", caption, ratios, "folded")
    cells = _as_speeds(means_table(anovas, planned), "mean", "threshold").drop(columns="measure")
    if len(cells := cells[cells["by"] != ""]):
        section.table("threshold_cells", "Geometric means in each cell of two factors.", cells, "folded")
    results = Results(Outcome(anovas[LOG], "the speed threshold", unit, logs=True), tests, contrasts, planned)
    asked = results.of_questions(section)
    section.findings += asked.values()
    quoted = list(asked)
    for row in tests.to_dict("records"):
        if " × " not in row["effect"] or row["p_holm"] <= ALPHA:
            term, finding = results.of_effect(row)
            said = any(set(term) <= set(own) for own in asked)
            section.findings.append(replace(finding, rank=None if said else Rank.DESIGN))
            quoted += [term] * (not said and len(term) < 3)
    results.draw(section, "threshold_effects", quoted)


def _as_speeds(table: pd.DataFrame, logs: str, name: str) -> pd.DataFrame:
    """With a column of logarithms and its interval raised, under another name."""
    columns = {f"{logs}{end}": f"{name}{end}" for end in ("", "_low", "_high")}
    return table.assign(**np.exp(table[list(columns)])).rename(columns=columns)
