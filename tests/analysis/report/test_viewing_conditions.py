"""Analyses that must keep apart the conditions in which one scene was viewed."""

import numpy as np
import pytest

from analysis.errors import NotComputable
from analysis.ideal_gaze.comparison import standing
from analysis.report.evidence import gather
from analysis.statistics.controls import control_gazes
from analysis.statistics.variants import slope_grid
from analysis.synthesis import synthetic_cohort
from experiment.study.schema import Study
from model.observers import draw_observers

DESIGN = {"load": [2, 4], "speed_deg_s": 10, "duration_s": 2, "scenes_per_condition": 2, "practice_scenes": 0}


def cohort_of(other, **study):
    conditions = {"viewing": {"free": {}, "other": {"procedure": other}}}
    study = Study.model_validate({"design": DESIGN, "conditions": conditions} | study)
    return synthetic_cohort(study, draw_observers(4, "both", 0))


@pytest.fixture(scope="module")
def half_fixed():
    return cohort_of({"central_fixation": "flag"})


def test_gaze_from_another_scene_was_under_the_same_rule(half_fixed):
    rules = half_fixed.trials["gaze_rule"].tolist()
    rule_of = {id(gaze.xy_deg): rule for gaze, rule in zip(half_fixed.gaze, rules, strict=True)}
    assert [rule_of[id(path)] for path in control_gazes(half_fixed)["other_scene"]] == rules


def test_gaze_on_a_cross_is_not_held_against_the_ideal(half_fixed):
    with pytest.raises(NotComputable, match="no cross or cue"):
        standing(half_fixed.subset(half_fixed.told_where_to_look))


def test_the_grid_of_slopes_sees_through_the_window_that_people_had():
    model = {"kind": "occlusion", "appearance_weight": 0}
    evidence = gather(cohort_of({"contingent": "window", "contingent_radius_deg": 4}, model=model), runs=8)
    planted = evidence.trials.assign(accuracy=evidence.trials["model_accuracy"])
    assert np.min(slope_grid(evidence.cohort, planted, evidence.model, runs=2)["r"]) > 0.9
