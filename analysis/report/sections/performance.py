"""Performance in the field's own units: objects tracked, thresholds, d′, and reliability between visits."""

import pandas as pd

from analysis.errors import NotComputable
from analysis.report.content import Finding, Rank, Section
from analysis.report.evidence import Evidence
from analysis.report.sections.instructed import instructed_section
from analysis.report.sections.thresholds import thresholds_section
from analysis.report.wording import listed, number, p_value, with_interval
from analysis.statistics import effects
from analysis.statistics.capacity import effective_numbers, with_guessing
from analysis.statistics.design import VISIT, factor_title
from analysis.statistics.estimates import mean_interval, t_test
from analysis.statistics.levels import ALL, by_level, chief_factor
from analysis.statistics.link import ALPHA, MIN_PARTICIPANTS
from analysis.statistics.sensitivity import dot_sensitivity, probe_sensitivity, without_given_away
from analysis.statistics.visits import visit_reliability
from analysis.writing.figures import measures as figures
from experiment.study.columns import COLUMNS
from stimuli.reading.text import count


def performance_sections(evidence: Evidence) -> list[Section]:
    """Those that the design calls for."""
    trials = evidence.trials
    has = set(trials.columns[trials.notna().any()])
    adapted = evidence.layout.adapted_speed
    wanted = {
        thresholds_section: adapted,
        instructed_section: evidence.cohort.told_where_to_look.any(),
        _capacity: not adapted and (trials["load"][trials["accuracy"].notna()] > 1).any(),
        _probes: {"said_target", "probed_is_target"} <= has,
        _places_clicked: "click_error_deg" in has,
        _dots: not evidence.cohort.probe_dots().empty,
        _visits: VISIT in evidence.factors,
    }
    return [section(evidence) for section, applies in wanted.items() if applies]


def _capacity(evidence: Evidence) -> Section:
    section, trials = Section("capacity", "How many objects did people track?"), evidence.trials
    with section.attempt("The effective number tracked"):
        factors = list(dict.fromkeys(["load", *evidence.factors]))
        table = by_level(with_guessing(evidence.cohort, trials), factors, "tracked", effective_numbers)
        table.update(table.filter(like="tracked").clip(lower=0))
        by_load = table[table["factor"] == "load"]
        ends = by_load.iloc[sorted({0, len(by_load) - 1})].to_dict("records")
        sizes = listed(f"{number(row['tracked'], 1)} of {row['level']}" for row in ends)
        answer = f"Allowing for lucky guesses, people tracked on average {sizes} targets."
        detail = (
            "This effective number supposes that some targets are tracked perfectly and the rest are "
            "guessed. It depends on speed and spacing, so it is no fixed capacity."
        )
        finding = Finding("effective number", section.title, answer, detail)
        section.findings.append(finding.sized(f"tracked of {ends[-1]['level']}", ends[-1], "tracked"))
        if len(by_load) > 2:
            caption = "The effective number tracked, with its 95% interval over people."
            section.plot("effective_number", caption, figures.effective_number, by_load)
        section.table("effective_number", "The effective number of targets tracked.", table, "folded")
    return section


def _probes(evidence: Evidence) -> Section:
    section, trials = (
        Section("probes", "Could people tell a target from a nontarget?"),
        without_given_away(evidence.cohort, evidence.trials),
    )
    with section.attempt("d′ for the probed object"):
        factors = evidence.layout.set_factors
        table, bias = (
            by_level(trials, factors, name, probe_sensitivity) for name in ("d_prime", "criterion")
        )
        whole = table.iloc[0]
        answer = f"People's sensitivity (d′) to targets was {number(whole['d_prime'])}, where 0 is guessing."
        detail = (
            f"That is {with_interval(whole, 'd_prime')} over {count(whole['participants'], 'participant')}. "
            f"Their criterion was {with_interval(bias.iloc[0], 'criterion')}: above 0 favours “not a target”."
        )
        section.findings.append(
            Finding("d prime", section.title, answer, detail, rank=Rank.DESIGN).sized("d′", whole, "d_prime")
        )
        if (factor := chief_factor(factors)) != ALL:
            caption = "Sensitivity to whether the probed object was a target, with 95% intervals over people."
            labels = factor_title(factor, unit=True), "Sensitivity (d′)"
            section.plot(
                "d_prime", caption, figures.means, table[table["factor"] == factor], "d_prime", *labels
            )
        section.table(
            "d_prime", "Sensitivity and criterion for the probed object.", table.merge(bias), "folded"
        )
    return section


