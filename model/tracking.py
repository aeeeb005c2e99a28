"""What a model returns, and the checks on what it is asked for. All models share them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from model.errors import ModelError
from model.stimulus import FloatArray, IntArray

Seed = int | Sequence[int]

LASTING_S = 0.2
"""A belief has swapped once it stays this long on another object. Noise flips it for a step or two."""
MAX_RUNS = 1_000_000
MAX_RESULT_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Where the model takes each target to be, after each step's update."""

    time_s: FloatArray
    """(steps,)."""
    xy_deg: FloatArray
    """(gazes, runs, steps, targets, 2)."""
    sd_deg: FloatArray
    """(gazes, runs, steps, targets): the filter's own standard deviation of that position."""
    assigned: IntArray
    """(gazes, runs, steps, targets): the object whose observation was used, or -1 for none."""


@dataclass(frozen=True, eq=False)
class Tracking:
    """The responses of every run under every gaze, with the settings that made them."""

    chosen: IntArray
    """(gazes, runs, targets): the objects that each run reports. Column i answers for the ith target."""
    is_target: NDArray[np.bool_]
    """(objects,)."""
    parameters: BaseModel
    """The model."""
    seed: Seed
    beliefs: Beliefs | None = None
    gaze_deg: FloatArray | None = None
    """(runs, frames, 2): where each run looked, if the model chose its own gaze."""
    says_yes: NDArray[np.bool_] | None = None
    """(gazes, runs): those that would call any probed object a target, if the model has such a lean."""

    @property
    def n_correct(self) -> IntArray:
        """(gazes, runs): how many of the chosen objects are targets."""
        return np.einsum("grt->gr", self.is_target.astype(int).take(self.chosen))

    @property
    def accuracy(self) -> FloatArray:
        """(gazes,): the share of targets found, averaged over runs."""
        return self.n_correct.mean(axis=1) / self.chosen.shape[2]

    @property
    def accuracy_se(self) -> FloatArray:
        """(gazes,): the Monte Carlo standard error of `accuracy`. NaN from a single run."""
        gazes, runs, targets = self.chosen.shape
        if runs == 1:
            return np.full(gazes, np.nan)
        return self.n_correct.std(axis=1, ddof=1) / targets / np.sqrt(runs)

    @property
    def selection_probability(self) -> FloatArray:
        """(gazes, objects): the share of runs that chose each object."""
        return selection_shares(self.chosen, len(self.is_target))


def selection_shares(chosen: IntArray, objects: int) -> FloatArray:
    """From object indices (gazes, runs, targets) to the share of runs that have each: (gazes, objects)."""
    gazes, runs, _ = chosen.shape
    cells = chosen + objects * np.arange(gazes)[:, None, None]
    return np.bincount(cells.ravel(), minlength=gazes * objects).reshape(gazes, objects) / runs


def hashable(seed: Seed) -> tuple[int, ...]:
    """A seed that gives the same numbers, and that can be the key of a cache."""
    return (int(seed),) if isinstance(seed, (int, np.integer)) else tuple(map(int, seed))


def check_request(
    *, gazes: int, runs: int, steps: int, targets: int, seed: Seed, beliefs: bool, threads: int | None
) -> None:
    """Refuse, before any work, a request that is senseless or whose result would not fit in memory."""
    if not _is_whole(runs, 1) or runs > MAX_RUNS:
        raise ModelError(f"runs is {runs!r}. Give a whole number from 1 to {MAX_RUNS:,}.")
    if threads is not None and not _is_whole(threads, 1):
        raise ModelError(f"threads is {threads!r}. Give a whole number from 1, or None for every core.")
    if not all(
        _is_whole(part, 0) for part in (seed if isinstance(seed, (tuple, Sequence, np.ndarray)) else [seed])
    ):
        raise ModelError(f"seed is {seed!r}. Give a whole number from 0, or a sequence of them.")
    # Scoring takes 16 bytes a choice, and the compiled models keep beliefs for at least 16 runs.
    size = gazes * targets * (16 * int(runs) + 13 * steps * beliefs * max(int(runs), 16))
    if size > MAX_RESULT_BYTES:
        raise ModelError(
            f"The result for {gazes} gazes × {runs} runs would take {size / 2**30:.1f} GB, and the limit is "
            f"{MAX_RESULT_BYTES / 2**30:g} GB. Ask for fewer at a time{', or for no beliefs' * beliefs}."
        )


def _is_whole(value: object, least: int) -> bool:
    return isinstance(value, (int, np.integer)) and int(value) >= least
