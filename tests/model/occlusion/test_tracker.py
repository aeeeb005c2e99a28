from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import dblquad
from scipy.stats import kstest

from model.errors import ModelError
from model.occlusion.kernel_settings import settings_by_level
from model.occlusion.noise import draw_choices, draw_noise
from model.occlusion.parameters import OcclusionModel
from model.occlusion.tracker import PAPER_SLOPES, track_occlusion, track_slopes
from model.occlusion.view import view_of
from model.policies import centre_gaze, centroid_gaze
from tests.model.occlusion.planted import ARENA_DEG, crowded_stimulus, pair_behind_bar
from tests.model.occlusion.reference import dense_run

OPTIONS = [
    {},
    {"variant": "base"},
    {"variant": "constant"},
    {"appearance_weight": 0},
    {"appearance_weight": 1},
    {"eccentricity_of": "track"},
    {"process_noise": "squared"},
    {"gate": 9.4877},
    {"lifetime_s": 0.1},
    {"gate": 9.4877, "lifetime_s": 0.2, "eccentricity_of": "track"},
    {"gate": 4, "lifetime_s": 0},
    {"memory_frames": 1},
    {"mean_precision": 22.5, "appearance_noise_gain": 1},
    {"appearance_noise_gain": 0.2, "position_sd_px": (3, 5)},
    {"memory_frames": 32, "detected_share": 0.9, "arena_px": 300},
]


def assert_agrees_with_reference(stimulus, model, seed, runs):
    gaze_deg = centroid_gaze(stimulus)
    beliefs = track_occlusion(stimulus, gaze_deg, model, runs=runs, seed=seed, beliefs=True).beliefs
    levels, _ = draw_choices(seed, runs, 4, len(stimulus.is_target))
    for run, level in enumerate(levels):
        noise = draw_noise(view_of(stimulus, model), seed, run)
        held, expected = dense_run(stimulus, gaze_deg, model, noise, level)
        np.testing.assert_array_equal(beliefs.assigned[0, run], held)
        np.testing.assert_allclose(beliefs.xy_deg[0, run], expected[..., :2], atol=1e-4)
        np.testing.assert_allclose(beliefs.sd_deg[0, run], expected[..., 2], atol=1e-4)


@pytest.mark.parametrize("variant", ["base", "constant", "fixation"])
def test_every_step_agrees_with_full_matrices_in_128_dimensions(variant):
    assert_agrees_with_reference(crowded_stimulus(0), OcclusionModel(variant=variant), seed=1, runs=1)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("contrast", [1, 6])
def test_every_option_agrees_with_full_matrices(options, contrast):
    seed = OPTIONS.index(options)
    stimulus = crowded_stimulus(seed, dimensions=12, contrast=contrast)
    assert_agrees_with_reference(stimulus, OcclusionModel(**options), seed=seed, runs=2)


def test_more_tracks_than_lanes_agree_with_full_matrices():
    model = OcclusionModel(gate=9.4877, lifetime_s=0.2, eccentricity_of="track")
    assert_agrees_with_reference(crowded_stimulus(0, objects=20, dimensions=12, contrast=6), model, 1, runs=1)


def test_both_cues_decide_assignments_in_the_stimuli_of_the_comparison():
    stimulus = crowded_stimulus(0)
    assigned = [
        track_occlusion(
            stimulus,
            centroid_gaze(stimulus),
            OcclusionModel(appearance_weight=weight),
            runs=1,
            seed=1,
            beliefs=True,
        ).beliefs.assigned
        for weight in (0, 0.056, 1)
    ]
    assert (assigned[1] != assigned[0]).any()
    assert (assigned[1] != assigned[2]).any()


@pytest.mark.parametrize(
    ("turn_back", "appearance_weight", "accuracy"), [(False, 0, 1), (True, 0, 0), (True, 0.056, 1)]
)
def test_position_assumes_straight_paths_and_appearance_corrects_it(turn_back, appearance_weight, accuracy):
    stimulus = pair_behind_bar(turn_back=turn_back)
    model = OcclusionModel(variant="base", appearance_weight=appearance_weight)
    assert track_occlusion(stimulus, centre_gaze(stimulus), model, runs=3).accuracy == [accuracy]


def test_a_hidden_track_coasts_and_grows_uncertain():
    stimulus = pair_behind_bar(turn_back=False)
    tracking = track_occlusion(
        stimulus, centre_gaze(stimulus), OcclusionModel(variant="base"), runs=1, beliefs=True
    )
    beliefs, hidden = tracking.beliefs, stimulus.visible_share[:, 0] == 0
    np.testing.assert_array_equal(beliefs.assigned[0, 0, :, 0], np.where(hidden, -1, 0))
    np.testing.assert_allclose(beliefs.xy_deg[0, 0, :, 0], stimulus.xy_deg[:, 0], atol=0.01)
    assert (np.diff(beliefs.sd_deg[0, 0, hidden, 0]) > 0).all()


def test_an_object_hidden_at_either_end_is_still_cued_and_offered():
    stimulus = pair_behind_bar(turn_back=False)
    stimulus = replace(stimulus, visible_share=np.zeros_like(stimulus.visible_share))
    assert track_occlusion(stimulus, centre_gaze(stimulus), OcclusionModel(), runs=20).accuracy == [1]


