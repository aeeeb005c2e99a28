"""Read one participant's session."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from calibration.trace import GazeTrace, on_screen
from experiment.record.errors import RecordError
from experiment.record.files import damaged, read_json
from experiment.record.ids import id_of_folder
from experiment.record.log import read_events
from experiment.record.names import any_case, versions_of, visible
from experiment.record.schema import PRACTICE_BLOCK, Event, SessionInfo, TrialRecord
from experiment.record.traces import read_trace
from experiment.study.code import from_data

INFO_FILE = "session.json"
LOG_FILE = "log.jsonl"
GAZE_SUFFIX = ".gaze.parquet"
_TRIAL_FILE = re.compile(r"[0-9]{4,}\.json")


@dataclass(frozen=True)
class Session:
    """A session's folder, finished or not."""

    folder: Path
    info: SessionInfo
    participant: str
    """The participant's id, with any correction."""

    @property
    def recordings(self) -> Path:
        """The folder for the eye tracker's own files."""
        return any_case(self.folder / "recordings")

    def recording(self, name: str) -> Path:
        """Where a recording belongs. A name from the record must not lead out of the folder."""
        if name in ("", "..") or PureWindowsPath(name).name != name:
            raise damaged(self.folder, f"{name!r} is not the name of a recording")
        return any_case(self.recordings / name)

    @property
    def planned_trials(self) -> int:
        """How many trials the whole session has, without practice."""
        return sum(planned.block != PRACTICE_BLOCK for planned in self.info.plan)

    def trial_path(self, block: int, trial: int) -> Path:
        """Where a trial is stored. Its live gaze lies beside it."""
        return any_case(self._part(block == PRACTICE_BLOCK)) / f"{trial:04}.json"

    def trial_files(self, *, practice: bool = False) -> list[Path]:
        """Every file that may hold a trial. Those under the names that a session writes come first."""
        files = [path for folder in versions_of(self._part(practice)) for path in visible(folder)]
        files = [path for path in files if path.suffix.lower() == ".json"]
        return sorted(
            files, key=lambda path: (not _TRIAL_FILE.fullmatch(path.name), len(path.name), path.name)
        )

    def trial_paths(self, *, practice: bool = False) -> list[Path]:
        """Only the files under the names that a session writes, in order."""
        return [path for path in self.trial_files(practice=practice) if _TRIAL_FILE.fullmatch(path.name)]

    def trials(self, *, practice: bool = False, notices: list[str] | None = None) -> list[TrialRecord]:
        """The finished trials, each once and in order, going by what the files hold.

        `notices` gets each file that is not counted and each trial that is missing. Without it, a damaged
        trial is an error.
        """
        said: list[str] = []
        found: dict[int, TrialRecord] = {}
        unread: dict[int, RecordError] = {}
        foreign: set[int] = set()
        own_keys = "", self.info.key
        for path in self.trial_files(practice=practice):
            try:
                trial = read_json(path, TrialRecord)
            except RecordError as error:
                if _TRIAL_FILE.fullmatch(path.name):
                    unread[int(path.stem)] = error
                else:
                    said.append(f"{path} holds no trial, and is ignored.")
                continue
            if trial.session not in own_keys or (trial.block == PRACTICE_BLOCK) != practice:
                said.append(f"{path} is a trial from elsewhere, and is not counted.")
                if path == self.trial_path(trial.block, trial.trial):
                    foreign.add(trial.trial)  # The gaze under this number is not this session's either.
            elif trial.trial in found:
                what = "a copy" if trial == found[trial.trial] else "a different version"
                said.append(f"{path} is {what} of trial {trial.trial}, and is not counted.")
            elif trial.trial not in foreign:
                found[trial.trial] = trial
                if path.name != f"{trial.trial:04}.json":
                    said.append(f"{path} is taken as trial {trial.trial}, whose own file is lost.")
        kind = "Practice trial" if practice else "Trial"
        for number, fault in unread.items():
            if notices is None and number not in found:
                raise fault
            left_out = f"{kind} {number} of participant {self.participant} is left out. "
            said.append(f"{left_out * (number not in found)}{fault}")
        if gaps := sorted(set(range(1, max(found, default=0))) - found.keys() - unread.keys()):
            said.append(
                f"Participant {self.participant} lacks {kind.lower()} {', '.join(map(str, gaps))}. "
                f"Restore {self._part(practice)} from a backup."
            )
        trials = self._planned([found[number] for number in sorted(found)], said)
        if notices is not None:
            notices += said + self._unlogged(trials)
        return trials

    def _unlogged(self, trials: list[TrialRecord]) -> list[str]:
        """Trials without a session's key can be tied to it only by their tags in its log."""
        if not (tagged := [trial for trial in trials if trial.tag and not trial.session]):
            return []
        try:
            tags = [event.details.get("tag") for event in self.events() if event.kind == "trial_started"]
        except RecordError as error:
            return [str(error)]
        if not (strange := [str(trial.trial) for trial in tagged if trial.tag not in tags]):
            return []
        return [
            f"{self.folder}: its log does not know trials {', '.join(strange)}. Either an older log was "
            "copied in, or these are the trials of someone else with this id. Compare with a backup."
        ]

    def _planned(self, trials: list[TrialRecord], said: list[str]) -> list[TrialRecord]:
        """A lost trial is shown again on resuming. If its file then returns, the first showing counts."""
        due = {planned.index: planned for planned in self.info.plan}
        kept, done = [], set()
        for trial in trials:
            if trial.planned is None:
                index = self.info.index_of(trial.block, trial.scene)
                trial = trial.model_copy(update={"planned": index})
            planned = due.get(-1 if trial.planned is None else trial.planned)
            # A staircase's scene is made during the session, so the plan cannot name it.
            if (
                not planned
                or (planned.index, trial.attempt) in done
                or planned.block != trial.block
                or not (trial.speed if planned.staircase else planned.scene == trial.scene)
            ):
                said.append(
                    f"Trial {trial.trial} of participant {self.participant} is left out: scene {trial.scene} "
                    "was done already, or is not in their order."
                )
                continue
            if not trial.requeued:
                done.add((planned.index, trial.attempt))
            kept.append(trial)
        return kept

    def live_gaze(self, trial: TrialRecord) -> GazeTrace:
        """The gaze that the runner received during a trial. Off the screen it is lost."""
        path = self._part(trial.block == PRACTICE_BLOCK) / f"{trial.trial:04}{GAZE_SUFFIX}"
        if not path.exists():
            folders = versions_of(self._part(trial.block == PRACTICE_BLOCK))
            path = next((copy for folder in folders for copy in versions_of(folder / path.name)), path)
        return on_screen(read_trace(path), self.info.screen.span_deg)

    def events(self) -> list[Event]:
        """The session's log, oldest first."""
        return read_events(self.folder / LOG_FILE)

    def flags(self) -> dict[str, list[str]]:
        """The operator's notes, by the tag of the showing that they flag."""
        notes: dict[str, list[str]] = {}
        for event in self.events():
            if event.kind == "flag":
                notes.setdefault(str(event.details.get("tag")), []).append(str(event.details.get("note", "")))
        return notes

    def _part(self, practice: bool) -> Path:
        return self.folder / ("practice" if practice else "trials")


def read_session(folder: Path) -> Session:
    """The session in a folder, under the id of the folder's name. Code that its study names will not run."""
    paths = versions_of(folder / INFO_FILE)
    infos: list[SessionInfo] = []
    for path in paths:
        with suppress(RecordError):
            infos.append(read_json(path, SessionInfo))
    info = infos[0] if infos else read_json(any_case(folder / INFO_FILE), SessionInfo)
    if any(other.key != info.key for other in infos):
        raise RecordError(
            f"{folder}: holds the files of two different sessions ({', '.join(p.name for p in paths)}). "
            "Move it away, and add each from its own room's folder with `merge`."
        )
    return Session(
        folder, info.model_copy(update={"study": from_data(info.study)}), id_of_folder(folder.name)
    )
