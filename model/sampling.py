"""From a stimulus's frames to a model's steps."""

import numpy as np
from numpy.typing import NDArray

from model.compilation import kernel

Floats = NDArray[np.floating]
Truths = NDArray[np.bool_]


def between_frames(xy_deg: Floats, shown: Truths, frames: Floats) -> tuple[Floats, Truths]:
    """Positions (steps, objects, 2) at these fractional frames, and which objects are visible at each.

    `shown` is (frames, objects), or empty if all always are. A hidden object stays where it was last shown,
    until the last step shows it at its end.
    """
    shape = len(frames), xy_deg.shape[1]
    seen_deg, visible = np.empty((*shape, 2)), np.empty(shape, bool)
    _fill(np.ascontiguousarray(xy_deg), np.ascontiguousarray(shown), frames, seen_deg, visible)
    return seen_deg, visible


@kernel
def _fill(xy_deg: Floats, shown: Truths, frames: Floats, seen_deg: Floats, visible: Truths) -> None:
    last = len(xy_deg) - 1
    for m in range(xy_deg.shape[1]):
        reached = last_shown = 0
        for step, frame in enumerate(frames):
            before = min(max(int(frame), 0), last - 1)
            start, end, weight, seen = before, before + 1, frame - before, True
            if len(shown):
                if before < reached:
                    reached = last_shown = 0
                while reached < before:
                    reached += 1
                    last_shown = reached if shown[reached, m] else last_shown
                start, end = last_shown, end if shown[end, m] else last_shown
                # A step that is on a frame, but for rounding, needs only that frame.
                seen = shown[before + (weight > 1 - 5e-7), m] and shown[before + (weight > 5e-7), m]
                if step == len(frames) - 1 and not seen:
                    start, end, weight, seen = last, last, 0.0, True
            visible[step, m] = seen
            for axis in range(2):
                seen_deg[step, m, axis] = (
                    xy_deg[start, m, axis] * (1 - weight) + xy_deg[end, m, axis] * weight
                )
