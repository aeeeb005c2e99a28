"""A data folder that sessions wrote, as a source."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.errors import AnalysisError
from analysis.reading.kept_gaze import with_kept_gaze
from analysis.reading.procedures import raw_trial, staircase_facts
from analysis.reading.protocols import Protocol
from analysis.reading.raw import RawTrial, Source, TrialGaze, shown_times
from calibration.arrays import FloatArray
from calibration.errors import CalibrationError
from calibration.recording import Recording, read_recording
from calibration.sync import NO_CHECKS, trial_checks, trial_trace
from calibration.trace import GazeTrace, counted_from
from experiment.record.data_folder import DataFolder
from experiment.record.errors import RecordError
from experiment.record.finished_trials import FinishedTrial, finished_trials
from experiment.record.schema import SessionInfo, TrialRecord
from experiment.record.session import Session
from experiment.study.comparison import differences
from experiment.study.override import analysed_as
from experiment.study.schema import Study
from stimuli.reading.text import count
from stimuli.trial_set import TrialSet

UNREAD_FACTS: dict[str, object] = {"gaze_from": "recording", **NO_CHECKS}
"""Those that come from an eye tracker's file, before it is read."""


def open_records(path: Path, study: Study | None = None, *, samples: bool = True) -> Source:
    """The folder's sessions. Tests and rehearsals are left out where there is anything more real.

    Without `samples`, an eye tracker's file gives only its fixations and blinks, which is much quicker.
    """
    folder = DataFolder(path)
    trial_set = folder.trial_set()
    notices: list[str] = []
    sessions = _most_real(_readable(folder, trial_set, notices), notices)
    if not sessions:
        raise AnalysisError("\n".join([f"{path}: no session has a finished trial. Run one first.", *notices]))
    study = analysed_as(_recorded_study(sessions, path, notices, study), study, notices)
    seeds = Counter(session.info.seed for session in sessions.values())

    def trials_of(participant: str, with_gaze: bool = True) -> Iterator[RawTrial]:
        session = sessions[participant]
        trials = finished_trials(session, trial_set, notices)
        if seeds[session.info.seed] > 1:
            trials = (_named_apart(done, session) if done.planned.staircase else done for done in trials)
        return _trials(session, trials, notices, samples, with_gaze)

    def kept(participant: str, reduce: Callable[[RawTrial], TrialGaze], name: str) -> Iterator:
        read = functools.partial(trials_of, participant)
        return with_kept_gaze(
            sessions[participant], read, reduce, name, samples, trial_set.hash, open_records
        )

    recorded = {p: functools.partial(kept, p) for p, s in sessions.items() if s.recordings.is_dir()}
    protocols, people = {p: Protocol.of(s) for p, s in sessions.items()}, list(sessions)
    return Source(
        path,
        study,
        trial_set.scenes,
        trial_set,
        people,
        trials_of,
        notices,
        sessions,
        protocols,
        recorded=recorded,
    )


def _readable(folder: DataFolder, trial_set: TrialSet, notices: list[str]) -> dict[str, Session]:
    sessions = {}
    for entry in folder.census(notices):
        notices += [f"Participant {entry.participant}: {remark}" for remark in entry.remarks]
        try:
            session = entry.usable(trial_set.hash)
        except RecordError as error:
            notices.append(f"Participant {entry.participant} is left out. {error}")
            continue
        if session.trial_files():
            sessions[entry.participant] = session
        else:
            notices.append(
                f"Participant {entry.participant} is left out: their session has no finished trial."
            )
    return sessions


def _most_real(sessions: dict[str, Session], notices: list[str]) -> dict[str, Session]:
    """Real gaze comes first, even a rehearsal's, so that a mouse or a simulation never displaces it."""

    def standing(info: SessionInfo) -> tuple[bool, bool]:
        return info.real_gaze, not info.rehearsal

    best = max((standing(session.info) for session in sessions.values()), default=None)
    left_out: dict[str, list[str]] = {}
    for participant, session in sessions.items():
        if standing(info := session.info) != best:
            left_out.setdefault(f"{info.gaze} {'rehearsal' if info.rehearsal else 'session'}", []).append(
                participant
            )
    for kind, ids in left_out.items():
        notices.append(
            f"Left out, so that tests and rehearsals do not mix with the other data: {kind} {', '.join(ids)}."
        )
    return {participant: s for participant, s in sessions.items() if standing(s.info) == best}


def _recorded_study(
    sessions: dict[str, Session], path: Path, notices: list[str], given: Study | None
) -> Study:
    (first, study), *others = ((participant, session.info.study) for participant, session in sessions.items())
    seen = [study]
    for participant, other in others:
        if other in seen:
            continue
        seen.append(other)
        if not (unlike := differences(study, other)):
            continue
        changed = f"Between participants {first} and {participant}, {'; '.join(unlike)}."
        ours, theirs = analysed_as(study, given, []), analysed_as(other, given, [])
        if (ours.model, ours.exclusion) != (theirs.model, theirs.exclusion):
            raise AnalysisError(
                f"{path}: {changed}\nChoose for everyone, with a --study that states these settings."
            )
        notices.append(changed)
    return study


