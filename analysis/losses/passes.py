"""The close passes of a scene: each stretch of time that a target spends near another object."""

import math
from typing import NamedTuple

import numpy as np

from model.compilation import kernel
from model.stimulus import FloatArray, IntArray
from stimuli.scene import Scene

CLOSE_GAP_DEG = 1.5
"""Two objects are close while the gap between their edges is smaller than this."""
_USUAL_PASSES = 100


class Passes(NamedTuple):
    """Arrays (passes,), in order of time. Two targets that pass each other count once for each."""

    target: IntArray
    other: IntArray
    frame: IntArray
    """That on which the two are closest."""
    before_s: FloatArray
    """The last moment at which they are still apart, or the scene's first."""
    after_s: FloatArray
    """The first at which they are apart again, or the scene's last."""
    distance_deg: FloatArray
    """From centre to centre, on `frame`."""
    relative_speed_deg_s: FloatArray
    """Of one as seen from the other, averaged over the pass, since a bounce cancels it for a moment."""


def close_passes(scene: Scene) -> Passes:
    """Objects count whether or not they can be seen."""
    xy_deg, time_s = np.ascontiguousarray(scene.xy_deg, np.float32), scene.time_s
    radius_deg, targets = scene.size_deg.sum(axis=1) / 4, np.flatnonzero(scene.is_target)
    room, count = 0, _USUAL_PASSES
    while count > room:
        room, places, lengths_deg = count, np.empty((count, 5), np.intp), np.empty((count, 2))
        count = _find_passes(xy_deg, radius_deg, targets, places, lengths_deg)
    order = places[:count, 2].argsort(kind="stable")
    (target, other, frame, before, after), (closest_deg, way_deg) = places[order].T, lengths_deg[order].T
    before_s, after_s = time_s[before], time_s[after]
    return Passes(target, other, frame, before_s, after_s, closest_deg, way_deg / (after_s - before_s))


@kernel
def _find_passes(
    xy_deg: FloatArray, radius_deg: FloatArray, targets: IntArray, places: IntArray, lengths_deg: FloatArray
) -> int:
    """How many passes the paths (frames, objects, 2) have. The last two get a row for as many as fit.

    places: the two objects, and the frames closest, before and after. lengths_deg: the least distance, and
    the way that one went as seen from the other.
    """
    (frames, objects, _), count = xy_deg.shape, 0
    for target in targets:
        for other in range(objects):
            close_deg = CLOSE_GAP_DEG + radius_deg[target] + radius_deg[other] if other != target else 0
            least, way_deg, closest, before, was_close = np.inf, 0.0, 0, 0, False
            last_x = last_y = np.float32(0)
            for frame in range(frames):
                x = xy_deg[frame, target, 0] - xy_deg[frame, other, 0]
                y = xy_deg[frame, target, 1] - xy_deg[frame, other, 1]
                squared = x * x + y * y
                is_close = squared < close_deg**2
                if is_close and not was_close:
                    least, way_deg, before = np.inf, 0.0, max(frame - 1, 0)
                if (is_close or was_close) and frame:
                    way_deg += math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2)
                if is_close and squared < least:
                    least, closest = squared, frame
                if (is_close and frame == frames - 1) or (was_close and not is_close):
                    if count < len(places):
                        places[count] = target, other, closest, before, frame
                        lengths_deg[count] = math.sqrt(least), way_deg
                    count += 1
                last_x, last_y, was_close = x, y, is_close
    return count
