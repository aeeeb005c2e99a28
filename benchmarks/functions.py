"""Time the public functions on any source: python -m benchmarks.functions SOURCE

Those that take a scene are called for each of the first 120, under everyone's gaze, unless their line says
otherwise. A function that refuses the data, or has nothing in them to work on, is left out.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

import analysis
import calibration
import experiment
import model
import stimuli
from analysis.errors import AnalysisError
from analysis.sources import open_source

Result = TypeVar("Result")
SECONDS: dict[str, float] = {}
_SCENES, _FEW_SCENES = 120, 4


def timed(name: str, call: Callable[[], Result]) -> Result:
    """The call's result. Its time goes into `SECONDS`."""
    began_s = time.perf_counter()
    result = call()
    SECONDS[name] = time.perf_counter() - began_s
    return result


def first_scenes(cohort: analysis.Cohort, count: int) -> analysis.Cohort:
    """Everyone's trials on the scenes that were shown first."""
    return cohort.subset(cohort.trials["scene"].isin(cohort.trials["scene"].unique()[:count]))


def time_analysis(cohort: analysis.Cohort) -> None:
    """The functions that take a whole cohort."""
    few = first_scenes(cohort, _FEW_SCENES)
    calls: dict[str, Callable[[], object]] = {
        "simulate_trials": partial(analysis.simulate_trials, cohort),
        "simulate_trials, again": partial(analysis.simulate_trials, cohort),
        "make_report": partial(analysis.make_report, cohort),
        "fit_models": partial(analysis.fit_models, cohort),
        f"find_ideal_gaze, {_FEW_SCENES} scenes": partial(analysis.find_ideal_gaze, few),
        "plan_power": partial(analysis.plan_power, cohort),
    }
    for name, call in calls.items():
        with suppress(AnalysisError):
            timed(name, call)


def time_models(cohort: analysis.Cohort) -> None:
    """The functions that take arrays. The occlusion model goes by position, since embedding is slow."""
    boxes, rows = model.OcclusionModel(appearance_weight=0), cohort.rows_by_scene()
    gazes = {
        scene: np.array(own)
        for scene in rows
        if cohort.scenes[scene].load
        and (own := [gaze.xy_deg for row in rows[scene] if (gaze := cohort.gaze[row])])
    }
    scenes = {scene: cohort.scenes[scene] for scene in gazes}
    viewer = boxes if cohort.trial_set else model.SerialModel()
    seen = timed("model_stimuli", lambda: experiment.model_stimuli(scenes, cohort.trial_set, viewer))
    for policy in (model.centre_gaze, model.centroid_gaze, model.crowding_gaze):
        timed(policy.__name__, partial(list, map(policy, seen.values())))
    for name in ("serial", "attention", "paper"):
        trackings = (model.track(seen[scene], gazes[scene], name).accuracy for scene in gazes)
        timed(f"track, {name}", partial(list, trackings))
    stimulus, gaze_deg = next((seen[scene], gazes[scene]) for scene in gazes)
    if viewer is boxes:
        timed("track, occlusion, 1 scene", lambda: model.track(stimulus, gaze_deg, boxes))
        timed("track_slopes, 1 scene", lambda: model.track_slopes(stimulus, gaze_deg, boxes))
    frames, objects, _ = stimulus.xy_deg.shape
    box_px = np.column_stack([30 * stimulus.xy_deg.reshape(-1, 2), np.full((frames * objects, 2), 20)])
    timed("track_boxes, 1 scene", lambda: model.track_boxes(np.arange(frames).repeat(objects), box_px, boxes))


def time_traces(source: str) -> None:
    """The functions that take one trial's samples, on all of one person's."""
    opened = open_source(source)
    trials = [(t.trace, t.frame_time_s) for t in opened.trials_of(opened.participants[0]) if t.trace]
    if trials:
        timed("detect_events, 1 person", lambda: [calibration.detect_events(trace) for trace, _ in trials])
        timed("gaze_per_frame, 1 person", lambda: [calibration.gaze_per_frame(*trial) for trial in trials])


def time_making(cohort: analysis.Cohort) -> None:
    """The functions that make a study's scenes and people."""
    timed("load_study", lambda: experiment.load_study("discs"))
    trial_set = timed("generate", lambda: stimuli.generate(cohort.study.design))
    with TemporaryDirectory() as folder:
        timed("write_trial_set", lambda: stimuli.write_trial_set(trial_set, Path(folder, "set")))
        timed("read_trial_set", lambda: stimuli.read_trial_set(Path(folder, "set")))
    observers = model.draw_observers(cohort.trials["participant"].nunique(), "gaze", 0)
    timed("synthetic_cohort", lambda: analysis.synthetic_cohort(cohort.study, observers))


def main(source: str) -> None:
    """Print the seconds as JSON."""
    cohort = timed("load_cohort", lambda: analysis.load_cohort(source))
    time_analysis(cohort)
    time_models(first_scenes(cohort, _SCENES))
    time_traces(source)
    if cohort.design:
        time_making(cohort)
    print(json.dumps(SECONDS))


if __name__ == "__main__":
    main(sys.argv[1])
