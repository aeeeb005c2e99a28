"""Every model names as many objects as there were targets, and guesses for those that it has lost."""

from collections.abc import Sequence

import numpy as np

from model.compilation import inlined, kernel
from model.errors import ModelError
from model.stimulus import MAX_OBJECTS, FloatArray, IntArray, Stimulus

_TERRITORY_STREAM = 7919
"""Keeps these guesses apart from the noise that a model draws from the same seed."""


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


def within_territories(chosen: IntArray, stimulus: Stimulus, seed: int | Sequence[int]) -> IntArray:
    """chosen (gazes, runs, targets), as answered by someone who remembers which rings or regions were cued.

    An answer outside its target's territory cannot be right. It goes to a target of that territory that has
    none, since a model need not answer in order. Whichever target is then left is guessed in its own.
    """
    if stimulus.territory is None or not np.ptp(territory := np.asarray(stimulus.territory)):
        return chosen
    home = territory[stimulus.targets]
    astray = territory[chosen] != home
    gaze, run = astray.any(axis=-1).nonzero()
    named, astray, row = chosen[gaze, run], astray[gaze, run], np.arange(len(run))
    rng = np.random.default_rng([*np.ravel(seed), _TERRITORY_STREAM])
    order = rng.random((chosen.shape[1], len(territory)))[run]  # The lowest is taken first.
    order[row[:, None], named] += np.where(astray, -1, np.inf)
    for target, own in enumerate(home):
        lost = row[astray[:, target]]
        named[lost, target] = np.where(territory == own, order[lost], np.inf).argmin(axis=1)
        order[lost, named[lost, target]] = np.inf
    chosen = chosen.copy()
    chosen[gaze, run] = named
    return chosen


def blind_guess(stimulus: Stimulus, rng: np.random.Generator) -> IntArray:
    """(targets,): the answer of someone who has lost every target, and remembers only their territories."""
    anywhere = rng.permutation(len(stimulus.is_target)).argsort()[stimulus.targets]
    return within_territories(anywhere[None, None], stimulus, int(rng.integers(2**63)))[0, 0]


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
