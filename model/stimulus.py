"""What a model is shown on one trial."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.errors import ModelError

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.integer]

MAX_OBJECTS = 64
MAX_DURATION_S = 600.0
MAX_POSITION_DEG = 360.0
SEEN_SHARE = 0.5
"""An object is seen while at least this much of it is visible."""
_ALL_SHOWN = np.empty((0, 0), bool)


class Mask(NamedTuple):
    """Around gaze, a "window" outside which objects are hidden, or a "scotoma" inside which they are."""

    kind: str
    radius_deg: float

    def share_shown(self, distance_deg: FloatArray, size_deg: FloatArray | float) -> FloatArray:
        """Of objects at this distance from gaze. Lost gaze (NaN) hides them all."""
        inside = 0.5 + (self.radius_deg - distance_deg) / size_deg
        return np.minimum(np.fmax(inside if self.kind == "window" else 1 - inside, 0), 1)


@dataclass(frozen=True, eq=False)
class Stimulus:
    """The objects' paths, in degrees from the screen's centre with y up. Frames may come at any rate.

    Every model needs the first three fields, and respects `visible_share`. The occlusion model needs all.
    """

    time_s: FloatArray
    """(frames,), increasing."""
    xy_deg: FloatArray
    """(frames, objects, 2). 32-bit floats, such as a staircase's, are kept as they are."""
    is_target: NDArray[np.bool_]
    """(objects,)."""
    size_deg: FloatArray | None = None
    """(objects, 2): the width and height of each object's box."""
    visible_share: FloatArray | None = None
    """(frames, objects): how much of each box is clear of the occluder."""
    appearance: FloatArray | None = None
    """(steps, objects, dimensions): whitened embeddings, at the rate of the model's `embedding`."""
    arena_deg: tuple[float, float] | None = None
    """The arena's width and height."""
    mask: Mask | None = None
    """A window or scotoma. `track` applies it for each gaze, so a model sees only what is left."""
    territory: IntArray | None = None
    """(objects,): the ring or region that each object never leaves. A target is guessed only in its own."""

    def __post_init__(self) -> None:
        time_s = np.asarray(self.time_s, dtype=float)
        xy_deg = np.asarray(self.xy_deg)
        xy_deg = xy_deg if xy_deg.dtype == np.float32 else np.asarray(xy_deg, float)
        is_target = np.asarray(self.is_target)
        _check_times(time_s)
        _check_objects(xy_deg, is_target, len(time_s))
        if self.territory is not None and np.shape(self.territory) != is_target.shape:
            raise ModelError(f"territory must hold a number for each of the {len(is_target)} objects.")
        if self.mask and not (self.mask.kind in ("window", "scotoma") and self.mask.radius_deg > 0):
            raise ModelError(f'mask is {self.mask}. Give "window" or "scotoma" and a radius over 0, or None.')
        object.__setattr__(self, "time_s", time_s)
        object.__setattr__(self, "xy_deg", xy_deg)
        object.__setattr__(self, "is_target", is_target.astype(bool))

    @property
    def targets(self) -> IntArray:
        """The targets' object indices."""
        return self.is_target.nonzero()[0]

    @property
    def visible(self) -> NDArray[np.bool_]:
        """(frames, objects). The cue shows every object on the first frame, and the question on the last."""
        if self.visible_share is None:
            return np.ones(self.xy_deg.shape[:2], bool)
        share = np.asarray(self.visible_share, float)
        if share.shape != self.xy_deg.shape[:2] or not np.isfinite(share).all():
            raise ModelError(
                f"visible_share has shape {share.shape}. It must be {self.xy_deg.shape[:2]}, with no missing "
                "values."
            )
        visible = share >= SEEN_SHARE
        visible[[0, -1]] = True
        return visible

    def with_gaze(self, gaze_deg: FloatArray) -> "Stimulus":
        """A copy whose `visible_share` allows for the mask, centred on this gaze (frames, 2)."""
        if self.mask is None:
            return self
        x_deg, y_deg = (
            np.subtract(self.xy_deg[..., axis], gaze_deg[:, axis, None], dtype=float) for axis in (0, 1)
        )
        distance_deg = np.sqrt(x_deg * x_deg + y_deg * y_deg)
        share = self.mask.share_shown(
            distance_deg, 1.0 if self.size_deg is None else self.size_deg.mean(axis=1)
        )
        return replace(
            self, mask=None, visible_share=share if self.visible_share is None else share * self.visible_share
        )

    def as_seen(self) -> "Stimulus":
        """A copy that holds only what could be seen: a hidden object stays where it was last visible."""
        visible = self.visible
        xy_deg, share, appearance = self.xy_deg.astype(float), np.ones(visible.shape), self.appearance
        if self.visible_share is not None:
            share = np.where(visible, np.maximum(self.visible_share, SEEN_SHARE), 0)
        if not visible.all():
            xy_deg, appearance = self.seen_at(self.time_s)[0], None
        return replace(
            self,
            **{name: copy.copy(getattr(self, name)) for name in ("time_s", "size_deg", "territory")},
            xy_deg=xy_deg,
            visible_share=share,
            appearance=copy.copy(appearance),
        )

    def seen_at(self, time_s: FloatArray) -> tuple[FloatArray, NDArray[np.bool_]]:
        """For a model's steps: positions as seen (steps, objects, 2), and which are visible (steps, objects).

        Between two frames an object must be visible on both. The last step stands for the question.
        """
        return self.seen_on(fractional_frames(self.time_s, time_s))

    def seen_on(self, frames: FloatArray) -> tuple[FloatArray, NDArray[np.bool_]]:
        """As `seen_at`, for `fractional_frames`."""
        return self._between(frames, _ALL_SHOWN if self.visible_share is None else self.visible)

    def sample_times_s(self, rate_hz: float) -> FloatArray:
        """Evenly spaced times from the first frame up to and including the last."""
        steps = int((self.time_s[-1] - self.time_s[0]) * rate_hz + 1e-6) + 1
        return self.time_s[0] + np.arange(steps) / rate_hz

    def positions_at(self, time_s: FloatArray) -> FloatArray:
        """(times, objects, 2), interpolated linearly between frames."""
        return self._between(fractional_frames(self.time_s, time_s), _ALL_SHOWN)[0]

    def frames_at(self, time_s: FloatArray) -> IntArray:
        """The nearest frame to each time. Gaze is read this way: a saccade is not to be interpolated."""
        return np.rint(fractional_frames(self.time_s, time_s)).astype(int)

    def _between(self, frames: FloatArray, shown: NDArray[np.bool_]) -> tuple[FloatArray, NDArray[np.bool_]]:
        from model.sampling import between_frames  # Reading a study file should not load Numba.

        return between_frames(self.xy_deg, shown, frames)


