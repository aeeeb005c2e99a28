"""Standard normal noise for the models, which need a great deal of it."""

import math

import numpy as np
from numpy.typing import NDArray

from model.compilation import inlined, kernel
from model.lanes import LANES, Lanes, empty_aligned, full, load, log, product_plus, sqrt, store
from model.stimulus import FloatArray, IntArray


def normal_pairs(rng: np.random.Generator, rows: int, pairs: int) -> NDArray[np.float32]:
    """(rows, 2, pairs) independent numbers, as a view. A row does not depend on how many follow it."""
    bits = rng.bit_generator.random_raw(rows * pairs).view(np.uint32).reshape(rows, 2, pairs)
    numbers = empty_aligned(rows, 2, -(-pairs // LANES) * LANES)
    _box_muller(bits, numbers)
    return numbers[..., :pairs]


@kernel
def _box_muller(bits: IntArray, numbers: FloatArray) -> None:
    """Each pair of uniform numbers gives a radius and an angle, and so two normal ones."""
    rows, _, pairs = bits.shape
    for row in range(rows):
        first, second = numbers[row, 0], numbers[row, 1]
        for k in range(pairs):  # As rng.random(dtype=np.float32): 24 bits from each half of a raw number.
            first[k] = np.float32(np.int32(bits[row, 0, k] >> 8)) * np.float32(2.0**-24)
            second[k] = np.float32(np.int32(bits[row, 1, k] >> 8)) * np.float32(2.0**-24)
        for at in range(0, pairs, LANES):
            radius = sqrt(-2 * log(1 - load(first, at)))
            sine, cosine = _sine_and_cosine((load(second, at) - 0.5) * math.pi)
            # They are of half the angle less a quarter turn.
            store(first, at, radius * (sine - cosine) * (sine + cosine))
            store(second, at, radius * -2 * sine * cosine)


@inlined
def _sine_and_cosine(x: Lanes) -> tuple[Lanes, Lanes]:
    """Taylor's series, which within a quarter turn of 0 are as exact as a float32."""
    sine = cosine = full(1)
    for k in range(12, 0, -2):
        sine = product_plus(sine, x * x * (-1 / (k * (k + 1))), 1)
        cosine = product_plus(cosine, x * x * (-1 / (k * (k - 1))), 1)
    return x * sine, cosine
