"""From a model's beliefs to what each of them followed, and when each target was let go for good."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compilation import kernel
from model.stimulus import FloatArray, IntArray
from model.tracking import LASTING_S, Tracking

NOTHING = -1


class Holding(NamedTuple):
    """What every run followed under every gaze."""

    followed: NDArray[np.int8]
    """(gazes, runs, steps, targets): the object of each belief, or `NOTHING`."""
    lost_s: FloatArray
    """(gazes, runs, targets): when the last belief left each target. NaN if one holds it at the end."""
    lost_to: NDArray[np.int8]
    """(gazes, runs, targets): the object that this belief then took, or `NOTHING` for a drop."""


def holding_of(tracking: Tracking, territory: IntArray | None = None) -> Holding:
    """A change of object counts if it lasts, and dates from when the old object was last seen.

    A belief that sees nothing for a while, and then its object again, has had it all along. One that leaves
    its territory has dropped its target, since the answer is then a guess (`model.territories`). Only after
    such a drop does a belief from another territory answer for the target, as when two exchange labels.
    """
    beliefs, targets = tracking.beliefs, np.flatnonzero(tracking.is_target)
    assert beliefs is not None
    time_s, chosen = beliefs.time_s, tracking.chosen.astype(np.int8)
    lasting = math.ceil(LASTING_S * (len(time_s) - 1) / (time_s.item(-1) - time_s.item(0)) - 1e-6)
    followed = np.empty(beliefs.assigned.shape, np.int8)
    left, took = np.zeros((2, 2, *chosen.shape[:2], len(tracking.is_target)), np.int32)
    home = np.zeros(len(tracking.is_target), int) if territory is None else territory
    apart = (home[:, None] != home).astype(np.int8)
    _follow(beliefs.assigned, beliefs.xy_deg[..., 0], chosen, targets, apart, lasting, followed, left, took)
    taken_over = (took[0] == NOTHING) & (left[1] > left[0])
    step, to = (np.where(taken_over, each[1], each[0])[..., targets] for each in (left, took))
    lost_s = np.where(step > 0, (time_s[step - 1] + time_s[step]) / 2, np.nan)
    return Holding(followed, lost_s, to.astype(np.int8))


@kernel
def _follow(
    assigned: IntArray,
    x_deg: FloatArray,
    chosen: IntArray,
    targets: IntArray,
    apart: NDArray[np.int8],
    lasting: int,
    followed: IntArray,
    left: IntArray,
    took: IntArray,
) -> None:
    """left and took are (2, gazes, runs, objects): the step at which each was last left, and for what.

    The first is by beliefs of its own territory, and the second by others. apart (objects, objects) is 1 for
    two objects of different territories.
    """
    gazes, runs, steps, beliefs = assigned.shape
    for gaze in range(gazes):
        for run in range(runs):
            seen, x, own = assigned[gaze, run], x_deg[gaze, run], followed[gaze, run]
            for belief in range(beliefs):
                end = steps  # A belief that never sees its object again has dropped it, unless it names it.
                while end > 1 and seen[end - 1, belief] < 0:
                    end -= 1
                if seen[end - 1, belief] == chosen[gaze, run, belief]:
                    end = steps
                held = latest = targets[belief]
                since = began = unseen_from = 1
                own[0, belief] = held
                for step in range(1, steps):
                    now = seen[step, belief]
                    if now < 0:
                        now = NOTHING if step >= end or np.isnan(x[step, belief]) else latest
                    if now != latest:
                        latest, since, began = now, step if latest == NOTHING else unseen_from, step
                    if seen[step, belief] >= 0:
                        unseen_from = step + 1
                    if latest != held and (step - began + 1 >= lasting or step == steps - 1):
                        at = apart[targets[belief], held], gaze, run, held
                        if held != NOTHING and since > left[at]:
                            left[at], took[at] = since, NOTHING if apart[held, latest] else latest
                        held = latest
                        for earlier in range(since, step):
                            own[earlier, belief] = held
                    own[step, belief] = held
            for belief in range(beliefs):
                last = own[steps - 1, belief]
                if last != NOTHING and (not apart[targets[belief], last] or last in chosen[gaze, run]):
                    left[:, gaze, run, last] = 0
