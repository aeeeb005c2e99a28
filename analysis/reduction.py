"""Reduce a source's raw trials to a cohort, with gaze on each frame."""

from dataclasses import replace
from itertools import chain

import numpy as np

from analysis.cohort import USABLE, Cohort
from analysis.compiled_code import quick_loading
from analysis.errors import AnalysisError
from analysis.parallel import as_finished
from analysis.raw import RawTrial, Source
from calibration.batch import gazes_per_frame
from calibration.frames import FrameGaze, Signal, gaze_per_frame
from calibration.quality import precision_deg
from calibration.settings import Parser
from experiment.record.ids import natural_key
from experiment.study.schema import Study
from stimuli.progress import progress

_Reduced = tuple[dict[str, object], FrameGaze | None, tuple[int, ...] | None]


@quick_loading()
def load_compiled_code() -> None:
    """Do now what the first trials of a table would wait for."""
    time_s, at_deg = np.zeros(1), np.zeros(1, np.float32)
    gazes_per_frame((time_s, at_deg, at_deg), [slice(0, 1)], [time_s], "fixations", Parser(), 1)


@quick_loading()
def cohort_of(source: Source, *, signal: Signal = "fixations", quality: bool = True) -> Cohort:
    """Every trial of an open source. `quality` adds precision and sampling rate."""
    settings = source.study or Study()

    quick = None if quality else source.reduced_trials_of

    def reduce(participant: str) -> list[_Reduced]:
        if quick:
            trials = quick(participant, signal, settings.tracker.parser)
        else:
            trials = ((trial, None) for trial in source.trials_of(participant))
        return [_reduced(trial, gaze, settings, signal, quality) for trial, gaze in trials]

    # Threads can wait side by side for EDF readers, which are processes. In Python they only contend.
    recorded = any(session.info.gaze == "eyelink" for session in source.sessions.values())
    people = source.participants
    finishing = as_finished(reduce, people) if recorded or quick else enumerate(map(reduce, people))
    finished = dict(progress(finishing, "Reading gaze", len(people)))
    trials = [trial for position in range(len(people)) for trial in finished[position]]
    notices = sorted(source.notices, key=natural_key)
    if not trials:
        raise AnalysisError("\n".join([f"{source.path}: no trial can be read.", *notices]))
    rows, gazes, selections = map(list, zip(*trials, strict=True))
    names = dict.fromkeys(chain.from_iterable(rows))
    return Cohort(
        path=source.path,
        table={name: [row.get(name, np.nan) for row in rows] for name in names},
        gaze=gazes,
        selected=selections,
        scenes=source.scenes,
        study=settings,
        signal=signal,
        trial_set=source.trial_set,
        sessions=source.sessions,
        notices=tuple(notices),
    )


def _reduced(
    trial: RawTrial, gaze: FrameGaze | None, study: Study, signal: Signal, quality: bool
) -> _Reduced:
    if trial.trace:
        gaze = gaze_per_frame(trial.trace, trial.frame_time_s, signal, study.tracker.parser)
    gaze, gaze_facts = _judged(gaze, study)
    score = np.nan if trial.n_correct is None else trial.n_correct
    row = {
        "participant": trial.participant,
        "trial": trial.trial,
        "scene": trial.scene.id,
        **trial.factors,
        "n_correct": score,
        "accuracy": score / trial.scene.load,
        **trial.facts,
        **gaze_facts,
        **(_sample_quality(trial, study) if quality else {}),
    }
    return row, gaze, trial.selected


def _judged(gaze: FrameGaze | None, study: Study) -> tuple[FrameGaze | None, dict[str, object]]:
    if gaze is None:
        return None, {"gaze_loss": 1.0, "gaze_status": "no gaze"}
    loss = np.count_nonzero(gaze.imputed) / len(gaze.imputed)
    if loss > study.exclusion.max_gaze_loss:
        return None, {"gaze_loss": loss, "gaze_status": "too much gaze lost"}
    return gaze, {"gaze_loss": loss, "gaze_status": USABLE}


def _sample_quality(trial: RawTrial, study: Study) -> dict[str, object]:
    trace = trial.trace
    if trace and not len(trace.time_s) and (live := trial.live_gaze()):
        trace = replace(live, fixations=trace.fixations)
    if trace is None or len(trace.time_s) < 2:
        return {"precision_deg": np.nan, "sample_rate_hz": np.nan}
    step_s = np.median(np.diff(trace.time_s[:201]))
    return {
        "precision_deg": precision_deg(trace, study.tracker.parser),
        "sample_rate_hz": round(1 / step_s, 1) if step_s else np.nan,
    }
