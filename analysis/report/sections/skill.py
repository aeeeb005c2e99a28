"""Each person's skill. It is fitted to their answers, so nothing else in the report may use it."""

import numpy as np
import pandas as pd

from analysis.cohorts.where import where
from analysis.errors import AnalysisError, NotComputable
from analysis.fitting.data import fittable, trial_rows
from analysis.fitting.simulator import Simulator
from analysis.fitting.skill import SkillCurves
from analysis.report.content import Finding, Section
from analysis.report.evidence import Basis, Evidence
from analysis.running.models import names_as_fitted
from stimuli.reading.text import count


def skill_section(evidence: Evidence) -> Section:
    """For a model that has a skill."""
    section = Section("skill", "How skilled is each person?")
    with section.attempt("Each person's skill"):
        curves = evidence.once(skill_curves)
        people, group, warnings = curves.estimate()
        by_person = curves.trials.groupby("participant", sort=False)
        facts = evidence.trials.groupby("participant")[list(evidence.layout.groups)].first().loc[people.index]
        facts = facts.assign(trials=by_person.size(), accuracy=by_person["accuracy"].mean())
        section.findings.append(_finding(people["skill"], group, evidence.model.settings["skill"]))
        section.say(
            "A person's skill is the value at which the model, on their trials and with "
            f"{evidence.cohort.gaze_name}, scores as they did. Skill is fitted to the answers, so it "
            "describes them, and no test of the model on this page uses it."
        )
        for warning in warnings:
            section.say(warning)
        section.table(
            "people",
            "Each person's skill, with its 95% interval. It is drawn toward the middle of all participants, "
            "the more so the fewer trials there are. To compare groups, use the unshrunk skill.",
            facts.join(people).reset_index(),
            "folded",
        )
    return section


def skill_curves(basis: Basis) -> SkillCurves:
    """The section's long work, on the trials that a fit of each person would take."""
    try:
        cohort, _ = fittable(basis.recorded, each=True)
        if basis.where:
            cohort = cohort.subset(np.asarray(where(cohort.trials, basis.where)))
    except AnalysisError as error:
        raise NotComputable(" ".join(str(error).splitlines()[1:]) or str(error)) from None
    # A quick model does these few runs in little more time than it takes to hash the scenes.
    simulator = Simulator(basis.seed, basis.scheduler, cached=not basis.model.is_quick)
    return SkillCurves.of(trial_rows(cohort), basis.model, simulator)


def fitted_to_these_data(evidence: Evidence) -> list[str]:
    """What the first screen says if the model's values came from the answers that it is to predict."""
    cohort, flatters = evidence.recorded, "its agreement with them is no independent test."
    if seen := evidence.fitted.has_seen(cohort.trials):
        whose = f"{len(seen)} of {count(cohort.trials['participant'].nunique(), 'participant')}"
        return [f"The model was fitted to these very data ({whose}), so {flatters}"]
    name = cohort.path.resolve().name
    if names_as_fitted(evidence.model, name, from_sessions=bool(cohort.protocols)):
        return [f"The model was fitted to data named “{name}”. If these are those data, {flatters}"]
    return []


def _finding(skills: pd.Series, group: pd.Series, given: float) -> Finding:
    typical, low, high = group.tolist()
    answer = (
        f"The typical skill here is {typical:.2f}, where the rest of this page gives the model {given:.3g}."
    )
    if len(skills) > 1:
        answer += f" People range from {skills.min():.2f} to {skills.max():.2f}."
    detail = f"The 95% interval of the typical skill is {low:.2f} to {high:.2f}."
    question = "How skilled is each person?"
    return Finding("skill", question, answer, detail, size_name="skill", size=typical, low=low, high=high)
