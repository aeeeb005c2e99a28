"""Gaze on each frame of a trial (Upadhyayula & Flombaum 2020, section 2.4)."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.arrays import BoolArray, FloatArray, frozen_floats
from calibration.compilation import inlined, routine
from calibration.data_loss import lost_spans
from calibration.errors import CalibrationError
from calibration.events import class_samples
from calibration.movements import PURSUIT, SACCADE
from calibration.settings import COGNITIVE, Parser
from calibration.trace import GazeTrace

Signal = Literal["pursuit", "fixations", "samples"]
DEFAULT_SIGNAL: Signal = "pursuit"

_SIGNALS = get_args(Signal)
_ROUNDING_S = 1e-6


@dataclass(frozen=True, eq=False)
class FrameGaze:
    """`xy_deg` (frames, 2), all finite. `imputed` (frames,) marks frames that borrow another's position."""

    xy_deg: NDArray[np.float32]
    imputed: BoolArray
    saccade: BoolArray | None = None
    """Marks the frame on which each saccade starts. None where gaze only holds and jumps, or is raw."""


def gaze_per_frame(
    trace: GazeTrace, frame_time_s: ArrayLike, signal: Signal = DEFAULT_SIGNAL, parser: Parser = COGNITIVE
) -> FrameGaze | None:
    """Gaze at each of the ascending frame times, or None if not one frame has any.

    With "fixations", frames after the end of one fixation, up to the end of the next, take the next one's
    mean. "pursuit" is the same, except that frames in smooth pursuit take the nearest sample, as all frames
    do with "samples". Frames in a blink or other loss hold the last position before it (the first after it,
    if there is none) and are marked as imputed.

    >>> lost = [np.nan, np.nan]
    >>> trace = GazeTrace(np.arange(6) / 10, [[1, 0], [1, 0], lost, lost, [5, 2], [5, 2]])
    >>> gaze = gaze_per_frame(trace, trace.time_s)
    >>> gaze.xy_deg[:, 0].tolist(), gaze.imputed.nonzero()[0].tolist()
    ([1.0, 1.0, 1.0, 1.0, 5.0, 5.0], [2, 3])
    """
    if signal not in _SIGNALS:
        raise CalibrationError(f"there is no signal {signal!r}. Use one of {', '.join(_SIGNALS)}.")
    frame_time_s, parsed = frozen_floats(frame_time_s), trace.fixations
    xy_deg, imputed = np.empty((len(frame_time_s), 2), np.float32), np.empty(len(frame_time_s), bool)
    if parsed is not None and (signal == "fixations" or (signal == "pursuit" and not len(trace.time_s))):
        spans = parsed.start_s, parsed.end_s, parsed.xy_deg
        found = _fill_from_fixations(*spans, lost_spans(trace), frame_time_s, xy_deg, imputed)
        return FrameGaze(xy_deg, imputed) if found else None

    samples, kinds, _, interval_s, longest_step_s, exact, _ = class_samples(trace, parser)
    if signal != "samples":
        samples = _steadied(
            samples, kinds, SACCADE, PURSUIT if signal == "pursuit" else -1, longest_step_s, exact
        )
    saccade = np.zeros(len(frame_time_s), bool)
    found = _fill_from_samples(samples, kinds, SACCADE, interval_s, frame_time_s, xy_deg, imputed, saccade)
    return FrameGaze(xy_deg, imputed, saccade if signal == "pursuit" else None) if found else None