def fractional_frames(frame_time_s: FloatArray, time_s: FloatArray) -> FloatArray:
    """Such as 2.5 for a time halfway between the third frame and the fourth."""
    return np.interp(time_s, frame_time_s, np.arange(len(frame_time_s), dtype=float))


def checked_gazes(stimulus: Stimulus, gaze_deg: ArrayLike) -> NDArray[np.float32]:
    """One gaze (frames, 2) or several (gazes, frames, 2), as (gazes, frames, 2)."""
    gazes = np.asarray(gaze_deg, dtype=np.float32)
    frames = len(stimulus.time_s)
    if gazes.ndim not in (2, 3) or gazes.shape[-2:] != (frames, 2) or gazes.size == 0:
        raise ModelError(
            f"gaze_deg has shape {gazes.shape}. Give one position per frame of the stimulus: "
            f"({frames}, 2), or (gazes, {frames}, 2) for several."
        )
    _check_positions("gaze_deg", gazes)
    return gazes.reshape(-1, frames, 2)


def _check_times(time_s: FloatArray) -> None:
    if time_s.ndim != 1 or len(time_s) < 2:
        raise ModelError(f"time_s has shape {time_s.shape}. Give the times of at least two frames.")
    if not (np.isfinite(time_s).all() and (time_s[1:] > time_s[:-1]).all()):
        raise ModelError("time_s must rise from each frame to the next. Sort the frames and remove repeats.")
    if (duration_s := time_s[-1] - time_s[0]) > MAX_DURATION_S:
        raise ModelError(
            f"time_s spans {duration_s:g} s, and the limit is {MAX_DURATION_S:g} s. "
            "If these are milliseconds, divide them by 1000."
        )


def _check_objects(xy_deg: FloatArray, is_target: NDArray[np.generic], frames: int) -> None:
    if xy_deg.ndim != 3 or xy_deg.shape[::2] != (frames, 2):
        raise ModelError(f"xy_deg has shape {xy_deg.shape}. It must be ({frames} frames, objects, 2).")
    objects = xy_deg.shape[1]
    if objects > MAX_OBJECTS:
        raise ModelError(f"The stimulus has {objects} objects. Use at most {MAX_OBJECTS}.")
    if is_target.shape != (objects,) or any(flag not in (0, 1) for flag in is_target.tolist()):
        raise ModelError(f"is_target must hold True or False for each of the {objects} objects.")
    if not is_target.any():
        raise ModelError("The stimulus has no targets. Set is_target for at least one object.")
    _check_positions("xy_deg", xy_deg)


def _check_positions(name: str, xy_deg: FloatArray) -> None:
    farthest_deg = max(xy_deg.max(), -xy_deg.min())
    if not np.isfinite(farthest_deg):
        raise ModelError(f"{name} has missing or infinite values. Fill the gaps, or leave this trial out.")
    if farthest_deg > MAX_POSITION_DEG:
        raise ModelError(
            f"{name} reaches {farthest_deg:g}, which cannot be degrees of visual angle. "
            "If these are pixels, convert them to degrees from the screen's centre."
        )
