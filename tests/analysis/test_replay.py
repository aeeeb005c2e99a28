from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import AnalysisError
from analysis.replay.beliefs import Swap, find_swaps, replay_trial
from analysis.replay.marks import GAZE, ON_NONTARGET, ON_TARGET, WARNING
from analysis.replay.screen import PANEL, draw_frame, write_replay
from analysis.simulation import simulate
from analysis.sources import load_cohort, open_source
from analysis.synthesis import synthesize
from analysis.writing.exchange.plain_tables import write_tables
from calibration.frames import FrameGaze
from experiment.study.schema import Study

DESIGN = {"load": 4, "speed_deg_s": 10, "duration_s": 2, "scenes_per_condition": 4, "practice_scenes": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay") / "data"
    synthesize(Study(design=DESIGN | {"arena_deg": (20, 15)}, model={"kind": "discs"}), 2, folder)
    return folder


@pytest.fixture(scope="module")
def cohort(folder):
    return load_cohort(folder)


def pixels_of(image, colour):
    """(x, y) of each pixel that has exactly this colour."""
    return np.argwhere((np.asarray(image) == ImageColor.getrgb(colour)).all(axis=2))[:, ::-1]


def swaps_of(*objects):
    """One belief that starts on object 0, at 10 steps a second; objects 2 and 3 are no targets."""
    assigned = np.column_stack([objects, np.ones(len(objects), int)])
    return find_swaps(np.arange(len(objects)) / 10, assigned, np.array([True, True, False, False]))


def test_swaps_have_their_moment_objects_and_kind():
    assert swaps_of(0, 0, 2, 2, 3, 3, 0) == [
        Swap(0.2, 0, 0, 2, "lost"),
        Swap(0.4, 0, 2, 3, "exchanged"),
        Swap(0.6, 0, 3, 0, "regained"),
    ]


def test_a_flicker_or_a_time_out_of_sight_is_no_swap():
    assert swaps_of(0, 0, 2, 0, 0, -1, -1, -1, 0, 0) == []
    assert swaps_of(0, 0, -1, -1, -1, 2, 2) == [Swap(0.5, 0, 0, 2, "lost")]


def test_a_flicker_just_before_the_occluder_is_no_swap():
    assert swaps_of(0, 0, 2, -1, -1, -1, 0, 0) == []


def test_a_replay_is_a_run_of_simulate_and_its_swaps_add_up_to_its_score(cohort):
    n_correct = simulate(cohort, runs=20, seed=3).n_correct
    assert n_correct.min() < 4
    for row in range(len(n_correct)):
        run = replay_trial(cohort, row, runs=20, seed=3, run=7).run
        kinds = [swap.kind for swap in run.swaps]
        assert 4 - kinds.count("lost") + kinds.count("regained") == n_correct[row, 6]
        typical = replay_trial(cohort, row, runs=20, seed=3).run.number
        assert abs(n_correct[row, typical - 1] - n_correct[row].mean()) <= 0.5


def test_gaze_and_beliefs_are_drawn_where_they_are(cohort):
    shown = replay_trial(cohort, 0)
    frames, steps = len(shown.scene.time_s), len(shown.run.time_s)
    one_on_a_nontarget = replace(
        shown.run,
        xy_deg=np.tile([[-5.0, -5.0], *[[np.nan, np.nan]] * 3], (steps, 1, 1)),
        assigned=np.tile([shown.scene.is_target.argmin(), -1, -1, -1], (steps, 1)),
        swaps=[],
    )
    gaze = FrameGaze(np.tile([5.0, 3.0], (frames, 1)), np.zeros(frames, bool))
    panel = draw_frame(replace(shown, gaze=gaze, run=one_on_a_nontarget), 1).crop(PANEL)
    centre, px_per_deg = np.array(panel.size) / 2, 836 / 20
    for colour, xy_deg in ((GAZE, (5, 3)), (ON_NONTARGET, (-5, -5))):
        found_deg = (np.median(pixels_of(panel, colour), axis=0) - centre) / px_per_deg * (1, -1)
        np.testing.assert_allclose(found_deg, xy_deg, atol=0.1)
    assert not len(pixels_of(panel, ON_TARGET))


def test_simulated_data_are_labelled_on_the_frame(cohort):
    shown = replay_trial(cohort, 0)
    assert "simulated" in shown.label
    assert len(pixels_of(draw_frame(shown, 1), WARNING))
    assert not len(pixels_of(draw_frame(replace(shown, label=""), 1), WARNING))


def test_a_trial_without_gaze_is_shown_without_the_model(cohort):
    blind = replace(cohort, gaze=[None] * 8, trials=cohort.trials.assign(gaze_status="no gaze"))
    shown = replay_trial(blind, 0)
    assert shown.run is None
    assert "no gaze" in shown.outcome
    assert not len(pixels_of(draw_frame(shown, 1), GAZE))


def test_the_command_writes_a_movie_of_the_chosen_trial(folder, tmp_path):
    choice = ["--participant", "sim002", "--trial", "3", "--speed", "4", "--out", str(tmp_path / "a.mp4")]
    result = CliRunner().invoke(app, ["replay", str(folder), *choice])
    assert "Participant sim002, trial 3" in result.stdout
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "a.mp4")[0] == 30 + 15 + 60


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (["--participant", "7"], "Choose from sim001, sim002"),
        (["--trial", "99"], "Choose from 1, 2, 3, 4"),
        (["--run", "101"], "Choose from 1 to 100"),
        (["--time", "2.5"], "no frame at 2.5 s"),
    ],
)
def test_a_wrong_choice_is_refused_with_the_right_ones(folder, tmp_path, choice, message):
    result = CliRunner().invoke(app, ["replay", str(folder), "--out", str(tmp_path / "a.png"), *choice])
    assert isinstance(result.exception, AnalysisError)
    assert message in str(result.exception)


