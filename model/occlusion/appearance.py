"""A track's memory of embeddings, and the likelihood of a new one (Appendix A.2, and Eq. 11).

The belief is the mean m and covariance P of the K remembered embeddings o_k, with weights w_k that follow
their precisions and sum to 1. Embeddings are whitened, so a new one, o, has covariance S = P + r I about m.
Its negative log-likelihood is a part that every track shares, that of S = r I and o = m, plus a *surprise*

    (o − m)ᵀ S⁻¹ (o − m) / 2 + log |S / r| / 2,

which is never negative. `index` is a track's place in the memory's arrays, and `row` a detection's.
"""

import math

import numpy as np
from numba import njit

from model.compilation import inlined
from model.occlusion.position import LOG_2PI
from model.occlusion.records import Memory, Record
from model.stimulus import FloatArray

_UNKNOWN = -1.0

# A sum vectorises only if the compiler may choose the order of its terms.
_summing = njit(
    fastmath={"reassoc", "contract"},
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
    forceinline=True,
)


@_summing
def see(embedding: FloatArray, noise: FloatArray, sd: float, seen: FloatArray) -> float:
    """Write the noisy embedding to `seen`, and return its squared norm."""
    squared_norm = np.float32(0)
    for dimension in range(len(seen)):
        value = embedding[dimension] + np.float32(sd) * noise[dimension]
        seen[dimension] = value
        squared_norm += value * value
    return float(squared_norm)


@_summing
def _squared_distance(one: FloatArray, other: FloatArray) -> float:
    total = np.float32(0)
    for dimension in range(len(one)):
        difference = one[dimension] - other[dimension]
        total += difference * difference
    return float(np.float64(total))


@inlined
def start_memory(track: Record) -> None:
    track.remembered, track.newest, track.total_precision, track.largest_squared_norm = 0, -1, 0.0, 0.0


@inlined
def remember(track: Record, index: int, detection: Record, row: int, variance: float, memory: Memory) -> None:
    """Keep an embedding, in place of the oldest once the memory is full, and move their mean along."""
    size = memory.precisions.shape[1]
    newest = track.newest + 1 if track.newest + 1 < size else 0
    precisions, before = memory.precisions[index], track.total_precision
    leaving, precisions[newest] = precisions[newest] if track.remembered == size else 0.0, 1 / variance
    track.newest, track.remembered = newest, min(track.remembered + 1, size)
    track.largest_squared_norm = max(track.largest_squared_norm, detection.squared_norm)
    track.total_precision = total = before - leaving + precisions[newest]
    kept, out, new = np.float32(before / total), np.float32(leaving / total), np.float32(1 / variance / total)
    mean, stored, seen = memory.means[index], memory.embeddings[index, newest], memory.seen[row]
    for dimension in range(len(seen)):
        mean[dimension] = kept * mean[dimension] - out * stored[dimension] + new * seen[dimension]
        stored[dimension] = seen[dimension]
    for other in range(size):
        memory.separations[index, newest, other] = memory.separations[index, other, newest] = _UNKNOWN


@inlined
def least_appearance_cost(noise: Record, dimensions: int) -> float:
    """Eq. 11 without the surprise."""
    return dimensions * (noise.log_appearance + LOG_2PI) / 2


@inlined
def surprise(track: Record, index: int, row: int, variance: float, memory: Memory) -> float:
    """The rest of Eq. 11, exactly, from a K × K system.

    Let B_kl = (o_k − o) · (o_l − o), plus r / w_k on the diagonal, and z = r 1ᵀ B⁻¹ 1. The second moment
    about o is S + (o − m)(o − m)ᵀ, so the matrix determinant lemma and the Sherman-Morrison formula give

        (o − m)ᵀ S⁻¹ (o − m) = 1 / z − 1    and    |S / r| = z |B| ∏ (w_k / r).
    """
    count = track.remembered
    embeddings, separations, b = memory.embeddings[index], memory.separations[index], memory.system
    distances, ones = b[count], b[count + 1]
    for k in range(count):
        distances[k] = _squared_distance(embeddings[k], memory.seen[row])
        for other in range(k):
            if separations[k, other] == _UNKNOWN:
                separations[k, other] = _squared_distance(embeddings[k], embeddings[other])
            b[k, other] = (distances[k] + distances[other] - separations[k, other]) / 2

    # B = L D Lᵀ, with L⁻¹ 1 in `ones`. b takes L below its diagonal, 1 / D on it, D Lᵀ above.
    z, determinant = 0.0, 1.0
    for k in range(count):
        ridge = variance * track.total_precision / memory.precisions[index, k]
        pivot, one = distances[k] + ridge, 1.0
        for other in range(k):
            entry = b[k, other]
            for earlier in range(other):
                entry -= b[earlier, k] * b[other, earlier]
            b[other, k] = entry
            b[k, other] = entry * b[other, other]
            pivot -= entry * b[k, other]
            one -= ones[other] * b[k, other]
        pivot = max(pivot, ridge)  # True of the algebra, whatever the rounding of the distances.
        b[k, k], ones[k] = 1 / pivot, one
        z += variance * one * one * b[k, k]
        determinant *= pivot / ridge
    exact = (1 / z - 1 + math.log(z * determinant)) / 2
    # Rounding can leave B singular if the distances dwarf r, and with a cost of NaN no assignment would end.
    return exact if math.isfinite(exact) else greatest_surprise(track, index, row, variance, memory)


@inlined
def greatest_surprise(track: Record, index: int, row: int, variance: float, memory: Memory) -> float:
    """An upper bound on `surprise`, at the price of one distance.

    S is at least r I. And P has at most K − 1 eigenvalues above zero, whose sum is at most the largest
    squared norm of an embedding. |S| is greatest if they are equal.
    """
    distance, rank = _squared_distance(memory.means[index], memory.seen[row]), max(track.remembered - 1, 1)
    return (distance / variance + rank * math.log(1 + track.largest_squared_norm / rank / variance)) / 2
