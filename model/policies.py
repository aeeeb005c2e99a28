"""Rules for where to look. Each takes a stimulus and returns gaze in degrees, (frames, 2)."""

from collections.abc import Callable

import numpy as np

from model.stimulus import FloatArray, Stimulus

CROWDING_HOLD_S = 0.25
_CLOSEST_DEG = 0.1  # keeps the weight finite where objects pass over each other


def centre_gaze(stimulus: Stimulus) -> FloatArray:
    """Stay at the centre of the screen."""
    return np.zeros((len(stimulus.time_s), 2))


def centroid_gaze(stimulus: Stimulus) -> FloatArray:
    """Follow the targets' mean position."""
    return stimulus.xy_deg[:, stimulus.is_target].mean(axis=1, dtype=float)


def crowding_gaze(stimulus: Stimulus) -> FloatArray:
    """Four times a second, jump to the targets' centroid weighted by how crowded each is at that moment."""
    onsets = stimulus.frames_at(stimulus.sample_times_s(1 / CROWDING_HOLD_S))
    xy_deg = stimulus.xy_deg[onsets].astype(float)
    fixations_deg = weighted_centroid(xy_deg, crowding(xy_deg, stimulus.is_target))
    return fixations_deg[np.searchsorted(onsets, np.arange(len(stimulus.time_s)), side="right") - 1]


def alternating_gaze(stimulus: Stimulus, dwell_s: float, *, via_centroid: bool) -> FloatArray:
    """Follow one target after another, or return to their centroid in between (Fehd & Seiffert 2010)."""
    turn = ((stimulus.time_s - stimulus.time_s[0]) / dwell_s + 1e-6).astype(int)
    target = stimulus.targets[turn // (1 + via_centroid) % len(stimulus.targets)]
    on_target = stimulus.xy_deg[np.arange(len(turn)), target]
    return np.where(via_centroid & (turn[:, None] % 2 == 1), centroid_gaze(stimulus), on_target)


def crowding(xy_deg: FloatArray, is_target: np.ndarray) -> FloatArray:
    """Each target's summed 1 / distance⁴ to the nontargets, and 0 for a nontarget.

    xy_deg is (..., objects, 2); is_target and the result are (..., objects).
    """
    x, y = xy_deg[..., 0], xy_deg[..., 1]
    squared = (x[..., :, None] - x[..., None, :]) ** 2 + (y[..., :, None] - y[..., None, :]) ** 2
    closeness = 1 / np.maximum(squared, _CLOSEST_DEG**2) ** 2
    # The tiny constant makes this the plain centroid when there are no nontargets.
    return is_target * (np.einsum("...ij,...j->...i", closeness, 1.0 - is_target) + 1e-30)


def weighted_centroid(xy_deg: FloatArray, weights: FloatArray) -> FloatArray:
    """(..., 2), from positions (..., objects, 2) and weights (..., objects)."""
    return np.einsum("...o,...od->...d", weights / weights.sum(axis=-1, keepdims=True), xy_deg)


OWN = "own"
"""In place of a rule: the model looks for itself."""
STAND_IN = "centroid"
"""The rule for free viewing where a model cannot."""

POLICIES: dict[str, Callable[[Stimulus], FloatArray]] = {
    "centre": centre_gaze,
    "centroid": centroid_gaze,
    "crowding": crowding_gaze,
}