def test_the_occlusion_paradigm_is_replayed_with_beliefs_that_coast_behind_the_bar(tmp_path):
    look = {"kind": "pictures", "size_deg": 2.5}
    design = DESIGN | {"arena_deg": (25, 25), "occlusion": 0.4, "collisions": "none", "objects": look}
    synthesize(
        Study(design=design, model={"kind": "occlusion", "appearance_weight": 0}), 1, tmp_path / "data"
    )
    shown = replay_trial(load_cohort(tmp_path / "data"), 0, runs=4)
    unseen = shown.run.assigned[1:] < 0
    assert unseen.any()
    assert np.median(shown.run.sd_deg[1:][unseen]) > np.median(shown.run.sd_deg[1:][~unseen])
    write_replay(shown, tmp_path / "a.png", time_s=0)
    with Image.open(tmp_path / "a.png") as image:
        assert len(pixels_of(image.crop(PANEL), ON_TARGET))


def test_another_labs_tables_are_replayed_inside_their_own_arena(folder, tmp_path):
    write_tables(open_source(folder).trials("Reading"), tmp_path / "tables")
    trials = pd.read_csv(tmp_path / "tables/trials.csv")[["participant", "trial", "scene", "n_correct"]]
    trials.to_csv(tmp_path / "tables/trials.csv", index=False)
    shown = replay_trial(load_cohort(tmp_path / "tables"), 0, runs=4)
    assert shown.label == ""
    assert (np.abs(shown.scene.xy_deg) < np.array(shown.arena_deg) / 2).all()
    assert len(pixels_of(draw_frame(shown, 3).crop(PANEL), GAZE))


@pytest.mark.parametrize(("swapped_s", "shown_s"), [([], 1.0), ([0.5], 0.5), ([1.5], 1.0)])
def test_a_picture_shows_the_first_loss_even_if_the_target_was_dropped(cohort, tmp_path, swapped_s, shown_s):
    shown = replay_trial(cohort, 0, runs=2)
    xy_deg = shown.run.xy_deg.copy()
    xy_deg[shown.run.time_s > 1 - 1e-6, 1] = np.nan
    swaps = [Swap(time_s, 0, 0, 1, "lost") for time_s in swapped_s]
    shown = replace(shown, run=replace(shown.run, xy_deg=xy_deg, swaps=swaps))
    write_replay(shown, tmp_path / "default.png")
    write_replay(shown, tmp_path / "asked.png", time_s=shown_s)
    assert (tmp_path / "default.png").read_bytes() == (tmp_path / "asked.png").read_bytes()


def test_the_command_lists_the_targets_that_the_model_dropped(folder, tmp_path):
    (study := tmp_path / "study.yaml").write_text("model: {kind: discs, capacity: 1}")
    options = ["--study", str(study), "--out", str(tmp_path / "a.png")]
    printed = CliRunner().invoke(app, ["replay", str(folder), *options]).stdout
    assert printed.count(": dropped") == load_cohort(folder).trials["load"][0] - 1 > 0
