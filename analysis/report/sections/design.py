"""What the experiment's factors did, and whether the model agrees."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.errors import NotComputable
from analysis.report.content import Finding, Omission, Rank, Section
from analysis.report.evidence import Evidence
from analysis.report.sections.accuracy import accuracy_by_condition
from analysis.report.sections.design_findings import Results
from analysis.report.sections.design_words import Outcome, Row
from analysis.report.wording import capital, factor_words, listed
from analysis.statistics import effects
from analysis.statistics.accuracy import side_by_side
from analysis.statistics.adaptation import evened_out, leaves_out_search, without_search
from analysis.statistics.anova import Anova
from analysis.statistics.contrasts import contrasts_table, means_table, questions
from analysis.statistics.design import factor_title, level_text
from analysis.statistics.link import ALPHA
from analysis.statistics.published import Published
from analysis.statistics.scores import Term
from analysis.statistics.thresholds import answered_by_thresholds
from experiment.study.questions import weights_by_factor

_MOST_MAIN = 2
"""Effects that go before the findings on gaze, on the first screen."""
_EXPECTED = {"load", "speed", "objects"}
"""That these make tracking harder is seldom what a study is about."""


def design_section(evidence: Evidence, published: Published) -> Section:
    """Main effects, interactions and planned contrasts, for every measure of `effects.MEASURES`."""
    section, planned = Section("design", "What did the design change?"), evidence.cohort.study.contrasts
    if evidence.layout.adapted_speed:
        section.say(
            "People had speeds of their own, as from a staircase. That evens out accuracy, so a harder "
            "condition can show as a lower speed instead. Speed is tested as a measure, and not as a factor."
        )
    trials = without_search(evidence.trials)
    if leaves_out_search(evidence.trials):
        section.say(
            "These tests of accuracy leave out the trials on which a staircase searched for the speed."
        )
    names = listed(f"“{name}”" for name, _ in weights_by_factor(planned))
    with section.attempt("The tests of the design" + f", and so {names}" * bool(names)):
        anovas = effects.design_anovas(trials, evidence.layout)
        _left_out(section, anovas)
        table = effects.effects_table(anovas)
        if "accuracy" in anovas and trials[["accuracy", "model_accuracy"]].notna().all(axis=1).any():
            table = table.merge(effects.model_effects(trials, evidence.layout), "left")
        section.table(
            "effects",
            "Analyses of variance over participants, on these scenes, with Greenhouse and Geisser's "
            "correction. “New scenes” also takes the scenes as a sample, and an effect is found only if it "
            "passes that too, before adjustment. Holm's p adjusts the stricter of the two for all effects on "
            "that measure, or on all measures of the eyes together.",
            table,
        )
        contrasts = pd.DataFrame()
        with suppress(NotComputable):
            contrasts = contrasts_table(anovas, planned)
            caption = (
                "Contrasts, each on the people who had its levels, and with the other factors held equal. "
                "Each interval goes with the unadjusted p. Holm's p here adjusts that p for the contrasts of "
                "one effect only, so it is not the analysis of variance's."
            )
            section.table("contrasts", caption, contrasts, "folded")
            caption = "The plain means at each level, and in each cell of two factors."
            section.table("effect_means", caption, means_table(anovas, planned), "folded")
        of_outcomes = {
            name: Results(Outcome.of(result), table[table["measure"] == name], contrasts, planned)
            for name, result in anovas.items()
            if name in effects.OUTCOMES
        }
        _outcome_findings(section, evidence, of_outcomes)
        _gaze_finding(section, table)
        if "model_predicts" in table and len(
            wrong := table[table["found"] & (table["model_predicts"] == "backwards")]
        ):
            section.doubts.append(
                f"The model has the effect of {listed(wrong['effect'].map(factor_words))} backwards."
            )
    accuracy_by_condition(section, evidence, published)
    return section


def _left_out(section: Section, anovas: dict[str, Anova]) -> None:
    measures: dict[tuple[str, str], list[str]] = {}
    for measure, result in anovas.items():
        for term, reason in result.left_out.items():
            measures.setdefault((effects.effect_name(term), reason), []).append(effects.MEASURES[measure])
    effects_of: dict[tuple[str, str], list[str]] = {}
    for (effect, reason), names in measures.items():
        on = "" if len(names) == len(anovas) else f" on {listed(names)}"
        effects_of.setdefault((on, reason), []).append(effect)
    for (on, reason), names in effects_of.items():
        section.parts.append(Omission(f"The effect of {listed(names)}{on}", f"{capital(reason)}."))
    chief = next(iter(anovas.values()))
    tested_on: dict[str, list[str]] = {}
    for term, shared in chief.partly.items():
        levels = "; ".join(
            f"{factor_title(name)} {listed(map(level_text, own))}" for name, own in shared.items()
        )
        tested_on.setdefault(levels, []).append(effects.effect_name(term))
    for levels, names in tested_on.items():
        section.say(f"Not everyone had every level, so the test of {listed(names)} uses only {levels}.")


def _outcome_findings(section: Section, evidence: Evidence, results: dict[str, Results]) -> None:
    """The study's questions first, and then the effects that it is most likely to be about."""
    layout, trials, ranks = evidence.layout, evidence.trials, iter([Rank.DESIGN] * _MOST_MAIN)
    quoted: dict[str, list[Term]] = {name: [] for name in results}
    evened, asked = partial(evened_out, trials, layout), {}
    if accuracy := results.get("accuracy"):
        asked = accuracy.of_questions(section, skip=partial(answered_by_thresholds, trials, layout))
        contrasts, _ = questions(accuracy.outcome.result, accuracy.planned)
        noted = {contrast.term for contrast in contrasts if evened(contrast.weights)}
        asked = {term: _with_note(finding) if term in noted else finding for term, finding in asked.items()}
    section.findings += asked.values()
    quoted["accuracy"] = list(asked)
    rows = [row for each in results.values() for row in each.effects.to_dict("records")]
    for row in sorted(rows, key=lambda row: _interest(row, layout.adapted_speed)):
        if " × " in row["effect"] and row["p_holm"] > ALPHA:
            continue
        term, finding = results[row["measure"]].of_effect(row)
        on_speed = row["measure"] in effects.SPEEDS or evened({name: layout.levels[name] for name in term})
        if on_speed and row["measure"] == "accuracy":
            finding = _with_note(finding)
        if any(set(term) <= set(own) for own in asked):
            rank = None  # The question has said it.
        elif term == (layout.gaze_set_by,):
            rank = Rank.ASSIGNED_GAZE
        elif on_speed:
            rank = Rank.SPARE
        else:
            rank = next(ranks, Rank.SPARE) if row["found"] or row["effect"] not in _EXPECTED else Rank.SPARE
        place = len(asked) if rank == Rank.ASSIGNED_GAZE else len(section.findings)
        section.findings.insert(place, replace(finding, rank=rank))
        if rank and len(term) < 3:
            quoted[row["measure"]].append(term)
    # The figure of accuracy by factor has the main effects' means already, unless it is of other trials.
    draws_all = side_by_side(trials)["accuracy"].count() == trials["accuracy"].count()
    drawn = draws_all and not leaves_out_search(trials)
    for name, each in results.items():
        terms = [term for term in quoted[name] if not (name == "accuracy" and drawn and len(term) == 1)]
        each.draw(section, f"effects_on_{name}", terms)


