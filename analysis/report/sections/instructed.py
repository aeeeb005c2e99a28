"""How well people kept their eyes where they were told to."""

import numpy as np

from analysis.cohorts.where import where
from analysis.errors import NotComputable
from analysis.report.content import Finding, Rank, Section
from analysis.report.evidence import Evidence
from analysis.report.wording import listed, percent
from analysis.statistics.estimates import share_interval
from experiment.study.conditions import conditions_of
from stimuli.reading.text import count

_AT = {"fixed": "the fixation cross", "guided": "the moving cue"}


def instructed_section(evidence: Evidence) -> Section:
    """Before the exclusion rules, since those may drop the very ones that went wrong."""
    section = Section("instructed", "Did people look where they were told to?")
    with section.attempt("How well people kept to the cross or cue"):
        trials = evidence.recorded.trials
        trials = trials[where(trials, evidence.where)] if evidence.where else trials
        trials = trials[trials["gaze_rule"].isin(list(_AT))]
        if "compliance" not in trials or trials["compliance"].isna().all():
            raise NotComputable("The data have no column compliance, so it is not known where people looked.")
        people = trials.groupby(["gaze_rule", "participant"])["compliance"].mean().groupby("gaze_rule")
        table = share_interval(trials, "compliance", ["gaze_rule"]).join(
            people.min().rename("least"), "gaze_rule"
        )
        radii = {
            (each.procedure.viewing, each.procedure.fixation_radius_deg)
            for each in conditions_of(evidence.cohort.study)
            if evidence.cohort.protocols
        }

        def near(rule: str) -> str:
            own = [radius for viewing, radius in radii if viewing == rule]
            return f"within {own[0]:g}° of" if len(own) == 1 else "near"

        shares = listed(
            f"{near(row['gaze_rule'])} {_AT[row['gaze_rule']]} for {percent(row['compliance'])} of the time"
            for row in table.to_dict("records")
        )
        answer = f"When told where to look, people's gaze was {shares}."
        detail = f"For the person who did worst it was {percent(table['least'].min())}."
        if broken := int(np.sum(trials.get("fixation_broken", False))):
            detail += f" Fixation was broken on {broken} of {count(len(trials), 'trial')}, which count here."
        if again := int(np.sum(trials.get("requeued_once", 0))):
            detail += (
                f" That leaves out the first showing of {again} of {count(len(trials), 'trial')}, which came "
                "again because fixation was broken."
            )
        rank = Rank.ASSIGNED_GAZE if evidence.layout.gaze_set_by else Rank.DESIGN
        finding = Finding("compliance", section.title, answer, detail, plain=f"{answer} {detail}", rank=rank)
        section.findings.append(finding.sized("share of time", table.iloc[0], "compliance"))
        section.table("compliance", "The share of time with gaze where it was to be.", table, "folded")
    return section
