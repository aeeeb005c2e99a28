"""Where a simulated participant looks: a plan of fixations, aimed at whatever they take for the targets."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from model.interface import Parameters
from model.policies import crowding, weighted_centroid
from model.stimulus import FloatArray, IntArray, Stimulus

SHORTEST_FIXATION_S = 0.15
_LOG_SD = 1.0  # of a fixation's time beyond the shortest
_LASTING_SHARE = 0.5  # of the scatter's variance is an offset that lasts the whole trial


class Habits(Parameters):
    """How one person looks. The defaults are the middle of a drawn cohort."""

    centre_share: float = Field(default=0.15, ge=0, le=1)
    """Share of fixations that go to the centre of the screen, wherever the targets are."""
    rescue_share: float = Field(default=0.19, ge=0, le=1)
    """Share of the other fixations that go to the most crowded targets."""
    centroid_share: float = Field(default=0.86, ge=0, le=1)
    """Share of the rest that go to the targets' centroid, and not to one target picked at random."""
    scatter_deg: float = Field(default=2.6, ge=0, le=30)
    """Standard deviation of where a fixation lands around its goal."""
    fixation_s: float = Field(default=0.42, ge=SHORTEST_FIXATION_S, le=10)
    """Mean time from the start of one fixation to the next."""
    path_error_deg: float = Field(default=0.3, ge=0, le=30)
    """When told where to look: the standard deviation of the error, which changes with each fixation."""
    path_lag_s: float = Field(default=0.15, ge=0, le=2)
    """When told where to look: how far gaze runs behind."""


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is left to chance in one trial's gaze. Arrays begin with (fixations)."""

    stimulus: Stimulus
    onsets: IntArray
    """The first frame of each fixation."""
    fixation_of_frame: IntArray
    """(frames,)."""
    to_centre: NDArray[np.bool_]
    to_rescue: NDArray[np.bool_]
    to_centroid: NDArray[np.bool_]
    preference: FloatArray
    """(fixations, objects): a look at one target goes to the highest."""
    error_deg: FloatArray

    def gaze_deg(self, believed: NDArray[np.bool_]) -> FloatArray:
        """(frames, 2), given which objects are taken for targets as each fixation starts."""
        xy_deg = self.stimulus.xy_deg[self.onsets]
        preference = believed + self.preference
        weights = 1.0 * np.where(self.to_centroid, believed, preference == preference.max(axis=1)[:, None])
        rescues = self.to_rescue[:, 0]
        weights[rescues] = crowding(xy_deg[rescues], believed[rescues])
        landing_deg = np.where(self.to_centre, 0, weighted_centroid(xy_deg, weights)) + self.error_deg
        if self.stimulus.arena_deg is not None:
            corner_deg = np.array(self.stimulus.arena_deg) / 2
            landing_deg = landing_deg.clip(-corner_deg, corner_deg)
        return landing_deg.take(self.fixation_of_frame, axis=0)


def plan_gaze(stimulus: Stimulus, habits: Habits, rng: np.random.Generator) -> Plan:
    """Draw a trial's fixations."""
    onsets, fixation_of_frame = _fixations(stimulus, habits.fixation_s, rng)
    count = len(onsets)
    draws = rng.random((count, 3 + len(stimulus.is_target)))
    goals = draws[:, :3] < (habits.centre_share, habits.rescue_share, habits.centroid_share)
    to_centre, to_rescue, to_centroid = goals.T[..., None]
    error_deg = habits.scatter_deg * (
        _LASTING_SHARE**0.5 * rng.normal(size=2) + (1 - _LASTING_SHARE) ** 0.5 * rng.normal(size=(count, 2))
    )
    return Plan(
        stimulus, onsets, fixation_of_frame, to_centre, to_rescue, to_centroid, draws[:, 3:], error_deg
    )


def gazes_at_targets(plans: Sequence[Plan]) -> FloatArray:
    """(plans, frames, 2): `gaze_deg` of many plans for one trial at once, if no target is ever mistaken."""
    stimulus, names = plans[0].stimulus, [field.name for field in fields(Plan)[1:]]
    joined = {name: np.concatenate([getattr(plan, name) for plan in plans]) for name in names}
    earlier = np.cumsum([0, *(len(plan.onsets) for plan in plans[:-1])])
    joined["fixation_of_frame"] = joined["fixation_of_frame"].reshape(len(plans), -1) + earlier[:, None]
    return Plan(stimulus, **joined).gaze_deg(np.tile(stimulus.is_target, (len(joined["onsets"]), 1)))


def obey(stimulus: Stimulus, habits: Habits, path_deg: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Gaze (frames, 2) that keeps to a path (frames, 2), a little late and a little off."""
    onsets, fixation_of_frame = _fixations(stimulus, habits.fixation_s, rng)
    error_deg = rng.normal(0, habits.path_error_deg, (len(onsets), 2))
    return path_deg[stimulus.frames_at(stimulus.time_s - habits.path_lag_s)] + error_deg[fixation_of_frame]


def _fixations(stimulus: Stimulus, mean_s: float, rng: np.random.Generator) -> tuple[IntArray, IntArray]:
    """Each fixation's first frame, and each frame's fixation. Durations are skewed to the right."""
    first_s, last_s = stimulus.time_s[[0, -1]]
    enough = int((last_s - first_s) / SHORTEST_FIXATION_S) + 1
    beyond_s = (mean_s - SHORTEST_FIXATION_S) * rng.lognormal(-(_LOG_SD**2) / 2, _LOG_SD, enough)
    onsets_s = first_s + (SHORTEST_FIXATION_S + beyond_s).cumsum()
    onsets = stimulus.frames_at(np.append(first_s, onsets_s[onsets_s < last_s - SHORTEST_FIXATION_S]))
    return onsets, onsets.searchsorted(np.arange(len(stimulus.time_s)), side="right") - 1
