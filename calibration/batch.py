"""`gaze_per_frame` for many trials of one table of samples, in one compiled call that frees the GIL.

At 60 Hz, making a `GazeTrace` of a trial takes longer than reducing it. This makes none.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from calibration.arrays import BoolArray, FloatArray
from calibration.compilation import routine
from calibration.fixations import Thresholds, detect, thresholds_of
from calibration.frames import FrameGaze, Signal, fill_frames, follows_samples
from calibration.losses import between_samples
from calibration.settings import Parser

Samples = tuple[FloatArray, NDArray[np.float32], NDArray[np.float32]]
"""The columns time_s, x_deg and y_deg."""


def gazes_per_frame(
    samples: Samples,
    rows: Sequence[slice],
    frame_times_s: Sequence[np.ndarray],
    signal: Signal,
    parser: Parser,
    reach_deg: float,
) -> list[FrameGaze | None]:
    """Each trial's gaze, from its rows of `samples`. Those beyond `reach_deg` are lost.

    None where no frame has gaze, where times do not rise, and where most samples are beyond reach.
    """
    frame_time_s = np.concatenate(frame_times_s, dtype=np.float64)
    edges = np.cumsum([0, *map(len, frame_times_s)])
    gaze_deg, imputed = np.empty((len(frame_time_s), 2), np.float32), np.empty(len(frame_time_s), bool)
    spans = np.array([(own.start, own.stop) for own in rows], np.int64)
    settings = follows_samples(signal), thresholds_of(parser), float(reach_deg)
    found = _fill_trials(samples, spans, frame_time_s, edges, *settings, gaze_deg, imputed)
    frames = map(slice, edges[:-1].tolist(), edges[1:].tolist())
    return [
        FrameGaze(gaze_deg[own], imputed[own]) if has_gaze else None
        for own, has_gaze in zip(frames, found.tolist(), strict=True)
    ]


@routine
def _fill_trials(
    samples: Samples,
    spans: NDArray[np.int64],
    frame_time_s: FloatArray,
    edges: NDArray[np.int64],
    by_samples: bool,
    thresholds: Thresholds,
    reach_deg: float,
    gaze_deg: NDArray[np.float32],
    imputed: BoolArray,
) -> BoolArray:
    found = np.empty(len(spans), np.bool_)
    for trial in range(len(spans)):
        rows, frames = slice(spans[trial, 0], spans[trial, 1]), slice(edges[trial], edges[trial + 1])
        time_s, x_deg, y_deg = samples[0][rows], samples[1][rows], samples[2][rows]
        xy_deg, odd, within_less_beyond = np.empty((len(time_s), 2)), False, 0
        for i in range(len(time_s)):
            beyond = abs(x_deg[i]) > reach_deg or abs(y_deg[i]) > reach_deg
            xy_deg[i, 0], xy_deg[i, 1] = np.nan if beyond else x_deg[i], y_deg[i]
            within_less_beyond += np.isfinite(x_deg[i]) - 2 * beyond
            odd |= i > 0 and time_s[i] <= time_s[i - 1]
        odd |= within_less_beyond < 0
        found[trial] = not odd and fill_frames(
            (time_s, xy_deg),
            detect(time_s, xy_deg, thresholds),
            between_samples(time_s, xy_deg),
            False,
            by_samples,
            frame_time_s[frames],
            gaze_deg[frames],
            imputed[frames],
        )
    return found
