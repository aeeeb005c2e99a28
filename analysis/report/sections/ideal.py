"""Whether saccades reach targets at risk in time, and where people stand beside the ideal gaze."""

import pandas as pd

from analysis.errors import NotComputable
from analysis.ideal_gaze import saccades
from analysis.ideal_gaze.comparison import Standing, standing, timing
from analysis.ideal_gaze.figures import standing_figure, timing_figure
from analysis.report.content import Finding, Section
from analysis.report.evidence import Evidence
from analysis.report.wording import ONLY_THESE, number, p_value, with_interval
from analysis.statistics.estimates import mean_interval
from analysis.statistics.frames import having
from analysis.statistics.link import ALPHA, varies


def ideal_section(evidence: Evidence, *, search: bool) -> Section:
    """The timing of saccades. `search` adds the ideal gaze, which has to be searched for in every scene."""
    section, ideal_curve = Section("ideal", "Do people look where it helps?"), None
    if search:
        with section.attempt("The ideal gaze"):
            having(evidence.trials, "model_accuracy")
            found = standing(
                evidence.cohort,
                model=evidence.model,
                runs=evidence.runs,
                seed=evidence.seed,
                scheduler=evidence.scheduler,
            )
            _standing(section, found)
            ideal_curve = found.ideal_curve
    with section.attempt("The timing of saccades"):
        having(evidence.trials, "model_accuracy")
        _timing(section, evidence, ideal_curve)
    return section


def _standing(section: Section, found: Standing) -> None:
    section.say(
        "The ideal is the best path of fixations that a search found for the model in each scene. It is no "
        "proven optimum, and it knows the future, which nobody can. Beside it is the best causal policy "
        f"tried, “{found.best_causal}”, which knows the targets but not where they will go."
    )
    caption = "The model's accuracy with each person's gaze, from the screen's centre (0) to the ideal (1)."
    bars = " Bars are 95% intervals over scenes." if found.participants["position_se"].notna().any() else ""
    section.plot("ideal_standing", caption + bars, standing_figure, found)
    section.table(
        "ideal_gazes",
        "The model's accuracy with each gaze, on noise that the search did not see.",
        found.gazes.rename(columns={"gaze": "policy"}),
    )
    section.table("ideal_standing", caption, found.participants, "folded")
    mean = mean_interval(found.participants, "position").iloc[0]
    causal = found.participants["causal_position"].mean()
    section.numbers["ideal_gaze"] = mean.dropna().to_dict() | {"causal_position": causal}
    answer = (
        "On a scale from staring at the centre (0) to an ideal gaze that knows the future (1), people's "
        f"gaze served the model to {with_interval(mean, 'position')}. The best causal policy that "
        f"was tried reached {number(causal)}."
    )
    finding = Finding("ideal gaze", "How close to ideal is people's gaze?", answer)
    section.findings.append(finding.sized("share of the ideal's gain", mean, "position"))


def _timing(section: Section, evidence: Evidence, ideal_curve: pd.DataFrame | None) -> None:
    result = timing(evidence.cohort)
    if not varies(result.curve["excess"].to_numpy()):
        raise NotComputable(
            f"There is nothing to time: whether a nontarget was within {saccades.RISK_DEG:g}° of a saccade's "
            "target never changed."
        )
    section.say(
        f"A target is at risk while a nontarget is within {saccades.RISK_DEG:g}°. Each saccade of "
        f"{saccades.SHORTEST_SACCADE_DEG:g}° or more that lands within {saccades.GOAL_DEG:g}° of a target "
        "is held against the same landing place at other moments of its trial."
    )
    caption = (
        "How much more often a saccade's target is at risk than at other moments, before and after the "
        "saccade. The band is a 95% interval."
    )
    section.plot("saccade_timing", caption, timing_figure, result, ideal_curve)
    tests = result.tests.rename(columns={"mean": "excess", "low": "excess_low", "high": "excess_high"})
    section.table(
        "saccade_timing",
        f"The excess of risk in the {saccades.IN_TIME_S:g} s after a saccade (in time) and before it "
        "(late). Lead is their difference. A lead above 0 is no sign of foresight, since eyes that jump as "
        "soon as an encounter begins have most of it still before them.",
        tests,
    )
    section.table("saccade_timing_curve", "The risk at each lag.", result.curve, "folded")
    section.table(
        "saccade_timing_by_participant", "Each participant's timing.", result.participants, "folded"
    )
    rows = tests.set_index("measure")
    in_time, lead = rows.loc["in_time"], rows.loc["lead"]
    if pd.isna(in_time["p"]):
        return
    found = bool(in_time["p"] <= ALPHA and in_time["excess"] > 0)
    answer = "Saccades did not reliably go to targets about to be at risk."
    if in_time["p"] <= ALPHA:
        answer = (
            f"Saccades went to targets at risk in the next {saccades.IN_TIME_S:g} s "
            f"{'more' if found else 'less'} often than their landing places alone explain."
        )
    detail = [f"The excess share is {with_interval(in_time, 'excess', 3)}, {p_value(in_time['p'])}."]
    if found and lead["excess_high"] < 0:
        detail.append("More of the risk came before the saccade than after it.")
    elif found:
        detail.append("That needs no foresight: reacting to present crowding gives it too.")
    detail += [ONLY_THESE] * (in_time["over"] == "scenes")
    amount = f"{number(100 * abs(in_time['excess']), 1)} percentage points {'more' if found else 'less'}"
    plain = (
        f"The eyes jumped to targets at risk {amount if in_time['p'] <= ALPHA else 'not clearly more'} often "
        "than if the same jumps (saccades) had come at other moments. A target is at risk when a nontarget "
        f"comes within {saccades.RISK_DEG:g}°."
    )
    question = "Do saccades go to targets at risk?"
    finding = Finding("saccade timing", question, answer, " ".join(detail), found, plain=plain)
    section.findings.append(finding.sized("excess share of saccades", in_time, "excess"))
