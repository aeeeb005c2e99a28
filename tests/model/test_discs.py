import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numba import njit
from scipy import stats
from scipy.optimize import linear_sum_assignment

from benchmarks.baseline import baseline_accuracy
from model.compilation import announce_compilation
from model.discs.noise import draw_noise
from model.discs.runs import advance, observation_sd_deg, sample, start
from model.discs.tracker import track_discs
from model.errors import ModelError
from model.parameters import DiscModel
from model.policies import centre_gaze, centroid_gaze
from model.stimulus import Stimulus
from model.template import follow
from tests.model.discs_reference import behind_a_bar, bouncing_discs

PAPER = DiscModel()
SCENE = bouncing_discs()
GAZES = np.array([centroid_gaze(SCENE), centre_gaze(SCENE), SCENE.xy_deg[:, 0]])


@pytest.mark.parametrize("variant", ["paper", "released", "kalman", "static"])
@pytest.mark.parametrize(("load", "nontargets", "drop_rate"), [(1, 2, 0), (3, 0, 0), (8, 8, 0), (5, 5, 0.4)])
@pytest.mark.parametrize("bar_deg", [0, 3])
def test_every_step_matches_the_template_on_the_same_noise(variant, load, nontargets, drop_rate, bar_deg):
    scene = behind_a_bar(bouncing_discs(load, nontargets, side_deg=10, frames=121, seed=load), bar_deg)
    gaze = centroid_gaze(scene) + np.array([4, -3])
    parameters = DiscModel(variant=variant, drop_rate_per_s=drop_rate)
    tracking = track_discs(scene, gaze, parameters, runs=18, seed=7, beliefs=True)

    noise = draw_noise(7, 18, 41, load + nontargets)
    normal = np.concatenate(np.moveaxis(noise.normal, -1, 1))[:18]
    drop_step = 20 * stats.expon.ppf(noise.patience[:18, :load]) / (drop_rate or 1e-12)
    xy, visible = scene.seen_at(scene.time_s[::3])
    sigma = 0.08 * (1 + 0.42 * np.linalg.norm(xy - gaze[::3, None], axis=-1))
    beliefs = tracking.beliefs
    for step, (S, P, held) in enumerate(
        follow(xy, visible, sigma, normal, scene.targets, variant, drop_step), start=1
    ):
        np.testing.assert_array_equal(beliefs.assigned[0, :, step], held)
        np.testing.assert_allclose(beliefs.xy_deg[0, :, step], S[..., :2], atol=2e-3)
        kept = ~np.isnan(S[..., 0])
        np.testing.assert_allclose(beliefs.sd_deg[0, :, step][kept], np.sqrt(P[kept, 0, 0]), rtol=1e-3)
    np.testing.assert_array_equal(tracking.chosen[0][held >= 0], held[held >= 0])


@pytest.mark.parametrize(("load", "nontargets"), [(2, 0), (3, 3), (8, 8), (12, 2), (32, 32)])
def test_the_assignment_is_exact_when_every_observation_is_contested(load, nontargets):
    scene = bouncing_discs(load, nontargets, side_deg=2, frames=4)
    parameters = DiscModel(noise_sd_deg=1, noise_slope_per_deg=0)
    chosen = track_discs(scene, centre_gaze(scene), parameters, runs=640).chosen[0]
    normal = draw_noise(0, 640, 2, load + nontargets).normal[:, 1]

    # The first prediction is the true position, and the observations are that plus the noise.
    true = scene.xy_deg[3]
    for objects, errors in zip(chosen, np.concatenate(normal.transpose(0, 3, 1, 2)), strict=True):
        cost = np.linalg.norm(true[scene.targets, None] - (true + errors), axis=2)
        assert len(set(objects)) == load
        assert cost[range(load), objects].sum() == pytest.approx(
            cost[linear_sum_assignment(cost)].sum(), abs=1e-5
        )


def test_observation_noise_is_independent_and_standard_normal():
    normal = draw_noise(0, 32, 500, 4).normal
    assert stats.kstest(normal.ravel(), "norm").pvalue > 0.01
    series = np.moveaxis(normal, 1, -1).reshape(-1, 500)
    correlations = np.corrcoef(series)[np.triu_indices(len(series), 1)]
    assert np.abs(correlations).max() < 5.5 / np.sqrt(500)


@pytest.mark.parametrize("parameters", [PAPER, DiscModel(capacity=2.5, lapse_rate=0.3)])
def test_a_run_does_not_depend_on_threads_other_gazes_other_runs_or_beliefs(parameters):
    whole = track_discs(SCENE, GAZES, parameters, runs=70, seed=(3, 4), threads=1).chosen

    def chosen(gaze=GAZES, runs=70, seed=(3, 4), **options):
        return track_discs(SCENE, gaze, parameters, runs=runs, seed=seed, **options).chosen

    np.testing.assert_array_equal(chosen(threads=3), whole)
    np.testing.assert_array_equal(chosen(gaze=GAZES[1]), whole[1:2])
    np.testing.assert_array_equal(chosen(runs=19), whole[:, :19])
    np.testing.assert_array_equal(chosen(beliefs=True), whole)
    assert (chosen(seed=(3, 5)) != whole).any()


