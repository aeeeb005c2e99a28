"""What the eyes did in one trial, from its events. docs/reference/measures.md defines each measure."""

from math import nan
from statistics import median
from typing import NamedTuple

import numpy as np

from calibration.arrays import FloatArray
from calibration.data_loss import lost_spans
from calibration.events import HIDES_PURSUIT_DEG, HIDES_SACCADES_DEG, class_samples, unbroken_runs
from calibration.movements import PURSUIT, SACCADE
from calibration.quality import gaze_loss
from calibration.settings import COGNITIVE, Parser
from calibration.trace import Fixations, GazeTrace


class EyeMovements(NamedTuple):
    """Durations and amplitudes are medians. Rates and shares are of the time that has gaze."""

    fixation_duration_s: float = nan
    """A fixation lasts from one saccade or blink to the next, as an EyeLink counts it: pursuit included."""
    fixation_rate_hz: float = nan
    saccade_rate_hz: float = nan
    saccade_amplitude_deg: float = nan
    pursuit_share: float = nan
    """NaN without samples, and where they are too noisy to show slow pursuit."""


def eye_movements(trace: GazeTrace, end_s: float, parser: Parser = COGNITIVE) -> EyeMovements:
    """From 0 to `end_s`: by the detector where there are samples, and else from the source's fixations.

    >>> moves = eye_movements(GazeTrace(np.arange(100) / 50, [[0, 0]] * 50 + [[3, 4]] * 50), end_s=2)
    >>> round(moves.saccade_rate_hz, 2), moves.saccade_amplitude_deg
    (0.5, 5.0)
    """
    if len(trace.time_s) > 1:
        return _from_samples(trace, end_s, parser)
    return _from_fixations(trace, trace.fixations, end_s) if trace.fixations else EyeMovements()


def _from_samples(trace: GazeTrace, end_s: float, parser: Parser) -> EyeMovements:
    classed = class_samples(trace, parser)
    time_s, xy_deg, step_s = classed.samples[:, 0], classed.samples[:, 1:], classed.interval_s
    kinds = classed.kinds[slice(*time_s.searchsorted((0, end_s)))]
    if not len(kinds) * step_s or classed.noise_deg > HIDES_SACCADES_DEG:
        return EyeMovements()
    flying = classed.kinds == SACCADE
    first, last, _ = unbroken_runs(classed, flying)
    saccade, starts_s = flying[first], time_s[first]
    during = saccade & (starts_s >= 0) & (starts_s < end_s)
    spans_s = starts_s[~saccade], time_s[last[~saccade]] + step_s
    jumps_deg = xy_deg[last[during]] - xy_deg[first[during] - 1]
    hidden = classed.noise_deg > HIDES_PURSUIT_DEG
    pursuit_share = nan if hidden else float(np.count_nonzero(kinds == PURSUIT) / len(kinds))
    return _summary(*spans_s, jumps_deg, end_s, len(kinds) * step_s, pursuit_share)


def _from_fixations(trace: GazeTrace, fixations: Fixations, end_s: float) -> EyeMovements:
    """A saccade is a step from one fixation to the next with no blink or loss between them."""
    leaves_s, lands_s = fixations.end_s[:-1], fixations.start_s[1:]
    lost_s = lost_spans(trace)
    unbroken = lost_s[:, 0].searchsorted(lands_s) == lost_s[:, 1].searchsorted(leaves_s, side="right")
    jumps_deg = np.diff(fixations.xy_deg, axis=0)[unbroken & (leaves_s >= 0) & (leaves_s < end_s)]
    seen_s = end_s * (1 - gaze_loss(trace, 0, end_s))
    return _summary(fixations.start_s, fixations.end_s, jumps_deg, end_s, seen_s, nan)


def _summary(
    starts_s: FloatArray, ends_s: FloatArray, jumps_deg: FloatArray, end_s: float, seen_s: float, share: float
) -> EyeMovements:
    durations_s = [
        each for each in (np.minimum(ends_s, end_s) - np.maximum(starts_s, 0)).tolist() if each > 0
    ]
    if not durations_s or seen_s <= 0:
        return EyeMovements()
    amplitude_deg = median(np.hypot(*jumps_deg.T).tolist()) if len(jumps_deg) else nan
    return EyeMovements(
        median(durations_s), len(durations_s) / seen_s, len(jumps_deg) / seen_s, amplitude_deg, share
    )
