"""What a data folder's sessions say about the next one: its study, and what the operator must confirm."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from calibration.rig import Rig
from experiment.errors import SessionError
from experiment.operator.templates import STUDY_FILE
from experiment.record.data_folder import DataFolder
from experiment.record.errors import RecordError
from experiment.record.schedule import counted
from experiment.record.schema import EYE_TRACKERS, PRACTICE_BLOCK, Assignment, Event, GazeKind
from experiment.record.session import Session
from experiment.record.writer import SessionWriter
from experiment.study.comparison import differences
from experiment.study.conditions import factors_of
from experiment.study.errors import StudyError
from experiment.study.scenes import SceneShares
from experiment.study.schema import BUILT_IN, Study, load_study
from stimuli.errors import DataError, StimulusError
from stimuli.trial_set import MANIFEST

_STILL_IN_THE_ROOM_S = 12 * 3600
_NO_BEARING_ON_DATA = ("tracker.eye ", "tracker.address ", "screen_index ", "console.")


class Unconfirmed(SessionError):
    """The session can start once the operator has said yes to each question."""

    def __init__(self, *questions: str) -> None:
        super().__init__(*questions)
        self.questions = questions

    def __str__(self) -> str:
        return "\n".join([*self.questions, "Nothing was started. If the answer is yes, add --yes."])


@dataclass(frozen=True)
class Progress:
    """How far a session has come."""

    done: int
    """The trials that an analysis would take now."""
    planned: int
    finished: bool
    next_visit: str
    """The visit that is due, if the one before is complete and this one has not begun."""
    redoing: int | None = None
    """A block whose redo is not finished."""

    def __str__(self) -> str:
        redo = f" (the redo of block {self.redoing} is not finished)" if self.redoing else ""
        return f"{self.done} of {self.planned} trials{redo}"


def progress_of(writer: SessionWriter) -> Progress:
    info, waiting = writer.session.info, writer.remaining()
    done = counted(info, [trial for trial in writer.finished if trial.block != PRACTICE_BLOCK])
    redoing = next((p.block for p in waiting if p.block != PRACTICE_BLOCK and writer.attempt(p) > 1), None)
    begun = {info.plan[trial.planned or 0].visit for trial in writer.finished}
    due = waiting[0].visit if waiting and begun and not info.rehearsal else ""
    return Progress(
        len(done), writer.session.planned_trials, not waiting, "" if due in begun else due, redoing
    )


def _sessions(folder: DataFolder) -> list[Session]:
    return [
        entry.session for entry in folder.census() if entry.session and not (entry.fault or entry.belongs_to)
    ]


def precedent(folder: DataFolder) -> Session | None:
    """The session that the next should be like: the latest full one, with an eye tracker if any had one.

    A rehearsal may have tried out other settings, so whatever its gaze, it counts only if there is no other.
    """
    return max(
        _sessions(folder),
        key=lambda s: (not s.info.rehearsal, s.info.real_gaze, s.info.started.timestamp()),
        default=None,
    )


def cut_short(folder: DataFolder) -> Session | None:
    """The session that ran last, if it stopped within a visit so lately that the person may still be here."""
    session = max((s for s in _sessions(folder) if not s.info.rehearsal), key=_last_start_s, default=None)
    recent = session and time.time() - _last_start_s(session) < _STILL_IN_THE_ROOM_S
    return session if session and recent and _stopped_within_a_visit(folder, session) else None


def places_taken(folder: DataFolder, gaze: GazeKind, *, rehearsal: bool = False) -> list[Assignment]:
    """Those of the sessions of this kind, against which the next is balanced. Who drops out holds none."""
    kinds = EYE_TRACKERS if gaze in EYE_TRACKERS else {gaze}
    sessions = (
        entry.session
        for entry in folder.census()
        if entry.session and not (entry.withdrawn or entry.belongs_to)
    )
    alike = (s for s in sessions if s.info.gaze in kinds and s.info.rehearsal == rehearsal)
    return [s.info.assignment for s in alike if _said_goodbye(s) or not _stopped_within_a_visit(folder, s)]


def _said_goodbye(session: Session) -> bool:
    """The log tells this much sooner than all their trials do."""
    steps = _logged(session, "started", "redo", "finished", "visit_finished")
    return bool(steps) and steps[-1].kind.endswith("finished")


def _stopped_within_a_visit(folder: DataFolder, session: Session) -> bool:
    with suppress(RecordError), folder.locked(session.participant):  # Another room may be running it.
        progress = progress_of(SessionWriter(session))
        return not (progress.finished or progress.next_visit)
    return False


def _last_start_s(session: Session) -> float:
    starts = _logged(session, "started")
    return max([session.info.started.timestamp(), *(event.time.timestamp() for event in starts)])


def _logged(session: Session, *kinds: str) -> list[Event]:
    """Someone else's damaged log is no reason to stop a session."""
    with suppress(RecordError):
        return [event for event in session.events() if event.kind in kinds]
    return []


