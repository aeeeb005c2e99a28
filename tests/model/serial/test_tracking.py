"""The serial model with given gaze."""

from dataclasses import replace

import numpy as np
import pytest

from experiment.study.model_input import model_stimuli
from experiment.study.responses import MarkAll, ProbeOne, right_answers
from experiment.study.schema import load_study
from model import SerialModel, Stimulus, centre_gaze, centroid_gaze, track
from model.errors import ModelError
from stimuli import generate, network
from tests.model.discs_reference import behind_a_bar, bouncing_discs
from tests.model.serial.reference import reference_run

MODEL = SerialModel()
SCENE = bouncing_discs(5, speed_deg_s=8, frames=121)
CROWD = Stimulus(
    SCENE.time_s, np.hstack([SCENE.xy_deg * scale for scale in (1, -1, 0.7, -0.7)]), np.arange(40) % 9 == 3
)


def with_pictures(scene, alike=False):
    looks = np.random.default_rng(0).normal(size=(1 if alike else len(scene.is_target), 32))
    return replace(scene, appearance=np.broadcast_to(looks, (61, len(scene.is_target), 32)))


def with_a_blank(scene):
    shown = (scene.time_s < 1) | (scene.time_s > 1.3)
    return replace(scene, visible_share=shown[:, None] * np.ones(len(scene.is_target)))


def accuracy(scenes, model=MODEL, gaze=centre_gaze):
    return np.mean(
        [track(each, gaze(each), model, runs=64, seed=k).accuracy for k, each in enumerate(scenes)]
    )


def ring(objects, rev_s, radius_deg=5):
    time_s = np.arange(361) / 120
    angle = 2 * np.pi * (rev_s * time_s[:, None] + np.arange(objects) / objects)
    return Stimulus(time_s, radius_deg * np.dstack([np.cos(angle), np.sin(angle)]), np.arange(objects) == 0)


@pytest.mark.parametrize(
    "scene",
    [SCENE, behind_a_bar(SCENE, 5), with_a_blank(SCENE), with_pictures(behind_a_bar(SCENE, 5)), CROWD],
    ids=["plain", "occluder", "blank", "pictures", "more objects than lanes"],
)
def test_the_compiled_model_follows_the_plain_one_tick_by_tick(scene):
    model, gaze = MODEL.with_settings(skill=0.9, lapse_rate=0.2), centroid_gaze(scene) + 3
    tracking = track(scene, gaze, model, runs=24, seed=5, beliefs=True)
    same = []
    for run in range(24):
        believed_deg, named = reference_run(scene, gaze, model, 5, run)
        close = np.allclose(tracking.beliefs.xy_deg[0, run], believed_deg, atol=0.01, equal_nan=True)
        same.append(close and (tracking.beliefs.assigned[0, run, -1] == named).all())
    assert sum(same) >= 23  # Rounding can turn a close decision.
    assert np.isnan(tracking.beliefs.xy_deg[0, :, -1]).any()


def test_a_run_depends_on_neither_the_other_runs_nor_gazes_nor_threads():
    gazes = centroid_gaze(SCENE) + np.arange(40)[:, None, None] / 10
    many, few = (
        track(SCENE, gazes, MODEL, runs=70, threads=2),
        track(SCENE, gazes[3], MODEL, runs=37, beliefs=True),
    )
    np.testing.assert_array_equal(many.chosen[3, :37], few.chosen[0])
    assert (np.diff(np.sort(many.chosen), axis=-1) > 0).all()


@pytest.mark.parametrize("model", [MODEL, "paper"], ids=["serial", "paper"])
def test_beliefs_from_several_batches_are_those_from_one(model):
    gazes = centroid_gaze(SCENE) + np.arange(40)[:, None, None] / 10
    many = track(SCENE, gazes, model, runs=70, beliefs=True, threads=3).beliefs
    one = track(SCENE, gazes[3], model, runs=70, beliefs=True, threads=1).beliefs
    for field in ("xy_deg", "sd_deg", "assigned"):
        np.testing.assert_array_equal(getattr(many, field)[3], getattr(one, field)[0])


def test_going_step_by_step_ends_where_one_call_does():
    gaze, stepper = centroid_gaze(SCENE), MODEL.stepper(SCENE)
    [begun], path = stepper.begin(3, 20, SCENE.targets), gaze[None, stepper.gaze_frames]
    halfway = begun.advance(path[:, 1:20])
    halfway.advance(path[:, 20:] + 9)
    expected = track(SCENE, gaze, MODEL, runs=20, seed=3, beliefs=True).beliefs.assigned[:, :, -1]
    np.testing.assert_array_equal(halfway.advance(path[:, 20:]).held, expected)
    np.testing.assert_array_equal(halfway.first(5).advance(path[:, 20:]).held, expected[:, :5])


