from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError, NotComputable
from analysis.ideal_gaze.comparison import standing, timing
from analysis.ideal_gaze.figures import standing_figure, timing_figure
from analysis.ideal_gaze.paths import GAZES, best_causal, gaze_summary, ideal_paths
from analysis.ideal_gaze.placement import placement
from analysis.ideal_gaze.saccades import policy_risk, saccade_risk, timing_by_trial
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from analysis.writing.exchange.plain_tables import write_trajectories
from calibration.frames import FrameGaze
from experiment.study.model_input import model_stimuli
from experiment.study.schema import Study
from model.observers import Observer
from model.parameters import DiscModel
from model.serial.goals import THREAT_S
from stimuli.design import Design
from stimuli.generation import generate
from stimuli.scene import Scene
from stimuli.trial_set import write_trial_set
from tests.model.habits import AT_TARGETS
from tests.small import SMALL, write_scene_tables

MEDIUM = Study(design=Design(load=[3, 5], speed_deg_s=8, duration_s=8, scenes_per_condition=20))


def run(*arguments):
    return CliRunner().invoke(app, ["ideal-gaze", *map(str, arguments)], catch_exceptions=False)


def test_the_written_fixations_give_the_stated_accuracy_when_simulated_as_gaze(tmp_path):
    trial_set = generate(SMALL.design)
    tables, out, details = tmp_path / "tables", tmp_path / "ideal.csv", tmp_path / "details"
    write_scene_tables(trial_set, tables)
    result = run(tables, "--out", out, "--details", details, "--runs", 200)
    assert "knows the future" in result.stdout
    assert (details / "ideal_gaze.png").is_file()

    fixations = pd.read_csv(out)
    assert list(fixations) == ["scene", "time_s", "x_deg", "y_deg"]
    names = fixations["scene"].unique()
    trials = pd.DataFrame({"participant": "p", "trial": range(len(names)), "scene": names})
    frames = trials.merge(pd.DataFrame({"time_s": np.arange(120) / 60}), how="cross").sort_values("time_s")
    gaze = pd.merge_asof(frames, fixations.sort_values("time_s"), on="time_s", by="scene")
    trials.to_csv(tables / "trials.csv", index=False)
    gaze.drop(columns="scene").to_csv(tables / "gaze.csv", index=False)
    arguments = ["simulate", tables, "--out", tmp_path / "again.csv", "--runs", 200, "--signal", "samples"]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    stated = pd.read_csv(details / "accuracy.csv")["ideal"]
    assert pd.read_csv(tmp_path / "again.csv")["model_accuracy"].tolist() == pytest.approx(stated.tolist())


def test_the_model_is_the_sessions_own_unless_a_study_is_given(tmp_path):
    design = SMALL.design.model_copy(update={"load": (2,), "speed_deg_s": (4.0,)})
    synthesize(Study(design=design, model=DiscModel(variant="static")), 1, tmp_path / "data")
    assert "(static)" in run(tmp_path / "data", "--out", tmp_path / "a.csv").stdout
    assert "(paper)" in run(tmp_path / "data", "--out", tmp_path / "a.csv", "--study", "discs").stdout


@pytest.mark.parametrize("model", ["{variant: kalman}", "{kind: occlusion, appearance_weight: 0}"])
def test_scenes_with_an_occluder_are_searched_with_either_tracker(tmp_path, model):
    source, study = tmp_path / "set", tmp_path / "study.yaml"
    design = Design(
        load=4, speed_deg_s=12, duration_s=1.5, occlusion=0.1, scenes_per_condition=1, arena_deg=(12, 9)
    )
    write_trial_set(generate(design), source)
    study.write_text(f"model: {model}", encoding="utf-8")
    run(source, "--out", tmp_path / "ideal.csv", "--study", study, "--details", tmp_path / "details")
    accuracy = pd.read_csv(tmp_path / "details/accuracy.csv").mean(numeric_only=True)
    assert 0.5 < accuracy["centre"] < accuracy["ideal"]


def test_the_sources_tables_are_not_written_over(tmp_path):
    with pytest.raises(AnalysisError, match="raw data"):
        run(tmp_path, "--out", tmp_path / "trajectories.csv")


ACCURACY = pd.DataFrame(
    {"scene": ["a", "b"], "centre": [0.5, 0.7], "centroid": [0.9, 0.5], "crowding": [0.7, 0.8]}
).assign(anticipating=0.6, ideal=0.9)


def test_only_many_unplanned_scenes_are_sampled_and_a_larger_sample_holds_the_smaller(tmp_path, monkeypatch):
    def searched(folder, *options):
        said = run(tmp_path / folder, "--out", tmp_path / "ideal.csv", "--runs", 16, *options).stdout
        scenes = set(pd.read_csv(tmp_path / "ideal.csv")["scene"])
        assert (f"sample of {len(scenes)} of the 5 scenes" in said) == (len(scenes) < 5)
        return scenes

    monkeypatch.setattr("analysis.commands.ideal_gaze.SAMPLE", 2)
    design = Design(load=2, speed_deg_s=5, duration_s=0.5, scenes_per_condition=5)
    write_trial_set(generate(design), tmp_path / "fixed")
    staircase = {"blocks": 1, "adaptive_speed": {"adapt": "quest", "trials": 3}}
    two = design.model_copy(update={"scenes_per_condition": 2})
    synthesize(Study(design=two, procedure=staircase), 1, tmp_path / "staircase")
    monkeypatch.setattr("analysis.commands.ideal_gaze.MOST_UNSAMPLED", 5)
    assert len(searched("staircase")) == 5
    monkeypatch.setattr("analysis.commands.ideal_gaze.MOST_UNSAMPLED", 4)
    assert len(searched("fixed")) == 5
    (tmp_path / "table").mkdir()
    write_trajectories(generate(design).scenes.values(), tmp_path / "table")
    assert len(searched("table")) == 2
    assert len(few := searched("staircase")) == 2
    assert few < searched("staircase", "--sample", 3) < searched("staircase", "--sample", 99)


