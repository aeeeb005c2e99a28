"""Both models name as many objects as there were targets, and guess for those that they have lost."""

import numpy as np

from model.compilation import kernel
from model.stimulus import FloatArray, IntArray


def fill_with_guesses(held: IntArray, guess_order: FloatArray) -> IntArray:
    """held (gazes, runs, targets), with each -1 replaced by an object that is not yet taken.

    guess_order (runs, objects) holds numbers in [0, 1), and the lowest is guessed first.

    >>> fill_with_guesses(np.array([[[-1, 3, -1]]]), np.array([[0.9, 0.5, 0.7, 0.1]])).tolist()
    [[[1, 3, 2]]]
    """
    chosen = np.array(held, np.int8, order="C")
    if chosen.min() < 0:
        _guess(chosen, guess_order.argsort(axis=-1))
    return chosen


@kernel
def _guess(chosen: IntArray, order: IntArray) -> None:
    for gaze in range(len(chosen)):
        for run in range(chosen.shape[1]):
            named, taken, turn = chosen[gaze, run], 0, 0  # A bit for each object that is taken.
            for index in named:
                taken |= 1 << index if index >= 0 else 0
            for target in range(len(named)):
                while named[target] < 0:
                    if not taken >> order[run, turn] & 1:
                        named[target] = order[run, turn]
                    turn += 1
