"""What the compiled loop knows about its settings, a detection and a track, as NumPy records.

Lengths are model pixels and time is counted in steps. A box is (x, y, aspect, height), by its centre.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.assignment import Workspace, workspace
from model.lanes import empty_aligned
from model.stimulus import FloatArray, IntArray

Record = Any
Records = NDArray[np.void]

X, Y, ASPECT, HEIGHT = range(4)
NOBODY = -1


def _record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


FOVEA = _record(("at_gaze", float), ("per_px", float))
"""A noise variance that grows linearly with the distance from gaze."""

COVARIANCE = _record(("value", float), ("cross", float), ("velocity", float))
"""The 2 × 2 covariance of one of a box's numbers and its velocity."""

NOISE = _record(("position", float), ("appearance", float), ("log_appearance", float))
"""R of Appendix A: the variance that the model expects of an observation."""

SETTINGS = _record(
    ("position_noise", FOVEA),
    ("appearance_noise", FOVEA),
    ("variance_floor", float),
    ("noise_follows_track", bool),
    ("place_process_noise", COVARIANCE),
    ("aspect_process_noise", COVARIANCE),
    ("appearance_weight", float),
    ("gate", float),
    ("lifetime_steps", np.int64),
)

DETECTION = _record(
    ("slot", np.int64),  # its place in the step's input
    ("box", float, 4),
    ("noise", NOISE),
    ("squared_norm", float),  # of its embedding
)

TRACK = _record(
    ("identity", np.int64),  # counts up in order of birth
    ("last_seen", np.int64),
    ("box", float, 4),
    ("velocity", float, 4),
    ("place_covariance", COVARIANCE),  # of x, of y and of height: the three are always equal
    ("aspect_covariance", COVARIANCE),
    ("noise", NOISE),
    ("remembered", np.int64),  # how many embeddings its memory holds
    ("newest", np.int64),  # where the last one is: the memory is a ring
    ("total_precision", float),
    ("largest_squared_norm", float),
)


class Memory(NamedTuple):
    """The embeddings that are in view, and those that the tracks remember."""

    seen: FloatArray
    """(detections, dimensions)."""
    embeddings: FloatArray
    """(tracks, memory, dimensions)."""
    means: FloatArray
    """(tracks, dimensions): weighted by the precisions."""
    precisions: FloatArray
    """(tracks, memory)."""
    separations: FloatArray
    """(tracks, memory, memory): squared distances between a track's embeddings, kept once worked out."""
    system: FloatArray
    """(memory + 2, memory): room for one likelihood's linear system."""


class Costs(NamedTuple):
    """One step's assignment problem: a row for each detection, a column for each living track."""

    value: FloatArray
    is_bound: NDArray[np.bool_]
    """Where `value` is only a lower bound so far."""
    column_of_row: IntArray
    solver: Workspace


class State(NamedTuple):
    """Everything that a run writes to as it goes. Each thread needs its own."""

    detections: Records
    tracks: Records
    order: IntArray
    """Indices into `tracks`: the living ones first, oldest first, and then the free ones."""
    memory: Memory
    costs: Costs


def new_state(detections: int, tracks: int, memory: int, dimensions: int) -> State:
    """Room for this many detections a step and this many living tracks, which must be no fewer."""
    rows = empty_aligned(detections + tracks * (memory + 1), dimensions)
    rows[:] = 0
    return State(
        np.zeros(detections, DETECTION),
        np.zeros(tracks, TRACK),
        np.arange(tracks),
        Memory(
            rows[:detections],
            rows[detections : detections + tracks * memory].reshape(tracks, memory, dimensions),
            rows[detections + tracks * memory :],
            np.empty((tracks, memory)),
            np.empty((tracks, memory, memory)),
            np.empty((memory + 2, memory)),
        ),
        Costs(
            np.empty((detections, tracks)),
            np.empty((detections, tracks), bool),
            np.empty(detections, np.int32),
            workspace(tracks),
        ),
    )
