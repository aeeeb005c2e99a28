"""Whether people differ reliably, and how closely the model follows them."""

from contextlib import suppress

import pandas as pd

from analysis.errors import NotComputable
from analysis.report.content import Finding, Rank, Section
from analysis.report.evidence import Evidence
from analysis.report.wording import correlation, listed, number, p_value, with_interval
from analysis.statistics import individuals
from analysis.statistics.agreement import agreement, agreement_points
from analysis.statistics.design import factor_title
from analysis.statistics.estimates import MIN_TO_JACKKNIFE
from analysis.statistics.frames import having, model_column, paired, shares_scenes, with_enough_trials
from analysis.statistics.link import ALPHA
from analysis.statistics.published import Published
from analysis.writing.figures import individuals as figures

_LINK = "Do people whose gaze helps the model also track better?"


def differences_section(evidence: Evidence, published: Published) -> Section:
    """Figures 2 and 3 of the disc paper, and the ceiling that noise puts on any prediction."""
    section = Section("differences", "Do people differ reliably?")
    trials, seed = evidence.trials, evidence.seed
    with section.attempt("Split halves"):
        answered = having(trials, "accuracy")
        compared = set(individuals.comparable(answered)["participant"])
        if few := [name for name in answered["participant"].unique() if name not in compared]:
            section.say(
                "Left out of comparisons between people, for having under half the median number of "
                f"trials: {listed(few)}."
            )
        halves = individuals.split_halves(trials, evidence.factors)
        caption = "Each participant's accuracy in two halves of the design."
        section.plot(
            "split_halves",
            f"{caption} Each dot is a person. The reliability is from random halves instead, and is for all "
            "trials together, so it is not this r.",
            figures.split_halves,
            halves,
            published.participants,
        )
        table = individuals.split_half_correlations(halves)
        section.table("split_halves", "Correlation between the halves, with its p.", table)
        section.table("split_half_points", caption, halves, "file")
    with section.attempt("Reliability and noise ceiling"):
        table = individuals.reliability(trials, seed)
        section.table(
            "reliability",
            "Reliability of participants' means, from random halves of the scenes. The ceiling for "
            "accuracy is the r that knowing each person's true accuracy would reach. The model can pass "
            "it, since gaze also predicts luck on single trials.",
            table,
        )
        for row in table[table["measure"] == "accuracy"].to_dict("records"):
            section.findings.append(_reliability(row, evidence.layout.adapted_speed))
    return section


def agreement_section(evidence: Evidence) -> Section:
    """Figure 12 of the disc paper, and each correlation beside the same with the design removed."""
    section = Section("agreement", "Does the model find the same trials hard?")
    with section.attempt("Correlations between the model and people"):
        points = agreement_points(evidence.trials)
        if evidence.layout.adapted_speed:  # People's plain means would mostly show their speeds.
            points = points[points["level"].isin(["condition", "scene", "trial"])]
        _levels(section, points, agreement(points), evidence)
    return section


def link_section(evidence: Evidence, published: Published) -> Section:
    """Figures 11 and 13 of the disc paper, and the test over participants."""
    section = Section("link", _LINK)
    with section.attempt("The link between gaze and accuracy over participants"):
        _link(section, evidence)
        with section.attempt("The link with calibration error as a covariate"):
            if evidence.layout.adapted_speed:
                raise NotComputable("It is not computed where people had speeds of their own.")
            table = individuals.link_with_covariates(evidence.trials, _like(evidence))
            caption = "The link with each measure of tracking quality partialled out."
            section.table("link_covariates", caption, table)
            if "calibration_error_deg" not in set(table["covariate"]):
                raise NotComputable("The data hold no calibration errors that differ between people.")
    with section.attempt("Predicted against observed by participant"):
        both = paired(evidence.trials)
        if evidence.layout.adapted_speed:
            raise NotComputable("People had speeds of their own, so their plain means cannot be compared.")
        means = individuals.participant_means(
            with_enough_trials(both), ["model_accuracy", "model_accuracy_reversed"]
        )
        section.plot(
            "predicted_by_participant",
            "Each dot is a person, placed by their accuracy and by the model's with their gaze. On the pale "
            "line the two are equal. These are plain means, so r can differ from the test's.",
            figures.predicted_participants,
            means,
            published.participants,
        )
        section.table(
            "predicted_by_participant", "Each participant's accuracy, and the model's.", means, "folded"
        )
    return section


def _reliability(row: dict[str, float], adapted: bool) -> Finding:
    detail, found = f"The split-half reliability is {with_interval(row, 'reliability')}.", False
    if pd.isna(row["reliability_low"]):
        answer = "There are too few people to tell whether they differ reliably in accuracy."
    elif found := row["reliability_low"] > 0:
        answer = "Differences in accuracy between people repeated between halves of the trials."
        detail += f" A perfect measure of their ability would reach about r = {number(row['ceiling'])}."
    else:
        answer = "Differences in accuracy between people did not clearly repeat between halves of the trials."
    detail += " People had speeds of their own, so this compares them within bands of speed." * adapted
    plain = answer
    if found:
        plain = (
            "Yes. Those who did well on one half of the trials also did well on the other (reliability "
            f"{number(row['reliability'])}, where 0 is pure luck and 1 is no luck at all)."
        )
    finding = Finding("reliability", "Do people differ reliably?", answer, detail, found, plain=plain)
    return finding.sized("reliability", row, "reliability")


def _like(evidence: Evidence) -> list[str]:
    """The factors that the link holds equal. Groups differ as people do, and stay in it."""
    groups = evidence.layout.groups
    return [name for name in evidence.factors if name not in groups]