def test_the_error_of_a_samples_mean_is_its_scatter_around_the_mean_of_all_scenes():
    rng = np.random.default_rng(0)
    truth, errors, stated = rng.normal(0.7, 0.1, 40), [], []
    for _ in range(300):
        measured = rng.choice(truth, 20, replace=False) + rng.normal(0, 0.05, 20)
        table = pd.DataFrame(dict.fromkeys(GAZES, measured) | {f"{gaze}_se": 0.05 for gaze in GAZES})
        _, mean, se = gaze_summary(table, 40).iloc[0]
        errors, stated = [*errors, mean - truth.mean()], [*stated, se]
    assert np.mean(stated) == pytest.approx(np.std(errors), rel=0.1)


def test_the_best_causal_policy_is_chosen_over_all_scenes():
    assert best_causal(ACCURACY) == "crowding"


def test_people_are_placed_on_the_scenes_where_they_have_gaze():
    trials = pd.DataFrame(
        {"participant": list("ppqq"), "scene": list("abab"), "model_accuracy": [0.6, 0.9, 0.4, np.nan]}
    ).assign(accuracy=0.5)
    placed = placement(trials, ACCURACY)
    assert placed["position"].tolist() == pytest.approx([0.15 / 0.3, -0.1 / 0.4])
    assert placed["causal_position"].tolist() == pytest.approx([0.15 / 0.3, 0.2 / 0.4])
    with pytest.raises(NotComputable, match="no range"):
        placement(trials, ACCURACY.assign(centre=0.9))


def test_one_who_stares_is_at_zero_and_one_with_the_ideal_gaze_at_one():
    cohort = synthetic_cohort(SMALL, [Observer()] * 2)
    paths = ideal_paths(model_stimuli(cohort.scenes, None, SMALL.model), SMALL.model)
    gaze = [
        replace(own, xy_deg=paths[scene].at(cohort.scenes[scene].time_s) * (who == "sim002"))
        for own, who, scene in zip(
            cohort.gaze, cohort.trials["participant"], cohort.trials["scene"], strict=True
        )
    ]
    found = standing(replace(cohort, gaze=gaze))
    assert found.participants.sort_values("participant")["position"].tolist() == pytest.approx([0, 1])
    assert standing_figure(found).axes[0].get_ylabel()


@pytest.mark.parametrize(("saccade_s", "in_time", "late"), [(4.5, 1, 0), (5.5, 0, 1), (5.0, 0.9, 0.9)])
def test_a_saccade_is_in_time_if_the_risk_is_still_to_come(saccade_s, in_time, late):
    # The nontarget is within 2.5° of the still target from 4.52 to 5.48 s.
    time_s = np.arange(601) / 60
    xy_deg = np.zeros((601, 2, 2))
    xy_deg[:, 1, 0] = (time_s - 5) * 2.5 / 0.48
    scene = Scene("s", time_s, xy_deg, np.array([True, False]), ("t", "n"), {"load": 1})
    gaze_deg = np.where(time_s[:, None] < saccade_s, [0, 10], [0, 1])
    [row] = timing_by_trial(policy_risk("p", {"s": gaze_deg}, {"s": scene})).itertuples()
    assert (row.saccades, row.in_time, row.late) == pytest.approx((1, in_time, late))


def looking(habits):
    return synthetic_cohort(MEDIUM, [Observer(habits=habits)] * 10)


def test_rescue_saccades_are_found():
    result = timing(looking(AT_TARGETS | {"threat_gain": 8}))
    assert result.tests.set_index("measure").loc["in_time", "low"] > 0
    assert 0 <= result.curve.set_index("lag_s")["excess"].idxmax() <= THREAT_S
    assert len(timing_figure(result).axes) == 1


@pytest.mark.parametrize("habits", [{"middle_pull": 1e9}, AT_TARGETS | {"threat_gain": 0}])
def test_looking_at_the_centre_or_at_any_target_is_not_taken_for_rescue(habits):
    in_time = timing(looking(habits)).tests.set_index("measure").loc["in_time"]
    assert in_time["low"] < 0 < in_time["high"] < 0.05


def test_jumps_across_lost_gaze_and_raw_samples_are_not_saccades():
    cohort = synthetic_cohort(MEDIUM, [Observer()])
    lost = [FrameGaze(gaze.xy_deg, np.ones_like(gaze.imputed)) for gaze in cohort.gaze]
    for changed in (replace(cohort, gaze=lost), replace(cohort, signal="samples")):
        with pytest.raises(NotComputable):
            saccade_risk(changed)


def test_quick_pursuit_is_not_taken_for_saccades():
    cohort = synthetic_cohort(MEDIUM, [Observer()])
    saccade_risk(cohort)
    pursuing = [replace(gaze, saccade=np.zeros_like(gaze.imputed)) for gaze in cohort.gaze]
    with pytest.raises(NotComputable, match="No saccade"):
        saccade_risk(replace(cohort, gaze=pursuing))


def test_real_gaze_has_saccades_to_targets(shared):
    result = timing(load_cohort(shared / "real-mot-gaze"))
    assert len(result.participants) == 2
    assert result.curve[["at_risk", "control"]].stack().between(0, 1).all()
