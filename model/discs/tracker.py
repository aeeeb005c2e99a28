"""The disc model of Upadhyayula & Flombaum (2020), for a whole trial. The equations are in `kernel`."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from model.cores import available_cores, map_threads
from model.discs.noise import STREAM_RUNS, draw_noise
from model.discs.runs import NO_HISTORY, advance, history_for, observation_sd_deg, sample, start
from model.discs.settings import KernelSettings
from model.guessing import fill_with_guesses
from model.history import History
from model.stimulus import Stimulus, checked_gazes
from model.tracking import Seed, Tracking, check_request, hashable

_BATCH_SIZE = 2**16  # in x, y pairs for a stream: 8 MB
_recent_noise = lru_cache(maxsize=2)(draw_noise)
"""One scene is often tracked many times on the same noise: for each mask, or person's values."""


def track_discs(
    stimulus: Stimulus,
    gaze_deg: ArrayLike,
    parameters: KernelSettings,
    *,
    runs: int = 100,
    seed: Seed = 0,
    beliefs: bool = False,
    threads: int | None = None,
) -> Tracking:
    """Track the targets of one trial, `runs` times under each gaze.

    gaze_deg: (frames, 2) or (gazes, frames, 2), on the stimulus's frames and without gaps.
    seed: a whole number or a sequence of them. All gazes meet the same noise, so their differences are
        paired. A run's result does not depend on the other gazes, on `runs` or on `threads`.
    beliefs: also return where each filter takes its target to be at every step.
    threads: how many cores to use; None for all.

    Raises ModelError for input that cannot be right, or that is past a limit of size.

    A target and a nontarget pass 1° apart. Seen from 20° away, they are sometimes confused:

    >>> from model.parameters import DiscModel
    >>> time_s = np.arange(121) / 60
    >>> path_deg = np.column_stack([5 * (time_s - 1), np.full(121, 0.5)])
    >>> stimulus = Stimulus(time_s, np.stack([path_deg, -path_deg], axis=1), np.array([True, False]))
    >>> watching, away = np.zeros((121, 2)), np.full((121, 2), [20, 0])
    >>> tracking = track_discs(stimulus, [watching, away], DiscModel(), runs=1000)
    >>> tracking.chosen.shape
    (2, 1000, 1)
    >>> tracking.accuracy.round(1)
    array([1. , 0.7])
    """
    gazes = checked_gazes(stimulus, gaze_deg)
    samples = sample(stimulus, parameters)
    steps, objects, _ = samples.xy_deg.shape
    load = len(samples.targets)
    check_request(
        gazes=len(gazes), runs=runs, steps=steps, targets=load, seed=seed, beliefs=beliefs, threads=threads
    )

    gazes = gazes.take(samples.gaze_frames[1:], axis=1)
    sd_deg = observation_sd_deg(samples, gazes)
    chosen = np.empty((len(gazes), runs, load), np.int8)
    batch = _runs_at_once(runs, objects * (steps + 4 * len(gazes)), threads or available_cores())
    whole = History(len(gazes), samples.time_s, load, runs) if beliefs else None
    draw = _recent_noise if runs <= batch else draw_noise

    def track_batch(first_run: int) -> None:
        these = slice(first_run, min(runs, first_run + batch))
        noise = draw(hashable(seed), these.stop - first_run, steps, objects, first_run)
        state = start(samples, noise)
        history = history_for(samples, state, len(gazes)) if beliefs else NO_HISTORY
        state = advance(samples, noise, state, sd_deg, gazes, history=history)
        chosen[:, these] = fill_with_guesses(state.held, noise.guess)
        if whole:
            whole.add(first_run, history)

    map_threads(track_batch, range(0, runs, batch), threads)
    return Tracking(chosen, stimulus.is_target, parameters, seed, whole.beliefs() if whole else None)


def _runs_at_once(runs: int, size: int, threads: int) -> int:
    """Whole streams of runs: enough for every thread to have some, and few enough to bound memory."""
    return STREAM_RUNS * max(1, min(math.ceil(runs / STREAM_RUNS / threads), _BATCH_SIZE // size))
