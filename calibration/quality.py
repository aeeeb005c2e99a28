"""How good a trial's gaze is: data loss and precision."""

import math

import numpy as np

from calibration.arrays import FloatArray, frozen_floats
from calibration.compilation import routine
from calibration.data_loss import lost_spans
from calibration.events import detect_fixations
from calibration.repeats import without_repeats
from calibration.settings import COGNITIVE, Parser
from calibration.trace import GazeTrace

_WOBBLE_S = 0.04  # The eye wobbles after a saccade, which is not the eye tracker's noise.
# An eye tracker's fixation ends at the first sample after it, and live samples have a clock of their own.
_EDGE_S = 0.004


def gaze_loss(trace: GazeTrace, start_s: float, end_s: float) -> float:
    """The share of the time from `start_s` to a later `end_s` that has no gaze, blinks included."""
    return _overlap_s(lost_spans(trace), float(start_s), float(end_s)) / (end_s - start_s)


def precision_deg(trace: GazeTrace, parser: Parser = COGNITIVE) -> float:
    """RMS distance from sample to sample within fixations, or NaN if there are no such samples.

    Smooth pursuit adds to it, the more so the lower the sampling rate.
    """
    fresh = without_repeats(trace)
    if (fixations := trace.fixations) is not None:
        spans_s = frozen_floats(fixations.start_s + _EDGE_S), frozen_floats(fixations.end_s - _EDGE_S)
        return _rms_step_deg(fresh.time_s, fresh.xy_deg, *spans_s)
    fixations = detect_fixations(trace, parser)
    start_s = frozen_floats(fixations.start_s + _WOBBLE_S)
    return _rms_step_deg(fresh.time_s, fresh.xy_deg, start_s, fixations.end_s)


@routine
def _overlap_s(spans_s: FloatArray, start_s: float, end_s: float) -> float:
    total_s = 0.0
    for span in range(len(spans_s)):
        total_s += max(0.0, min(spans_s[span, 1], end_s) - max(spans_s[span, 0], start_s))
    return total_s


@routine
def _rms_step_deg(time_s: FloatArray, xy_deg: FloatArray, start_s: FloatArray, end_s: FloatArray) -> float:
    total, count, fixation = 0.0, 0, 0
    for i in range(1, len(time_s)):
        while fixation < len(end_s) and end_s[fixation] < time_s[i]:
            fixation += 1
        if fixation < len(end_s) and start_s[fixation] <= time_s[i - 1]:
            square = (xy_deg[i, 0] - xy_deg[i - 1, 0]) ** 2 + (xy_deg[i, 1] - xy_deg[i - 1, 1]) ** 2
            if np.isfinite(square):
                total += square
                count += 1
    return math.sqrt(total / count) if count else np.nan
