"""A trial of any condition as a picture or a movie, with its cross, window, labels and probe dots."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiment.errors import SessionError
from experiment.record.cues import cue_of
from experiment.study.conditions import Condition
from experiment.study.expected_cells import level_text
from experiment.study.scenes import SceneShares
from experiment.study.schema import Study
from experiment.study.task import Task, draw_dots
from stimuli.preview import write_preview
from stimuli.scenery import LINE_DEG, Moment, PlacedMask, moment_at
from stimuli.shapes import Disc, square
from stimuli.trial_set import TrialSet

_LINE = "#909090"


def task_to_preview(study: Study, trial_set: TrialSet, levels: str | None, scene_id: str | None) -> Task:
    """`levels` is like `guided` or `viewing=guided,load=4`. The first trial that fits is taken."""
    shares = SceneShares(study)
    wanted = {level.replace(" ", "").casefold() for level in (levels or "").split(",")} - {""}
    for rotation in range(shares.rotations):
        for condition in shares.conditions:
            for scene in (
                *shares.scenes(trial_set, condition, rotation),
                *shares.practice(trial_set, condition, rotation),
            ):
                if scene_id in (None, scene.id) and wanted <= _names(condition, scene.factors):
                    guided = condition.procedure.gaze_cue
                    cue_deg = cue_of(scene, condition, trial_set, study.model) if guided else None
                    dots = draw_dots(scene, condition.procedure, np.random.default_rng(0))
                    return Task(scene, trial_set, condition, condition.procedure.question, cue_deg, dots=dots)
    if scene_id:
        trial_set.scene(scene_id)  # Says which there are, if this is none.
    own = "; ".join(condition.name for condition in shares.conditions[:12])
    raise SessionError(
        f"No trial has {levels}. Name levels of the design, as in load=4"
        f"{f', or one of these conditions: {own}' if own else ''}."
    )


def _names(condition: Condition, factors: dict[str, float | int | str]) -> set[str]:
    levels = {factor: level_text(level) for factor, level in (factors | condition.levels).items()}
    return {
        name.replace(" ", "") for factor, level in levels.items() for name in (level, f"{factor}={level}")
    }


def write_task(task: Task, path: Path) -> None:
    write_preview(task.trial_set, task.scenery, _cue(task), functools.partial(_motion, task), path)


def _cue(task: Task) -> Moment:
    """With what is to come: the path of the cross, the edge of a window or scotoma, and all probe dots."""
    start, scenery, goal_deg = _motion(task, 0), task.scenery, task.goal_deg
    way_deg = [] if goal_deg is None else goal_deg.tolist()
    dot = Disc(square(scenery.probe_dot_deg), scenery.palette.probe_dot)
    return Moment(
        start.xy_deg,
        cued=True,
        labels=task.labels,
        cross=start.cross,
        cross_deg=tuple(way_deg[0]) if way_deg else (0, 0),
        under=[(Disc(square(LINE_DEG), _LINE), (x, y)) for x, y in way_deg],
        over=[*start.over, *((dot, (planned.x_deg, planned.y_deg)) for planned in task.dots)],
    )


def _motion(task: Task, time_s: float) -> Moment:
    """Nobody is looking, so a window or scotoma goes with the cross, or else with the targets' centroid."""
    scene, procedure, cross_deg = task.scene, task.procedure, task.cross_deg
    moment, xy_deg = moment_at(scene, time_s), scene.positions_at(time_s)
    x, y = xy_deg[scene.of_interest].mean(axis=0)
    if cross_deg is not None:
        x, y = cross_deg[scene.frame_at(time_s)]
        moment = replace(moment, cross=True, cross_deg=(x, y))
    for dot in task.dots:
        if 0 <= time_s - dot.scene_time_s < procedure.probe_dots.duration_s:
            moment = replace(moment, probe_deg=dot.place_deg(scene, time_s))
    if procedure.mask:
        mask = PlacedMask(*procedure.mask, (x, y))
        moment = replace(moment, mask=mask, over=[mask.edge(_LINE)])
    return moment
