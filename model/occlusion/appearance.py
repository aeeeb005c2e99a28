"""A track's memory of embeddings, and the likelihood of a new one (Appendix A.2, and Eq. 11).

The belief is the mean m and covariance P of the K remembered embeddings o_k, with weights w_k that follow
their precisions and sum to 1. Embeddings are whitened, so a new one, o, has covariance S = P + r I about m.
Its negative log-likelihood is a part that every track shares, that of S = r I and o = m, plus a *surprise*

    (o − m)ᵀ S⁻¹ (o − m) / 2 + log |S / r| / 2,

which is never negative. `index` is a track's place in the memory's arrays, and `row` a detection's.
"""

import math

import numpy as np

from model.compilation import inlined
from model.lanes import LANES, Lanes, full, lane, load, log, product_plus, store, total
from model.occlusion.position import LOG_2PI
from model.occlusion.records import Memory, Record
from model.stimulus import FloatArray


@inlined
def see(embedding: FloatArray, noise: FloatArray, sd: float, seen: FloatArray) -> float:
    """Write the noisy embedding to `seen`, and return its squared norm."""
    squares, whole = full(0), len(embedding) // LANES * LANES
    for at in range(0, whole, LANES):
        value = product_plus(sd, load(noise, at), load(embedding, at))
        store(seen, at, value)
        squares = product_plus(value, value, squares)
    squared_norm = total(squares)
    for at in range(whole, len(embedding)):
        seen[at] = embedding[at] + sd * noise[at]
        squared_norm += seen[at] * seen[at]
    return squared_norm


@inlined
def _squared_distance(some: FloatArray, row: int, others: FloatArray, other: int) -> float:
    """Between two rows, each counted over all axes but the last."""
    squares, size = full(0), some.shape[-1]
    for at in range(0, size, LANES):
        difference = load(some, row * size + at) - load(others, other * size + at)
        squares = product_plus(difference, difference, squares)
    return total(squares)


@inlined
def start_memory(track: Record) -> None:
    track.remembered, track.newest, track.unmeasured = 0, -1, 0
    track.total_precision = track.largest_squared_norm = 0.0


@inlined
def remember(track: Record, index: int, detection: Record, row: int, variance: float, memory: Memory) -> None:
    """Keep an embedding, in place of the oldest once the memory is full, and move their mean along."""
    _, room, size = memory.embeddings.shape
    newest = track.newest + 1 if track.newest + 1 < room else 0
    leaving, before = (
        memory.precisions[index, newest] if track.remembered == room else 0.0,
        track.total_precision,
    )
    memory.precisions[index, newest] = coming = 1 / variance
    track.newest, track.remembered = newest, min(track.remembered + 1, room)
    track.unmeasured = min(track.unmeasured + 1, room)
    track.largest_squared_norm = max(track.largest_squared_norm, detection.squared_norm)
    track.total_precision = before - leaving + coming
    share, place = 1 / track.total_precision, (index * room + newest) * size
    kept, out, new = full(before * share), full(leaving * share), full(coming * share)
    for at in range(0, size, LANES):
        seen, mean = load(memory.seen, row * size + at), load(memory.means, index * size + at)
        store(
            memory.means,
            index * size + at,
            kept * mean - out * load(memory.embeddings, place + at) + new * seen,
        )
        store(memory.embeddings, place + at, seen)


@inlined
def least_appearance_cost(variance: Lanes, dimensions: int) -> Lanes:
    """Eq. 11 without the surprise."""
    return dimensions / 2 * (log(variance) + LOG_2PI)


@inlined
def surprise(track: Record, index: int, row: int, variance: float, memory: Memory) -> float:
    """The rest of Eq. 11, exactly, from a K × K system.

    Let B_kl = (o_k − o) · (o_l − o), plus r / w_k on the diagonal, and z = r 1ᵀ B⁻¹ 1. The second moment
    about o is S + (o − m)(o − m)ᵀ, so the matrix determinant lemma and the Sherman-Morrison formula give

        (o − m)ᵀ S⁻¹ (o − m) = 1 / z − 1    and    |S / r| = z |B| ∏ (w_k / r).
    """
    count, b = track.remembered, memory.system
    _, room, width = memory.separations.shape
    _measure_separations(track, index, memory)
    last = room + 1
    for k in range(count):
        b[last, k] = _squared_distance(memory.embeddings, index * room + k, memory.seen, row)
    for at in range(0, count, LANES):
        for k in range(count):
            separations = load(memory.separations, (index * room + k) * width + at)
            store(b, k * width + at, (b[last, k] + load(b, last * width + at) - separations) * 0.5)
        store(b, count * width + at, full(1))

    # Gaussian elimination, with a row of ones below B.
    z, determinant = 0.0, 1.0
    for k in range(count):
        ridge = np.float32(variance * track.total_precision / memory.precisions[index, k])
        pivot = max(b[k, k], np.float32(0)) + ridge  # True of the algebra, whatever the rounding.
        inverse, one = np.float32(1) / pivot, b[count, k]
        z += variance * one * one * inverse
        determinant *= np.float64(pivot / ridge)
        for at in range(0, count, LANES):
            scaled = load(b, k * width + at) * -inverse
            for below in range(k + 1, count):
                store(b, below * width + at, product_plus(b[k, below], scaled, load(b, below * width + at)))
            store(b, count * width + at, product_plus(one, scaled, load(b, count * width + at)))
    exact = (1 / z - 1 + math.log(z * determinant)) / 2
    # Rounding can leave B singular if the distances dwarf r, and with a cost of NaN no assignment would end.
    return exact if math.isfinite(exact) else greatest_surprise(track, index, row, variance, memory)


@inlined
def _measure_separations(track: Record, index: int, memory: Memory) -> None:
    """Between each embedding that has none yet and all older ones."""
    room = memory.embeddings.shape[1]
    new = track.newest
    for age in range(track.unmeasured):
        old = new
        for _ in range(age + 1, track.remembered):
            old = old - 1 if old else room - 1
            apart = _squared_distance(
                memory.embeddings, index * room + new, memory.embeddings, index * room + old
            )
            memory.separations[index, new, old] = memory.separations[index, old, new] = apart
        new = new - 1 if new else room - 1
    track.unmeasured = 0


@inlined
def greatest_surprise(track: Record, index: int, row: int, variance: float, memory: Memory) -> float:
    """An upper bound on `surprise`, at the price of one distance.

    S is at least r I. And P has at most K − 1 eigenvalues above zero, whose sum is at most the largest
    squared norm of an embedding. |S| is greatest if they are equal.
    """
    distance, rank = _squared_distance(memory.means, index, memory.seen, row), max(track.remembered - 1, 1)
    spread = lane(log(full(1 + track.largest_squared_norm / (rank * variance))), 0)
    return (distance / variance + rank * spread) / 2
