"""The tracker's accuracy in a load × speed cell, on scenes made for the purpose and with a gaze policy."""

from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from analysis.cache import Arrays
from analysis.errors import AnalysisError
from analysis.fitting.response_table import simulate_grid
from experiment.record.ids import seed_of
from experiment.study.model_input import model_stimuli
from model.discs.tracker import track_discs
from model.parameters import DiscModel
from model.policies import POLICIES
from model.stimulus import Stimulus
from stimuli.design import Design
from stimuli.generation import generate

RUNS = 16  # scenes differ far more than runs do, so time is better spent on more scenes


@dataclass(frozen=True)
class CellJob:
    """Models to run on one cell's scenes."""

    design: Design
    policy: str
    models: tuple[DiscModel, ...]


def cell_design(design: Design, load: int, speed_deg_s: float, scenes: int, purpose: str) -> Design:
    """The design of one cell. Each `purpose` gets scenes of its own."""
    if design.occlusion != (0,) or len(design.motion) > 1 or len(design.similarity) > 1:
        raise AnalysisError(
            "Cells are told apart by load and speed alone, and the disc tracker sees no occluder. "
            "Give --study a study without other factors, such as discs."
        )
    cell = {"load": load, "speed_deg_s": speed_deg_s, "scenes_per_condition": scenes, "practice_scenes": 0}
    try:
        return Design(**design.model_dump() | cell | {"seed": seed_of(f"{purpose} {load} {speed_deg_s}")})
    except ValidationError as error:
        raise AnalysisError(f"No scenes can be made for load {load}: {error.errors()[0]['msg']}") from None


def cell_grids(job: CellJob) -> Arrays:
    """`accuracy` (models, noises, rates, 1, 2), averaged over the scenes."""
    accuracy = []
    for index, stimulus in enumerate(_stimuli(job)):
        gaze, seed = POLICIES[job.policy](stimulus)[None], (job.design.seed, index)
        grids = np.array(
            [
                simulate_grid(stimulus, gaze, model, np.array([model.gaze_lag_s]), RUNS, seed)
                for model in job.models
            ]
        )
        accuracy.append(grids[..., 0, stimulus.is_target].mean(axis=-1))
    return {"accuracy": np.mean(accuracy, axis=0)}


def cell_accuracy(job: CellJob) -> Arrays:
    """From the tracker itself: each model's mean `accuracy`, and its `scene_variance` from scene to scene."""
    results = []
    for index, stimulus in enumerate(_stimuli(job)):
        gaze, seed = POLICIES[job.policy](stimulus), (job.design.seed, index)
        trackings = [
            track_discs(stimulus, gaze, model, runs=RUNS, seed=seed, threads=1) for model in job.models
        ]
        results.append([(tracking.accuracy[0], tracking.accuracy_se[0]) for tracking in trackings])
    accuracy, error = np.transpose(results)
    # Part of the spread between scenes is only Monte Carlo error.
    variance = accuracy.var(axis=1, ddof=1) - (error**2).mean(axis=1)
    return {"accuracy": accuracy.mean(axis=1), "scene_variance": variance.clip(0)}


def _stimuli(job: CellJob) -> list[Stimulus]:
    return list(model_stimuli(generate(job.design).scenes, None, job.models[0]).values())
