"""A study's own question: its contrasts, who they rest on, and what the page says of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import stats

from analysis.cohorts.inference import looks_set
from analysis.cohorts.where import where
from analysis.errors import AnalysisError
from analysis.layout import Layout
from analysis.report.build import build_report
from analysis.report.content import Omission, Plot, Rank, Section
from analysis.report.evidence import gather
from analysis.report.sections.design_findings import Results
from analysis.report.sections.design_words import Outcome
from analysis.report.sections.instructed import instructed_section
from analysis.report.sections.thresholds import thresholds_section
from analysis.statistics.anova import Anova
from analysis.statistics.contrasts import contrasts_table
from analysis.statistics.design import GROUP, SPEED, VISIT
from analysis.statistics.effects import design_anovas, effects_table
from experiment.study.schema import Study
from scripts.validate_nulls import training_design
from tests.analysis.report.test_command import tables_of
from tests.analysis.report.test_design import LAYOUT, MIXED
from tests.analysis.report.test_odd_data import ROWS, columns

THREE_WAY = {
    "group": {"expert": 1, "novice": -1},
    "load": {5: 1, 3: -1},
    "viewing": {"guided": 1, "free": -0.5, "fixed": -0.5},
}
# The estimate and its 95% interval from emmeans 2.0.4, on the multivariate lm() of MIXED's cell means.
EMMEANS = {
    "(novice − expert) × (free − fixed)": (0.0659303554, -0.0211640772, 0.1530247880),
    "(novice − expert) × (guided − free)": (-0.0128772642, -0.0724102743, 0.0466557458),
    "guided − free, for expert": (0.0654461715, 0.0175578381, 0.1133345049),
    "guided − fixed, for novice": (0.0588820161, 0.0203119256, 0.0974521066),
    "(linear trend from 3 to 5) × (guided − fixed)": (0.02734476738, -0.0421829695, 0.0968725043),
    "free − fixed, for 3": (-0.0213271645, -0.0819323007, 0.0392779718),
    "guided − free, for 5": (0.0575146226, -0.0078478216, 0.1228770667),
    "three": (0.0184130988, -0.143073108, 0.179899306),
}


def results_of(trials, factors=(GROUP, VISIT), contrasts=None):
    anovas = design_anovas(trials, Layout.of(trials, factors))
    planned = Study(contrasts=contrasts or {}).contrasts
    return Results(
        Outcome.of(anovas["accuracy"]), effects_table(anovas), contrasts_table(anovas, planned), planned
    )


def test_interactions_and_their_parts_agree_with_emmeans():
    study = Study(contrasts={"group x load x viewing": {"three": THREE_WAY}})
    table = contrasts_table(design_anovas(MIXED, LAYOUT), study.contrasts).set_index("contrast")
    ours = table.loc[list(EMMEANS), ["difference", "difference_low", "difference_high"]]
    np.testing.assert_allclose(ours, list(EMMEANS.values()), atol=1e-8)


def test_gains_are_compared_on_everyone_who_came_first_and_last():
    trials = training_design(np.random.default_rng(0), 16, gain=0.15)
    trials = trials[(trials[VISIT] != "drill") | (trials["participant"] < 3)]
    trials = trials[(trials[VISIT] != "post") | (trials["participant"] != 0)]
    means = trials.groupby([GROUP, "participant", VISIT])["accuracy"].mean().unstack()
    gains = (means["post"] - means["pre"]).dropna()
    [finding] = results_of(trials).of_questions(Section("", "")).values()
    assert finding.p == pytest.approx(stats.ttest_ind(gains["training"], gains["control"]).pvalue)
    assert finding.size == pytest.approx(gains["training"].mean() - gains["control"].mean())
    assert finding.plain.startswith("The groups' gains in accuracy from pre to post differed.")
    assert f"+{100 * gains['training'].mean():.1f} percentage points for training" in finding.plain
    assert "15 of 16 participants" in finding.plain


def test_a_planned_contrast_that_the_data_cannot_have_says_why():
    planned = {"visit": {"late": {"week9": 1, "pre": -1}}, "hand": {"sides": {"left": 1, "right": -1}}}
    section = Section("", "")
    results_of(training_design(np.random.default_rng(0), 8), contrasts=planned).of_questions(section)
    assert [part.reason for part in section.parts if isinstance(part, Omission)] == [
        "It weighs a level that the measure lacks. The levels of visit are pre, drill, post.",
        "That measure has no factor called hand that varies.",
    ]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"pre": -1, "post": 1}, "weights for each factor"),
        ({"group": {"a": 1, "b": -1}}, "weights for each factor"),
        ({"group": {"a": 1, "b": -1}, "visit": {"pre": 1, "post": 1}}, "sum to 0"),
        ({"group": {"a": "one", "b": -1}, "visit": {"pre": 1, "post": -1}}, "valid number"),
    ],
)
def test_an_interaction_needs_weights_for_each_factor(weights, message):
    with pytest.raises(ValidationError, match=message):
        Study(contrasts={"group × visit": {"gain": weights}})


def test_a_factor_that_few_had_in_full_is_tested_on_the_levels_that_most_had():
    rng = np.random.default_rng(0)
    cells = [(who, blank) for who in range(20) for blank in ((0, 1, 2, 3) if who < 4 else (0, 1))]
    trials = pd.DataFrame(cells * 6, columns=["participant", "blank_s"])
    trials = trials.assign(
        scene=trials.index, accuracy=0.9 - trials["blank_s"] / 10 + rng.normal(0, 0.05, len(trials))
    )
    results = results_of(trials, ["blank_s"])
    assert results.contrasts["participants"].tolist() == [20, 4, 4]
    assert (
        "rests on 20 participants, and compares 0 s and 1 s"
        in results.of_effect(results.effects.iloc[0].to_dict())[1].plain
    )


def finding_of(results, effect):
    return results.of_effect(results.effects.set_index("effect", drop=False).loc[effect].to_dict())[1]


def test_a_fit_that_extrapolates_to_missing_cells_is_not_told_as_a_change():
    cells = [(who, load, step + 2 - load) for who in range(8) for load in (1, 2) for step in (1, 2)]
    trials = pd.DataFrame(cells * 6, columns=["participant", "load", "blank_s"])
    noise = np.random.default_rng(0).normal(0, 0.02, len(trials))
    trials = trials.assign(
        scene=trials.index, accuracy=1.8 - 0.3 * (trials["load"] + trials["blank_s"]) + noise
    )
    finding = finding_of(results_of(trials, ["load", "blank_s"]), "blank_s")
    assert "percentage points" not in finding.plain
    assert "not changes that were observed" in finding.plain
    assert "not changes that were observed" in finding.detail


def test_an_interactions_parts_are_told_only_if_they_give_its_difference():
    planned = {"load x viewing": {"both": {"load": {5: 1, 3: -1}, "viewing": {"guided": 1, "free": -1}}}}
    gaps = MIXED.query("not (participant < 5 and load == 3 and factor_viewing == 'free')")
    for trials, told in ((MIXED, True), (gaps, False)):
        results = results_of(trials, ["load", "factor_viewing"], planned)
        [finding] = results.of_questions(Section("", "")).values()
        assert ("for 5 targets" in finding.plain) == told


def test_a_difference_between_groups_gives_their_baselines():
    trials = training_design(np.random.default_rng(0), 16, gain=0.15)
    first = trials[(trials[VISIT] == "pre") & (trials[GROUP] == "control")]["accuracy"].mean()
    plain = finding_of(results_of(trials), "group").plain
    assert f"{first:.0%} for control" in plain.partition("At the first (pre)")[2]


def test_an_effect_that_fails_holms_adjustment_says_so():
    results = results_of(MIXED, ["load"])
    row = results.effects.iloc[0].to_dict() | {"found": True}
    assert "does not pass (p = 0.113)" in results.of_effect(row | {"p_holm": 0.113})[1].detail
    assert "does not pass" not in results.of_effect(row | {"p_holm": 0.01})[1].detail


def test_one_cell_with_a_single_scene_does_not_stop_the_test_over_scenes():
    effect = Anova(MIXED.query("load != 5 or scene == 2"), "accuracy", LAYOUT).effects["load",]
    assert effect.p < effect.p_new_scenes < 1


def test_a_test_over_scenes_that_was_not_made_does_not_read_as_failed():
    results = results_of(MIXED.query("scene < 3").eval("accuracy = accuracy - load / 5"), ["load"])
    plain = results.of_effect(results.effects.iloc[0].to_dict())[1].plain
    assert "depended on" in plain
    assert "was not tested" in plain
    assert "could explain" not in plain


@pytest.fixture(scope="module")
def trained(cohort):
    group = np.where(cohort.trials["participant"] < "sim005", "training", "control")
    visit = np.array(["a pre", "b drill", "c post"])[(ROWS // 12 + cohort.trials["scene"].factorize()[0]) % 3]
    gain = 0.2 * (group == "training") * (visit == "c post")
    accuracy = 0.6 + gain + np.random.default_rng(0).normal(0, 0.03, len(ROWS))
    return columns(cohort, group=group, visit=visit, accuracy=accuracy)


def test_the_report_opens_with_the_gains_draws_their_means_and_states_its_part_of_the_trials(trained):
    alone = replace(trained, layout=trained.layout.only(["group", "visit"]))
    report = build_report(gather(alone, runs=4, where="visit != 'b drill'"))
    section, finding = report.main_findings[0]
    assert (finding.rank, finding.found) == (Rank.PLANNED, True)
    [figure] = section.opening
    assert isinstance(figure, Plot)
    for _, own in figure.arguments[0].query("effect == 'group × visit'").groupby("by_level"):
        assert "(from {:.0%} to {:.0%})".format(*own["mean"]) in finding.plain
    assert "group × visit" in set(tables_of(report)["contrasts"]["effect"])
    assert report.basis.endswith("64 trials: only those where visit != 'b drill'")
    [methods] = (each.numbers["methods_text"] for each in report.sections if each.name == "methods")
    assert "only the 64 trials where visit != 'b drill'" in methods


def test_thresholds_get_the_question_as_a_ratio_and_say_who_is_left_out(evidence):
    rng, trials = np.random.default_rng(0), training_design(np.random.default_rng(0), 12, scenes=150)
    limit = np.where((trials[GROUP] == "training") & (trials[VISIT] == "post"), 9, 6)
    limit = np.where(trials["participant"] == 11, 99, limit)
    speed = np.exp(rng.uniform(np.log(3), np.log(18), len(trials)))
    right = 4 * (rng.random(len(trials)) < 0.5 + 0.5 * stats.norm.cdf(np.log(limit / speed) / 0.2)) // 4
    trials = trials.assign(**{SPEED: speed}, n_correct=right, accuracy=right, n_asked=1, chance_accuracy=0.5)
    layout = replace(Layout.of(trials, [GROUP, VISIT]), adapted_speed=True)
    section = thresholds_section(replace(evidence, trials=trials, layout=layout))
    limits, question = section.findings[:2]
    assert "leaves out 3 of 36 thresholds (of 11): above the fastest speed shown" in limits.plain
    assert question.low < np.log(1.5) < question.high
    assert question.plain.startswith("The groups' gains in the speed threshold from pre to post differed.")


def test_how_well_people_kept_to_the_cross_is_said(evidence):
    kept = np.where(evidence.recorded.trials["participant"] == "sim001", 0.5, 0.9)
    trials = evidence.recorded.trials.assign(gaze_rule="fixed", compliance=kept)
    [finding] = instructed_section(
        replace(evidence, recorded=replace(evidence.recorded, trials=trials))
    ).findings
    assert "the fixation cross for 85% of the time. For the person who did worst it was 50%." in finding.plain


def test_a_column_that_numbers_the_scenes_is_no_factor():
    trials = pd.DataFrame({"participant": np.repeat(range(6), 60), "scene": np.tile(range(60), 6)})
    trials = trials.assign(source=trials["scene"] // 3, size_deg=1 + trials["scene"] // 3 / 10, n_correct=1)
    assert not looks_set(trials, "source", {})
    assert looks_set(trials, "size_deg", {})


TRIALS = pd.DataFrame(
    {
        "participant": ["007", "7", "8"],
        "visit": ["pre", "Drill", None],
        "load": [2, 3, 4],
        "blank_s": [0.1 + 0.2, np.nan, -1],
        "flagged": [True, False, False],
    }
)


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("visit != 'drill'", [0, 2]),
        (" visit == drill or Load >= 4", [1, 2]),
        ("not (load in (2, 3.0) and participant not in ['007'])", [0, 2]),
        ("participant == 7", [1]),
        ("blank_s == 0.3 or blank_s < -0.5", [0, 2]),
        ("flagged == false", [1, 2]),
    ],
)
def test_a_rule_picks_trials(rule, rows):
    assert TRIALS.index[where(TRIALS, rule)].tolist() == rows


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("visit != 'dril'", "They have pre, Drill"),
        ("day == 1", "no column day"),
        ("visit < 'post'", "Only numbers"),
        ("load > 9", "No trial meets it"),
        ("visit = 'pre'", "cannot be read"),
        ("load == print(2)", "cannot be read"),
        ("load.max() > 2", "cannot be read"),
        ("", "cannot be read"),
    ],
)
def test_a_rule_that_is_a_slip_or_is_code_is_refused(rule, message):
    with pytest.raises(AnalysisError, match=message):
        where(TRIALS, rule)
