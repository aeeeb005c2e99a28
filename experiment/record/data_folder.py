"""A data folder: one trial set, and a session for each participant who saw it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from calibration.rig import Rig
from calibration.screen import Screen
from experiment.record.errors import RecordError
from experiment.record.files import rename_patiently, write_atomically
from experiment.record.ids import PREFIX, checked_id, folder_name, id_of_folder, natural_key, next_id, seed_of
from experiment.record.log import append_event, read_events
from experiment.record.order import shuffled_blocks
from experiment.record.schema import Event, GazeKind, SessionInfo
from experiment.record.session import INFO_FILE, LOG_FILE, Session, read_session
from experiment.record.versions import software_versions
from experiment.record.writer import SessionWriter
from experiment.study.comparison import differences
from experiment.study.schema import Study
from stimuli.trial_set import MANIFEST, TRIAL_SET_FOLDER, TrialSet, read_trial_set, write_trial_set


def plan_session(
    participant: str,
    study: Study,
    trial_set: TrialSet,
    gaze: GazeKind,
    screen: Screen,
    *,
    rig: Rig | None = None,
    trials: int | None = None,
    seed: int | None = None,
) -> SessionInfo:
    """A new session's description and order. `trials` makes it a rehearsal of so many, without practice."""
    participant = checked_id(participant)
    seed = seed_of(f"{trial_set.design.seed} {participant}") if seed is None else seed
    return SessionInfo(
        participant=participant,
        gaze=gaze,
        rehearsal=trials is not None,
        versions=software_versions(),
        seed=seed,
        trial_set_hash=trial_set.hash,
        practice=tuple(trial_set.practice) if trials is None else (),
        blocks=shuffled_blocks(list(trial_set.scenes), study.procedure.blocks, seed, trials),
        screen=screen,
        px_per_deg=screen.px_per_deg,
        rig=rig,
        study=study.model_copy(update={"design": trial_set.design}),
    )


