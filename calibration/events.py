"""Fixations, pursuit, saccades and blinks from any eye tracker's samples. See docs/reference/gaze.md."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.arrays import FloatArray
from calibration.blinks import SHORTEST_BLINK_S, trusted_samples
from calibration.compilation import routine
from calibration.jumps import mark_jumps
from calibration.movements import (
    HIDES_SPEED_DEG,
    NOISE_OVER_S,
    SACCADE,
    Kinds,
    classify,
    find_saccades,
    smooth_stretches,
)
from calibration.repeats import without_repeats
from calibration.settings import COGNITIVE, Parser
from calibration.trace import Fixations, GazeTrace

KINDS = ("fixation", "pursuit", "saccade", "blink")
LONGEST_BLINK_S = 1.5
"""With the lid's movements. A longer loss is no event."""
HIDES_PURSUIT_DEG = 0.1
"""With a larger `noise_deg`, so much slow pursuit passes for fixation that its share would be false."""
HIDES_SACCADES_DEG = 1.0
"""With a larger one, so many saccades are missed that their rate would be false too."""


class Classed(NamedTuple):
    """A trace's trusted `samples`, as rows of (time, x, y), with each one's kind, and speed in saccades."""

    samples: FloatArray
    kinds: Kinds
    speed_deg_s: FloatArray
    interval_s: float
    longest_step_s: float
    """A longer time from one sample to the next is a blink or other loss, and ends an event."""
    exact: bool
    noise_deg: float
    """The SD that an eye tracker of 100 Hz would have if it were as good. More samples make up for noise."""


@dataclass(frozen=True, eq=False)
class Events:
    """Events in order, as columns. Each runs from its first sample to its last, and lasts an interval more.

    `xy_deg` is the mean position, or where a saccade lands. Only saccades have an amplitude and a velocity,
    and in noisy gaze some have no velocity.
    """

    kind: NDArray[np.str_]
    start_s: FloatArray
    end_s: FloatArray
    duration_s: FloatArray
    xy_deg: FloatArray
    amplitude_deg: FloatArray
    peak_velocity_deg_s: FloatArray
    noisy: bool = False
    """Noise hides slow pursuit and small saccades, which then count as fixation."""


@functools.lru_cache(maxsize=4)  # Gaze on frames, precision and eye movements each ask, one after the other.
def class_samples(trace: GazeTrace, parser: Parser) -> Classed:
    """Drop what is lost, repeated or lies in a blink, and class the rest."""
    trace = without_repeats(trace)
    interval_s = trace.interval_s
    samples, exact = trusted_samples(trace.time_s, trace.xy_deg, trace.blinks_s, interval_s)
    longest_step_s = interval_s + max(SHORTEST_BLINK_S, interval_s / 2)
    thresholds = parser.velocity_deg_s, parser.motion_deg, parser.pursuit_fixup_deg_s
    flying, speed_deg_s, noises_deg = find_saccades(samples, interval_s, longest_step_s, exact, thresholds)
    noise_deg = float(noises_deg.sum()) / max(1, len(samples)) * (interval_s / NOISE_OVER_S) ** 0.5
    stretches = smooth_stretches(samples, flying, longest_step_s)
    if noise_deg > HIDES_SPEED_DEG:
        speed_deg_s[~flying] = np.nan
        mark_jumps(samples, stretches, noises_deg, interval_s, flying)
        stretches = smooth_stretches(samples, flying, longest_step_s)
    kinds = classify(samples, stretches, noises_deg, interval_s, exact)
    return Classed(samples, kinds, speed_deg_s, interval_s, longest_step_s, exact, noise_deg)


def detect_events(trace: GazeTrace, parser: Parser = COGNITIVE) -> Events:
    """The events in a trace's samples.

    >>> events = detect_events(GazeTrace(np.arange(60) / 60, [[0, 0]] * 30 + [[3, 4]] * 30))
    >>> events.kind.tolist(), events.amplitude_deg.tolist()
    (['fixation', 'saccade', 'fixation'], [nan, 5.0, nan])
    """
    classed = class_samples(trace, parser)
    samples, interval_s = classed.samples, classed.interval_s
    first, last, mean_deg = unbroken_runs(classed, classed.kinds)
    kinds, landing_deg = classed.kinds[first], samples[last, 1:]
    saccade = kinds == SACCADE
    moves = [
        kinds,
        samples[first, 0],
        samples[last, 0],
        *np.where(saccade[:, None], landing_deg, mean_deg).T,
        np.where(saccade, np.hypot(*(landing_deg - samples[first - 1, 1:]).T), np.nan),
        np.where(saccade, np.maximum.reduceat(classed.speed_deg_s, first), np.nan),
    ]
    start_s = np.concatenate([trace.time_s[:1], samples[last, 0] + interval_s])
    end_s = np.concatenate([samples[first, 0] - interval_s, trace.time_s[-1:]])
    step_s = end_s - start_s + 2 * interval_s
    blink = (step_s > classed.longest_step_s) & (step_s <= LONGEST_BLINK_S)
    blinks = np.full((len(moves), np.count_nonzero(blink)), np.nan)
    blinks[0], blinks[1], blinks[2] = KINDS.index("blink"), start_s[blink], end_s[blink]
    table = np.hstack([moves, blinks])
    kind, start_s, end_s, x_deg, y_deg, amplitude_deg, peak_deg_s = table[
        :, np.argsort(table[1], kind="stable")
    ]
    names, xy_deg = np.array(KINDS)[kind.astype(int)], np.column_stack([x_deg, y_deg])
    duration_s, noisy = end_s - start_s + interval_s, classed.noise_deg > HIDES_PURSUIT_DEG
    return Events(names, start_s, end_s, duration_s, xy_deg, amplitude_deg, peak_deg_s, noisy)


def detect_fixations(trace: GazeTrace, parser: Parser) -> Fixations:
    """Fixations as an EyeLink counts them: all that lies between saccades, pursuit included.

    Each reaches half a sample interval past its first and last sample.
    """
    classed = class_samples(trace, parser)
    saccade = classed.kinds == SACCADE
    first, last, mean_deg = unbroken_runs(classed, saccade)
    time_s, half_s, kept = classed.samples[:, 0], classed.interval_s / 2, ~saccade[first]
    return Fixations(time_s[first[kept]] - half_s, time_s[last[kept]] + half_s, mean_deg[kept])


def unbroken_runs(classed: Classed, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, FloatArray]:
    """The first sample, last sample and mean position of each unbroken run of one kind."""
    return _runs(classed.samples, kinds.astype(np.int8, copy=False), classed.longest_step_s)


@routine
def _runs(
    samples: FloatArray, kinds: Kinds, longest_step_s: float
) -> tuple[np.ndarray, np.ndarray, FloatArray]:
    n, count = len(samples), 0
    first, last, mean_deg = np.empty(n, np.intp), np.empty(n, np.intp), np.zeros((n, 2))
    for i in range(n):
        if i == 0 or kinds[i] != kinds[i - 1] or samples[i, 0] - samples[i - 1, 0] > longest_step_s:
            first[count], count = i, count + 1
        last[count - 1] = i
        for axis in range(2):
            mean_deg[count - 1, axis] += samples[i, 1 + axis]
    for run in range(count):
        for axis in range(2):
            mean_deg[run, axis] /= last[run] + 1 - first[run]
    return first[:count], last[:count], mean_deg[:count]
