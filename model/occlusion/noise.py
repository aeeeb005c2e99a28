"""Everything random in a call of the model. It depends on the seed and on shapes, never on gaze."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from model.normal import normal_pairs
from model.occlusion.loop import Noise, View
from model.stimulus import FloatArray, IntArray
from model.tracking import Seed, hashable

_MOST_KEPT = 500_000
"""Numbers in one run. The noise of 32 such runs is kept, since a fit tracks each person's values on it."""


def draw_noise(view: View, seed: Seed, run: int) -> Noise:
    """One run's noise, from a stream of its own."""
    steps, slots, dimensions = view.embeddings.shape
    draw = _recent if steps * slots * (3 + dimensions) <= _MOST_KEPT else _drawn
    return draw(steps, slots, dimensions, hashable(seed), int(run))


def _drawn(steps: int, slots: int, dimensions: int, seed: Seed, run: int) -> Noise:
    random = np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(run,))))
    position = _standard_normal(random, (steps, slots, 3))
    return Noise(position, _standard_normal(random, (steps, slots, dimensions)))


_recent = lru_cache(maxsize=32)(_drawn)


def draw_choices(seed: Seed, runs: int, levels: int, objects: int) -> tuple[IntArray, FloatArray]:
    """Each run's noise level (runs,), and the order in which it would guess the objects (runs, objects)."""
    random = np.random.default_rng(seed)
    # A random first level keeps the mean unbiased when the runs do not divide evenly, as with a single run.
    first_level = int(random.random() * levels)
    return (first_level + np.arange(runs)) % levels, random.random((runs, objects))


def _standard_normal(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float32]:
    size = math.prod(shape)
    return normal_pairs(random, 1, -(-size // 2)).ravel()[:size].reshape(shape)
