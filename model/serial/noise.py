"""Every random number that runs of the serial model use. None depends on gaze.

Drawing millions of normal numbers would take longer than tracking. So they are read from one fixed table, at
random places: a group of 16 runs shares a place, and each of its runs reads the next number along.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.stimulus import MAX_OBJECTS, FloatArray
from model.tracking import Seed

GROUP_RUNS = 16
PLACES = 2**15
DRIFT, POSITION, VELOCITY, LABEL, LANDING, REACH, DURATION, GOAL, APPEARANCE = 0, 2, 4, 6, 7, 9, 10, 11, 12
"""The rows of a place. Those for x and y take two, and APPEARANCE one for each object."""
VIGILANCE, LAPSE, LEAN, GRIP = 0, 2, 3, 4
"""The columns of a run's luck. VIGILANCE takes two. GRIP has one for each object, and so have the guesses."""


class Noise(NamedTuple):
    """For whole groups of runs."""

    table: NDArray[np.float32]
    """Standard normal numbers. Row k of a place begins at place + GROUP_RUNS × k."""
    places: NDArray[np.int32]
    """(groups, ticks, 2 hemifields). The answer takes those of tick 0."""
    luck: FloatArray
    """(runs, columns): uniform numbers that are drawn once for each run."""


@functools.cache
def normal_table() -> NDArray[np.float32]:
    numbers = np.random.default_rng(0).standard_normal(PLACES + GROUP_RUNS * (APPEARANCE + MAX_OBJECTS + 1))
    return ((numbers - numbers.mean()) / numbers.std()).astype(np.float32)


def draw(seed: Seed, groups: range, ticks: int, objects: int) -> Noise:
    """A group's numbers do not depend on which others are drawn."""
    uniform = np.empty((len(groups), GROUP_RUNS * (GRIP + 2 * objects) + 2 * ticks))
    bits = np.random.PCG64(seed)
    np.random.Generator(bits.advance(groups.start * uniform.shape[1]) if groups.start else bits).random(
        out=uniform
    )
    places = (uniform[:, -2 * ticks :] * PLACES).astype(np.int32).reshape(len(groups), ticks, 2)
    return Noise(
        normal_table(), places, uniform[:, : -2 * ticks].reshape(len(groups) * GROUP_RUNS, -1).copy()
    )
