"""A gaze policy that expects close encounters from how objects move now. It knows nothing of the future."""

import numpy as np

from model.policies import CROWDING_HOLD_S
from model.stimulus import FloatArray, Stimulus

_AHEAD_S = np.arange(0, 0.35, 0.05)
_ENCOUNTERS = 40
_CONTACT_DEG = 0.6

# Two objects get confused over a distance that grows with eccentricity. These values were picked for the
# disc model's accuracy, on scenes that no built-in study has.
_CONFUSION_DEG = 0.18
_CONFUSION_SLOPE_PER_DEG = 0.42


def anticipating_gaze(stimulus: Stimulus) -> FloatArray:
    """Four times a second, extend every path in a straight line, and look where the fewest swaps are due."""
    onsets = stimulus.frames_at(stimulus.sample_times_s(1 / CROWDING_HOLD_S))
    fixations_deg = np.array([_safest_deg(_expected_deg(stimulus, f), stimulus.is_target) for f in onsets])
    return fixations_deg[np.searchsorted(onsets, np.arange(len(stimulus.time_s)), side="right") - 1]


def _expected_deg(stimulus: Stimulus, frame: int) -> FloatArray:
    """(moments, objects, 2), from this frame and the one before."""
    now_deg = stimulus.xy_deg[frame].astype(float)
    if frame == 0:
        return now_deg[None]
    velocity = (now_deg - stimulus.xy_deg[frame - 1]) / (stimulus.time_s[frame] - stimulus.time_s[frame - 1])
    return now_deg + _AHEAD_S[:, None, None] * velocity


def _safest_deg(xy_deg: FloatArray, is_target: np.ndarray) -> FloatArray:
    """The best point on or between the closest encounters of a target with a nontarget."""
    if is_target.all():
        return xy_deg[0].mean(axis=0)
    targets, nontargets = xy_deg[:, is_target, None], xy_deg[:, None, ~is_target]
    gap_deg = np.linalg.norm(targets - nontargets, axis=-1).ravel()
    closest = gap_deg.argsort()[:_ENCOUNTERS]
    gap_deg = np.maximum(gap_deg[closest], _CONTACT_DEG)
    place_deg = ((targets + nontargets) / 2).reshape(-1, 2)[closest]

    ends = place_deg[::3]
    between = [(ends + share * (ends[:, None] - ends)).reshape(-1, 2) for share in (0.25, 0.5)]
    options_deg = np.concatenate([place_deg, *between])
    dx_deg, dy_deg = options_deg.T[:, :, None] - place_deg.T[:, None]
    confusion_deg = _CONFUSION_DEG * (1 + _CONFUSION_SLOPE_PER_DEG * np.sqrt(dx_deg**2 + dy_deg**2))
    odds = np.exp(-gap_deg / confusion_deg)
    return options_deg[(odds / (1 + odds)).sum(axis=1).argmin()]