def _places_clicked(evidence: Evidence) -> Section:
    section, trials = Section("places", "How exactly did people know where a target was?"), evidence.trials
    with section.attempt("The error of the clicks"):
        factors, clicked = evidence.layout.set_factors, trials[trials["click_error_deg"].notna()]
        errors = by_level(clicked, factors, "click_error_deg")
        whole = errors.iloc[0]
        answer = f"People clicked on average {whole['click_error_deg']:.2f}° from where the target vanished."
        detail = f"That is {with_interval(whole, 'click_error_deg')}, over all clicks."
        table = errors
        if (right := clicked[clicked["accuracy"] == 1].dropna(subset="click_lag_deg")).size:
            table = errors.merge(
                by_level(right, factors, "click_lag_deg").drop(columns="participants"), how="left"
            )
            detail += (
                f" Right clicks lay {with_interval(table.iloc[0], 'click_lag_deg')} degrees behind the "
                "target, along its path. Below 0 is ahead. The model names an object, so it predicts neither."
            )
        finding = Finding("places", section.title, answer, detail, rank=Rank.DESIGN)
        section.findings.append(finding.sized("error (°)", whole, "click_error_deg"))
        if (factor := chief_factor(factors)) != ALL:
            caption = "The distance from the click to the target, with 95% intervals over people."
            labels = factor_title(factor, unit=True), COLUMNS["click_error_deg"].heading
            shown = errors[errors["factor"] == factor]
            section.plot("click_error", caption, figures.means, shown, "click_error_deg", *labels)
        section.table("click_error", "The error of all clicks, and the lag of right ones.", table, "folded")
    return section


def _dots(evidence: Evidence) -> Section:
    section = Section("probe_dots", "Were dots on targets easier to see?")
    cohort, trials, factor = evidence.cohort, evidence.trials, chief_factor(evidence.factors)
    with section.attempt("d′ for probe dots"):
        by = [factor] * (factor != ALL)
        people = dot_sensitivity(cohort, trials, by)
        if people.empty:
            raise NotComputable("No dot was shown.")
        table, rates = (mean_interval(people, name, [*by, "place"]) for name in ("d_prime", "hit_rate"))
        table = table.join(rates["hit_rate"])
        # Trials without targets have no dots on them, and so cannot take part in the comparison.
        dotted = trials.loc[cohort.probe_dots()["row"].unique()]
        tracking = dot_sensitivity(cohort, dotted[dotted["load"] > 0] if dotted["load"].any() else dotted)
        section.findings.append(_places(section.title, tracking))
        level = table["place"] + ("\n" + table[factor].astype(str) if by else "")
        caption = "Sensitivity to dots at each place, with 95% intervals over people."
        labels = "Place of the dot" + f", and {factor_title(factor)}" * bool(by), "Sensitivity (d′)"
        section.plot("probe_dots", caption, figures.means, table.assign(level=level), "d_prime", *labels)
        section.table("probe_dots", "Sensitivity to dots, and the share that was seen.", table, "folded")
    return section


def _places(question: str, people: pd.DataFrame) -> Finding:
    means = people.groupby("place")[["hit_rate", "d_prime"]].mean().iloc[::-1]
    on = {"target": "on targets", "nontarget": "on nontargets", "background": "on the background"}
    seen = listed(
        f"{share:.0%} {'of dots ' * (place == means.index[0])}{on[place]}"
        for place, share in means["hit_rate"].items()
    )
    detail = (
        f"Sensitivity (d′) was {listed(f'{number(d)} {on[place]}' for place, d in means['d_prime'].items())}."
    )
    wide = people.pivot(index="participant", columns="place", values="d_prime").reindex(columns=list(on))
    gains = (wide["target"] - wide["nontarget"]).dropna()
    if len(gains) < MIN_PARTICIPANTS:
        return Finding("probe dots", question, f"People saw {seen}.", detail, rank=Rank.DESIGN)
    low, high, p = t_test(gains.mean(), gains.sem(), len(gains) - 1)
    row = {"gain": gains.mean(), "gain_low": low, "gain_high": high, "p": p}
    verdict = "not reliably easier" if p > ALPHA else "easier" if gains.mean() > 0 else "harder"
    answer = f"Dots were {verdict} to see on targets than on nontargets: people saw {seen}."
    detail += f" Targets less nontargets: {with_interval(row, 'gain')}, {p_value(p)}."
    return Finding("probe dots", question, answer, detail, p <= ALPHA, rank=Rank.DESIGN).sized(
        "d′ gained", row, "gain"
    )


def _visits(evidence: Evidence) -> Section:
    section = Section("visits", "Did people keep their standing from visit to visit?")
    with section.attempt("Reliability between visits"):
        table = visit_reliability(evidence.trials, evidence.layout)
        chief = table[table["measure"] == table["measure"].iloc[0]]
        row = chief[chief["first"] == chief["first"].iloc[0]].iloc[-1]
        found, measure = bool(row["p"] <= ALPHA and row["r"] > 0), effects.MEASURES[row["measure"]]
        answer = (
            f"People's standing in {measure} {'carried' if found else 'did not reliably carry'} over from "
            f"visit {row['first']} to visit {row['second']}: r = {number(row['r'])}, where 1 is perfect."
        )
        detail = (
            f"Over {count(row['participants'], 'participant')}, r = {with_interval(row, 'r')}, "
            f"{p_value(row['p'])}, and ICC(3,1) = {number(row['icc'])}. The means of visits, groups and "
            "conditions are removed first."
        )
        section.findings.append(
            Finding("visits", section.title, answer, detail, found, rank=Rank.SPARE).sized("r", row, "r")
        )
        section.table("visit_reliability", "Reliability of each measure between two visits.", table, "folded")
    return section
