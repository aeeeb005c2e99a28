"""A stimulus at the ticks of the model's clock. Nothing here depends on gaze, or on a later tick."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compilation import kernel
from model.errors import ModelError
from model.lanes import LANES
from model.stimulus import FloatArray, IntArray, Stimulus, fractional_frames

MAX_OBSERVATIONS = 2_000_000
_ALIKE = np.empty((1, 0, 0), np.float32)


class View(NamedTuple):
    """Tick 0 is the cue. The last tick is the question."""

    motion: NDArray[np.float32]
    """(ticks, 4, objects): x, y, and the velocity since the tick before. That is 0 unless both are seen.

    Zeros follow the last object, up to a multiple of LANES.
    """
    visible: NDArray[np.bool_]
    """(ticks, objects)."""
    hiding: bool
    """Whether any object is ever hidden."""
    turning: NDArray[np.float32]
    """(ticks,): 1 − the correlation of velocities one tick apart, over all that has been seen so far."""
    unlikeness: NDArray[np.float32]
    """(ticks, objects, targets), as `unlikeness` gives it. It has no objects if all objects look alike."""


class Clock(NamedTuple):
    """Arrays (ticks,). They are shared by all trials with the same frame times, so none may be changed."""

    seen_s: FloatArray
    """The moments that the ticks show. The last is seen as the trial ends."""
    seen_frames: FloatArray
    time_s: FloatArray
    """When each tick happens: the cue at once, and the others a latency after what they show."""
    gaze_frames: IntArray
    dt: float


def clock_of(stimulus: Stimulus, rate_hz: float, latency_s: float) -> Clock:
    """At the nearest rate that fits."""
    clock = _clock(stimulus.time_s.tobytes(), rate_hz, latency_s)
    if len(clock.time_s) * len(stimulus.is_target) > MAX_OBSERVATIONS:
        raise ModelError(
            f"{len(clock.time_s):,} ticks of {len(stimulus.is_target)} objects are more than the "
            f"{MAX_OBSERVATIONS:,} that the model takes. Shorten the trial, or lower clock_hz."
        )
    return clock


@functools.lru_cache(maxsize=128)
def _clock(frame_times: bytes, rate_hz: float, latency_s: float) -> Clock:
    frame_time_s = np.frombuffer(frame_times)
    first_s, last_s = frame_time_s.item(0), frame_time_s.item(-1)
    last_s -= min(latency_s, (last_s - first_s) / 2)
    ticks = max(1, round((last_s - first_s) * rate_hz)) + 1
    seen_s = first_s + np.arange(ticks) * ((last_s - first_s) / (ticks - 1))
    time_s = np.append(seen_s[0], frame_time_s[-1] - (seen_s[-1] - seen_s[1:]))
    seen_frames, frames = (fractional_frames(frame_time_s, each) for each in (seen_s, time_s))
    return Clock(seen_s, seen_frames, time_s, np.rint(frames).astype(int), seen_s.item(1) - seen_s.item(0))


def view_of(stimulus: Stimulus, clock: Clock, remembered: IntArray | None) -> View:
    """`remembered` are the objects whose look it knows, if it attends to looks."""
    xy_deg, visible = stimulus.seen_on(clock.seen_frames)
    (ticks, objects), unlike = visible.shape, _ALIKE
    if remembered is not None and stimulus.appearance is not None:
        unlike = unlikeness(stimulus, clock.seen_s, remembered)
    motion, turning = (
        np.zeros((ticks, 4, objects + -objects % LANES), np.float32),
        np.zeros(ticks, np.float32),
    )
    return View(motion, visible, _fill_view(xy_deg, visible, clock.dt, motion, turning), turning, unlike)


@kernel
def _fill_view(
    xy_deg: FloatArray, visible: NDArray[np.bool_], dt: float, motion: FloatArray, turning: FloatArray
) -> bool:
    """Fill the last two, and tell whether anything is ever hidden."""
    change, power, hiding = 0.0, 1e-9, False
    for tick in range(len(motion)):
        for m in range(visible.shape[1]):
            hiding |= not visible[tick, m]
            twice = tick > 0 and visible[tick, m] and visible[tick - 1, m]
            for axis in range(2 if visible[tick, m] else 0):
                motion[tick, axis, m] = xy_deg[tick, m, axis]
                if twice:
                    now = (xy_deg[tick, m, axis] - xy_deg[tick - 1, m, axis]) / dt
                    before, motion[tick, 2 + axis, m] = motion[tick - 1, 2 + axis, m], now
                    if tick == 1:
                        motion[0, 2 + axis, m] = now
                    elif visible[tick - 2, m]:
                        change, power = change + (now - before) ** 2, power + now**2 + before**2
        turning[tick] = change / power
    return hiding


def unlikeness(stimulus: Stimulus, time_s: FloatArray, followed: NDArray[np.integer]) -> NDArray[np.float32]:
    """How unlike each object looks to the memory of each target at the cue: (ticks, objects, targets).

    It is −1 for the same look, and on average 1 for two unrelated pictures, since embeddings are whitened.
    """
    embeddings = np.asarray(stimulus.appearance, np.float32)
    if embeddings.ndim != 3 or embeddings.shape[1] != len(stimulus.is_target) or not embeddings.size:
        raise ModelError(
            f"appearance has shape {embeddings.shape}. It must be (steps, {len(stimulus.is_target)} objects, "
            "dimensions), with steps evenly spread from the first frame to the last."
        )
    if not np.isfinite(embeddings).all():
        raise ModelError("appearance has missing or infinite values. Give a hidden object zeros.")
    share = (time_s - stimulus.time_s[0]) / np.ptp(stimulus.time_s)
    share[-1] = 1  # The question shows every object whole.
    seen = embeddings[(share * (len(embeddings) - 1)).round().astype(int)]
    remembered = embeddings[0, followed]
    squared = (seen**2).sum(axis=2)[..., None] + (remembered**2).sum(axis=1) - 2 * seen @ remembered.T
    return np.ascontiguousarray(squared / embeddings.shape[2] - 1)
