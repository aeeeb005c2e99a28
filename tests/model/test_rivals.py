import numpy as np
import pytest
from numba import njit
from scipy.stats import multivariate_normal

from model.errors import ModelError
from model.lanes import LANES, lane, records
from model.registry import load_model
from model.rivals import filters, srivastava, vul
from model.stimulus import Stimulus
from tests.model import vul_reference
from tests.model.discs_reference import bouncing_discs

RIVALS = pytest.mark.parametrize("name", ["vul", "srivastava"])


def accuracy(name, scenes, gaze_deg=(0, 0), runs=16, **settings):
    model = load_model(name).with_settings(**settings)
    return np.mean(
        [model.track(s, np.tile(gaze_deg, (len(s.time_s), 1)), runs=runs).accuracy for s in scenes]
    )


def scenes(**design):
    return [bouncing_discs(frames=241, seed=seed, **design) for seed in range(6)]


def test_a_step_of_the_filter_is_the_textbook_algebra():
    @njit
    def step(state, observed):
        f, z = records(filters.Filter, state), records(filters.Observation, observed)[0]
        expected = filters.predict(f[0], 0.9, 0.7)
        placed = filters.see_position(expected, z.x, z.y, z.position_variance)
        f[0] = filters.see_velocity(placed, z.vx, z.vy, z.velocity_variance)
        return lane(filters.likelihood(expected, z), 0)

    f, z = np.array([1, 2, 3, -4, 0.5, 0.2, 2.0]), np.array([1.5, 1.2, 2, -3, 0.3, 0.8])
    dt = 1 / filters.RATE_HZ
    A, G = np.array([[1, 0.9 * dt], [0, 0.9]]), np.array([[dt], [1]])
    mean, P = A @ f[:4].reshape(2, 2), A @ [[0.5, 0.2], [0.2, 2]] @ A.T + 0.7 * G @ G.T
    S, error = P + np.diag(z[4:]), z[:4].reshape(2, 2) - mean
    K = P @ np.linalg.inv(S)
    state, observed = (np.repeat(np.float32(each)[:, None], LANES, axis=1) for each in (f, z))
    assert step(state, observed) == pytest.approx(multivariate_normal(cov=S).pdf(error.T).prod(), rel=1e-4)
    after = [*(mean + K @ error).ravel(), *(P - K @ P)[np.triu_indices(2)]]
    np.testing.assert_allclose(state[:, 0], after, rtol=1e-5)


def test_each_run_of_the_particle_filter_ends_as_the_plain_one_does_on_the_same_noise():
    scene, share = bouncing_discs(frames=49, seed=3), np.ones((49, 8))
    share[15:30, 1::3] = 0
    crowded = Stimulus(scene.time_s, scene.xy_deg / 6, scene.is_target, visible_share=share)
    settings, gaze_deg = {"noise_sd_deg": 0.3, "velocity_noise_share": 1, "particles": 4}, np.ones((49, 2))
    quick = vul.track(crowded, gaze_deg, 32, np.random.default_rng(0), **settings)
    every = load_model("vul").settings | settings
    plain = vul_reference.track(crowded, gaze_deg, 32, np.random.default_rng(0), **every)
    assert len(np.unique(plain, axis=0)) > 16
    assert (quick == plain).all(axis=1).sum() >= 30  # Rounding may tip a draw.


def test_attention_is_shared_by_the_distance_to_the_nearest_nontarget():
    believed, share = filters.start(np.array([[1, 0], [0, 5], [0, 0], [30, 0]])), np.empty(4)
    njit(lambda *given: srivastava.allocate(*given))(believed, np.arange(4) < 2, 2.0, share)
    claims = np.exp([-1 / 2, -5 / 2])
    np.testing.assert_allclose(share, [*claims / claims.sum(), 0, 0])


@RIVALS
def test_accuracy_runs_from_perfect_to_chance_with_the_noise(name):
    exact, blind = {}, {}
    if name == "vul":
        exact, blind = {"memory_sd_deg": 0}, {"velocity_noise_share": 30, "memory_sd_deg": 1}
    assert accuracy(name, scenes(), noise_sd_deg=0.002, **exact) > 0.98
    assert accuracy(name, scenes(), noise_sd_deg=30, **blind) == pytest.approx(0.5, abs=0.07)


@RIVALS
def test_looking_away_costs_accuracy(name):
    assert accuracy(name, scenes()) > accuracy(name, scenes(), gaze_deg=(150, 0)) + 0.05


def test_more_particles_and_a_steadier_memory_track_better():
    settings = {"noise_sd_deg": 0.3, "velocity_noise_share": 1}
    many = accuracy("vul", scenes(), particles=32, **settings)
    assert many > accuracy("vul", scenes(), particles=1, **settings) + 0.05
    assert many > accuracy("vul", scenes(), particles=32, memory_sd_deg=0.5, **settings) + 0.05


def test_attention_helps_and_helps_most_where_it_follows_confusion():
    none, even, aimed = (
        accuracy("srivastava", scenes(), runs=200, noise_sd_deg=0.5, attention=amount, confusion_deg=reach)
        for amount, reach in [(0, 2), (20, 1e6), (20, 2)]
    )
    assert none + 0.03 < even < aimed


@RIVALS
def test_a_hidden_target_is_expected_where_it_was_heading(name):
    time_s = np.arange(121) / 60
    path_deg = np.column_stack([5 * (time_s - 1), np.full(121, 2)])
    xy_deg, share = np.stack([path_deg, -path_deg], axis=1), np.ones((121, 2))
    share[50:70] = 0
    straight = Stimulus(time_s, xy_deg, np.array([True, False]), visible_share=share)
    exchanged_deg = np.where(time_s[:, None, None] < 1, xy_deg, xy_deg[:, ::-1])
    exchanged = Stimulus(time_s, exchanged_deg, straight.is_target, visible_share=share)
    assert accuracy(name, [straight]) > 0.9
    assert accuracy(name, [exchanged]) < 0.1


@RIVALS
def test_each_target_is_reported_in_its_own_place(name):
    xy_deg = np.tile(np.column_stack([6.0 * np.arange(6) - 15, np.zeros(6)]), (31, 1, 1))
    apart = Stimulus(np.arange(31) / 60, xy_deg, np.arange(6) >= 2)
    tracking = load_model(name).with_settings(noise_sd_deg=0.01).track(apart, np.zeros((31, 2)), runs=8)
    assert tracking.chosen[0].tolist() == [[2, 3, 4, 5]] * 8


@pytest.mark.parametrize("change", [{"confusion_deg": 0}, {"noise_sd_deg": 0}, {"attention": -5}])
def test_settings_that_leave_attention_undefined_are_refused(change):
    with pytest.raises(ModelError, match="must be above 0"):
        accuracy("srivastava", scenes(), **change)


@pytest.mark.parametrize("value", [np.nan, np.inf, "0.2"])
def test_a_setting_that_is_not_finite_is_refused_before_it_can_hang_the_assignment(value):
    with pytest.raises(ModelError, match="finite numbers"):
        load_model("srivastava").with_settings(kick_share=value)
