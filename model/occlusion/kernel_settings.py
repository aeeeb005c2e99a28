"""From a study's parameters to the numbers that the compiled loop works with."""

from functools import lru_cache

import numpy as np

from model.errors import ModelError
from model.occlusion.loop import View
from model.occlusion.records import SETTINGS, Records, State, new_state
from model.occlusion.settings import OcclusionSettings

# Q of Appendix A.1, as the entries for a value and for its velocity.
PLACE_PROCESS_NOISE = (2.1, 0.26)
ASPECT_PROCESS_NOISE = (0.01, 1e-5)

MAX_STATE_BYTES = 2**30
_IMMORTAL = np.iinfo(np.int64).max


def noiseless_settings(parameters: OcclusionSettings) -> Records:
    """(1,): all but the observation noise."""
    power = 2 if parameters.process_noise == "squared" else 1
    settings = np.zeros(1, SETTINGS)
    for field, (value, velocity) in (
        ("place_process_noise", PLACE_PROCESS_NOISE),
        ("aspect_process_noise", ASPECT_PROCESS_NOISE),
    ):
        settings[field] = (value**power, velocity**power)
    settings["variance_floor"] = parameters.appearance_variance_floor
    settings["noise_follows_track"] = parameters.eccentricity_of == "track"
    settings["appearance_weight"] = parameters.appearance_weight
    settings["gate"] = parameters.gate or np.inf
    lifetime_s = parameters.lifetime_s
    settings["lifetime_steps"] = (
        _IMMORTAL if lifetime_s is None else round(lifetime_s * parameters.frame_rate_hz)
    )
    return settings


def settings_by_level(parameters: OcclusionSettings, arena_deg: tuple[float, float]) -> Records:
    """(levels,): each level of position noise with each level of appearance noise in turn."""
    settings = noiseless_settings(parameters)
    if parameters.variant == "base":
        return settings
    position_sd, appearance_sd = np.meshgrid(
        parameters.position_sd_px, parameters.appearance_sd, indexing="ij"
    )
    settings = settings.repeat(position_sd.size)
    for field, sd, slope_per_deg in (
        ("position_noise", position_sd, parameters.position_slope_per_deg),
        (
            "appearance_noise",
            appearance_sd * parameters.appearance_noise_gain,
            parameters.appearance_slope_per_deg,
        ),
    ):
        # The variance is σ² / τ², with τ² = n / (b E + c).
        b, c = slope_per_deg if parameters.variant == "fixation" else 0.0, parameters.precision_offset
        scale = sd.ravel() ** 2 / (parameters.mean_precision * precision_scale(b, c, tuple(arena_deg)))
        settings[field]["at_gaze"] = scale * c
        settings[field]["per_px"] = scale * b / px_per_deg(parameters, arena_deg)
    return settings


def px_per_deg(parameters: OcclusionSettings, arena_deg: tuple[float, float]) -> float:
    return parameters.arena_px / max(arena_deg)


@lru_cache(maxsize=256)
def precision_scale(slope_per_deg: float, offset: float, arena_deg: tuple[float, float]) -> float:
    """The n that gives the arena, seen from its centre, a mean precision of 1.

    >>> round(precision_scale(0.0, 0.044, (25.0, 25.0)), 9)
    0.044
    """
    quadrant = (np.arange(256) + 0.5) / 512
    eccentricity_deg = np.hypot(quadrant[:, None] * arena_deg[0], quadrant * arena_deg[1])
    return float(1 / np.mean(1 / (slope_per_deg * eccentricity_deg + offset)))


def state_for(view: View, settings: Records, memory_frames: int) -> State:
    """Room for as many tracks as can ever be alive at once."""
    steps, slots, dimensions = view.embeddings.shape
    # Without a gate, a track is born only when every living one has a detection.
    generations = (
        min(steps, int(settings["lifetime_steps"].max()) + 1) if np.isfinite(settings["gate"]).any() else 1
    )
    tracks = slots * generations
    # A rough size. A pair of track and detection reserves 16 bytes, but counts 8: only living tracks touch
    # theirs. A track's memory takes 4 bytes a number, and counts 8 too.
    if 8 * tracks * (slots + memory_frames * (dimensions + memory_frames)) > MAX_STATE_BYTES:
        raise ModelError(
            f"Up to {tracks:,} tracks could be alive at once, in over {MAX_STATE_BYTES / 2**30:g} GB. "
            "Set a shorter lifetime_s, or track fewer objects."
        )
    return new_state(slots, tracks, memory_frames, dimensions)
