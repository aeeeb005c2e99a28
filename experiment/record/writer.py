"""Add to a session, trial by trial. Only the holder of the participant's lock has a writer."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pydantic import JsonValue

from calibration.trace import GazeTrace
from experiment.record.errors import RecordError
from experiment.record.files import write_atomically
from experiment.record.log import append_event
from experiment.record.names import any_case
from experiment.record.schedule import attempts, remaining, standing
from experiment.record.schema import PRACTICE_BLOCK, Planned, TrialRecord
from experiment.record.session import GAZE_SUFFIX, LOG_FILE, Session
from experiment.record.traces import write_trace
from experiment.study.responses import Answer
from experiment.study.task import Task


class SessionWriter:
    """Knows what is finished and what comes next. `durable` waits for the disk at every write."""

    def __init__(self, session: Session, *, durable: bool = True) -> None:
        self.session = session
        self.notices: list[str] = []
        """Files that are not counted, and lost trials, whose scenes are shown again."""
        self.finished = [
            *session.trials(practice=True, notices=self.notices),
            *session.trials(notices=self.notices),
        ]
        events = session.events()
        self._begun = [self._showing(event.details) for event in events if event.kind == "trial_started"]
        redone = [(e.details.get("planned"), e.details.get("attempt")) for e in events if e.kind == "redo"]
        made = [*redone, *((trial.planned, trial.attempt) for trial in self.finished)]
        self._attempts = attempts(
            session.info, ((i, n) for i, n in made if isinstance(i, int) and isinstance(n, int))
        )
        # An older log may have been copied over the newest, so the trials' own tags count too.
        used = [trial.tag.removeprefix("showing_") for trial in self.finished]
        announced = sum(event.kind == "trial_announced" for event in events)
        self._tags = max([announced, *(int(number) for number in used if number.isdecimal())])
        self._durable = durable

    @property
    def standing(self) -> list[TrialRecord]:
        """The finished trials, less those of a block that the operator has since had redone."""
        return standing(self.session.info, self.finished, self._attempts)

    def attempt(self, planned: Planned) -> int:
        """The attempt of its block that a showing of this trial would belong to."""
        return self._attempts[planned.index]

    def redo(self, block: list[Planned]) -> None:
        """Make a block, or a run of practice, due again. Its trials so far stay on disk."""
        attempt = self._attempts[block[0].index] + 1
        self.log("redo", block=block[0].block, planned=block[0].index, attempt=attempt)
        self._attempts |= {planned.index: attempt for planned in block}

    def remaining(self) -> list[Planned]:
        """What is still to be shown, in order."""
        return remaining(self.session.info, self.standing, (index for index, _ in self._begun))

    def today(self, trials: Iterable[Planned]) -> list[Planned]:
        """Those that belong to the first unfinished visit. A rehearsal goes through all visits."""
        visit = self.remaining()[0].visit
        return [planned for planned in trials if planned.visit == visit or self.session.info.rehearsal]

    def false_starts(self, planned: Planned) -> int:
        """How often this trial was begun before, however that ended. Its files count where a log is lost."""
        begun = sum(index == planned.index for index, _ in self._begun)
        return max(begun, sum(trial.planned == planned.index for trial in self.finished))

    def next_trial(self, block: int) -> int:
        """The number that the next finished trial of this block takes."""
        practice = block == PRACTICE_BLOCK
        done = [trial.trial for trial in self.finished if (trial.block == PRACTICE_BLOCK) == practice]
        number = 1 + max(done, default=0)
        while self.session.trial_path(block, number).exists():  # A file that does not count is kept too.
            number += 1
        return number

    def new_tag(self, planned: Planned) -> str:
        """A name for the coming showing that no other showing of this session has, across resumes too."""
        self._tags += 1
        tag = f"showing_{self._tags}"
        self.log("trial_announced", tag=tag, block=planned.block, scene=planned.scene)
        return tag

    def begin_trial(self, planned: Planned, tag: str, scene: str | None = None) -> bool:
        """Log that a scene is about to appear. Returns whether this trial has shown any of it before.

        `scene` is needed where the scene was made for the trial.
        """
        showing = planned.index, scene or planned.scene
        repeated = showing in self._begun
        self.log("trial_started", tag=tag, block=planned.block, scene=showing[1], planned=planned.index)
        self._begun.append(showing)
        return repeated

    def interrupt_trial(self, planned: Planned, tag: str, reason: str) -> None:
        """Log that a showing was cut short."""
        self.log("trial_interrupted", tag=tag, reason=reason, planned=planned.index)

    def _showing(self, started: dict[str, JsonValue]) -> tuple[int, str]:
        index, scene = started.get("planned"), str(started["scene"])
        if not isinstance(index, int):
            index = self.session.info.index_of(started.get("block"), scene)
        return -1 if index is None else index, scene

    def save_trial(self, trial: TrialRecord, gaze: GazeTrace) -> None:
        """Store a trial. Its JSON file comes last, so a trial exists whole or not at all."""
        path = self.session.trial_path(trial.block, trial.trial)
        if path.exists():
            raise RecordError(f"{path}: this trial is stored already, and is never overwritten.")
        info = self.session.info
        planned = info.index_of(trial.block, trial.scene) if trial.planned is None else trial.planned
        attempt = self._attempts.get(planned or 0, 1)
        trial = trial.model_copy(update={"session": info.key, "planned": planned, "attempt": attempt})
        write_trace(path.with_suffix(GAZE_SUFFIX), gaze, durable=self._durable)
        write_atomically(path, trial.model_dump_json().encode(), durable=self._durable)
        self.finished.append(trial)

    def log(self, kind: str, /, **details: JsonValue) -> None:
        """Add an event to the session's log."""
        append_event(any_case(self.session.folder / LOG_FILE), kind, details, durable=self._durable)


def answered(planned: Planned, task: Task, answer: Answer) -> dict[str, Any]:
    """The fields of a `TrialRecord` that say what was asked and answered."""
    return {
        "block": planned.block,
        "planned": planned.index,
        "scene": task.scene.id,
        "speed": task.scene.factors[task.condition.design.speed_name] if planned.staircase else None,
        "probed": task.response.probed,
        **asdict(answer),
        "n_correct": task.response.score(answer, task.scene),
    }