@dataclass(frozen=True)
class DataFolder:
    """The folder that `--data` names. It need not exist yet."""

    path: Path

    def participants(self) -> list[str]:
        """The ids that have a session, in natural order."""
        return sorted(self._ids(), key=natural_key)

    def find(self, participant: str) -> str | None:
        """The stored id that this one stands for. Case does not count, as on Windows and macOS disks."""
        wanted = checked_id(participant).casefold()
        return min((id_ for id_ in self._ids() if id_.casefold() == wanted), key=natural_key, default=None)

    def _ids(self) -> list[str]:
        if not (sessions := self.path / "sessions").is_dir():
            return []
        with os.scandir(sessions) as entries:
            return [id_of_folder(e.name) for e in entries if e.name.startswith(PREFIX) and e.is_dir()]

    def stored_id(self, participant: str) -> str:
        """As `find`, for an id that must have a session."""
        if (found := self.find(participant)) is None:
            raise RecordError(
                f"{self.path}: participant {participant} has no session here. `roster` lists the ids."
            )
        return found

    def next_id(self) -> str:
        """An id for the next participant. One that has withdrawn is not proposed again."""
        withdrawn = [str(e.details["participant"]) for e in self.changes() if e.kind == "withdrawn"]
        return next_id([*self.participants(), *withdrawn])

    def session(self, participant: str) -> Session:
        """A participant's session, to read."""
        return self.listed_session(self.stored_id(participant))

    def listed_session(self, stored_id: str) -> Session:
        """As `session`, for an id from `participants`. It spares a loop the search through all the others."""
        return read_session(self._folder(stored_id))

    def changes(self) -> list[Event]:
        """The corrected ids and withdrawals."""
        return read_events(self.path / LOG_FILE)

    def trial_set(self) -> TrialSet:
        """The stored trial set."""
        return read_trial_set(self.path / TRIAL_SET_FOLDER)

    def trial_set_for(self, study: Study, given: TrialSet | None = None) -> TrialSet:
        """The set that everyone here sees. The first session stores it: `given`, or one from the study."""
        folder = self.path / TRIAL_SET_FOLDER
        if not (folder / MANIFEST).exists():
            if self.participants():
                raise RecordError(f"{folder}: the sessions' trial set is missing. Restore it from a backup.")
            from stimuli.generation import generate

            write_trial_set(given or generate(study.design), folder)
        stored = self.trial_set()
        if given is None and (changed := differences(stored.design, study.design)):
            raise RecordError(
                f"{self.path} holds the scenes of another design: {'; '.join(changed)}.\n"
                "Use the study file that made this folder, or a new data folder."
            )
        if given is not None and given.hash != stored.hash:
            raise RecordError(
                f"{self.path} holds another trial set than the one given. Use a new data folder."
            )
        return stored

    def require_new(self, participant: str) -> None:
        """Refuse an id that has a session."""
        if existing := self.find(participant):
            raise RecordError(
                f"{self.path}: participant {existing} has a session already, which is never overwritten.\n"
                f"Continue it with --resume, or use another id, such as {self.next_id()}."
            )

    @contextmanager
    def start(self, info: SessionInfo, *, durable: bool = True) -> Iterator[SessionWriter]:
        """Begin a session. An id that exists is refused."""
        with self.locked(info.participant):
            self.require_new(info.participant)
            folder = self._folder(info.participant)
            unborn = folder.with_name(f".{folder.name}")  # So that no session folder ever lacks its file.
            write_atomically(unborn / INFO_FILE, info.model_dump_json(indent=1).encode(), durable=durable)
            rename_patiently(unborn, folder)
            yield SessionWriter(Session(folder, info), durable=durable)

    @contextmanager
    def resume(self, participant: str, study: Study, gaze: GazeKind) -> Iterator[SessionWriter]:
        """Continue a session in its stored order. A changed study, trial set or gaze source is refused."""
        with self.locked(participant):
            session = self.session(participant)
            info, place = session.info, session.folder / INFO_FILE
            if changed := differences(info.study, study):
                raise RecordError(
                    f"{place}: the study has changed since this session began: {'; '.join(changed)}.\n"
                    "Put these settings back to resume."
                )
            if self.trial_set().hash != info.trial_set_hash:
                raise RecordError(
                    f"{self.path / TRIAL_SET_FOLDER}: not the trial set that this session began with. "
                    "Restore that one from a backup to resume."
                )
            if gaze != info.gaze:
                raise RecordError(f"{place}: the session began with --gaze {info.gaze}. Resume it with that.")
            yield SessionWriter(session)

    def rename(self, participant: str, corrected: str) -> None:
        """Correct a mistyped id. Only the folder's name changes, and the change is logged."""
        participant, corrected = self.stored_id(participant), checked_id(corrected)
        if self.find(corrected) not in (None, participant) or corrected == participant:
            raise RecordError(f"{self.path}: the id {corrected} is taken. Choose another.")
        with self.locked(participant):
            self._log_change("renamed", participant=participant, corrected=corrected)
            rename_patiently(self._folder(participant), self._folder(corrected))

    def withdraw(self, participant: str) -> None:
        """Delete a participant's session for good. Only the id and the time stay, in the log."""
        participant = self.stored_id(participant)
        with self.locked(participant):
            self._log_change("withdrawn", participant=participant)
            shutil.rmtree(self._folder(participant))

    @contextmanager
    def locked(self, participant: str) -> Iterator[None]:
        """Keep other runners away from this id. The system frees the lock however the process ends."""
        lock = FileLock(self.path / ".locks" / folder_name(checked_id(participant).casefold()))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise RecordError(
                f"{self.path}: another runner is working on participant {participant}. "
                "Go back to that window, or close it first."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _log_change(self, kind: str, **details: str) -> None:
        with FileLock(self.path / ".locks" / LOG_FILE):
            append_event(self.path / LOG_FILE, kind, dict(details))

    def _folder(self, participant: str) -> Path:
        return self.path / "sessions" / folder_name(participant)
