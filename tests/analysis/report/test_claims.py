"""The sentences say no more than the data allow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.ideal_gaze.comparison import timing
from analysis.report.build import build_report
from analysis.report.content import Text
from analysis.report.evidence import gather
from analysis.report.sections.gaze_effect import controls_section
from analysis.report.sections.ideal import ideal_section
from analysis.report.sections.individuals import differences_section
from analysis.report.sections.methods import methods_section
from analysis.statistics import prediction
from analysis.statistics.agreement import agreement, agreement_points
from analysis.statistics.individuals import reliability
from analysis.statistics.published import Published
from analysis.synthesis import synthetic_cohort
from experiment.study.schema import load_study
from model.observers import Observer
from model.occlusion.parameters import OcclusionModel
from tests.analysis.report.test_odd_data import ROWS, without_gaze
from tests.model.habits import AT_TARGETS


def test_eyes_that_only_react_to_crowding_are_not_credited_with_foresight():
    prompt = Observer(habits=AT_TARGETS | {"threat_gain": 8, "fixation_s": 0.5})
    cohort = synthetic_cohort(load_study("discs"), [prompt] * 4)
    assert timing(cohort).tests.set_index("measure").loc["lead", "low"] > 0
    [finding] = map(str, ideal_section(gather(cohort, runs=2), search=False).findings)
    assert "ahead" not in finding
    assert "needs no foresight" in finding


def test_a_high_reliability_among_four_people_who_do_not_differ_is_not_believed(evidence):
    trials = evidence.trials[ROWS < 48]
    # Pure noise, in a draw that happens to agree between halves.
    draws = (trials.assign(accuracy=np.random.default_rng(seed).random(48)) for seed in range(100))
    lucky = next(noise for noise in draws if reliability(noise)["reliability"][0] > 0.7)
    [finding] = differences_section(replace(evidence, trials=lucky), Published()).findings
    assert "too few people" in finding.answer


def test_knowing_only_which_trials_are_hard_is_chance_within_trials(evidence):
    clicks = evidence.clicks
    rate = clicks.groupby(["row", "is_target"])["observed"].transform("mean")
    scores = prediction.click_scores(clicks.assign(predicted_own=rate)).iloc[1:]
    assert (scores["roc_area"] > 0.6).all()
    assert scores["roc_area_within_trials"].tolist() == pytest.approx([0.5, 0.5])


def test_a_test_after_one_that_failed_is_no_finding(evidence, monkeypatch):
    tests = prediction.gaze_tests(evidence.clicks).assign(p=pd.Series([0.01, 0.2, 0.01]), gain=1.0)
    monkeypatch.setattr(prediction, "gaze_tests", lambda objects: tests)
    assert "nontargets" not in str(controls_section(evidence).findings[0])


@pytest.mark.parametrize("over", ["scenes", "participants and scenes"])
def test_a_headline_from_three_people_holds_for_them_alone(evidence, monkeypatch, over):
    tests = prediction.gaze_tests(evidence.clicks).assign(p=0.01, gain=1.0, over=over)
    monkeypatch.setattr(prediction, "gaze_tests", lambda objects: tests)
    assert ("them alone" in controls_section(evidence).findings[0].in_brief) == (over == "scenes")


def test_four_trials_in_three_conditions_give_no_correlation_with_the_design_removed(evidence):
    trials = evidence.trials[:4].assign(condition=[0, 0, 1, 2], accuracy=[0.2, 0.9, 0.5, 0.4])
    table = agreement(agreement_points(trials))
    assert table["r"].notna().any()
    assert table["within_r"].isna().all()


def test_an_extra_column_that_is_taken_for_a_factor_is_named(cohort):
    cohort = cohort.with_factors(confidence=ROWS % 3)
    report = build_report(gather(replace(cohort, layout=replace(cohort.layout, inferred=True)), runs=16))
    assert any("confidence (0, 1, 2). If that is wrong" in notice for notice in report.notices)
    assert any("set by load, speed and confidence." in part.text for part in report.parts(Text))


def test_the_methods_do_not_call_a_trial_without_gaze_excluded(cohort):
    text = methods_section(gather(without_gaze(cohort, ROWS < 2), runs=16)).numbers["methods_text"]
    assert "No participant or trial was excluded." in text
    assert "(2 trials). Its response still counted." in text


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({}, ["microsoft/resnet-50", "4.7 times for position and 19 times for appearance, values tuned"], []),
        ({"network": "mine.pt", "appearance_noise_gain": 2}, ["mine.pt", "9.5 times"], ["ResNet50", "tuned"]),
        ({"mean_precision": 22.5, "appearance_noise_gain": 1}, ["and 1 times", "not reproduce"], ["tuned"]),
    ],
)
def test_the_methods_name_the_network_and_the_tuned_noise(evidence, settings, said, unsaid):
    text = methods_section(replace(evidence, model=OcclusionModel(**settings))).numbers["methods_text"]
    assert [words for words in said + unsaid if words in text] == said