def _with_note(finding: Finding) -> Finding:
    note = " Speed was adapted, which evens out accuracy."
    return replace(finding, plain=finding.plain + note, detail=finding.detail + note)


def _gaze_finding(section: Section, table: pd.DataFrame) -> None:
    of_gaze = table[table["measure"].isin(effects.OF_GAZE) & ~table["effect"].str.contains(" × ")]
    if of_gaze.empty:
        return
    changed = of_gaze[of_gaze["p_holm"] <= ALPHA].groupby("effect", sort=False)["measure"]
    clauses = [
        f"{capital(listed(map(effects.MEASURES.get, names)))} depended on {factor_words(effect)}."
        for effect, names in changed
    ]
    answer = " ".join(["Gaze differed between conditions.", *clauses])
    if not clauses:
        tested = listed(of_gaze["effect"].unique(), conjunction="or")
        answer = f"No measure of gaze differed reliably with {tested}."
    detail = "These are main effects, after Holm's adjustment."
    detail += " With more targets, any gaze is more often near one." * ("load" in changed.groups)
    question = "Did people look differently in different conditions?"
    section.findings.append(Finding("design: gaze", question, answer, detail, bool(clauses)))


def _interest(row: Row, adapted: bool) -> tuple[bool, ...]:
    """Sorts what a study is likely to be about first."""
    factors = row["effect"].split(" × ")
    expected, chief = bool(_EXPECTED & set(factors)), effects.SPEEDS if adapted else ["accuracy"]
    return row["measure"] not in chief, expected, not row["found"], expected == (len(factors) > 1)