@pytest.mark.parametrize(
    "scenes",
    [
        [bouncing_discs(5, seed=seed) for seed in range(6)],
        [with_a_blank(bouncing_discs(3, seed=seed)) for seed in range(6)],
        [ring(6, rev_s) for rev_s in (0.5, 0.8, 1.1, 1.4, 1.8)],
    ],
    ids=["discs", "blank", "rings"],
)
def test_more_skill_is_more_accurate(scenes):
    assert (
        np.diff([accuracy(scenes, MODEL.with_settings(skill=k)) for k in (0.4, 0.7, 1, 1.5, 2.5)]) > 0
    ).all()


def test_targets_on_the_other_side_cost_nothing_and_those_on_the_same_side_do():
    def boxes(seed, *centres_deg):
        parts = [
            bouncing_discs(2, speed_deg_s=7, side_deg=9, seed=2 * seed + k) for k in range(len(centres_deg))
        ]
        xy_deg = np.concatenate(
            [part.xy_deg + at for part, at in zip(parts, centres_deg, strict=True)], axis=1
        )
        return Stimulus(parts[0].time_s, xy_deg, np.concatenate([part.is_target for part in parts]))

    model = MODEL.with_settings(crowding_cost=0)
    alone, split, together = (
        accuracy([boxes(seed, (7, 7), *other) for seed in range(20)], model)
        for other in ([], [(-7, 7)], [(7, -7)])
    )
    assert split == pytest.approx(alone, abs=0.05)
    assert together < split - 0.05


def test_brief_looks_away_cost_less_than_one_as_long_as_them_all():
    scenes = [bouncing_discs(4, speed_deg_s=3, frames=361, seed=seed) for seed in range(8)]

    def away(period):
        return lambda scene: (np.arange(361) % period < period / 4)[:, None] * [25.0, 0]

    assert accuracy(scenes, gaze=away(24)) > accuracy(scenes, gaze=away(360)) + 0.02


def test_a_lapse_leaves_guesses():
    assert accuracy([SCENE] * 4, MODEL.with_settings(lapse_rate=1)) == pytest.approx(0.5, abs=0.03)


def test_in_doubt_it_leans_toward_yes_but_marks_the_same_objects():
    probes = [ProbeOne(int(SCENE.targets[0])), ProbeOne(int(SCENE.is_target.argmin())), MarkAll()]
    fair, leaning = (
        right_answers(probes, track(SCENE, centre_gaze(SCENE), model, runs=4000)).mean(axis=1)
        for model in (MODEL.with_settings(lapse_rate=1, lean_to_yes=lean) for lean in (0, 0.4))
    )
    np.testing.assert_allclose(leaning, [0.7, 0.3, fair[2]], atol=0.03)


def test_pictures_help_only_if_they_differ():
    scenes = [behind_a_bar(bouncing_discs(3, speed_deg_s=10, seed=seed), 7) for seed in range(8)]
    plain, alike = accuracy(scenes), accuracy([with_pictures(each, alike=True) for each in scenes])
    assert accuracy(map(with_pictures, scenes)) > max(plain, alike) + 0.1


def test_without_the_network_it_tracks_pictures_by_motion_and_says_so(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(network, "find_spec", lambda name: None)
    monkeypatch.setenv("MOTGAZE_CACHE", str(tmp_path))
    small = {
        "load": (2,),
        "occlusion": (0,),
        "scenes_per_condition": 1,
        "practice_scenes": 0,
        "duration_s": 1,
    }
    trial_set = generate(load_study("occlusion").design.model_copy(update=small))
    stimuli = model_stimuli(trial_set.scenes, trial_set, MODEL)
    assert all(each.appearance is None for each in stimuli.values())
    assert "by their motion alone" in (said := capsys.readouterr().err)
    assert "pip install" in said


def test_appearance_of_the_wrong_shape_is_refused():
    with pytest.raises(ModelError, match="10 objects"):
        track(replace(SCENE, appearance=np.zeros((61, 3, 8))), centre_gaze(SCENE), MODEL)


def test_a_single_object_and_a_trial_shorter_than_a_tick_can_be_tracked():
    lone = Stimulus(np.array([0, 0.01]), np.zeros((2, 1, 2)), np.array([True]))
    assert track(lone, centre_gaze(lone), MODEL).accuracy == track(lone, None, MODEL).accuracy == 1


def test_each_target_is_as_likely_to_be_visited_first_wherever_it_is_listed():
    xy_deg = np.broadcast_to([[5.0, 8], [5, 0], [5, -8], [-20, 0]], (61, 4, 2))
    still = Stimulus(np.arange(61) / 60, xy_deg, np.arange(4) < 3)
    model = SerialModel(lapse_rate=0, label_zone=0)
    beliefs = model.track(still, np.zeros((61, 2)), runs=900, beliefs=True).beliefs
    # On the second tick, only the target that was visited on the first has not faded.
    first = beliefs.sd_deg[0, :, 2].argmin(axis=1)
    assert np.bincount(first, minlength=3) / 900 == pytest.approx(1 / 3, abs=0.05)
