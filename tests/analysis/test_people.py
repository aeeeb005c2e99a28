"""Each person's skill and values, and a model that looks for itself, through the commands."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError
from analysis.fitting.cells import cell_rows
from analysis.fitting.emulator import Range
from analysis.fitting.simulator import Simulator
from analysis.fitting.skill import SkillCurves
from analysis.replay.beliefs import replay_trial
from analysis.report.build import build_report
from analysis.report.content import Table
from analysis.report.evidence import gather
from analysis.results import fit_models, simulate_trials
from analysis.running.models import Fitted, answer_marks, choose_model, fitted_in
from analysis.simulation import scene_seed
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.study.model_input import model_stimuli
from experiment.study.schema import Study
from model.observers import Observer
from model.registry import MODELS
from scripts.recover_skill import recovered, scores
from stimuli.design import Design

SERIAL = MODELS["serial"]
DESIGN = Design(load=[3, 4], speed_deg_s=9, duration_s=3, arena_deg=(20, 16), scenes_per_condition=6)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people") / "data"
    synthesize(Study(design=DESIGN, model=SERIAL), 5, folder, differences="skill")
    return folder


@pytest.fixture(scope="module")
def fit(data):
    run("fit", data, "--each", "--out", data.parent / "fit")
    return data.parent / "fit/fit.json"


@pytest.fixture(scope="module")
def without_gaze(data):
    """Plain tables, in which the first person had a cross."""
    run("export", data, "--format", "tables", "--out", tables := data.parent / "tables")
    for name in ("gaze.csv", "fixations.csv"):
        (tables / name).unlink(missing_ok=True)
    trials = pd.read_csv(tables / "trials.csv")
    trials["gaze_rule"] = np.where(trials["participant"] == "sim001", "fixed", "free")
    trials.to_csv(tables / "trials.csv", index=False)
    return tables


def logistic_people(trials_each, rng):
    """Accuracy is a known curve of skill, and a trial's four targets are lost in pairs."""
    skills = np.exp(rng.normal(0.1, 0.25, len(trials_each)))
    person = np.repeat(np.arange(len(skills)), trials_each)
    ease, bounds = rng.normal(1, 0.7, (len(person), 1)), Range(0.3, 3, True)

    def chance(skill):
        return 1 / (1 + np.exp(-ease - 2 * np.log(skill)))

    accuracy = rng.binomial(2, chance(skills[person, None])[:, 0]) / 2
    trials = pd.DataFrame({"participant": person, "accuracy": accuracy, "n_asked": 4})
    return skills, SkillCurves(trials, bounds, chance(bounds.at(np.linspace(0, 1, 5))))


def test_intervals_hold_the_truth_as_often_as_they_say_and_shrinking_helps():
    rng = np.random.default_rng(0)
    cohorts = [logistic_people([6, 20, 80] * 8, rng) for _ in range(20)]
    people = pd.concat(curves.estimate().people.assign(planted=skills) for skills, curves in cohorts)
    found = scores(people)
    assert 0.92 < found["In the 95% interval"] < 0.98
    assert abs(found["Bias"]) < 0.03
    assert found["RMSE"] < 0.8 * found["RMSE, unshrunk"]
    width = np.log(people["skill_high"] / people["skill_low"]).groupby(people.index % 3).mean()
    assert width.is_monotonic_decreasing


def test_with_many_trials_the_groups_interval_is_about_students():
    skills, curves = logistic_people([400] * 8, np.random.default_rng(1))
    _, low, high = np.log(curves.estimate().group)
    assert high - low == pytest.approx(2 * 2.365 * np.log(skills).std(ddof=1) / 8**0.5, rel=0.25)


@pytest.mark.parametrize("people", [1, 3])
def test_people_at_ceiling_get_a_limit_and_a_warning(people):
    _, curves = logistic_people([30] * people, np.random.default_rng(0))
    skills = replace(curves, trials=curves.trials.assign(accuracy=1.0)).estimate()
    assert (skills.people["skill_low"] > 1.5).all()
    assert f"For {people} of {people} people" in skills.warnings[0]


def test_a_left_out_answer_has_no_say():
    _, curves = logistic_people([20] * 4, np.random.default_rng(0))
    used = np.arange(80) % 5 > 0
    spoilt = replace(curves, trials=curves.trials.assign(accuracy=curves.trials["accuracy"] * used))
    pd.testing.assert_frame_equal(spoilt.estimate(used).people, curves.estimate(used).people)


def test_skills_that_are_planted_in_the_model_are_found():
    found = scores(recovered("off", 20, people=12, seed=0))
    assert found["r"] > 0.7
    assert found["In the 95% interval"] > 0.8


def test_people_who_have_lost_a_target_lean_to_yes_as_the_model_does():
    forgetful = SERIAL.with_settings(lapse_rate=1, lean_to_yes=1)
    study = Study(design=DESIGN, procedure={"response": "probe_one"}, model=forgetful)
    table = simulate_trials(synthetic_cohort(study, [Observer()]), runs=16)
    assert set(table["accuracy"]) == {0, 1}
    assert table["accuracy"].tolist() == table["model_accuracy"].round().tolist()


