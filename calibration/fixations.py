"""Fixations for gaze that comes without a parser's events: a velocity rule with the parser's thresholds.

Gaze that holds exactly still, as a mouse or a simulated eye does, has no noise to see through. Each such
hold is a fixation, however small the jump that ends it. The rule divides what lies between the holds.
"""

import math

import numpy as np

from calibration.arrays import FloatArray
from calibration.compilation import inlined, routine
from calibration.losses import SHORTEST_BLINK_S, lower_median, probe_stride, sample_interval_s
from calibration.settings import Parser
from calibration.trace import Fixations, GazeTrace

Thresholds = tuple[float, float, float]
Spans = tuple[FloatArray, FloatArray, FloatArray]
"""The fields of `Fixations`."""

_SHORTEST_FIXATION_S = 0.03
_CERTAIN_HOLD_S = 0.1
_SHORTEST_WINDOW_S = 0.004
_PURSUIT_WINDOW_S = 0.04
_THRESHOLD_IN_NOISE_SDS = 5.0


def fixations_of(trace: GazeTrace, parser: Parser) -> Fixations:
    """The tracker's own fixations where the trace has them, else those of the velocity rule."""
    return detect_fixations(trace, parser) if trace.fixations is None else trace.fixations


def detect_fixations(trace: GazeTrace, parser: Parser) -> Fixations:
    """Divide samples into fixations. Each reaches half a sample interval past its first and last sample.

    >>> trace = GazeTrace(np.arange(6) / 10, [[0, 0]] * 3 + [[5, 1]] * 3)
    >>> detect_fixations(trace, Parser()).xy_deg.tolist()
    [[0.0, 0.0], [5.0, 1.0]]
    """
    return Fixations(*detect(trace.time_s, trace.xy_deg, thresholds_of(parser)))


def thresholds_of(parser: Parser) -> Thresholds:
    """The parser's settings, as compiled code takes them."""
    return parser.velocity_deg_s, parser.motion_deg, parser.pursuit_fixup_deg_s


@routine
def detect(time_s: FloatArray, xy_deg: FloatArray, thresholds: Thresholds) -> Spans:
    """`detect_fixations`, for compiled code."""
    interval_s = sample_interval_s(time_s)
    samples = _valid_samples(time_s, xy_deg)
    n = len(samples)
    longest_step_s = max(SHORTEST_BLINK_S, 1.5 * interval_s)
    noiseless = _mostly_holds(samples, interval_s, longest_step_s)
    window = _velocity_window(samples, interval_s, thresholds[0])

    found = np.empty((n, 2), np.int64)  # each fixation's first sample, and the one after its last
    count = moving = first = 0  # samples from `moving` up to `first` are in no hold
    while first < n:
        stop = _end_of_hold(samples, first, longest_step_s)
        held = stop - first > 1 and (noiseless or (stop - first) * interval_s >= _CERTAIN_HOLD_S)
        before_loss = stop == n or samples[stop, 0] - samples[stop - 1, 0] > longest_step_s
        if held or before_loss:
            moved = first if held else stop
            if noiseless and moved - moving == 1:
                count = _add(found, count, moving, moved)
            elif moved > moving:
                count = _divide(samples, moving, moved, interval_s, window, thresholds, found, count)
            if held:
                count = _add(found, count, first, stop)
            moving = stop
        first = stop
    return _summarise(samples, found[:count], interval_s)


@routine
def _valid_samples(time_s: FloatArray, xy_deg: FloatArray) -> FloatArray:
    """Rows of (time, x, y)."""
    samples = np.empty((len(time_s), 3))
    n = 0
    for i in range(len(time_s)):
        if np.isfinite(xy_deg[i, 0] + xy_deg[i, 1]):
            samples[n, 0], samples[n, 1], samples[n, 2] = time_s[i], xy_deg[i, 0], xy_deg[i, 1]
            n += 1
    return samples[:n]


@inlined
def _end_of_hold(samples: FloatArray, first: int, longest_step_s: float) -> int:
    stop = first + 1
    while (
        stop < len(samples)
        and samples[stop, 1] == samples[first, 1]
        and samples[stop, 2] == samples[first, 2]
        and samples[stop, 0] - samples[stop - 1, 0] <= longest_step_s
    ):
        stop += 1
    return stop


@inlined
def _mostly_holds(samples: FloatArray, interval_s: float, longest_step_s: float) -> bool:
    """A real eye repeats a position by rounding alone, and not for long."""
    held = first = 0
    while first < len(samples):
        stop = _end_of_hold(samples, first, longest_step_s)
        if stop - first > 1 and (stop - first) * interval_s >= _SHORTEST_FIXATION_S:
            held += stop - first
        first = stop
    return 2 * held >= len(samples)