def _named_apart(done: FinishedTrial, session: Session) -> FinishedTrial:
    """A staircase names its scenes by the seed, which two people share if they began under one id."""
    scene = replace(done.task.scene, id=done.task.scene.id + session.info.key)
    own_set = replace(done.task.trial_set, scenes={scene.id: scene})
    return replace(done, task=replace(done.task, scene=scene, trial_set=own_set))


def _trials(
    session: Session, trials: Iterable[FinishedTrial], notices: list[str], samples: bool, with_gaze: bool
) -> Iterator[RawTrial]:
    gaze, participant = _GazeReader(session, notices, samples), session.participant
    trials = list(trials)
    staircases = staircase_facts(session.info, trials)
    flips_s = [np.fromiter(done.record.flip_time_s, float) for done in trials]
    read = [
        gaze.read(done.record, flip_time_s) if with_gaze else (None, dict(UNREAD_FACTS))
        for done, flip_time_s in zip(trials, flips_s, strict=True)
    ]
    for done, flip_time_s, (trace, gaze_facts) in zip(trials, flips_s, read, strict=True):
        trial, scene = done.record, done.task.scene
        facts = {
            "data_kind": session.info.gaze,
            "rehearsal": session.info.rehearsal,
            **gaze_facts,
            "block": trial.block,
            "repeated": trial.repeated,
            "attempt": trial.attempt,
            "flagged": bool(done.notes),
            "fixation_broken": trial.fixation_broken,
            "dropped_frames": trial.dropped_frames,
            "calibration_error_deg": trial.validation.mean_error_deg if trial.validation else np.nan,
            "calibration_max_error_deg": trial.validation.max_error_deg if trial.validation else np.nan,
            "response_time_s": np.nan if trial.response_time_s is None else trial.response_time_s,
            **staircases.get(trial.trial, {}),
        }
        frame_time_s = shown_times(scene, flip_time_s, np.fromiter(trial.scene_time_s, float))
        yield raw_trial(participant, done, trace, frame_time_s, facts)._replace(
            live_gaze=functools.partial(gaze.live, trial)
        )
    gaze.report_fallbacks()


class _GazeReader:
    """A trial's gaze from the eye tracker's own file, or failing that from the live copy."""

    def __init__(self, session: Session, notices: list[str], samples: bool) -> None:
        self._session, self._notices, self._samples = session, notices, samples
        self._fallbacks: dict[str, list[str]] = {}
        self._recording = functools.lru_cache(maxsize=1)(self._open)

    def read(self, trial: TrialRecord, flip_time_s: FloatArray) -> tuple[GazeTrace | None, dict[str, object]]:
        """The trace, and the facts that come with it."""
        checks: dict[str, float] = {}
        if trial.recording is not None:
            try:
                trace, checks = self._recorded(trial, flip_time_s)
                return trace, {"gaze_from": "recording", **checks}
            except (CalibrationError, RecordError) as error:
                self._fallbacks.setdefault(str(error), []).append(str(trial.trial))
                checks = NO_CHECKS
        return self.live(trial), {"gaze_from": "live", **checks}

    def live(self, trial: TrialRecord) -> GazeTrace | None:
        try:
            return self._as_seen(self._session.live_gaze(trial))
        except RecordError as error:
            self._notices.append(
                f"Trial {trial.trial} of participant {self._session.participant} has no live gaze. {error}"
            )
            return None

    def report_fallbacks(self) -> None:
        for reason, trials in self._fallbacks.items():
            span = " to ".join(dict.fromkeys([trials[0], trials[-1]]))
            self._notices.append(
                f"Participant {self._session.participant}: live link gaze stands in for the recording in "
                f"{count(len(trials), 'trial')} ({span}). {reason}"
            )

    def _recorded(self, trial: TrialRecord, flip_time_s: FloatArray) -> tuple[GazeTrace, dict[str, float]]:
        path = self._session.recording(trial.recording or "")
        recording = self._recording(path)
        if isinstance(recording, CalibrationError):
            raise recording
        if (trace := trial_trace(recording, trial.tag, flip_time_s, self._session.info.screen)) is None:
            raise CalibrationError(f"{path}: the file does not hold these trials.")
        return self._as_seen(trace), trial_checks(recording, trial.tag)

    def _as_seen(self, trace: GazeTrace) -> GazeTrace:
        """Counted from when the motion's first frame was seen, which is the display's lag after its flip."""
        lag_s = self._session.info.display_lag_s
        return counted_from(trace, lag_s) if lag_s else trace

    def _open(self, path: Path) -> Recording | CalibrationError:
        try:
            if not path.is_file():
                raise CalibrationError(f"{path}: the file is missing. `recover` fetches it from the Host.")
            return read_recording(path, self._samples)
        except CalibrationError as error:
            return error
