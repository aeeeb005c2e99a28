"""Rows that repeat an eye tracker's last sample, as when it is logged on every frame or has stalled.

Left in, they pass for an eye without noise, and each new sample then passes for a saccade.
"""

import functools
import math

import numpy as np

from calibration.arrays import FloatArray
from calibration.compilation import routine
from calibration.trace import GazeTrace

_LONGEST_SAMPLE_S = 0.045  # The slowest eye trackers take 33 ms. No fixation is as short as this.
_SURE_SDS = 3.0  # Chance goes so far about once in 700 tries.


@functools.lru_cache(maxsize=4)
def without_repeats(trace: GazeTrace) -> GazeTrace:
    """Each of the eye tracker's samples once. The trace itself if its repeats may be true positions."""
    if not _repeats_are_stale(trace.xy_deg, trace.interval_s):
        return trace
    rows = np.flatnonzero(np.append(True, (trace.xy_deg[1:] != trace.xy_deg[:-1]).any(axis=1)))
    # At uneven ratios, a sample that was logged late lasts a row less. Move it towards its neighbours' mean.
    lengths = np.diff(rows, append=len(trace.time_s))
    shift_s = np.sign(np.diff(lengths, prepend=lengths[0])) * trace.interval_s / 3
    # Lost rows come at the log's rate. Only the outermost stay, to show where the trace begins and ends.
    kept = np.isfinite(trace.xy_deg[rows, 0] + trace.xy_deg[rows, 1])
    kept[[0, -1]] = True
    time_s = np.sort(trace.time_s[rows] + shift_s)
    return GazeTrace(time_s[kept], trace.xy_deg[rows[kept]], trace.fixations, trace.blinks_s)


@routine
def _repeats_are_stale(xy_deg: FloatArray, interval_s: float) -> bool:
    """Whether neither rounding nor gaze that truly holds, as a mouse does, explains the repeats."""
    repeats = moves = one_axis = switches = turns = turns_back = hold = longest = 0
    last_x = last_y = 0.0
    for i in range(1, len(xy_deg)):
        dx, dy = xy_deg[i, 0] - xy_deg[i - 1, 0], xy_deg[i, 1] - xy_deg[i - 1, 1]
        if not np.isfinite(dx + dy):
            continue
        if dx == 0 and dy == 0:
            repeats, hold, longest = repeats + 1, hold + 1, max(longest, hold + 1)
            continue
        brief = (hold + 1) * interval_s < _LONGEST_SAMPLE_S
        moves, one_axis, switches = moves + 1, one_axis + (dx * dy == 0), switches + 2 * (hold > 0)
        turns, turns_back = turns + brief, turns_back + (brief & (dx * last_x + dy * last_y < 0))
        last_x, last_y, hold = dx, dy, 0
    # If rounding repeats each axis with chance p, just one repeats with 2p(1 - p). That is never the
    # rarest case, since both repeat with p² and neither with (1 - p)².
    if one_axis >= min(repeats, moves - one_axis):
        return False
    # Noise mostly turns back from one sample to the next (a sign test), and an eye with noise never holds.
    noisy = 2 * turns_back - turns > _SURE_SDS * math.sqrt(turns)
    # A clock spreads its repeats more evenly than chance does (a runs test).
    steps = repeats + moves
    clocked = switches > 2 * repeats * moves / steps * (1 + _SURE_SDS / math.sqrt(steps))
    # A mouse has a clock too, but it rests for longer than an eye tracker that misses a sample.
    rests = max(steps / moves, longest / 2) * interval_s >= _LONGEST_SAMPLE_S
    return noisy or (clocked and not rests)
