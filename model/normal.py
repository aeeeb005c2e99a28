"""Standard normal noise for both trackers, which need a great deal of it."""

import numpy as np
from numpy.typing import NDArray


def normal_pairs(rng: np.random.Generator, rows: int, pairs: int) -> NDArray[np.float32]:
    """(rows, 2, pairs) independent numbers. A row does not depend on how many follow it.

    This is the Box-Muller transform, which NumPy computes three times as fast as its own normal numbers.
    """
    # As rng.random(dtype=np.float32), in half the time: 24 bits from each half of a raw number.
    bits = rng.bit_generator.random_raw(rows * pairs).view(np.uint32)
    bits >>= 8
    numbers = bits.view(np.int32).astype(np.float32).reshape(rows, 2, pairs)
    numbers *= 2.0**-24
    radius = 1 - numbers[:, :1]
    np.log(radius, out=radius)
    radius *= -2
    np.sqrt(radius, out=radius)
    numbers[:, 1] *= 2 * np.pi
    np.cos(numbers[:, 1], out=numbers[:, 0])
    np.sin(numbers[:, 1], out=numbers[:, 1])
    numbers *= radius
    return numbers