@pytest.mark.parametrize("variant", ["paper", "released"])
def test_a_saved_state_continues_as_if_never_stopped(variant):
    parameters = DiscModel(variant=variant)
    samples, noise = sample(SCENE, parameters), draw_noise(0, 32, 61, 8)
    gazes = GAZES[:, samples.gaze_frames]
    saved = advance(samples, noise, start(samples, noise), observation_sd_deg(samples, gazes[:, 1:21]))
    saved = replace(saved, values=saved.values[1:2])
    advance(samples, noise, saved, observation_sd_deg(samples, gazes[:, 21:30], 21))
    ended = advance(samples, noise, saved, observation_sd_deg(samples, gazes[:, 21:], 21))

    spliced = GAZES.copy()
    spliced[:, :62] = GAZES[1, :62]
    np.testing.assert_array_equal(ended.held, track_discs(SCENE, spliced, parameters, runs=32).chosen)
    with pytest.raises(ModelError, match="do not fit"):
        advance(samples, noise, ended, np.ones((1, 1, 8)))
    with pytest.raises(IndexError):
        samples.begin(0, 4, np.array([0, 8]))


def test_straight_paths_give_the_same_result_at_any_frame_rate():
    first_deg, velocity = np.random.default_rng(0).normal(0, 3, (2, 8, 2))
    times_s = [np.arange(2 * rate + 1) / rate for rate in (60, 85, 7)]
    scenes = [Stimulus(t, first_deg + t[:, None, None] * velocity, SCENE.is_target) for t in times_s]
    first, *others = (track_discs(s, centre_gaze(s), PAPER, runs=16, beliefs=True).beliefs for s in scenes)
    for other in others:
        np.testing.assert_allclose(other.xy_deg, first.xy_deg, atol=1e-4)


def test_the_benchmarks_baseline_is_the_same_model():
    tracking = track_discs(SCENE, GAZES[1], PAPER, runs=4000)
    assert 0.6 < tracking.accuracy[0] < 0.95
    error = tracking.accuracy_se[0] * np.sqrt(1 + 4000 / 1000)
    assert baseline_accuracy(SCENE, GAZES[1], runs=1000) == pytest.approx(tracking.accuracy[0], abs=3 * error)


def test_memory_does_not_grow_with_the_noise_of_many_runs():
    track_discs(SCENE, GAZES[0], PAPER, runs=1)
    tracemalloc.start()
    track_discs(SCENE, GAZES[0], PAPER, runs=30_000, threads=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    all_noise = 30_000 * 61 * 8 * 2 * 4
    assert peak < all_noise / 8


def test_compilation_is_announced_once_on_stderr(capsys):
    double = njit(lambda x: 2 * x)
    announce_compilation(double, "a doubler")
    assert double(1) + double(2) == 6
    assert capsys.readouterr().err.count("Compiling a doubler") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gaze_deg": GAZES[0, :-1]}, r"\(181, 2\)"),
        ({"gaze_deg": GAZES[:0]}, "one position per frame"),
        ({"gaze_deg": GAZES * np.nan}, "missing"),
        ({"gaze_deg": GAZES + 960}, "pixels"),
        ({"runs": 0}, "runs is 0"),
        ({"runs": 2.5}, "whole number"),
        ({"runs": 10**9}, "1,000,000"),
        ({"runs": 10**6, "beliefs": True}, "no beliefs"),
        ({"seed": -1}, "seed is -1"),
        ({"seed": None}, "seed is None"),
        ({"threads": 0}, "threads is 0"),
        ({"stimulus": Stimulus(SCENE.time_s / 1000, SCENE.xy_deg, SCENE.is_target)}, "less than one sample"),
    ],
)
def test_impossible_requests_are_refused_with_the_cause(change, message):
    with pytest.raises(ModelError, match=message):
        track_discs(**{"stimulus": SCENE, "gaze_deg": GAZES, "parameters": PAPER} | change)


def test_a_runs_noise_is_the_same_for_any_width_of_the_processor(monkeypatch):
    found = []
    draw_noise(7, 1, 1, 1)  # So that nothing is compiled for a width that the processor lacks.
    for width in (8, 16):
        monkeypatch.setattr("model.lanes.LANES", width)
        monkeypatch.setattr("model.discs.noise.LANES", width)
        noise = draw_noise(7, 37, 5, 3, first_run=16)
        assert noise.normal.shape[-1] == width
        found.append((np.concatenate(np.moveaxis(noise.normal, -1, 1))[:37], noise.guess[:37]))
    np.testing.assert_equal(*found)