def rig_in_force(session: Session) -> Rig | None:
    """The rig of a session's latest start."""
    rigs = [rig for event in _logged(session, "started") if (rig := event.details.get("rig"))]
    return Rig.model_validate(rigs[-1]) if rigs else session.info.rig


def study_beside(rig_file: Path | None) -> Path | None:
    """The study file that `init` wrote with this rig file."""
    return path if rig_file and (path := rig_file.parent / STUDY_FILE).is_file() else None


def look_alikes(ids: Iterable[str], participant: str) -> list[str]:
    """The ids that differ from this one only in leading zeros, letter case or punctuation."""

    def parts(id_: str) -> list[str]:
        return [part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", id_.casefold())] or [id_]

    return [id_ for id_ in ids if parts(id_) == parts(participant)]


def about_the_person(folder: DataFolder, participant: str, *, rehearsal: bool) -> Iterator[str]:
    """Questions for a new id that may be someone who has one already."""
    alike = look_alikes(folder.participants(), participant)
    for other in alike:
        yield f"This folder has a participant {other}. Is {participant} another person?"
    if not rehearsal and (stopped := cut_short(folder)) and stopped.participant not in alike:
        yield (
            f"Participant {stopped.participant} stopped after {progress_of(SessionWriter(stopped))}, "
            f"and can resume. Is {participant} another person?"
        )


def about_the_group(study: Study) -> Iterator[str]:
    """A question where a group would be drawn for someone who may have brought their own."""
    if study.groups and study.grouping is None:
        yield (
            "No group was given, and the study does not say whether people bring theirs (`grouping: brought`)"
            f" or are assigned one (`grouping: assigned`). Draw one of {', '.join(study.groups)} by lot?"
        )


def about_changes(before: Session, study: Study, rig: Rig | None, gaze: GazeKind) -> Iterator[str]:
    """Questions for a session that would not be run as `before` was."""
    if before.info.rehearsal or (gaze in EYE_TRACKERS and not before.info.real_gaze):
        return  # It was a test, which the analysis leaves out.
    old_rig = rig_in_force(before)
    of_rig = differences(old_rig, rig) if old_rig and rig else ["there is no rig file"] if old_rig else []
    changes = {
        "gaze source": [f"it was {before.info.gaze} and is now {gaze}"] * (gaze != before.info.gaze),
        "study": differences(before.info.study, study) + _reordered(before.info.study, study),
        "rig": [change for change in of_rig if not change.startswith(_NO_BEARING_ON_DATA)],
    }
    for what, changed in changes.items():
        if changed:
            yield (
                f"The {what} has changed since participant {before.participant} ran: {_listed(changed)}. "
                "The data may not be comparable. Is this change intended?"
            )


def about_study_beside(rig_file: Path | None, study: Study, before: Session | None) -> Iterator[str]:
    """A question where a built-in or stored study would run in place of a newly edited file."""
    path = study_beside(rig_file)
    if not path or (before and path.stat().st_mtime < before.info.started.timestamp()):
        return
    try:
        own = load_study(path)
    except StudyError:
        changed = ["it has a mistake, and cannot be read"]
    else:
        if "model" not in own.model_fields_set:
            own = own.model_copy(update={"model": study.model})
        untouched = own.name in BUILT_IN and not differences(load_study(own.name), own)
        changed = [] if untouched else differences(study, own)
    if changed:
        yield f"{path} has been edited ({_listed(changed)}). Run the study {study.name} without these edits?"


def about_own_scenes(folder: DataFolder, study: Study) -> Iterator[str]:
    """A question where the folder's stored scenes would be shown in place of a newly edited table's."""
    shares, stored = SceneShares(study), folder.trial_set_folder / MANIFEST
    tables = {
        Path(name) for d in shares.designs.values() for name in (d.trajectories, d.scenes_table) if name
    }
    newer = [
        str(table)
        for table in sorted(tables)
        if stored.exists()
        and any(f.is_file() and f.stat().st_mtime > stored.stat().st_mtime for f in (table, *table.glob("*")))
    ]
    with suppress(DataError, StimulusError):
        if not newer or shares.generate().hash == folder.trial_set().hash:
            return
    yield (
        f"{_listed(newer)} has been edited since {folder.path} stored its scenes. Only a new data folder "
        "takes the new ones. Show the old scenes?"
    )


def _reordered(before: Study, now: Study) -> list[str]:
    """Counterbalancing counts levels by their place, and visits come in the order written."""
    return [
        f"the levels of {name} were in the order {', '.join(old)} and are now {', '.join(new)}"
        for name, old in factors_of(before).items()
        if list(old) != list(new := factors_of(now).get(name, ())) and set(old) == set(new)
    ]


def _listed(changes: list[str], most: int = 12) -> str:
    listed = " ".join("; ".join(changes[:most]).split())
    return listed + f"; and {len(changes) - most} more" * (len(changes) > most)
