"""What the compiled loop keeps. A record holds one `Lanes` value in each field."""

import functools
import math
import threading
from typing import Any, NamedTuple

import numpy as np

from model.compilation import inlined, kernel
from model.discs.attention import Hold
from model.discs.matching import Observation, Point, Room, room_for
from model.lanes import LANES, Lanes, empty_lanes, full, only, records, where
from model.stimulus import FloatArray, IntArray


class Filter(NamedTuple):
    """The belief about one target. x and y have the same 2 × 2 covariance, so P is three numbers."""

    x: Lanes
    y: Lanes
    vx: Lanes
    vy: Lanes
    position_variance: Lanes
    covariance: Lanes
    velocity_variance: Lanes
    drop_step: Lanes
    """When it gives up, which in the published model is never. From then on its position is NaN."""


_FILTER, _HELD, _HOLD, _POINT = (len(record._fields) for record in (Filter, Observation, Hold, Point))


def state_rows(load: int, objects: int) -> int:
    """A block of LANES runs keeps all its records in one array (rows, LANES)."""
    return load * (_FILTER + _HELD + _HOLD) + objects * _POINT


def object_rows(load: int) -> slice:
    """The rows of the object that each filter was last given. NaN for none: it coasts, or has given up."""
    return slice(load * _FILTER + Observation._fields.index("object"), load * (_FILTER + _HELD), _HELD)


@inlined
def records_in(state: FloatArray, load: int) -> tuple[Any, ...]:
    """Views of a block's state: each target's Filter, last Observation and Hold, and each object as seen."""
    assigned, holds, seen = load * _FILTER, load * (_FILTER + _HELD), load * (_FILTER + _HELD + _HOLD)
    return (
        records(Filter, state[:assigned]),
        records(Observation, state[assigned:holds]),
        records(Hold, state[holds:seen]),
        records(Point, state[seen:]),
    )


@kernel
def fill_start(
    state: FloatArray,
    xy_deg: FloatArray,
    velocity: FloatArray,
    velocity_variance: float,
    targets: IntArray,
    drop_step: IntArray,
    patience: FloatArray,
) -> None:
    """Put each filter on its target, in every run of state (blocks, rows, LANES).

    xy_deg and velocity are (objects, 2). drop_step and patience are (runs, targets).
    """
    zero = full(0)
    for block in range(len(state)):
        filters, assigned, holds, seen = records_in(state[block], len(targets))
        for m in range(len(seen)):
            seen[m] = Point(full(xy_deg[m, 0]), full(xy_deg[m, 1]))
        for i, m in enumerate(targets):
            dropped = grip = zero
            for run in range(LANES):
                dropped = where(only(run), drop_step[block * LANES + run, i], dropped)
                grip = where(only(run), -math.log1p(-patience[block * LANES + run, i]), grip)
            (x, y), vx, vy = seen[m], full(velocity[m, 0]), full(velocity[m, 1])
            filters[i] = Filter(x, y, vx, vy, zero, zero, full(velocity_variance), dropped)
            assigned[i], holds[i] = Observation(x, y, zero, full(m)), Hold(grip, zero)


class Scratch(NamedTuple):
    """Room to work in, since compiled code cannot allocate it."""

    objects: FloatArray
    seen_before: FloatArray
    expected: FloatArray
    given: FloatArray
    matching: Room


def scratch(targets: int, objects: int) -> Scratch:
    """This thread's own. It is kept, since making it takes as long as a short trial does."""
    return _scratch(targets, objects, threading.get_ident())


@functools.lru_cache(maxsize=256)
def _scratch(targets: int, objects: int, _thread: int) -> Scratch:
    return Scratch(
        np.arange(objects, dtype=np.float32),
        empty_lanes(objects, len(Point._fields)),
        empty_lanes(targets, len(Point._fields)),
        empty_lanes(targets, len(Observation._fields)),
        room_for(targets, objects),
    )
