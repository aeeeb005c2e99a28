"""The field's usual measures, against algebra, planted truths and real people."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from analysis.cohorts.cohort import Cohort
from analysis.layout import Layout
from analysis.reading.raw import ProbeDot
from analysis.report.content import Plot, Table
from analysis.report.evidence import gather
from analysis.report.sections.eyes import eye_sections
from analysis.report.sections.performance import performance_sections
from analysis.sources import load_cohort
from analysis.statistics import scanpaths
from analysis.statistics.design import SPEED, VISIT, design_frame
from analysis.statistics.effects import design_anovas, effects_table
from analysis.statistics.sensitivity import dot_sensitivity, probe_sensitivity
from analysis.statistics.thresholds import fit_threshold, staircase_trials, thresholds
from analysis.statistics.visits import visit_reliability
from analysis.synthesis import synthetic_cohort
from calibration.frames import FrameGaze
from experiment.study.schema import Study, load_study
from model.observers import draw_observers
from stimuli.repeats import with_repeats
from tests.analysis.report.test_odd_data import columns
from tests.analysis.test_designs import shrunken


def sections_of(evidence):
    return {section.name: section for section in (*performance_sections(evidence), *eye_sections(evidence))}


def test_probes_give_back_a_planted_sensitivity_and_bias():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=20_000)
    said = 1.0 * (rng.normal(1.5 * (truth - 0.5)) > 0.4)
    trials = pd.DataFrame({"participant": "a", "probed_is_target": truth, "said_target": said})
    [row] = probe_sensitivity(trials).itertuples()
    assert (row.d_prime, row.criterion) == pytest.approx((1.5, 0.4), abs=0.05)


def test_dots_are_judged_against_presses_in_the_time_without_dots(cohort):
    # Each of 12 trials of 3 s has one dot, and so two quiet windows of 1 s.
    own = cohort.subset(cohort.trials["participant"] == "sim001")
    dots = {
        ("sim001", trial): (
            ProbeDot(1, "target", response_time_s=0.4 if row < 9 else np.nan),
            *[ProbeDot(2.5, "false_alarm")] * (row < 2),
        )
        for row, trial in enumerate(own.trials["trial"])
    }
    [row] = dot_sensitivity(replace(own, dots=dots), own.trials).itertuples()
    assert row.hit_rate == 0.75
    assert row.d_prime == pytest.approx(norm.ppf(9.5 / 13) - norm.ppf(2.5 / 25), abs=0.01)


def test_a_fitted_threshold_is_unbiased_and_as_uncertain_as_it_says_under_another_curve():
    rng, speed = np.random.default_rng(0), np.geomspace(3, 30, 100)
    accuracy = 0.25 + 0.73 / (1 + (speed / 12) ** 4)
    true = 12 * (0.73 / 0.5 - 1) ** 0.25
    fits = [fit_threshold(speed, rng.binomial(1, accuracy), np.ones(100), 0.25, 0.75) for _ in range(60)]
    means, sds = np.array(fits).T
    assert means.mean() == pytest.approx(np.log(true), abs=0.05)
    assert means.std() == pytest.approx(sds.mean(), rel=0.3)


def repeating(cohort, seed, *, of_scene, of_own):
    """People whose gaze is a habit, plus a path for each scene that they share or that is their own."""
    rng, rows, gazes, scenes = np.random.default_rng(seed), [], [], {}
    originals = list(cohort.scenes.values())[:4]
    frames = len(originals[0].time_s)
    shared_deg = rng.normal(0, of_scene, (4, frames, 2))
    for person, habit_deg in enumerate(rng.normal(0, 1, 8)):
        for original, path_deg in zip(
            originals, shared_deg + rng.normal(0, of_own, shared_deg.shape), strict=True
        ):
            showings = with_repeats(original, ("mirrored", "reversed"))
            for scene, xy_deg in zip(showings, (path_deg, path_deg * (-1, 1), path_deg[::-1]), strict=True):
                scenes[scene.id] = replace(scene, factors={})  # As when only trials.csv has them.
                rows.append({"participant": str(person), "scene": scene.id, **scene.factors})
                noise_deg = rng.normal((0, habit_deg), 0.5, xy_deg.shape)
                gazes.append(FrameGaze(xy_deg + noise_deg, np.zeros(frames, bool)))
    made = Cohort(Path(), pd.DataFrame(rows), gazes, [], scenes, Study())
    return scanpaths.scanpath_similarity(scanpaths.scanpath_pairs(made)).set_index(["comparison", "repeat"])


def test_scanpaths_are_turned_back_and_match_the_algebra(cohort):
    table, blur = repeating(cohort, 0, of_scene=0, of_own=2), scanpaths.BLUR_DEG**2
    for kind in ("mirrored", "reversed"):
        row = table.loc[scanpaths.WITHIN, kind]
        assert row["similarity"] == pytest.approx(blur / (blur + 0.5**2), abs=0.02)
        assert row["chance"] == pytest.approx(blur / (blur + 0.5**2 + 2**2), abs=0.03)
    assert table.loc[(scanpaths.BETWEEN, "any"), "above_chance"] == pytest.approx(0, abs=0.015)
    assert repeating(cohort, 0, of_scene=2, of_own=1).loc[(scanpaths.BETWEEN, "any"), "p"] < 0.01


def test_a_habit_of_looking_is_not_taken_for_a_repeated_scanpath(cohort):
    table = repeating(cohort, 1, of_scene=0, of_own=0)
    assert table.loc[(scanpaths.WITHIN, "any"), "above_chance"] == pytest.approx(0, abs=0.01)
    assert (
        table.loc[(scanpaths.WITHIN, "any"), "similarity"] > table.loc[("chance", "any"), "similarity"] + 0.05
    )


def test_reliability_between_visits_ignores_practice_and_groups():
    rng, people = np.random.default_rng(0), np.arange(2000)
    trait = rng.normal(0, 0.6**0.5, 2000) + 5 * (people % 2)
    trials = pd.concat(
        pd.DataFrame({"participant": people, "group": people % 2, VISIT: visit}).assign(
            accuracy=trait + gain * (1 + people % 2) + rng.normal(0, 0.4**0.5, 2000)
        )
        for visit, gain in (("pre", 0), ("post", 3))
    ).reset_index(drop=True)
    [row] = visit_reliability(
        trials, Layout({"group": (0, 1), VISIT: ("pre", "post")}, ("group",))
    ).itertuples()
    assert (row.first, row.second) == ("pre", "post")
    assert (row.r, row.icc) == pytest.approx((0.6, 0.6), abs=0.04)


def test_pupil_area_becomes_a_change_in_diameter_that_is_tested_by_load(cohort):
    trials = cohort.trials
    widening = 0.03 * trials["load"] + np.random.default_rng(0).normal(0, 0.01, len(trials))
    trials = trials.assign(pupil_baseline=900.0, pupil_mean=900 * (1 + widening) ** 2, pupil_unit="area")
    evidence = gather(replace(cohort, trials=trials), runs=2, gazes=["own"])
    [finding] = sections_of(evidence)["pupil"].findings
    assert finding.found
    assert finding.size == pytest.approx(3 * np.ptp(trials["load"]), abs=0.6)
    tested = set(effects_table(design_anovas(evidence.trials, evidence.layout))["measure"])
    assert {"pupil_change_percent", "saccade_rate_hz", "fixation_duration_s"} <= tested


def test_trials_without_a_share_of_pursuit_are_counted_and_stay_out_of_its_mean(cohort):
    shares = np.where(np.arange(len(cohort.trials)) < 3, np.nan, 0.25)
    trials = cohort.trials.assign(saccade_rate_hz=2.0, fixation_duration_s=0.4, pursuit_share=shares)
    (finding,) = eye_sections(gather(replace(cohort, trials=trials)))[0].findings
    assert "for 25% of the time. Smooth pursuit cannot be measured in 3 trials" in str(finding)


def test_a_plain_design_has_no_more_than_it_calls_for(evidence):
    assert list(sections_of(evidence)) == ["capacity", "eye_movements"]
    assert "block" in evidence.trials


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("repeated-scenes", "scanpath_similarity"),
        ("speed-threshold", "thresholds"),
        ("hemifields", "d_prime"),
        ("probe-dots", "probe_dots"),
        ("training", "visit_reliability"),
    ],
)
def test_each_design_gets_its_measure(name, table):
    study = shrunken(name)
    study = study.model_copy(update={"design": study.design.model_copy(update={"scenes_per_condition": 4})})
    evidence = gather(synthetic_cohort(study, draw_observers(5, "both", 0)), runs=2, gazes=["own"])
    [section] = [
        section
        for section in sections_of(evidence).values()
        if any(isinstance(part, Table) and part.name == table for part in section.parts)
    ]
    assert section.findings
    assert "nan" not in str(section.findings[0]).split()
    assert all(part.draw(*part.arguments).axes for part in section.parts if isinstance(part, Plot))
    assert evidence.layout.adapted_speed == (table == "thresholds")


def test_staircases_at_the_end_of_their_range_are_counted(evidence):
    facts = {
        "staircase": "a",
        "staircase_unit": "speed_deg_s",
        "staircase_level": 3.0,
        "staircase_accuracy": 0.75,
    }
    slowest = evidence.cohort.study.procedure.adaptive_speed.speed_range[0]
    threshold = np.where(evidence.trials["participant"] < "sim003", slowest, 5)
    trials = evidence.trials.assign(**facts, staircase_threshold=threshold)
    layout = replace(evidence.layout, adapted_speed=True)
    [finding] = sections_of(replace(evidence, trials=trials, layout=layout))["thresholds"].findings
    assert "2 of 8 staircases" in finding.answer
    assert finding.size == pytest.approx(slowest**0.25 * 5**0.75)


def test_the_study_says_which_factor_assigned_gaze(cohort):
    def assigned(study, *factors):
        levels = dict.fromkeys(factors, np.where(cohort.trials.index % 2, "a", "b"))
        return columns(replace(cohort, study=study), **levels).layout.gaze_set_by

    levels = {"loose": {}, "still": {"procedure": {"central_fixation": "flag"}}}
    assert assigned(Study(conditions={"task": {"a": {}, "b": {}}, "eyes": levels}), "task", "eyes") == "eyes"
    assert assigned(load_study("training"), "group", "visit") is None
    assert assigned(Study(conditions={"viewing": ["one eye", "both eyes"]}), "viewing") is None
    assert assigned(Study(conditions={"told": ["a", "b"]}, gaze_set_by="Told"), "told") == "told"
    with pytest.raises(ValueError, match="gaze_set_by: `tolt` is none"):
        Study(conditions={"told": ["a", "b"]}, gaze_set_by="tolt")


def test_real_people_make_the_published_number_of_fixations(shared):
    cohort = load_cohort(shared / "real/expertise")
    assert cohort.trials["fixation_rate_hz"].mean() == pytest.approx(2.4, abs=0.1)
    assert cohort.trials["saccade_amplitude_deg"].median() == pytest.approx(5.4, abs=0.3)
    between = scanpaths.scanpath_similarity(scanpaths.scanpath_pairs(cohort)).iloc[0]
    assert between["above_chance_low"] > 0


def test_real_staircases_that_are_not_named_get_a_fit(shared):
    cohort = load_cohort(shared / "real/ellipse", policy="centre")
    design, layout, _ = design_frame(cohort)
    trials = design.join(cohort.trials[["n_correct", "n_asked", "accuracy", "chance_accuracy"]])
    steps = staircase_trials(trials, layout)
    table = thresholds(steps, layout.factors)
    assert len(table) == 48
    both = steps.merge(table[["participant", "staircase", "threshold"]])
    near = both[np.log(both[SPEED] / both["threshold"]).abs() < 0.2]
    assert near["accuracy"].mean() == pytest.approx(0.75, abs=0.05)
