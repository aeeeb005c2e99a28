"""What the compiled loop keeps and is given. A record holds one `Lanes` value in each field."""

import functools
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from model.compilation import inlined
from model.kalman import Filter
from model.lanes import Lanes, Number, records
from model.serial.settings import SerialSettings
from model.stimulus import FloatArray

_NUMBERS = [name for name, field in SerialSettings.model_fields.items() if field.annotation is float]
Terms = namedtuple("Terms", [*_NUMBERS, "dt"])  # type: ignore[misc]
"""The parameters on one trial, with the load allowed for, and the length of a tick."""


@functools.lru_cache(maxsize=1024)
def terms_of(model: SerialSettings, load: int, dt: float) -> Terms:
    values = {name: float(getattr(model, name)) for name in _NUMBERS}
    values["appearance_sensitivity"] /= (load / 3) ** model.appearance_load_exponent
    return Terms(*map(np.float32, (*values.values(), dt)))


class Hold(NamedTuple):
    """What attention knows of a target besides its motion. Most of it dates from the last visit."""

    object: Lanes
    """The one that it then took for the target."""
    waited: Lanes
    """Ticks since."""
    speed_squared: Lanes
    demand: Lanes
    risk: Lanes
    """From 0 to 1: how near the next best object was, for this speed."""
    behind: Lanes
    """1 while it is known to be hidden."""


class Slot(NamedTuple):
    grip: Lanes
    """An exponential random number, less every hazard so far. At zero the target is forgotten."""
    label: Lanes
    """The target for which this filter answers."""


class Mind(NamedTuple):
    """A run's state of alertness."""

    slackness: Lanes
    """Multiplies noise and forgetting: the trial's luck, over skill."""
    lapse_tick: Lanes


class Gaze(NamedTuple):
    """Of a run that looks for itself."""

    x: Lanes
    y: Lanes
    fixation: Lanes
    """Its number."""
    due_s: Lanes
    """The time of the next saccade."""
    followed: Lanes
    """The goal of the last."""


_FILTER, _HOLD, _SLOT, _MIND = (len(record._fields) for record in (Filter, Hold, Slot, Mind))


def state_rows(load: int, objects: int) -> int:
    """A block of LANES runs keeps all its records in one array (rows, LANES)."""
    return _MIND + load * (_FILTER + _HOLD + _SLOT) + objects


@inlined
def records_in(state: FloatArray, load: int) -> tuple[Any, ...]:
    """Views of a block's state: a Filter, Hold and Slot for each target, an age for each object, one Mind.

    An age is the ticks for which the object has been in view. From 2 on it is seen.
    """
    holds, slots, ages = load * _FILTER, load * (_FILTER + _HOLD), load * (_FILTER + _HOLD + _SLOT)
    return (
        records(Filter, state[:holds]),
        records(Hold, state[holds:slots]),
        records(Slot, state[slots:ages]),
        records(Number, state[ages:-_MIND]),
        records(Mind, state[-_MIND:]),
    )


class Eyes(NamedTuple):
    """For runs that choose their own gaze."""

    path: FloatArray
    """(blocks, ticks, fields of Gaze, LANES). It has no blocks where gaze is given."""
    places: FloatArray
    """(LANES, REMEMBERED, 2)."""
    targets: FloatArray
    others: FloatArray
    goals: FloatArray
    """These three are room for `fill_goals`."""
    mask_deg: float
    """The radius of a window, minus that of a scotoma, or 0."""
