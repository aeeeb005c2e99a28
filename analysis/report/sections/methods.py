"""A methods text from the record, and from the analyses that were made.

Its prose is in the templates of report/methods/.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.layout import SPEED_FACTORS
from analysis.report.content import Section, Table
from analysis.report.evidence import Evidence
from analysis.report.prose import filled_in, span
from analysis.report.sections.eye_tracking import guideline_items
from analysis.report.sections.procedure import procedure_paragraphs
from analysis.report.wording import GAP
from analysis.statistics.adaptation import leaves_out_search
from analysis.statistics.design import SETUP, SPEED, TURNS, factor_title, level_text, levels_in
from analysis.statistics.individuals import SPLITS
from analysis.statistics.quality import GAZE_ONLY, WHOLE_PARTICIPANT, WHOLE_TRIAL
from analysis.statistics.setups import setups
from experiment.record.versions import VERSION
from experiment.study.columns import COLUMNS
from stimuli.reading.text import count

GUIDELINE = "Dunn et al. (2023), Behavior Research Methods 56, 4351–4357"


def methods_section(evidence: Evidence, analyses: Sequence[Section] = ()) -> Section:
    """Paragraphs to paste into a paper. What the record cannot know is marked, never guessed."""
    section, cohort = Section("methods", "Methods"), evidence.cohort
    section.say(
        "This text is filled in from the data, for you to adapt. Square brackets mark what only you can "
        "know. The paragraph on eye tracking is meant to cover the minimal reporting guideline of "
        f"{GUIDELINE}. Compare it with their checklist before you say that it does."
    )
    tables = {part.name: part.frame for each in analyses for part in each.parts if isinstance(part, Table)}
    items = {"Data processing": "No gaze was analysed."} if cohort.policy else guideline_items(evidence)
    paragraphs = [
        *_task(evidence),
        *(
            procedure_paragraphs(cohort)
            if cohort.protocols
            else filled_in("unrecorded", design=cohort.design)
        ),
        " ".join(items.values()),
        *_exclusion(evidence),
        *_model(evidence, tables),
        *_statistics(evidence, analyses, tables),
    ]
    section.numbers["methods_text"] = "\n\n".join(filter(None, [cohort.label, *paragraphs]))
    for paragraph in paragraphs:
        section.say(paragraph)
    checklist = pd.DataFrame({"item": list(items), "statement": list(items.values())})
    checklist["complete"] = [GAP not in statement for statement in items.values()]
    section.table(
        "reporting_checklist",
        "The eye tracking paragraph by topic, and whether the record covers each.",
        checklist,
        "folded",
    )
    return section


def _task(evidence: Evidence) -> list[str]:
    trials, cohort, layout = evidence.trials, evidence.cohort, evidence.layout
    durations_s = pd.Series([np.ptp(cohort.scenes[name].time_s) for name in trials["scene"].unique()])
    if cohort.design is not None:  # The last frame is shown for a frame's time too.
        durations_s += 1 / cohort.design.frame_rate_hz
    named = [name for name in layout.set_factors if name != SETUP]
    between = [name for name in named if name in layout.between]
    within = [name for name in named if name not in between]
    uneven = [name for name in within if not _had_all(trials, name).all()]
    speed = TURNS if TURNS in trials else SPEED

    def with_levels(names: list[str]) -> list[str]:
        return [f"{factor_title(name)} ({_levels(trials, name)})" for name in names]

    return filled_in(
        "task",
        trials=trials,
        durations_s=durations_s.round(1),
        within=with_levels([name for name in within if name not in uneven]),
        uneven={factor_title(name): _who_had(trials, name, layout.between) for name in uneven},
        between=with_levels(between),
        adapted=layout.adapted_speed and speed in trials and f"{span(trials[speed])} {COLUMNS[speed].unit}",
        setups=setups(cohort),
    )


def _levels(trials: pd.DataFrame, factor: str) -> str:
    unit = f" {COLUMNS[factor].unit}" if factor in SPEED_FACTORS else ""
    return ", ".join(map(level_text, levels_in(trials[factor]))) + unit


def _had_all(trials: pd.DataFrame, factor: str) -> pd.Series:
    """By participant: whether they had every level that these trials have."""
    return trials.groupby("participant")[factor].nunique() == trials[factor].nunique()


def _who_had(trials: pd.DataFrame, factor: str, between: Sequence[str]) -> str:
    """The levels of a factor that not everyone had all of: by group, if the groups explain that."""
    for name in between:
        groups = list(trials.groupby(name))
        if all(_had_all(own, factor).all() for _, own in groups):
            return "; ".join(
                f"{_levels(own, factor)} where {factor_title(name)} was {level_text(level)}"
                for level, own in groups
            )
    had = _had_all(trials, factor)
    return f"{_levels(trials, factor)}, and {had.sum() or 'none'} of the {len(had)} participants had them all"


def _exclusion(evidence: Evidence) -> list[str]:
    rules, excluded, recorded = evidence.cohort.study.exclusion, evidence.excluded, evidence.recorded
    people, trials, gazes = (
        excluded["reason"][excluded["left_out"] == kind]
        for kind in (WHOLE_PARTICIPANT, WHOLE_TRIAL, GAZE_ONLY)
    )
    reasons = [f"{count(n, 'trial')} ({reason})" for reason, n in trials.value_counts().items()]
    if len(people):
        reasons.insert(0, f"{count(len(people), 'participant')} ({'; '.join(people)})")
    in_words = {"max_gaze_loss", "min_trial_share", "trusted_gaze"}
    return filled_in(
        "exclusion",
        rules=rules,
        missing=sum(protocol.trials for protocol in recorded.protocols.values()) - len(recorded.trials),
        changed=rules.model_dump(exclude_defaults=True, exclude=in_words),
        reasons=reasons,
        requeued=int(recorded.trials.get("requeued_once", pd.Series()).sum()),
        where=evidence.where,
        analysed=len(evidence.trials),
        has_gaze=not recorded.policy,
        without_gaze=len(gazes),
    )


def _model(evidence: Evidence, tables: dict[str, pd.DataFrame]) -> list[str]:
    return filled_in(
        "model",
        model=evidence.model,
        runs=evidence.runs,
        seed=evidence.seed,
        cohort=evidence.cohort,
        tables=tables,
        description=re.sub(r"^(The|An?) ", lambda word: word[0].lower(), evidence.model.description),
        version=VERSION,
        fewest_runs=min(each.runs for each in evidence.simulations.values()),
    )


def _statistics(
    evidence: Evidence, analyses: Sequence[Section], tables: dict[str, pd.DataFrame]
) -> list[str]:
    def has(table: str, column: str, **among: Collection[str]) -> bool:
        """`among` keeps to the rows that have one of these values."""
        rows = tables.get(table, pd.DataFrame()).reindex(columns=[column, *among])
        for name, values in among.items():
            rows = rows[rows[name].isin(values)]
        return bool(rows[column].notna().any())

    layout = evidence.layout
    return filled_in(
        "statistics",
        tables=tables,
        has=has,
        tested=[name for name in tables if has(name, "p")],
        tested_findings=[
            each.name for section in analyses for each in section.findings if each.p is not None
        ],
        shares_scenes=evidence.trials.groupby("scene")["participant"].nunique().max() > 1,
        without_search=leaves_out_search(evidence.trials),
        needs_sphericity=any(
            len(layout.levels[name]) > 2 for name in {*layout.set_factors} - {*layout.between}
        ),
        splits=SPLITS,
    )
