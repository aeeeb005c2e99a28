"""The order in which one participant sees the scenes, and what is left of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from experiment.record.schema import PRACTICE_BLOCK, SessionInfo, TrialRecord


@dataclass(frozen=True)
class Planned:
    """A scene that is still to be shown."""

    block: int
    scene: str


def shuffled_blocks(
    scenes: Sequence[str], blocks: int, seed: int, trials: int | None = None
) -> tuple[tuple[str, ...], ...]:
    """All scenes in a random order, in blocks as equal as can be. `trials` keeps only the first so many."""
    order = np.random.default_rng(seed).permutation(len(scenes))
    kept = set(order[:trials])
    shown = (tuple(scenes[i] for i in block if i in kept) for block in np.array_split(order, blocks))
    return tuple(block for block in shown if block)


def remaining(info: SessionInfo, finished: Iterable[TrialRecord]) -> list[Planned]:
    """The stored order, less the finished trials. A requeued scene moves to the end of its block."""
    blocks = dict(enumerate(map(list, (info.practice, *info.blocks)), start=PRACTICE_BLOCK))
    for trial in finished:
        blocks[trial.block].remove(trial.scene)
        if trial.requeued:
            blocks[trial.block].append(trial.scene)
    return [Planned(block, scene) for block, scenes in blocks.items() for scene in scenes]