def test_each_person_is_simulated_with_their_own_skill_and_a_stranger_with_the_groups(data, fit):
    skills = pd.read_csv(fit.parent / "parameters.csv").set_index("participant")
    assert list(skills.index) == ["all", *(f"sim00{k}" for k in range(1, 6))]
    assert ((skills["ci95_low"] < skills["estimate"]) & (skills["estimate"] < skills["ci95_high"])).all()
    scored = pd.read_csv(fit.parent / "models.csv").set_index("candidate")
    assert np.isnan(scored["r_people"]["own skill"])
    cohort = load_cohort(data)
    cohort = replace(cohort, trials=cohort.trials.replace({"participant": {"sim005": "stranger"}}))
    table = simulate_trials(cohort, model=fit, runs=16)
    people = json.loads(fit.read_text())["people"]
    for who, skill in [("sim002", people["sim002"]["skill"]), ("stranger", choose_model(SERIAL, fit).skill)]:
        assert skill == pytest.approx(skills["estimate"].get(who, skills["estimate"]["all"]), rel=1e-3)
        own = cohort.subset(cohort.trials["participant"] == who)
        expected = simulate_trials(own, model=SERIAL.with_settings(skill=skill), runs=16)["model_accuracy"]
        assert table["model_accuracy"][table["participant"] == who].tolist() == expected.tolist()
    assert "own for 5 of 5" in run("simulate", data, "--model", fit, "--out", fit.parent / "s.csv").stderr
    known = load_cohort(data).trials
    assert "id alone" not in fitted_in(fit).notices(known)[0]
    assert "5 of them match by their id alone" in fitted_in(fit).notices(known.assign(accuracy=0.123))[0]


def test_the_report_tests_the_groups_model_and_says_that_it_was_fitted_to_these_data(data, fit):
    cohort = load_cohort(data)
    personal, group = (gather(cohort, model=model, runs=8) for model in (fit, choose_model(SERIAL, fit)))
    pd.testing.assert_frame_equal(personal.clicks, group.clicks)
    pd.testing.assert_frame_equal(personal.trials.drop(columns="personal_model_accuracy"), group.trials)
    expected = simulate_trials(cohort, model=fit, runs=8)["model_accuracy"]
    assert personal.trials["personal_model_accuracy"].tolist() == expected.tolist()
    report = build_report(personal)
    assert "fitted to these very data" in report.headline
    names = [section.name for section in report.sections]
    assert names[names.index("differences") + 1] == "skill"
    [people] = (table.frame for table in report.parts(Table) if table.name == "people")
    assert people["skill"].tolist() == pytest.approx(
        [values["skill"] for values in fitted_in(fit).people.values()], rel=0.02
    )


def test_a_fit_knows_its_answers_among_more_or_fewer_trials_and_not_other_peoples(data):
    trials = load_cohort(data).trials
    some, everyone = trials.iloc[::3], list(trials["participant"].unique())
    assert Fitted(answers=answer_marks(trials)).has_seen(some) == everyone
    assert Fitted(answers=answer_marks(some)).has_seen(trials) == everyone
    assert Fitted(answers=answer_marks(trials)).has_seen(trials.assign(accuracy=trials["accuracy"] / 2)) == []


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({"a": {"skill": -1}}, "skill is not allowed"),
        ({"a": {"kind": 1}}, "kind of participant a"),
        ([], "no fit"),
    ],
)
def test_peoples_values_that_were_edited_wrongly_are_refused(fit, tmp_path, people, message):
    (tmp_path / "fit.json").write_text(json.dumps(json.loads(fit.read_text()) | {"people": people}))
    with pytest.raises(AnalysisError, match=message):
        choose_model(SERIAL, tmp_path / "fit.json")


def test_without_gaze_a_model_looks_for_itself_if_it_can_and_obeys_a_cross(without_gaze):
    cohort = load_cohort(without_gaze)
    table = simulate_trials(cohort, runs=16)
    stimuli = model_stimuli(cohort.scenes, cohort.trial_set, SERIAL)
    for row in table.groupby("participant").head(1).itertuples():
        stimulus, has_cross = stimuli[row.scene], row.participant == "sim001"
        gaze_deg = np.zeros((len(stimulus.time_s), 2)) if has_cross else None
        expected = SERIAL.track(stimulus, gaze_deg, runs=16, seed=scene_seed(0, row.scene))
        assert row.model_accuracy == pytest.approx(expected.accuracy[0])
        assert row.gaze_from == ("centre policy" if has_cross else "own policy")
    assert set(simulate_trials(cohort, model="paper", runs=2)["gaze_from"]) == {
        "centre policy",
        "centroid policy",
    }
    assert set(simulate_trials(load_cohort(without_gaze, policy="centroid"), runs=2)["gaze_from"]) == {
        "centroid policy"
    }


def test_published_means_are_fitted_with_the_models_own_gaze_unless_a_policy_is_named():
    cells = pd.DataFrame({"load": [3], "speed_deg_s": [6.0], "accuracy": [0.8]})
    staring = SERIAL.with_settings(looking={"middle_pull": 1e6, "middle_scatter_deg": 30})
    default, own, centroid = (
        Simulator().responses(cell_rows(cells, DESIGN, policy, 6, "test"), [staring], 32, "test")[0].item()
        for policy in (None, "own", "centroid")
    )
    assert default == own < centroid - 0.05


def test_its_own_gaze_is_marked_replayed_and_refused_to_a_model_that_has_none(data):
    cohort = load_cohort(data, policy="own")
    assert "the model looks for itself" in cohort.label
    shown, stimulus = (
        replay_trial(cohort, 0, runs=4, run=2),
        model_stimuli(cohort.scenes, cohort.trial_set, None),
    )
    scene = cohort.trials["scene"][0]
    looked = SERIAL.track(stimulus[scene], None, runs=4, seed=scene_seed(0, scene)).gaze_deg[1]
    np.testing.assert_array_equal(shown.gaze.xy_deg, looked)
    assert "where it chooses" in build_report(gather(cohort, runs=4)).model_summary
    for work in (lambda: simulate_trials(cohort, model="paper"), lambda: fit_models(cohort, "paper")):
        with pytest.raises(AnalysisError, match="paper model cannot look for itself"):
            work()
