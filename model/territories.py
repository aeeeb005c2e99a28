"""Answers of someone who remembers which rings or regions held the targets."""

from collections.abc import Sequence

import numpy as np

from model.stimulus import IntArray, Stimulus

_TERRITORY_STREAM = 7919
"""Keeps these guesses apart from the noise that a model draws from the same seed."""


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
