"""What a session's trial showed and asked besides its scene, in the terms of the plain tables."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from analysis.reading.raw import FALSE_ALARM, ProbeDot, RawTrial
from calibration.trace import GazeTrace
from experiment.record.finished_trials import FinishedTrial
from experiment.record.schedule import staircase_after
from experiment.record.schema import SessionInfo
from experiment.study.columns import column_for
from experiment.study.staircase import Staircase, sought
from stimuli.scene import FloatArray

Facts = dict[str, object]


def raw_trial(
    participant: str, done: FinishedTrial, trace: GazeTrace | None, frame_time_s: FloatArray, facts: Facts
) -> RawTrial:
    """A finished trial with these `facts`, and with those of its question, viewing and probe dots."""
    record = done.record
    return RawTrial(
        participant,
        str(record.trial),
        done.task.scene,
        record.selected or None,
        record.n_correct if record.asked else None,
        trace,
        frame_time_s,
        {column_for(name): level for name, level in done.factors.items()},
        facts | done.task.response.facts(record.answer, done.task.scene) | _viewing(done) | _detection(done),
        dots=_dots(done),
        paths_deg=_paths_deg(done),
        own_set=done.task.trial_set if done.planned.staircase else None,
    )


def staircase_facts(info: SessionInfo, trials: Sequence[FinishedTrial]) -> dict[int, Facts]:
    """By trial number, for those of a person's trials whose speed a staircase set."""
    records = [done.record for done in trials]
    names = {name for done in trials if (name := done.planned.staircase)}
    if info.format_version < 3:
        info = info.model_copy(update={"staircases": _with_true_chance(info, trials)})
    found = {name: staircase_after(info, name, records) for name in names}
    planned = Counter(each.staircase for each in info.plan if each.adapts)
    return {
        done.record.trial: {
            "staircase": name,
            "staircase_adapts": float(done.planned.adapts),
            "staircase_trials": planned[name],
            "staircase_unit": info.staircases[name].unit,
            "staircase_level": done.record.speed,
            "staircase_rule": info.staircases[name].settings.adapt,
            "staircase_accuracy": sought(info.staircases[name].settings),
            "staircase_threshold": found[name].threshold,
            "staircase_log_sd": round(found[name].log_sd, 4),
        }
        | ({} if found[name].reversals is None else {"staircase_reversals": found[name].reversals})
        for done in trials
        if (name := done.planned.staircase)
    }


def _with_true_chance(info: SessionInfo, trials: Sequence[FinishedTrial]) -> dict[str, Staircase]:
    """Before format 3, a staircase's chance ignored rings and regions. That steered it, but is no floor.

    One whose aim guessing meets is left as it is, and gets no threshold in a report.
    """
    staircases = dict(info.staircases)
    for name, staircase in info.staircases.items():
        tasks = [done.task for done in trials if done.planned.staircase == name and done.planned.adapts]
        if any(task.scene.territory.any() for task in tasks):
            chance = fmean(task.response.chance(task.scene) for task in tasks)
            if chance < sought(staircase.settings):
                staircases[name] = staircase.model_copy(update={"chance": chance})
    return staircases


def _viewing(done: FinishedTrial) -> Facts:
    procedure = done.task.procedure
    facts: Facts = {"gaze_rule": procedure.viewing}
    if done.record.compliance is not None:
        facts["compliance"] = done.record.compliance
    if procedure.central_fixation == "requeue":
        facts["requeued_once"] = float(done.requeued_once)
    if procedure.contingent != "off":
        facts |= {"mask_kind": procedure.contingent, "mask_radius_deg": procedure.contingent_radius_deg}
    return facts


def _detection(done: FinishedTrial) -> Facts:
    if not (dots := done.record.dots):
        return {}
    hits = sum(shown.response_time_s is not None for shown in dots)
    return {"dots_shown": len(dots), "dot_hits": hits, "dot_false_alarms": len(done.record.false_alarms_s)}


def _dots(done: FinishedTrial) -> tuple[ProbeDot, ...]:
    names, duration_s = done.task.scene.object_ids, done.task.procedure.probe_dots.duration_s
    shown = [
        ProbeDot(
            each.time_s,
            each.dot.place,
            "" if each.dot.object is None else names[each.dot.object],
            each.dot.x_deg,
            each.dot.y_deg,
            duration_s,
            np.nan if each.response_time_s is None else each.response_time_s,
        )
        for each in done.record.dots
    ]
    presses = [ProbeDot(time_s, FALSE_ALARM) for time_s in done.record.false_alarms_s]
    return tuple(sorted(shown + presses, key=lambda dot: dot.time_s))


def _paths_deg(done: FinishedTrial) -> dict[str, FloatArray]:
    record, paths_deg = done.record, {}
    if done.task.cue_deg is not None:
        paths_deg["cue"] = done.task.cue_deg.astype(np.float32)
    if len(record.mask_deg) == len(record.scene_time_s):
        centres_deg = np.array([xy or (np.nan, np.nan) for xy in record.mask_deg], np.float32)
        flips = np.searchsorted(record.scene_time_s, done.task.scene.time_s + 1e-6) - 1
        paths_deg["mask"] = centres_deg[flips.clip(0)]
    return paths_deg
