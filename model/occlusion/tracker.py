"""The occlusion model on plain arrays (Peters, Butkus & Kriegeskorte 2024)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from model.cores import available_cores, map_threads
from model.errors import ModelError
from model.guessing import fill_with_guesses
from model.interface import joined, views_of
from model.occlusion.kernel_settings import px_per_deg, settings_by_level, state_for
from model.occlusion.loop import follow
from model.occlusion.noise import draw_choices, draw_noise
from model.occlusion.records import NOBODY
from model.occlusion.settings import OcclusionSettings
from model.occlusion.view import arena_of, view_of
from model.stimulus import IntArray, Stimulus, checked_gazes
from model.tracking import Beliefs, Seed, Tracking, check_request

PAPER_SLOPES = tuple((position, appearance) for position in (0, 0.055, 0.1) for appearance in (0, 0.055, 0.1))
"""The paper's grid of (position_slope_per_deg, appearance_slope_per_deg)."""


def track_occlusion(
    stimulus: Stimulus,
    gaze_deg: ArrayLike,
    parameters: OcclusionSettings,
    *,
    runs: int = 100,
    seed: Seed = 0,
    beliefs: bool = False,
    threads: int | None = None,
) -> Tracking:
    """Track every object `runs` times under each gaze, and report those held by the targets' tracks.

    gaze_deg is (frames, 2) or (gazes, frames, 2), on stimulus.time_s. The runs take the noise levels in turn.
    All gazes meet the same noise, and a result depends neither on the other gazes nor on `threads`.
    """
    return _track(stimulus, gaze_deg, [parameters], runs, seed, beliefs, threads)[0]


def track_slopes(
    stimulus: Stimulus,
    gaze_deg: ArrayLike,
    parameters: OcclusionSettings,
    slopes_per_deg: Sequence[tuple[float, float]] = PAPER_SLOPES,
    *,
    runs: int = 100,
    seed: Seed = 0,
    threads: int | None = None,
) -> list[Tracking]:
    """What `track` gives for the `fixation` variant at each (position, appearance) slope.

    The noise is drawn only once, which for one gaze is about half of the work.
    """
    if len(slopes_per_deg) == 0:
        raise ModelError("slopes_per_deg is empty. Give at least one (position, appearance) pair.")
    shared = parameters.model_dump() | {"variant": "fixation"}
    models = [
        parameters.model_validate(
            shared | {"position_slope_per_deg": position, "appearance_slope_per_deg": appearance}
        )
        for position, appearance in slopes_per_deg
    ]
    each = [_track(*view, models, runs, seed, False, threads) for view in views_of(stimulus, gaze_deg)]
    return [joined(views, stimulus, seed) for views in zip(*each, strict=True)]


def _track(
    stimulus: Stimulus,
    gaze_deg: ArrayLike,
    models: list[OcclusionSettings],
    runs: int,
    seed: Seed,
    beliefs: bool,
    threads: int | None,
) -> list[Tracking]:
    """The models may differ only in their slopes."""
    parameters, targets, arena_deg = models[0], stimulus.targets, arena_of(stimulus)
    time_s = stimulus.sample_times_s(parameters.frame_rate_hz)
    scale = px_per_deg(parameters, arena_deg)
    gazes_px = np.multiply(
        checked_gazes(stimulus, gaze_deg)[:, stimulus.frames_at(time_s)], scale, order="C", dtype=float
    )
    cases, gazes, steps, objects = len(models), len(gazes_px), len(time_s), len(stimulus.is_target)
    check_request(
        gazes=cases * gazes,
        runs=runs,
        steps=steps,
        targets=len(targets),
        seed=seed,
        beliefs=beliefs,
        threads=threads,
    )
    view = view_of(stimulus, parameters)
    settings = np.stack([settings_by_level(model, arena_deg) for model in models], axis=1)
    level_of_run, guess_order = draw_choices(seed, runs, len(settings), objects)

    # Only gaze and noise can make one run differ from another before the guessing.
    distinct_runs = 1 if parameters.variant == "base" else runs
    if parameters.variant != "fixation":
        gazes_px = gazes_px[:1]
    kept_steps = steps if beliefs else 1
    held = np.empty((cases, len(gazes_px), distinct_runs, kept_steps, len(targets)), np.int16)
    believed = np.empty((cases, len(gazes_px), distinct_runs, steps, len(targets) * beliefs, 3), np.float32)

    def work(some_runs: IntArray) -> None:
        state = state_for(view, settings, parameters.memory_frames)
        holders = np.empty((cases, len(gazes_px), steps, objects), np.int32)
        for run in some_runs:
            tracks = np.full((cases, len(gazes_px), steps, objects * beliefs, 3), np.nan, np.float32)
            follow(
                view,
                draw_noise(view, seed, run),
                gazes_px,
                settings[level_of_run[run]],
                state,
                holders,
                tracks,
            )
            # Every object starts a track on the first step, so a track's identity is its first object.
            held[:, :, run] = _objects_held(holders[:, :, -kept_steps:], targets)
            if beliefs:
                believed[:, :, run] = tracks[:, :, :, targets] / scale

    shares = min(threads or available_cores(), distinct_runs)
    map_threads(work, np.array_split(np.arange(distinct_runs), shares), threads)

    assigned = np.broadcast_to(held, (cases, gazes, runs, *held.shape[3:]))
    xy_sd_deg = np.broadcast_to(believed, (cases, gazes, runs, *believed.shape[3:]))
    return [
        Tracking(
            fill_with_guesses(assigned[case, :, :, -1], guess_order),
            stimulus.is_target,
            model,
            seed,
            Beliefs(time_s, xy_sd_deg[case, ..., :2], xy_sd_deg[case, ..., 2], assigned[case])
            if beliefs
            else None,
        )
        for case, model in enumerate(models)
    ]


def _objects_held(holders: IntArray, tracks: IntArray) -> IntArray:
    """(..., tracks): the object that each of these tracks holds, from each object's holder (..., objects)."""
    holds = holders[..., None, :] == tracks[:, None]
    return np.where(holds.any(axis=-1), holds.argmax(axis=-1), NOBODY)
