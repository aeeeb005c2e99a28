"""What the compiled loop knows about its settings, the detections and the tracks.

Lengths are model pixels and time is counted in steps. A box is (x, y, aspect, height), by its centre.
The living tracks stand in *columns*, oldest first, and a *block* of `LANES` columns is worked on at once.
"""

import mmap
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.assignment import Workspace, workspace
from model.lanes import LANES, Lanes, empty_aligned
from model.stimulus import FloatArray, IntArray

Record = Any
Records = NDArray[np.void]

X, Y, ASPECT, HEIGHT = range(4)
NOBODY = -1


def _record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


FOVEA = _record(("at_gaze", float), ("per_px", float))
"""A noise variance that grows linearly with the distance from gaze."""

PROCESS_NOISE = _record(("value", float), ("velocity", float))
"""The entries of Q for one of a box's numbers."""

SETTINGS = _record(
    ("position_noise", FOVEA),
    ("appearance_noise", FOVEA),
    ("variance_floor", float),
    ("noise_follows_track", bool),
    ("place_process_noise", PROCESS_NOISE),
    ("aspect_process_noise", PROCESS_NOISE),
    ("appearance_weight", float),
    ("gate", float),
    ("lifetime_steps", np.int64),
)

DETECTION = _record(
    ("slot", np.int64),  # its place in the step's input
    ("box", np.float32, 4),
    ("position_variance", np.float32),
    ("appearance_variance", np.float32),  # with the floor
    ("squared_norm", np.float32),  # of its embedding
)

TRACK = _record(
    ("identity", np.int64),  # counts up in order of birth
    ("last_seen", np.int64),
    ("remembered", np.int64),  # how many embeddings its memory holds
    ("newest", np.int64),  # where the last one is: the memory is a ring
    ("unmeasured", np.int64),  # how many of the newest have no `separations` yet
    ("total_precision", float),
    ("largest_squared_norm", float),
)


class Box(NamedTuple):
    """One for each column of a block."""

    x: Lanes
    y: Lanes
    aspect: Lanes
    height: Lanes


class Covariance(NamedTuple):
    """The 2 × 2 covariance of one of a box's numbers and its velocity."""

    value: Lanes
    cross: Lanes
    velocity: Lanes


class Filters(NamedTuple):
    """The Kalman filters of the tracks, each array (blocks, fields, LANES)."""

    box: FloatArray
    velocity: FloatArray
    place_covariance: FloatArray
    """Of x, of y and of height: the three are always equal."""
    aspect_covariance: FloatArray


class Memory(NamedTuple):
    """The embeddings that are in view, and those that the tracks remember, each filled up with zeros."""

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
    """(memory + 2, memory): room for one likelihood's matrix, a row of ones, and a last row of distances."""


class Costs(NamedTuple):
    """One step's assignment problem: a row for each detection, a column for each living track."""

    value: FloatArray
    is_bound: FloatArray
    """1 where `value` is only a lower bound so far."""
    position_variance: FloatArray
    """R of Appendix A, for each pair: the variance that the model expects of the observation."""
    appearance_variance: FloatArray
    column_of_row: IntArray
    solver: Workspace


class State(NamedTuple):
    """Everything that a run writes to as it goes. Each thread needs its own."""

    detections: Records
    tracks: Records
    order: IntArray
    """Indices into `tracks` and `memory`: one for each column, and then the free ones."""
    filters: Filters
    given: FloatArray
    """(blocks, 4, LANES): the box that each column was last assigned."""
    given_variance: FloatArray
    """(columns,): its R, or -1 if the column has no detection at this step."""
    memory: Memory
    costs: Costs


def new_state(detections: int, tracks: int, memory: int, dimensions: int) -> State:
    """Room for this many detections a step and this many living tracks, which must be no fewer."""
    blocks, make = -(-tracks // LANES), _in_small_pages if tracks > detections else np.zeros
    value, is_bound, position, appearance = _zeros(4, detections, tracks, make=make)
    return State(
        np.zeros(detections, DETECTION),
        np.zeros(tracks, TRACK),
        np.arange(tracks),
        Filters(*(_zeros(blocks, len(each._fields), LANES) for each in (Box, Box, Covariance, Covariance))),
        _zeros(blocks, len(Box._fields), LANES),
        _zeros(tracks),
        Memory(
            _zeros(detections, dimensions),
            _zeros(tracks, memory, dimensions),
            _zeros(tracks, dimensions),
            np.empty((tracks, memory)),
            _zeros(tracks, memory, memory),
            _zeros(memory + 2, memory),
        ),
        Costs(value, is_bound, position, appearance, np.empty(detections, np.int32), workspace(tracks)),
    )


def _zeros(*shape: int, make: Callable[..., Any] = np.zeros) -> FloatArray:
    """With the last axis lengthened to whole sets of lanes. Room that is never used takes no memory."""
    return empty_aligned(*shape[:-1], -(-shape[-1] // LANES) * LANES, make=make)


def _in_small_pages(size: int, kind: type[np.generic]) -> NDArray[Any]:
    """As `np.zeros`, which asks for pages of 2 MB. Using just the start of each long row would fill them."""
    return np.frombuffer(mmap.mmap(-1, size * np.dtype(kind).itemsize), kind)