@routine
def _velocity_window(samples: FloatArray, interval_s: float, velocity_deg_s: float) -> int:
    """How many samples to average, so that noise alone all but never reaches the velocity threshold.

    The means of k samples either side of a step give a velocity with SD = σ √(2 / k) / (k · interval).
    σ comes from second differences, whose median length is 2.88 σ and which ignore steady pursuit.
    """
    if interval_s == 0:
        return 1
    stride = probe_stride(len(samples))
    bends_deg = np.empty(len(samples) // stride + 1)
    count = 0
    for i in range(2, len(samples), stride):
        bends_deg[count] = math.hypot(
            samples[i, 1] - 2 * samples[i - 1, 1] + samples[i - 2, 1],
            samples[i, 2] - 2 * samples[i - 1, 2] + samples[i - 2, 2],
        )
        count += 1
    sd_deg = lower_median(bends_deg, count) / 2.88
    needed = (_THRESHOLD_IN_NOISE_SDS * math.sqrt(2) * sd_deg / (velocity_deg_s * interval_s)) ** (2 / 3)
    return max(1, math.ceil(min(needed, len(samples))), round(_SHORTEST_WINDOW_S / interval_s))


@routine
def _divide(
    samples: FloatArray,
    first: int,
    stop: int,
    interval_s: float,
    window: int,
    thresholds: Thresholds,
    found: np.ndarray,
    count: int,
) -> int:
    """Add the fixations among samples `first` to `stop`: what is left when the saccades are taken out."""
    velocity_deg_s, motion_deg, fixup_deg_s = thresholds
    sums = _running_sums(samples[first:stop])
    n = stop - first
    lag = max(1, round(_PURSUIT_WINDOW_S / interval_s)) if interval_s else 1
    start = 0
    step = 1  # the step from sample `step - 1` to sample `step`
    while step < n:
        landing = step
        speed_deg_s = _movement(sums, step, step, window)[1]
        if speed_deg_s > velocity_deg_s:
            pursuit_deg_s = _movement(sums, step - lag, step - 1, window)[1] if step - lag > start else 0.0
            limit_deg_s = velocity_deg_s + min(pursuit_deg_s, fixup_deg_s)
            if speed_deg_s > limit_deg_s:
                while landing + 1 < n and _movement(sums, landing + 1, landing + 1, window)[1] > limit_deg_s:
                    landing += 1
                if _movement(sums, step, landing, window)[0] >= motion_deg:
                    if (step - start) * interval_s >= _SHORTEST_FIXATION_S:
                        count = _add(found, count, first + start, first + step)
                    start = landing
        step = landing + 1
    if (n - start) * interval_s >= _SHORTEST_FIXATION_S:
        count = _add(found, count, first + start, stop)
    return count


@routine
def _running_sums(samples: FloatArray) -> FloatArray:
    sums = np.zeros((len(samples) + 1, 3))
    for i in range(len(samples)):
        for column in range(3):
            sums[i + 1, column] = sums[i, column] + samples[i, column]
    return sums


@inlined
def _movement(sums: FloatArray, before: int, after: int, window: int) -> tuple[float, float]:
    """Distance and speed from the mean of the samples ahead of `before` to the mean of those from `after`."""
    low, high = max(before - window, 0), min(after + window, len(sums) - 1)
    early, late = 1 / (before - low), 1 / (high - after)
    dt = (sums[high, 0] - sums[after, 0]) * late - (sums[before, 0] - sums[low, 0]) * early
    dx = (sums[high, 1] - sums[after, 1]) * late - (sums[before, 1] - sums[low, 1]) * early
    dy = (sums[high, 2] - sums[after, 2]) * late - (sums[before, 2] - sums[low, 2]) * early
    distance_deg = math.sqrt(dx * dx + dy * dy)
    return distance_deg, distance_deg / dt if dt > 1e-9 else 0.0


@inlined
def _add(found: np.ndarray, count: int, first: int, stop: int) -> int:
    found[count, 0], found[count, 1] = first, stop
    return count + 1


@routine
def _summarise(samples: FloatArray, found: np.ndarray, interval_s: float) -> Spans:
    start_s, end_s, xy_deg = np.empty(len(found)), np.empty(len(found)), np.empty((len(found), 2))
    for k in range(len(found)):
        first, last = found[k, 0], found[k, 1] - 1
        before_s = samples[first, 0] - samples[first - 1, 0] if first > 0 else interval_s
        after_s = samples[last + 1, 0] - samples[last, 0] if last + 1 < len(samples) else interval_s
        start_s[k] = samples[first, 0] - min(before_s, interval_s) / 2
        end_s[k] = samples[last, 0] + min(after_s, interval_s) / 2
        for axis in range(2):
            # Summing departures from the first sample gives a hold its exact position back.
            origin, total = samples[first, axis + 1], 0.0
            for i in range(first, last + 1):
                total += samples[i, axis + 1] - origin
            xy_deg[k, axis] = origin + total / (last + 1 - first)
    return start_s, end_s, xy_deg
