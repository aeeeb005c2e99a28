import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from model.occlusion.appearance import greatest_surprise, remember, see, start_memory, surprise
from model.occlusion.records import new_state
from tests.model.occlusion.reference import appearance_belief, gaussian_cost


@njit
def surprises(embeddings, variances, track, detection, memory):
    """Show a track each embedding in turn. Return the last one's surprise and its upper bound."""
    start_memory(track)
    exact = bound = 0.0
    for step in range(len(embeddings)):
        embedding = embeddings[step].astype(np.float32)
        detection.squared_norm = see(embedding, embedding, 0.0, memory.seen[0])
        if step:
            exact = surprise(track, 0, 0, variances[step], memory)
            bound = greatest_surprise(track, 0, 0, variances[step], memory)
        remember(track, 0, detection, 0, variances[step], memory)
    return exact, bound


@given(st.integers(0, 1000), st.integers(2, 25), st.sampled_from([0, 0.01, 1]), st.sampled_from([0, 1]))
def test_the_small_system_gives_the_full_likelihood_and_stays_within_its_bounds(seed, count, spread, jump):
    random = np.random.default_rng(seed)
    embeddings = random.normal(size=128) + spread * random.normal(size=(count, 128))
    embeddings[-1] += jump * random.normal(size=128)
    embeddings = embeddings.astype(np.float32).astype(float)
    variances = 10 ** random.uniform(-4, 0, count)
    state = new_state(1, 1, 10, 128)
    exact, bound = surprises(embeddings, variances, state.tracks[0], state.detections[0], state.memory)

    mean, covariance = appearance_belief(embeddings[:-1][-10:], 1 / variances[:-1][-10:])
    full, _ = gaussian_cost(embeddings[-1] - mean, covariance + variances[-1] * np.eye(128))
    assert exact == pytest.approx(full - 64 * np.log(2 * np.pi * variances[-1]), rel=1e-5, abs=1e-4)
    assert -1e-9 <= exact <= bound


@pytest.mark.parametrize("frames", [10, 32])
def test_large_embeddings_along_a_line_give_a_finite_cost_without_noise(frames):
    """The assignment would never end with a cost of NaN."""
    random = np.random.default_rng(0)
    for _ in range(20):
        embeddings = np.outer(random.uniform(-999, 999, 40), random.uniform(-1, 1, 128))
        state = new_state(1, 1, frames, 128)
        costs = surprises(embeddings, np.full(40, 0.001), state.tracks[0], state.detections[0], state.memory)
        assert np.isfinite(costs).all()
