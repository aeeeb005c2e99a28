"""Several occluders, sudden turns, rewinds and alternating gaze."""

import itertools

import numpy as np
import pytest
from pydantic import ValidationError

from model.policies import alternating_gaze
from model.stimulus import Stimulus
from stimuli.design import Design
from stimuli.generation import generate
from stimuli.rendering import scene_canvas
from stimuli.scene import share_clear_of, visible_share
from stimuli.scenery import Moment, Palette
from stimuli.trial_set import read_trial_set, write_trial_set

SMALL = {"load": 3, "speed_deg_s": 6, "scenes_per_condition": 2, "practice_scenes": 0}


def test_several_bars_share_the_occlusion_and_hide_from_models_what_they_cover_on_the_screen(tmp_path):
    write_trial_set(generate(Design(**SMALL, arena_deg=(20, 20), occlusion=0.1, occluders=2)), tmp_path / "a")
    trial_set = read_trial_set(tmp_path / "a")
    for scene in trial_set.scenes.values():
        canvas = scene_canvas(trial_set, scene.id, Palette("#000000", occluder="#ff0000"), 10)
        covered = np.asarray(canvas.draw(Moment(scene.xy_deg[0])))
        covered = (covered == (255, 0, 0)).all(axis=2)
        across = covered.all(axis=0) | covered.all(axis=1)
        assert np.flatnonzero(np.diff(across)).tolist() == [59, 69, 129, 139]  # 6°, 1°, 6°, 1°, 6°
        middles = np.arange(200) / 10 - 9.95
        pixels_deg = np.dstack(np.meshgrid(middles, -middles))
        np.testing.assert_allclose(share_clear_of(scene.occluder, pixels_deg, 0.1), ~covered, atol=1e-6)
        assert (visible_share(scene)[0] > 0.999).all()


def test_turns_come_after_straight_legs_and_keep_the_speed():
    settings = {"motion": "turns", "turning": {"interval_s": [0.5, 0.3]}, "collisions": "none"}
    [scene, _] = generate(Design(**SMALL, **settings, duration_s=60)).scenes.values()
    step = np.diff(scene.xy_deg @ [1, 1j], axis=0)
    turn_rad, near_wall = np.angle(step[1:] / step[:-1]), (abs(scene.xy_deg) > (19, 14)).any(axis=2)[1:-1]
    assert np.median(abs(step)) == pytest.approx(0.1, rel=1e-3)
    legs, angles = [], []
    for own, at_wall in zip(turn_rad.T, near_wall.T, strict=True):
        frames = np.flatnonzero(abs(own) > 1e-3)
        legs += [b - a for a, b in itertools.pairwise(frames) if not at_wall[a : b + 1].any()]
        angles += own[frames][~at_wall[frames]].tolist()
    assert np.percentile(legs, [0, 50, 99]) == pytest.approx([18, 24, 30], abs=1)
    assert abs(np.exp(1j * np.array(angles)).mean()) < 0.1


def test_after_a_rewind_objects_show_again_what_came_before_the_blank():
    design = Design(**SMALL, blank_s=0.9, blank_motion="rewind", blanks_per_scene=2, duration_s=5.4)
    for scene in generate(design).scenes.values():
        for start, end in (np.flatnonzero(np.diff(scene.visible[:, 0])) + 1).reshape(2, 2):
            assert end - start == 54
            np.testing.assert_array_equal(scene.xy_deg[end : end + 53], scene.xy_deg[start - 54 : start - 1])


def test_the_earliest_rewind_stops_at_the_start_of_the_paths():
    design = Design(**SMALL, blank_s=0.6, blank_motion="rewind", duration_s=1.8)
    for scene in generate(design).scenes.values():
        assert np.linalg.norm(np.diff(scene.xy_deg, axis=0), axis=2).max() < 1.01 * 6 / 60


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"occluders": 2}, "without occlusion"),
        ({"occluders": 30, "occlusion": 0.5}, "no object can be cued"),
        ({"turning": {"interval_s": [1, 2]}}, "without motion: turns"),
        ({"blank_s": 1, "blank_motion": "rewind", "duration_s": 2.5}, "1 s of motion before"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Design(**settings)


@pytest.mark.parametrize(("via_centroid", "x_deg"), [(False, [0, 4, 0, 4]), (True, [0, 2, 4, 2])])
def test_alternating_gaze_visits_each_target_in_turn(via_centroid, x_deg):
    still = Stimulus(np.arange(16) / 10, np.tile([[0, 0], [9, 9], [4, 0]], (16, 1, 1)), [True, False, True])
    assert (
        alternating_gaze(still, 0.4, via_centroid=via_centroid)[:, 0].tolist() == np.repeat(x_deg, 4).tolist()
    )
