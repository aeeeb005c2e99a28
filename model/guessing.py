"""Every model names as many objects as there were targets, and guesses for those that it has lost."""

import numpy as np

from model.compilation import inlined, kernel
from model.errors import ModelError
from model.stimulus import MAX_OBJECTS, FloatArray, IntArray


def fill_with_guesses(held: IntArray, guess_order: FloatArray) -> IntArray:
    """held (gazes, runs, targets), with each -1 replaced by an object that is not yet taken.

    guess_order (runs, objects) holds numbers in [0, 1), and the lowest is guessed first.

    >>> fill_with_guesses(np.array([[[-1, 3, -1]]]), np.array([[0.9, 0.5, 0.7, 0.1]])).tolist()
    [[[1, 3, 2]]]
    """
    if held.min() >= 0:
        return held.copy()
    runs, objects = len(guess_order), guess_order.shape[-1]
    shaped = held.ndim == 3 and guess_order.ndim == 2 and held.shape[1] <= runs
    # The compiled loop checks nothing, and users' models call this.
    if not (shaped and held.shape[2] <= objects <= MAX_OBJECTS and held.max() < objects):
        raise ModelError(
            f"fill_with_guesses got shapes {held.shape} and {guess_order.shape}, and indices up to "
            f"{held.max():g}. Give (gazes, runs, targets) with an object's index or -1, and (runs, objects) "
            f"for all objects, of which there may be {MAX_OBJECTS}."
        )
    chosen = held.astype(np.int8, order="C")
    _guess_all(chosen, np.ascontiguousarray(guess_order, float))
    return chosen.astype(held.dtype, copy=False)


@kernel
def _guess_all(chosen: IntArray, order: FloatArray) -> None:
    for gaze in range(len(chosen)):
        for run in range(chosen.shape[1]):
            guess(chosen[gaze, run], order[run])


@inlined
def guess(named: IntArray, order: FloatArray) -> bool:
    """`fill_with_guesses` for one run, in place. It tells whether there was anything to guess."""
    taken, guessed = 0, False  # A bit for each object that is taken.
    for index in named:
        taken |= 1 << index if index >= 0 else 0
    for target in range(len(named)):
        if named[target] < 0:
            best = -1
            for m in range(len(order)):
                if not taken >> m & 1 and (best < 0 or order[m] < order[best]):
                    best = m
            named[target], taken, guessed = best, taken | 1 << best, True
    return guessed
