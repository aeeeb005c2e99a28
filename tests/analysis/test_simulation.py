import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError
from analysis.running import scene_job
from analysis.simulation import scene_seed, simulate, simulate_each
from analysis.sources import load_cohort
from analysis.synthesis import synthesize, synthetic_cohort
from experiment.study.schema import Study
from model.discs.tracker import track_discs
from model.errors import ModelError
from model.observers import draw_observers
from model.registry import with_variant
from model.stimulus import Stimulus
from tests.small import SMALL


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    synthesize(SMALL, 3, folder)
    return folder


@pytest.fixture
def data(written, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTGAZE_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(written, tmp_path / "data")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_all_fourteen_real_trials_are_simulated(shared, tmp_path):
    run("simulate", shared / "real-mot-gaze", "--out", tmp_path / "real.csv")
    table = pd.read_csv(tmp_path / "real.csv")
    assert (len(table), set(table.load), set(table.speed_deg_s)) == (14, {4}, {5.0})
    assert table.model_accuracy.between(0.5, 1).all()
    assert table.model_accuracy_se.between(0, 0.05).all()


def test_each_row_is_the_model_on_that_trials_own_gaze(data):
    cohort = load_cohort(data)
    result = simulate(cohort, runs=30, seed=4)
    for row, name in enumerate(cohort.trials.scene):
        scene = cohort.scenes[name]
        stimulus = Stimulus(scene.time_s, scene.xy_deg, scene.is_target)
        alone = track_discs(stimulus, cohort.gaze[row].xy_deg, SMALL.model, runs=30, seed=scene_seed(4, name))
        assert (result.accuracy[row], result.accuracy_se[row]) == pytest.approx(
            (*alone.accuracy, *alone.accuracy_se)
        )


def test_written_and_in_memory_cohorts_agree_and_are_labelled(data):
    stored, direct = load_cohort(data), synthetic_cohort(SMALL, draw_observers(3, "gaze", 0))
    assert stored.selected == direct.selected
    np.testing.assert_array_equal([g.xy_deg for g in stored.gaze], [g.xy_deg for g in direct.gaze])
    assert "simulated" in stored.label


def test_only_new_work_is_done_and_nothing_stale_is_reused(data, monkeypatch):
    tracked, track = [], scene_job.track
    monkeypatch.setattr(scene_job, "track", lambda *a, **k: tracked.append(len(a[1])) or track(*a, **k))

    def cost(cohort, **settings):
        tracked.clear()
        simulate(cohort, **settings)
        return sum(tracked)

    cohort = load_cohort(data)
    assert [cost(cohort.subset(range(8))), cost(cohort), cost(load_cohort(data))] == [8, 4, 0]
    assert (
        cost(cohort, seed=1)
        == cost(cohort, runs=7)
        == cost(cohort, model=with_variant(SMALL.model, "static"))
        == 12
    )
    assert cost(cohort, gaze=[gaze.xy_deg + 1 for gaze in cohort.gaze]) == 12
    for path in (data.parent / "cache" / "results").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert cost(cohort) == 12


def test_damaged_files_are_named_and_the_rest_is_simulated(data, tmp_path):
    sessions = data / "sessions"
    (sessions / "participant-sim001/trials/0001.json").write_bytes(b'{"trial": 1')
    (sessions / "participant-sim001/trials/0002.gaze.parquet").write_bytes(b"PAR1")
    (sessions / "participant-sim002/session.json").write_bytes(b"")
    result = run("simulate", data, "--out", tmp_path / "out.csv")
    assert all(name in result.stderr for name in ("0001.json", "0002.gaze.parquet", "session.json"))
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.model_accuracy.isna().tolist() == [True] + [False] * 6
    assert table.gaze_status[0] == "no gaze"


def test_tests_and_rehearsals_never_mix_with_real_sessions(data):
    edit(data / "sessions/participant-sim001/session.json", rehearsal=True)
    assert set(load_cohort(data).trials.participant) == {"sim002", "sim003"}
    edit(data / "sessions/participant-sim002/session.json", gaze="eyelink")
    cohort = load_cohort(data)
    assert (set(cohort.trials.participant), cohort.label) == ({"sim002"}, "")
    assert "simulated session sim003" in " ".join(cohort.notices)


def test_gaze_follows_the_logged_flips(data):
    before = load_cohort(data).gaze[0].xy_deg
    path = data / "sessions/participant-sim001/trials/0001.json"
    late = np.array(json.loads(path.read_bytes())["flip_time_s"]) + np.r_[[0] * 20, [0.25] * 100]
    edit(path, flip_time_s=late.tolist())
    after = load_cohort(data).gaze[0].xy_deg
    np.testing.assert_array_equal(after[:105], np.r_[before[:20], before[35:]])


def test_sessions_that_disagree_on_the_model_need_a_study(data):
    path = data / "sessions/participant-sim002/session.json"
    study = SMALL.model_copy(update={"model": with_variant(SMALL.model, "static")})
    edit(path, study=study.model_dump(mode="json"))
    with pytest.raises(AnalysisError, match=r"(?s)model.variant.*--study"):
        load_cohort(data)
    assert load_cohort(data, study="discs-spaced").study.model.variant == "released"


def test_another_study_keeps_the_recorded_exclusion_rules_unless_it_states_its_own(data):
    strict = SMALL.model_dump(mode="json") | {"exclusion": {"max_gaze_loss": 0.1}}
    for path in data.glob("sessions/*/session.json"):
        edit(path, study=strict)
    assert load_cohort(data, study="discs").study.exclusion.max_gaze_loss == 0.1
    lenient = load_cohort(data, study=Study.model_validate({"exclusion": {"max_gaze_loss": 0.9}}))
    assert lenient.study.exclusion.max_gaze_loss == 0.9
    assert "max_gaze_loss was 0.1 and is now 0.9" in lenient.notices[0]


def test_several_gazes_in_one_pass_give_what_each_gives_alone(written, monkeypatch):
    monkeypatch.setattr(scene_job, "LEAST_RUNS_KEPT", np.inf)  # Or the cache would give the second answers.
    cohort = load_cohort(written)
    own = [gaze.xy_deg for gaze in cohort.gaze]
    first_scene = cohort.trials["scene"] == cohort.trials["scene"][0]
    far = [None if lacking else path + 9 for path, lacking in zip(own, first_scene, strict=True)]
    gazes, runs = [own, far, [None, *(path[::-1] for path in own[1:])], own], [20, 4, 20, 4]
    together = simulate_each(cohort, gazes, runs, model=None, seed=3, scheduler=None)
    for gaze, count, found in zip(gazes, runs, together, strict=True):
        np.testing.assert_equal(vars(found), vars(simulate(cohort, gaze=gaze, runs=count, seed=3)))
        assert np.isnan(found.accuracy).tolist() == [path is None for path in gaze]


def test_the_limit_on_runs_holds_for_the_gazes_that_are_simulated_together(written, monkeypatch):
    cohort = load_cohort(written)
    monkeypatch.setattr("analysis.simulation.MAX_TOTAL_RUNS", 20 * len(cohort.trials))
    gazes, options = (
        [[gaze.xy_deg for gaze in cohort.gaze]] * 3,
        {"model": None, "seed": 0, "scheduler": None},
    )
    assert [each.runs for each in simulate_each(cohort, gazes, [20, 10, 10], **options)] == [20, 10, 10]
    with pytest.raises(AnalysisError, match=r"Cannot do 20 runs\. Ask for 2 to 10\."):
        simulate_each(cohort, gazes, [20, 20, 2], **options)


def test_senseless_requests_are_refused(data):
    with pytest.raises(ModelError, match="paper, released, kalman, static"):
        with_variant(SMALL.model, "fixation")
    with pytest.raises(AnalysisError, match="Ask for 2 to"):
        simulate(load_cohort(data), runs=10**9)
    with pytest.raises(AnalysisError, match="raw data"):
        run("simulate", data, "--out", data / "sessions" / "out.csv")
    with pytest.raises(AnalysisError, match="new folder"):
        synthesize(SMALL, 1, data)


def test_the_cache_clears_out_its_own_old_results_and_nothing_else(data):
    (results := data.parent / "cache" / "results").mkdir(parents=True)
    ours, theirs = results / f"{'a' * 64}.npz", results / "thesis.npz"
    for path in (ours, theirs):
        path.touch()
        os.utime(path, (10**9, 10**9))
    simulate(load_cohort(data), runs=2)
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_simulated_sessions_never_hide_a_folder_of_tables(tmp_path):
    (tmp_path / "trials.csv").touch()
    with pytest.raises(AnalysisError, match="never join"):
        synthesize(SMALL, 1, tmp_path)


def test_trials_that_asked_nothing_are_not_blamed_on_gaze(tmp_path):
    conditions = {"task": {"track": {}, "watch": {"procedure": {"response": "watch"}}}}
    synthesize(Study.model_validate(SMALL.model_dump() | {"conditions": conditions}), 1, tmp_path / "data")
    printed = run("simulate", tmp_path / "data", "--out", tmp_path / "model.csv", "--runs", 2).stdout
    assert "Nothing was asked" in printed
    assert "No usable gaze" not in printed