@routine
def _steadied(
    samples: FloatArray, kinds: np.ndarray, saccade: int, followed: int, longest_step_s: float, exact: bool
) -> FloatArray:
    """Samples of the kind `followed` as they are, saccades at their goal, and the rest at their mean.

    Exact gaze has no noise to average away, so its holds stay as they are.
    """
    n = len(samples)
    steady = np.empty((n, 3))
    stop = n
    while stop > 0:
        last = first = stop - 1
        flying, follows = kinds[last] == saccade, kinds[last] == followed
        x_deg, y_deg = samples[last, 1], samples[last, 2]
        while first > 0 and samples[first, 0] - samples[first - 1, 0] <= longest_step_s:
            if (kinds[first - 1] == saccade) != flying or (kinds[first - 1] == followed) != follows:
                break
            first -= 1
            x_deg, y_deg = x_deg + samples[first, 1], y_deg + samples[first, 2]
        x_deg, y_deg = x_deg / (stop - first), y_deg / (stop - first)
        if flying and stop < n and samples[stop, 0] - samples[last, 0] <= longest_step_s:
            x_deg, y_deg = steady[stop, 1], steady[stop, 2]
        elif flying:
            x_deg, y_deg = samples[last, 1], samples[last, 2]
        for i in range(first, stop):
            own = follows or (
                exact and (_held(samples, i) or (_held(samples, i - 1) and _held(samples, i + 1)))
            )
            steady[i, 0] = samples[i, 0]
            steady[i, 1], steady[i, 2] = (samples[i, 1], samples[i, 2]) if own else (x_deg, y_deg)
        stop = first
    return steady


@inlined
def _held(samples: FloatArray, i: int) -> bool:
    """Whether a sample is exactly where a neighbour is. The ends count as holds."""
    if not 0 < i < len(samples) - 1:
        return True
    x_deg, y_deg = samples[i, 1], samples[i, 2]
    return bool(
        ((x_deg == samples[i - 1, 1]) & (y_deg == samples[i - 1, 2]))
        | ((x_deg == samples[i + 1, 1]) & (y_deg == samples[i + 1, 2]))
    )


@routine
def _fill_from_samples(
    samples: FloatArray,
    kinds: np.ndarray,
    saccade: int,
    interval_s: float,
    frame_time_s: FloatArray,
    gaze_deg: NDArray[np.float32],
    imputed: BoolArray,
    starts_saccade: BoolArray,
) -> bool:
    """Fill the last three from the nearest sample, and tell whether any frame has gaze."""
    n, i, n_measured = len(samples), 0, 0
    if n == 0:
        return False
    reach_s = interval_s / 2 + _ROUNDING_S
    for frame in range(len(frame_time_s)):
        now_s, gap_follows = frame_time_s[frame], True
        while i + 1 < n:
            step_s = samples[i + 1, 0] - samples[i, 0]
            gap_follows = step_s > 1.5 * interval_s
            if samples[i + 1, 0] - now_s > (reach_s if gap_follows else step_s / 2 - _ROUNDING_S):
                break
            i, gap_follows = i + 1, True
            starts_saccade[frame] |= kinds[i] == saccade and kinds[i - 1] != saccade and frame > 0
        imputed[frame] = now_s < samples[0, 0] - reach_s or (gap_follows and now_s > samples[i, 0] + reach_s)
        gaze_deg[frame, 0], gaze_deg[frame, 1] = samples[i, 1], samples[i, 2]
        n_measured += not imputed[frame]
    return n_measured > 0


@routine
def _fill_from_fixations(
    start_s: FloatArray,
    end_s: FloatArray,
    xy_deg: FloatArray,
    lost_s: FloatArray,
    frame_time_s: FloatArray,
    gaze_deg: NDArray[np.float32],
    imputed: BoolArray,
) -> bool:
    """Fill the last two from a parser's fixations, and tell whether any frame has gaze."""
    if len(start_s) == 0:
        return False
    current = span = n_measured = 0
    for frame in range(len(frame_time_s)):
        now_s = frame_time_s[frame] - _ROUNDING_S
        while current < len(end_s) and end_s[current] < now_s:
            current += 1
        while lost_s[span, 1] < now_s:
            span += 1
        lost = lost_s[span, 0] < now_s and frame_time_s[frame] < lost_s[span, 1]
        imputed[frame] = lost or current == len(end_s)
        source = min(current, len(end_s) - 1)
        while lost and source > 0 and start_s[source] > lost_s[span, 0]:
            source -= 1
        gaze_deg[frame, 0], gaze_deg[frame, 1] = xy_deg[source, 0], xy_deg[source, 1]
        n_measured += not imputed[frame]
    return n_measured > 0
