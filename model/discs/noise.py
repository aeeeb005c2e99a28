"""Every random number that runs of the disc model use. None depends on the gaze or the parameters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model.lanes import LANES, empty_lanes
from model.normal import normal_pairs
from model.stimulus import FloatArray
from model.tracking import Seed

STREAM_RUNS = 16
"""So many runs share a stream of random numbers, on any processor."""


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise for whole blocks of runs. It serves any trial with this many steps and objects, or fewer."""

    runs: int
    normal: NDArray[np.float32]
    """(blocks, steps, objects, 2, LANES): standard normal errors of observation; 0 past the last run."""
    priority: FloatArray
    """(blocks × LANES, objects): uniform. Decides which targets are kept within a capacity."""
    patience: FloatArray
    """(blocks × LANES, objects): uniform. Sets when each target is dropped."""
    guess: FloatArray
    """(blocks × LANES, objects): uniform. Objects with low values are guessed first."""
    extra_slot: FloatArray
    """(blocks × LANES, 1): uniform. Decides whether a fractional capacity rounds up."""
    lapse: FloatArray
    """(blocks × LANES, 1): uniform. Decides whether the run has a lapse, and when."""


def draw_noise(seed: Seed, runs: int, steps: int, objects: int, first_run: int = 0) -> Noise:
    """The noise of `runs` runs, from a multiple of `STREAM_RUNS` on. A run's does not depend on `runs`."""
    blocks = -(-runs // LANES)
    normal = empty_lanes(blocks, steps, objects, 2)
    if runs % LANES:
        normal[-1] = 0
    uniform = np.empty((-(-runs // STREAM_RUNS), STREAM_RUNS, 3 * objects + 2))
    for number, first in enumerate(range(0, runs, STREAM_RUNS)):
        stream = np.random.SeedSequence(seed, spawn_key=[(first_run + first) // STREAM_RUNS])
        rng = np.random.Generator(np.random.SFC64(stream))
        rng.random(out=uniform[number])
        used = min(STREAM_RUNS, runs - first)
        draws = normal_pairs(rng, used, steps * objects).reshape(used, 2, steps, objects)
        for run in range(0, used, LANES):
            block = draws[run : run + LANES]
            normal[(first + run) // LANES, ..., : len(block)] = block.transpose(2, 3, 1, 0)
    by_run = uniform.reshape(-1, uniform.shape[2])[: blocks * LANES]
    priority, patience, guess = (by_run[:, k * objects : (k + 1) * objects] for k in range(3))
    return Noise(runs, normal, priority, patience, guess, by_run[:, -2:-1], by_run[:, -1:])
