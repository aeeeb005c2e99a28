"""Beliefs as the compiled loops write them: with the runs side by side, and so a set of lanes at a time."""

import numpy as np

from model.compilation import inlined
from model.kalman import sd_of
from model.lanes import LANES, Lanes, Number, empty_lanes, records, where
from model.stimulus import FloatArray
from model.tracking import Beliefs


def empty_history(gazes: int, steps: int, targets: int, blocks: int) -> FloatArray:
    """(gazes, steps, targets, 4, blocks, LANES), for x, y, standard deviation and object."""
    return empty_lanes(gazes, steps, targets, 4, blocks)


@inlined
def keep_belief(belief: FloatArray, block: int, x: Lanes, y: Lanes, variance: Lanes, held: Lanes) -> None:
    """Write one target's part of a history, at one step. `held` is NaN or −1 for no object."""
    fields = x, y, sd_of(variance), where(held == held, held, -1)
    for field in range(4):
        records(Number, belief[field])[block] = Number(fields[field])


def by_run(history: FloatArray, runs: int) -> FloatArray:
    """A view (gazes, runs, steps, targets, 4)."""
    by_field = history.reshape(*history.shape[:4], history.shape[4] * LANES)
    return by_field[..., :runs].transpose(0, 4, 1, 2, 3)


class History:
    """That of all runs, put together from those of their batches."""

    def __init__(self, gazes: int, time_s: FloatArray, targets: int, runs: int) -> None:
        self._time_s, self._runs = time_s, runs
        self._whole = empty_history(gazes, len(time_s), targets, -(-runs // LANES))

    def add(self, first_run: int, batch: FloatArray) -> None:
        if batch.shape == self._whole.shape:
            self._whole = batch
        else:
            self._whole[..., first_run // LANES :, :][..., : batch.shape[4], :] = batch

    def beliefs(self) -> Beliefs:
        """Views of the whole history. Ask when all batches are in."""
        believed = by_run(self._whole, self._runs)
        return Beliefs(self._time_s, believed[..., :2], believed[..., 2], believed[..., 3].astype(np.int8))
