"""Effects that a study states: planted by `synthesize`, and planned for by `power`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import stats

from analysis.errors import AnalysisError
from analysis.population import Assumptions, expectations
from analysis.power.output import summary
from analysis.power.planning import Request, plan_from_pilot, plan_from_study
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.study.errors import StudyError
from experiment.study.schema import Study, load_study
from model.observers import Observer

SETTINGS = {
    "design": {"load": 4, "speed_deg_s": 8, "duration_s": 1, "scenes_per_condition": 6, "practice_scenes": 0},
    "procedure": {"blocks": 1},
    "model": {"kind": "discs"},
    "groups": ["a", "b"],
    "visits": ["pre", "post"],
}
GAIN = "group × visit: (a − b) × (post − pre)"


def expecting(*effects, **settings):
    return Study.model_validate(SETTINGS | settings | {"expected": effects})


def test_sizes_in_points_and_in_standard_deviations_add_up():
    cells = pd.MultiIndex.from_product([range(4), ["pre", "post"]], names=["participant", "visit"])
    trials = cells.to_frame(index=False).assign(chance_accuracy=0.5, group=list("aaaabbbb"))
    trials["accuracy"] = np.repeat([0.7, 0.9, 0.7, 0.9], 2)
    study = expecting({"when": {"visit": "post"}, "points": 5}, {"when": {"group": "b"}, "d": -0.5})
    table, half_sd = expectations(study, trials).iloc[[0, 1, 4, 5]], 0.02**0.5 / 2
    assert table["shift"].tolist() == pytest.approx([0, 0.05, -half_sd, 0.05 - half_sd])
    assert table["share"].iloc[1:3].tolist() == pytest.approx([0.05 / 0.2, -half_sd / 0.3])
    with pytest.raises(AnalysisError, match=r"\+30 points cannot be had .* 80% right"):
        expectations(expecting({"when": {"visit": "post"}, "points": 30}), trials)


@pytest.mark.parametrize(
    ("effect", "settings", "message"),
    [
        ({"when": {"group": "c"}, "points": 5}, {}, "there is no `group: c`"),
        ({"when": {"load": 5}, "points": 5}, {}, "there is no `load: 5`. The study has .* load: 4"),
        (
            {"when": {"speed_deg_s": 4}, "speed_percent": 5},
            {"design": {"speed_deg_s": {"adapt": "quest"}}},
            "chooses the speed",
        ),
        ({"when": {"group": "a"}}, {}, "size once"),
        ({"when": {"group": "a"}, "points": 5, "d": 1}, {}, "size once"),
        ({"when": {"group": "a"}, "d": 1}, {"design": {"speed_deg_s": {"adapt": "quest"}}}, "speed_percent"),
        ({"when": {"group": "a"}, "speed_percent": 20}, {}, "no staircase, give `points`"),
    ],
)
def test_an_effect_that_cannot_be_meant_is_refused(effect, settings, message):
    with pytest.raises(ValidationError, match=message):
        expecting(effect, **settings)


def test_synthesize_plants_each_effect_at_its_size(tmp_path):
    up, down = (
        {"when": {"group": g, "visit": "post"}, "points": size} for g, size in (("a", 12), ("b", -20))
    )
    synthesize(expecting(up, down), 40, tmp_path)
    trials = load_cohort(tmp_path, quality=False).trials
    means = trials.groupby(["group", "participant", "visit"])["accuracy"].mean().unstack()
    gains = (means["post"] - means["pre"]).groupby("group")
    assert (np.abs(gains.mean() - [0.12, -0.2]) < 3 * gains.sem()).all()
    assert gains.sem().max() < 0.04


def test_an_effect_may_be_expected_at_some_loads_and_speeds_alone():
    design = SETTINGS["design"] | {"load": [2, 4], "speed_deg_s": [4, 8]}
    effect = {"when": {"group": "b", "load": 4, "speed_deg_s": 8}, "points": -25}
    study, people = expecting(effect, design=design, visits=[]), [Observer()] * 16
    planted, plain = (synthetic_cohort(each, people) for each in (study, expecting(design=design, visits=[])))
    change = (planted.trials["accuracy"] - plain.trials["accuracy"]).groupby(
        [plain.trials[name] for name in effect["when"]], observed=True
    )
    assert change.mean().tolist() == pytest.approx([0] * 7 + [-0.25], abs=0.07)
    tests = plan_from_pilot(replace(plain, study=study), Request((40,), (24,), cohorts=20)).tests
    assert tests.set_index("test").loc["group × load", "power"] > 0.9


def test_power_for_d_is_the_t_tests_whatever_the_seed():
    study = expecting({"when": {"group": "b"}, "d": -0.8}, visits=[])
    first, second = (plan_from_study(study, Request((52,), (6,), cohorts=20, seed=seed)) for seed in (0, 1))
    pd.testing.assert_frame_equal(*(plan.tests.query("test != 'link'") for plan in (first, second)))
    textbook = stats.nct.sf(stats.t.isf(0.025, 50), 50, 0.8 * 13**0.5)
    assert first.tests.set_index("test").loc["group", "power"] == pytest.approx(textbook, abs=0.1)


def test_a_pilot_gives_the_noise_and_the_study_the_effect():
    study = expecting({"when": {"group": "a", "visit": "post"}, "points": 8})
    pilot = synthetic_cohort(expecting(), Assumptions().people(16, 3))
    means = pilot.trials.groupby(["group", "participant", "visit"])["accuracy"].mean().unstack()
    sd = (means["post"] - means["pre"]).groupby("group").var().mean() ** 0.5
    plan = plan_from_pilot(replace(pilot, study=study), Request((60,), (12,), cohorts=20))
    textbook = stats.nct.sf(stats.t.isf(0.025, 58), 58, 0.08 / sd * 15**0.5)
    assert plan.tests.set_index("test").loc[GAIN, "power"] == pytest.approx(textbook, abs=0.01)


def test_a_faster_threshold_is_planted_and_planned_for():
    staircase = {"adapt": "quest", "trials": 20, "main_blocks": False, "speed_range": [1, 60]}
    settings = {"procedure": {"blocks": 1, "adaptive_speed": staircase}, "groups": []}
    study = expecting({"when": {"visit": "post"}, "speed_percent": 40}, **settings)
    pilot = synthetic_cohort(study, [Observer()] * 12)
    logs = np.log(pilot.trials.groupby(["participant", "visit"])["staircase_threshold"].first().unstack())
    gains = logs["post"] - logs["pre"]
    assert gains.mean() == pytest.approx(np.log(1.4), abs=0.15)

    tests = plan_from_pilot(pilot, Request((5,), (20, 40), cohorts=20)).tests.set_index(["test", "trials"])
    textbook = stats.nct.sf(stats.t.isf(0.025, 4), 4, np.log(1.4) / gains.std() * 5**0.5)
    assert tests.loc["visit (threshold)", "power"].tolist() == pytest.approx(
        [np.nan, textbook], abs=0.01, nan_ok=True
    )
    assert "visit" not in tests.index
    assert Assumptions().suited_to(study).max_lapse_rate < Assumptions().suited_to(expecting()).max_lapse_rate
    assert Assumptions(max_lapse_rate=0.6).suited_to(study).max_lapse_rate == 0.6


def test_levels_that_share_a_staircase_are_compared_by_accuracy():
    staircase = {"adapt": "quest", "trials": 10, "for_each": []}
    settings = {"procedure": {"blocks": 1, "adaptive_speed": staircase}, "conditions": {"cue": ["a", "b"]}}
    pilot = synthetic_cohort(expecting(groups=[], visits=[], **settings), [Observer()] * 4)
    assert "cue" in set(plan_from_pilot(pilot, Request((10,), cohorts=20)).tests["test"])
    with pytest.raises(ValidationError, match="share a threshold"):
        expecting({"when": {"cue": "a"}, "speed_percent": 20}, **settings)


@pytest.mark.parametrize("cues", [{}, {"cue": ["x", "y"]}])
def test_a_plan_leaves_out_of_accuracy_just_what_the_thresholds_answer(cues):
    staircase = {"adapt": "quest", "trials": 6, "for_each": ["load"]}
    study = expecting(
        {"when": {"group": "a"}, "speed_percent": 20},
        design=SETTINGS["design"] | {"load": [2, 4]},
        procedure={"blocks": 1, "adaptive_speed": staircase},
        visits=[],
        conditions=cues,
        contrasts={"group": {"lead": {"a": 1, "b": -1}}},
    )
    plan = plan_from_pilot(synthetic_cohort(study, [Observer()] * 8), Request((20,), cohorts=20))
    tests = set(plan.tests["test"])
    assert {"group: lead", "group: lead (threshold)", "load (threshold)", *cues} <= tests
    assert not {"load", "group × load"} & tests


def test_an_effect_that_is_stated_of_the_threshold_is_not_called_unexpected():
    staircase = {"adapt": "quest", "trials": 6, "for_each": []}
    settings = {"procedure": {"blocks": 1, "adaptive_speed": staircase}, "conditions": {"cue": ["x", "y"]}}
    study = expecting({"when": {"group": "a"}, "speed_percent": 20}, visits=[], **settings)
    lines = summary(plan_from_study(study, Request((20,), pool=16, cohorts=20)))
    assert "The threshold differs with group:" in lines
    assert any(line.startswith("No effect is expected of: cue; cue × group.") for line in lines)


def test_groups_that_differ_only_in_name_get_no_advice_but_how_to_state_an_effect():
    lines = summary(plan_from_study(expecting(), Request((20,), pool=16, cohorts=20)))
    assert any(line.startswith(f"No effect is expected of: {GAIN}; group; visit") for line in lines)


def test_a_misspelt_key_of_an_effect_is_named(tmp_path):
    (path := tmp_path / "study.yaml").write_text(
        "groups: [a, b]\nexpected:\n- {when: {group: a}, point: 5}", "utf-8"
    )
    with pytest.raises(StudyError, match=r"line 3, expected.0.point: .* Did you mean `points`"):
        load_study(path)
