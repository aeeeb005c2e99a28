"""Scores on people's trials, against planted truths and real people."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from analysis.benchmark.data import cells_of_scenes, open_each, open_people, score_models
from analysis.benchmark.entrants import entrants
from analysis.benchmark.scores import (
    calibration,
    condition_means,
    noise_variance,
    others_mean,
    with_lab_shift,
)
from analysis.report.sections.skill import fitted_to_these_data
from analysis.running.models import answer_marks
from analysis.sources import load_cohort
from analysis.synthesis import synthesize
from experiment.study.schema import Study
from stimuli.design import Design
from stimuli.generation import generate
from tests.analysis.benchmark.test_command import run
from tests.small import SMALL

PEOPLE, ITEMS = (pd.Series(labels.ravel()) for labels in np.indices((20, 400)))
TRUTH = np.linspace(0.55, 0.95, 400)[ITEMS]


def answers(chances):
    return pd.Series(np.random.default_rng(0).random(len(chances)) < chances).astype(float)


def test_a_baseline_never_sees_the_person_whom_it_predicts():
    accuracy, people, groups = (pd.Series(list(each)) for each in ([1.0, 0.0, 0.5, 0.2], "aabc", "xyxx"))
    assert others_mean(accuracy, people) == pytest.approx([0.35, 0.35, 0.4, 0.5])
    assert others_mean(accuracy, people, groups) == pytest.approx([0.35, 0.35, 0.6, 0.75])


def test_condition_means_leave_out_a_factor_that_only_thins_the_conditions():
    hard = ITEMS % 2
    accuracy, factors = answers(0.9 - 0.3 * hard), pd.DataFrame({"item": ITEMS // 2, "hard": hard})
    assert condition_means(accuracy, PEOPLE, factors) == pytest.approx(others_mean(accuracy, PEOPLE, hard))


def test_a_persons_own_answers_do_not_choose_the_factors_that_predict_them():
    people, hard = (pd.Series(labels.ravel()) for labels in np.indices((4, 2)))
    others = pd.Series([0, 0, 0.8, 0.6, 0.8, 0.6, 0.7, 0.7])
    predicted = [
        condition_means(others + (people == 0) * (hard == best), people, hard.to_frame("hard"))[:2]
        for best in (0, 1)
    ]
    assert predicted[0] == pytest.approx([2.3 / 3, 1.9 / 3])
    assert predicted[1] == pytest.approx(predicted[0])


def test_the_labs_number_is_recovered_from_the_other_people():
    accuracy = answers(expit(logit(TRUTH) - 0.8))
    shifted, shift = with_lab_shift(TRUTH, accuracy, PEOPLE)
    assert shift == pytest.approx(-0.8, abs=0.1)
    again, _ = with_lab_shift(TRUTH, accuracy.mask(PEOPLE == 0, 1.0), PEOPLE)
    assert (again == shifted)[PEOPLE == 0].all()
    assert (again > shifted)[PEOPLE == 1].all()


def test_the_ceiling_is_the_planted_noise_even_with_two_people_an_item():
    rng = np.random.default_rng(0)
    accuracy = pd.Series(TRUTH + rng.normal(0, 0.2, 20)[PEOPLE] + rng.normal(0, 0.1, len(TRUTH)))
    seen = (PEOPLE - ITEMS) % 20 % 7 == 3
    for rows in (accuracy.index, seen):
        assert noise_variance(accuracy[rows], PEOPLE[rows], ITEMS[rows]) == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(
    ("predicted", "verdict"),
    [
        (TRUTH, "calibrated"),
        (2 * TRUTH - 0.9, "too sure"),
        (0.6 + TRUTH / 5, "not sure enough"),
        (TRUTH - 0.15, "too low"),
    ],
)
def test_calibration_names_the_planted_fault(predicted, verdict):
    assert calibration(predicted, answers(TRUTH)).verdict == verdict


def test_the_true_model_is_not_blamed_for_the_noise_of_a_small_study():
    truth, rng = np.linspace(0.55, 0.95, 200), np.random.default_rng(0)
    studies = [pd.Series(rng.random(200) < truth).astype(float) for _ in range(40)]
    verdicts = pd.Series([calibration(truth, each).verdict for each in studies])
    assert verdicts.isin(["calibrated", "too few trials to tell"]).mean() >= 0.85
    assert calibration(truth - 0.25, studies[0]).verdict != "too few trials to tell"


def test_simulated_people_are_marked_and_their_own_model_beats_a_constant(tmp_path):
    easy_and_hard = SMALL.design.model_copy(update={"duration_s": 6, "speed_deg_s": (0.5, 9)})
    synthesize(SMALL.model_copy(update={"design": easy_and_hard}), 20, tmp_path / "data")
    printed = run(
        "--data", tmp_path / "data", "--model", "paper", "--finding", "none", "--out", tmp_path / "out"
    )
    table = pd.read_csv(tmp_path / "out/scores.csv")
    assert table["predictor"].tolist() == ["constant", "condition means", "ceiling", "paper", "paper"]
    assert table["error_with_shift"][3] < table["error"][0]
    assert table["label"].str.contains("simulated").all()
    assert "simulated participants" in printed
    assert "simulated participants" in (tmp_path / "out/index.html").read_text("utf-8")


def test_the_default_model_predicts_real_trials_and_means(shared, tmp_path):
    sets = (part for name in ("expertise", "battery") for part in ("--data", shared / "real" / name))
    run(*sets, "--model", "attention", "--finding", "none", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "scores.csv").query("by != 'condition'").set_index(["data", "predictor"])
    errors = table["error"]["expertise"]
    assert errors["ceiling"] < errors["attention"] < 0.19 < errors["condition means"] < errors["constant"]
    assert table["r_people"]["expertise", "attention"] > 0.6
    assert table["error"]["battery", "attention"] < 0.07
    assert table["fitted_to"]["battery", "attention"]


@pytest.fixture(scope="module")
def windowed(tmp_path_factory):
    """Everyone sees each scene in full, and through a small window."""
    vision = {"full": {}, "window": {"procedure": {"contingent": "window", "contingent_radius_deg": 3}}}
    design = {"load": 3, "speed_deg_s": 5.6, "duration_s": 3, "scenes_per_condition": 8, "practice_scenes": 0}
    folder = tmp_path_factory.mktemp("windowed") / "data"
    synthesize(Study.model_validate({"design": design, "conditions": {"vision": vision}}), 6, folder)
    return folder


def test_the_effect_of_a_condition_on_shared_scenes_is_no_noise(windowed):
    errors = score_models(open_people(windowed), []).table.set_index("predictor")["error"]
    assert errors["ceiling"] < errors["condition means"] < errors["constant"]


def test_excluded_trials_are_not_scored(windowed, monkeypatch, capsys):
    cohort = load_cohort(windowed)
    cut_short = cohort.subset(np.arange(len(cohort.trials) - 12))
    monkeypatch.setattr("analysis.benchmark.data.load_cohort", lambda *_, **__: cut_short)
    assert open_people(windowed).table["person"].nunique() == 5
    assert "exclusion rules leave out 4 trials" in capsys.readouterr().err


def test_a_fit_knows_its_trials_by_their_answers_and_not_by_their_folder(windowed, tmp_path):
    rows, path = open_people(windowed).table, tmp_path / "fit.json"
    fit = {"model": {"kind": "discs"}, "settings": {"source": "data"}, "answers": answer_marks(rows)}
    path.write_text(json.dumps(fit), "utf-8")
    [entrant] = entrants([str(path)])
    assert entrant.has_seen("a copy", rows)
    assert not entrant.has_seen("data", rows.assign(accuracy=rows["accuracy"][::-1].to_numpy()))


def test_two_labs_sessions_are_told_apart_and_are_not_the_public_data_of_their_name(windowed, tmp_path):
    folders = [shutil.copytree(windowed, tmp_path / lab / "rings") for lab in "ab"]
    first, second = open_each(folders, None)
    assert first.name != second.name
    [serial] = entrants(["serial"])
    assert serial.has_seen(first.name, first.table)
    assert not score_models(first, [serial]).table["fitted_to"].any()


def test_the_report_and_the_benchmark_agree_that_a_users_model_has_seen_the_sessions_it_names(
    windowed, tmp_path
):
    path = tmp_path / "mine.py"
    path.write_text(
        'FITTED_TO = ["data"]\n\n'
        "def track(stimulus, gaze_deg, runs, rng):\n    return [stimulus.targets] * runs\n",
        "utf-8",
    )
    [mine] = entrants([str(path)])
    assert score_models(open_people(windowed), [mine]).table["fitted_to"].any()
    evidence = SimpleNamespace(recorded=load_cohort(windowed), fitted=mine.fitted, model=mine.model)
    assert "fitted to" in " ".join(fitted_to_these_data(evidence))


def test_scenes_of_a_speed_that_the_means_lack_count_for_no_other_speed():
    scenes = generate(Design(load=(2,), speed_deg_s=(2, 4, 12), scenes_per_condition=2, duration_s=1)).scenes
    cells = pd.DataFrame({"load": 2, "speed_deg_s": [2.0, 4.0]})
    found = {
        (scenes[name].factors["speed_deg_s"], row) for name, row in cells_of_scenes(cells, scenes).items()
    }
    assert found == {(2, 0), (4, 1)}
