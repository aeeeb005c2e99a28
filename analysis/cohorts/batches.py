"""Trials of one shape, stacked into arrays, so that a measure is as quick on many scenes as on few."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from analysis.cohorts.cohort import rows_by
from calibration.frames import FrameGaze
from model.compilation import kernel
from model.cores import in_parts, map_threads
from stimuli.scene import FloatArray, IntArray, Scene

Result = TypeVar("Result")

_POSITIONS_AT_ONCE = 400_000
"""In trials × objects × frames. More would not stay in the processor's cache."""


class Batch(NamedTuple):
    """Trials with gaze, whose scenes have the same frame times and as many objects and targets."""

    rows: IntArray
    """(trials,)."""
    gazes: list[FrameGaze]
    gaze_deg: NDArray[np.float32]
    """(2, trials, frames): x and y."""
    shown: IntArray
    """(trials,): the place of each one's scene in the fields below."""
    scenes: list[Scene]
    xy_deg: NDArray[np.float32]
    """(2, scenes, objects, frames)."""
    is_target: NDArray[np.bool_]
    """(scenes, objects)."""

    @property
    def load(self) -> int:
        return self.scenes[0].load

    @property
    def time_s(self) -> FloatArray:
        return self.scenes[0].time_s

    def of_kind(self, *, targets: bool) -> NDArray[np.float32]:
        """`xy_deg` of the targets, or of the nontargets."""
        _, scenes, objects, frames = self.xy_deg.shape
        count = self.load if targets else objects - self.load
        return self.xy_deg[:, self.is_target == targets].reshape(2, scenes, count, frames)

    def from_gaze_deg(self, xy_deg: FloatArray, frames: slice = slice(None)) -> FloatArray:
        """(trials, points, frames): the distances to points (2, scenes, points, frames)."""
        xy_deg, gaze_deg = (np.ascontiguousarray(each[..., frames]) for each in (xy_deg, self.gaze_deg))
        away_deg = np.empty((len(self.rows), *xy_deg.shape[2:]), np.float32)
        _distances(xy_deg, self.shown, gaze_deg, away_deg)
        return away_deg


@kernel
def _distances(xy_deg: FloatArray, shown: IntArray, gaze_deg: FloatArray, away_deg: FloatArray) -> None:
    for trial, scene in enumerate(shown):
        for point in range(away_deg.shape[1]):
            for frame in range(away_deg.shape[2]):
                x = xy_deg[0, scene, point, frame] - gaze_deg[0, trial, frame]
                y = xy_deg[1, scene, point, frame] - gaze_deg[1, trial, frame]
                away_deg[trial, point, frame] = np.sqrt(x * x + y * y)


def lengths(xy: FloatArray) -> FloatArray:
    """Of vectors (2, ...)."""
    return np.sqrt(np.einsum("d...,d...->...", xy, xy))


def map_batches(
    work: Callable[[Batch], Result],
    shown: Sequence[str],
    gazes: Sequence[FrameGaze | None],
    scenes: Mapping[str, Scene],
) -> list[Result]:
    """`work` on all trials that have gaze and targets. `shown` has each one's scene."""

    def on(rows: list[int]) -> Result:
        own = [gaze for row in rows if (gaze := gazes[row])]
        places = {name: place for place, name in enumerate(dict.fromkeys(shown[row] for row in rows))}
        seen = [scenes[name] for name in places]
        return work(
            Batch(
                np.array(rows),
                own,
                _stacked([gaze.xy_deg for gaze in own]),
                np.array([places[shown[row]] for row in rows]),
                seen,
                _stacked([scene.xy_deg for scene in seen]),
                np.array([scene.is_target for scene in seen]),
            )
        )

    alike: dict[tuple[bytes, int, int], list[int]] = {}
    for name, rows in rows_by(shown).items():
        if (scene := scenes[name]).load:
            shape = scene.time_s.tobytes(), len(scene.is_target), scene.load
            alike.setdefault(shape, []).extend(row for row in rows.tolist() if gazes[row])
    parts = []
    for usable in filter(None, alike.values()):
        size = max(1, 2 * _POSITIONS_AT_ONCE // scenes[shown[usable[0]]].xy_deg.size)
        parts += in_parts(usable, size)
    return map_threads(on, parts, None)


def _stacked(paths_deg: Sequence[FloatArray]) -> NDArray[np.float32]:
    """From arrays (frames, ..., 2) to one of (2, arrays, ..., frames)."""
    stack = np.empty((2, len(paths_deg), *paths_deg[0].T.shape[1:]), np.float32)
    for place, path_deg in enumerate(paths_deg):
        stack[:, place] = path_deg.T
    return stack
