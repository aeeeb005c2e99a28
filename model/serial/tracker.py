"""The serial model on a whole trial."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.compilation import kernel
from model.cores import available_cores, map_threads
from model.guessing import guess
from model.history import History
from model.lanes import LANES
from model.serial.eyes import on_frames
from model.serial.noise import GRIP, GROUP_RUNS, LEAN, draw
from model.serial.runs import NO_EYES, Trial
from model.serial.settings import SerialSettings
from model.stimulus import FloatArray, IntArray, Stimulus, checked_gazes
from model.tracking import Seed, Tracking, check_request

_BATCH_SIZE = 2**16
"""In targets × gazes × kept ticks, for each run of a group."""
_LEAST_FOR_A_THREAD = 64
"""In gazes × groups. Less is done before a thread has started."""


def track_serially(
    stimulus: Stimulus,
    gaze_deg: ArrayLike | None,
    model: SerialSettings,
    *,
    runs: int = 100,
    seed: Seed = 0,
    beliefs: bool = False,
    threads: int | None = None,
) -> Tracking:
    """As `Model.track`. Given no gaze, each run looks for itself, through any window or scotoma."""
    trial, own = Trial.of(stimulus, model), gaze_deg is None
    (ticks, objects), load = trial.view.visible.shape, len(trial.targets)
    given = np.zeros((1, ticks, 2)) if own else checked_gazes(stimulus, gaze_deg).take(trial.gaze_frames, 1)  # type: ignore[arg-type]
    frames = len(stimulus.time_s) * own
    check_request(
        gazes=len(given),
        runs=runs,
        steps=ticks * beliefs + frames // load,
        targets=load,
        seed=seed,
        beliefs=beliefs or own,
        threads=threads,
    )
    whole = History(len(given), trial.time_s, load, runs) if beliefs else None
    chosen, says_yes = np.empty((len(given), runs, load), np.int8), np.empty((len(given), runs), bool)
    looked_deg = np.empty((frames, 2, math.ceil(runs / LANES), LANES), np.float32)

    groups = math.ceil(runs / GROUP_RUNS)
    share = max(groups / (threads or available_cores()), _LEAST_FOR_A_THREAD / len(given))
    batch = max(
        1, min(math.ceil(share), _BATCH_SIZE // (load * len(given) * (ticks if beliefs or own else 1)))
    )

    def track_batch(first_group: int) -> None:
        noise = draw(seed, range(first_group, min(groups, first_group + batch)), ticks, objects)
        count = min(len(noise.luck), runs - first_group * GROUP_RUNS)
        begun = trial.start(count, noise)
        eyes = begun.eyes(stimulus.mask) if own else NO_EYES
        done, history = begun.run(given[:, 1:], eyes, beliefs=beliefs)
        if whole:
            whole.add(first_group * GROUP_RUNS, history)
        if own:
            frame_ticks = np.interp(stimulus.time_s, trial.time_s, np.arange(ticks))
            on_frames(eyes.path, frame_ticks, looked_deg, first_group * GROUP_RUNS // LANES)
        _respond(done.held, noise.luck, model.lean_to_yes, first_group * GROUP_RUNS, chosen, says_yes)

    map_threads(track_batch, range(0, groups, batch), threads)
    believed = whole.beliefs() if whole else None
    by_run_deg = looked_deg.reshape(frames, 2, -1).transpose(2, 0, 1)[:runs] if own else None
    return Tracking(chosen, stimulus.is_target, model, seed, believed, by_run_deg, says_yes)


@kernel
def _respond(
    held: IntArray,
    luck: FloatArray,
    lean: float,
    first_run: int,
    chosen: IntArray,
    says_yes: NDArray[np.bool_],
) -> None:
    """Fill the last two, from `first_run` on. Only a run that has lost a target leans toward yes."""
    gazes, runs, load = held.shape
    for gaze in range(gazes):
        for run in range(runs):
            named, order = chosen[gaze, first_run + run], luck[run, (luck.shape[1] + GRIP) // 2 :]
            for target in range(load):
                named[target] = held[gaze, run, target]
            says_yes[gaze, first_run + run] = guess(named, order) and luck[run, LEAN] < lean
