import numpy as np
from numba import njit

from model.lanes import LANES, load, log, store, total


@njit
def logs_and_sums(numbers):
    logs, sums = np.empty_like(numbers), np.empty(len(numbers) // LANES)
    for at in range(0, len(numbers), LANES):
        store(logs, at, log(load(numbers, at)))
        sums[at // LANES] = total(load(numbers, at))
    return logs, sums


def test_logarithms_and_sums_are_numpys_over_the_whole_range_and_next_to_one():
    numbers = np.float32([*np.geomspace(1e-37, 1e37, 4096), *(1 - 2.0**-24 * np.arange(64))])
    logs, sums = logs_and_sums(numbers)
    np.testing.assert_allclose(logs, np.log(numbers, dtype=float), rtol=3e-7)
    np.testing.assert_allclose(sums, numbers.reshape(-1, LANES).sum(axis=1, dtype=float), rtol=3e-7)