def test_lost_targets_are_guessed_evenly_among_the_objects_not_held():
    stimulus = crowded_stimulus(3, contrast=10)
    kept = stimulus.targets[0]
    visible_share = np.zeros_like(stimulus.visible_share)
    visible_share[:, kept] = 1
    stimulus = replace(stimulus, visible_share=visible_share)
    model = OcclusionModel(variant="base", lifetime_s=0.1)
    tracking = track_occlusion(stimulus, centre_gaze(stimulus), model, runs=4000)
    assert (np.diff(np.sort(tracking.chosen), axis=-1) > 0).all()
    expected = np.where(np.arange(6) == kept, 1, 2 / 5)
    np.testing.assert_allclose(tracking.selection_probability[0], expected, atol=0.03)


@pytest.mark.parametrize("variant", ["base", "constant", "fixation"])
def test_a_result_depends_on_neither_threads_nor_other_gazes_nor_beliefs(variant):
    stimulus, model = crowded_stimulus(1), OcclusionModel(variant=variant, gate=12)
    gazes = np.stack([centre_gaze(stimulus) + 9, centroid_gaze(stimulus)])
    together = track_occlusion(stimulus, gazes, model, runs=12, seed=(4, 2), threads=3, beliefs=True)
    alone = track_occlusion(stimulus, gazes[1], model, runs=12, seed=(4, 2), threads=1)
    other_seed = track_occlusion(stimulus, gazes[1], model, runs=12, seed=(4, 3))
    np.testing.assert_array_equal(together.chosen[1], alone.chosen[0])
    assert (other_seed.chosen != alone.chosen).any()
    assert (together.chosen[0] != together.chosen[1]).any() == (variant == "fixation")


def test_looking_at_the_objects_helps():
    stimuli = [crowded_stimulus(seed, bar_deg=0) for seed in range(6)]
    near, far = np.mean(
        [
            track_occlusion(s, [centre_gaze(s), centre_gaze(s) + 40], OcclusionModel(), runs=40).accuracy
            for s in stimuli
        ],
        axis=0,
    )
    assert near > far + 0.05


def test_the_grid_of_slopes_equals_its_cells_and_starts_at_the_constant_variant():
    stimulus = crowded_stimulus(2, contrast=0, objects=10)
    gaze_deg = centroid_gaze(stimulus)
    grid = track_slopes(stimulus, gaze_deg, OcclusionModel(variant="base"), runs=8, seed=5)
    for index, model in [
        (0, OcclusionModel(variant="constant")),
        (PAPER_SLOPES.index((0.1, 0.055)), OcclusionModel()),
    ]:
        np.testing.assert_array_equal(
            grid[index].chosen, track_occlusion(stimulus, gaze_deg, model, runs=8, seed=5).chosen
        )
    assert (grid[0].chosen != grid[-1].chosen).any()


def test_noise_is_standard_normal_and_independent_between_dimensions_steps_and_runs():
    view = view_of(crowded_stimulus(0, objects=5), OcclusionModel())
    noise = np.array([draw_noise(view, 0, run).appearance for run in range(4)])
    assert kstest(noise.ravel(), "norm").pvalue > 0.01
    for axis in (0, 1, 3):
        correlation = np.corrcoef(noise.swapaxes(0, axis).reshape(noise.shape[axis], -1))
        assert np.abs(np.triu(correlation, 1)).max() < 0.15


def test_runs_are_spread_evenly_over_the_noise_levels():
    assert np.bincount(draw_choices(0, 72, 4, 8)[0]).tolist() == [18] * 4
    single_runs = [draw_choices(seed, 1, 4, 8)[0][0] for seed in range(400)]
    np.testing.assert_allclose(np.bincount(single_runs) / 400, 0.25, atol=0.07)


def test_the_mean_precision_over_the_arena_is_that_of_the_noise_level():
    at_gaze, per_px = settings_by_level(OcclusionModel(), ARENA_DEG)["position_noise"][0].item()
    total, _ = dblquad(lambda x, y: 1 / (at_gaze + per_px * np.hypot(x, y)), 0, 256, 0, 256)
    assert total / 256**2 == pytest.approx(1 / 15**2, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"appearance": None}, "set appearance_weight to 0"),
        ({"appearance": np.zeros((31, 2, 128))}, "61 steps"),
        ({"appearance": np.full((61, 2, 128), np.nan)}, "missing"),
        ({"size_deg": None}, "no size_deg"),
        ({"size_deg": np.zeros((2, 2))}, "widths and heights"),
        ({"visible_share": np.ones(3)}, r"must be \(61, 2\)"),
        ({"arena_deg": (512, 512)}, "in degrees"),
    ],
)
def test_an_unusable_stimulus_is_refused_with_the_remedy(change, message):
    stimulus = replace(pair_behind_bar(turn_back=False), **change)
    with pytest.raises(ModelError, match=message):
        track_occlusion(stimulus, centre_gaze(stimulus), OcclusionModel())