def _link(section: Section, evidence: Evidence) -> None:
    trials, factors, adapted = evidence.trials, _like(evidence), evidence.layout.adapted_speed
    links = individuals.participant_links(trials, factors, adapted=adapted)
    if (fewest := min(each.runs for each in evidence.simulations.values())) < evidence.runs:
        links = pd.concat([links[:1], _links_at_runs(evidence, fewest, factors)[1:]], ignore_index=True)
    basis = "on the same scenes" if shares_scenes(paired(trials)) else "in the same conditions"
    if adapted:
        basis = "at equal speed"
    else:
        links.loc[0, "monte_carlo_se"] = individuals.link_monte_carlo_se(
            trials, evidence.own.n_correct, factors
        )
    section.table(
        "link",
        f"The link over participants: the correlation of their accuracy with the model's, {basis}. Own gaze "
        "is the test; any other rows repeat it with controls made from the same person's gaze.",
        links,
    )
    points = individuals.link_points(trials, factors, adapted=adapted)
    caption = (
        f"Each dot is a person, placed by how far they were above or below the others {basis}, and by how "
        "far the model was with their gaze."
    )
    section.plot("link", caption, figures.link, points)
    section.table("link_points", "The points behind the link.", points, "file")
    own = links.iloc[0]
    found = bool(own["p"] <= ALPHA and own["r"] > 0)
    answer = "People whose gaze served the model better did not reliably track better."
    if own["p"] <= ALPHA:
        answer = f"People whose gaze served the model better tracked {'better' if found else 'worse'}."
    detail = f"Over {own['points']} people {basis}, r = {with_interval(own, 'r')}, {p_value(own['p'])}."
    groups = [name for name in evidence.factors if name not in factors]
    within = None
    if groups and not adapted:
        with suppress(NotComputable):
            within = individuals.participant_links(trials, evidence.factors).iloc[0]
    if within is not None:
        section.numbers["link_within_groups"] = within.dropna().to_dict()
        detail += (
            f" Among people of the same {listed(map(factor_title, groups))}, "
            f"r = {with_interval(within, 'r')}, {p_value(within['p'])}."
        )
    for row in links[links["gaze"] == "reversed"].dropna(subset="r").to_dict("records"):
        detail += f" With their gaze played backwards, r = {with_interval(row, 'r')}."
    detail += " Any trait that goes with both gaze and skill could give this." * found
    verdict = (
        ("also tracked better" if found else "tracked worse")
        if own["p"] <= ALPHA
        else "did not clearly track better"
    )
    plain = f"People whose way of looking helped the model more {verdict}"
    plain += "." if pd.isna(own["r"]) else f" ({correlation(own['r'])})."
    plain += f" With {own['points']} people, that could be chance." * bool(
        own["p"] > ALPHA and own["r"] > 0.2
    )
    plain += " This does not show that gaze is the cause." * found
    finding = Finding("gaze between people", _LINK, answer, detail, found, plain=plain, rank=Rank.GAZE)
    section.findings.append(finding.sized("r", own, "r"))


def _links_at_runs(evidence: Evidence, runs: int, factors: list[str]) -> pd.DataFrame:
    """With the same first runs of every gaze, since more runs alone would raise a correlation."""
    asked = evidence.cohort.trials["n_asked"]
    means = {
        model_column(gaze): (each.n_correct[:, :runs].mean(axis=1) / asked).mask(pd.isna(each.accuracy))
        for gaze, each in evidence.simulations.items()
    }
    trials, adapted = evidence.trials.assign(**means), evidence.layout.adapted_speed
    return individuals.participant_links(trials, factors, adapted=adapted)


def _levels(section: Section, points: pd.DataFrame, table: pd.DataFrame, evidence: Evidence) -> None:
    factors, rank = evidence.factors, Rank.GAZE if evidence.cohort.policy else Rank.SPARE
    if "within_r" in table.dropna(axis=1, how="all"):
        section.say(
            "If people and the model both do worse in harder conditions, that alone makes them correlate. "
            "“Design removed” first takes out the mean of each condition, which here is set by "
            f"{listed(map(factor_title, factors))}."
        )
    quoted = table[
        table["level"].isin(["condition", "scene", "trial"]) & (table["points"] >= MIN_TO_JACKKNIFE)
    ]
    # Single trials are mostly luck, so the first words and the first panel are of scenes if they can be.
    chief = quoted.set_index("level", drop=False).reindex(["scene", "trial"]).dropna(subset="r").head(1)
    if table["level"].isin(figures.LEVELS).any():
        caption = "People's accuracy against the model's. On the pale line, if in view, the two are equal."
        section.plot(
            "predicted_by_level", caption, figures.predicted_levels, points, table, list(chief.index)
        )
    section.table(
        "agreement",
        "Correlations between the model and people, with 95% intervals.",
        table,
    )
    section.table("agreement_points", "The points behind these correlations.", points, "file")
    clauses = [
        f"r = {with_interval(row, 'r')} over {row['points']:,} {row['level']}s"
        + ("" if pd.isna(row["within_r"]) else f" ({number(row['within_r'])} with the design removed)")
        for row in quoted.drop_duplicates("points", keep="last").to_dict("records")
    ]
    if len(chief):
        answer = f"The correlation between the model and people was {listed(clauses)}."
        finding = Finding(
            "agreement", section.title, answer, plain=_agreement_words(chief.iloc[0]), rank=rank
        )
        section.findings.append(finding.sized(f"r over {quoted['level'].iloc[-1]}s", quoted.iloc[-1], "r"))


def _agreement_words(row: pd.Series) -> str:
    unit, size = f"{row['level']}s", correlation(row["r"])
    if row["r_high"] < 0:
        return f"The model tended to find those {unit} easy that people found hard ({size})."
    verb = "tended to" if row["r_low"] > 0 else "did not clearly"
    return f"The model {verb} find the same {unit} hard as people did ({size})."
