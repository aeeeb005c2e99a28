"""A session's finished trials, each with all that an analysis needs to know of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from experiment.record.errors import RecordError
from experiment.record.files import damaged
from experiment.record.materials import Materials
from experiment.record.schedule import counted, redone
from experiment.record.schema import Planned, TrialRecord
from experiment.record.session import Session
from experiment.study.task import Task
from stimuli.errors import StimulusError
from stimuli.trial_set import TrialSet

_SEE_LOG = "Any note is in their session's log."
"""Notices go into reports, which are sent on. What an operator typed about a person must not."""


@dataclass(frozen=True, eq=False)
class FinishedTrial:
    """What was planned, what was shown and asked, and what happened."""

    planned: Planned
    """With its `staircase`, whose state `schedule.staircase_after` gives."""
    task: Task
    """Its `scene`, its settings (`condition`, `procedure`), `goal_deg` and `visible_share`."""
    record: TrialRecord
    """Its `answer`, `n_correct` of `asked`, `dots`, `compliance` and timing."""
    notes: tuple[str, ...] = ()
    """One for each time that it was flagged."""
    requeued_once: bool = False
    """Whether an earlier showing does not count, because fixation was broken."""

    @property
    def factors(self) -> dict[str, float | int | str]:
        """The scene's factors, and the study's own: conditions, `group` and `visit`."""
        return self.task.scene.factors | self.planned.levels


def finished_trials(session: Session, trial_set: TrialSet, notices: list[str]) -> Iterator[FinishedTrial]:
    """The trials that count, in order: none for practice, none requeued, and one attempt of each block.

    `notices` gets the damaged and the flagged ones, and the redone blocks.
    """
    materials = Materials(session.info, trial_set, session.folder)
    finished = session.trials(notices=notices)
    records = counted(session.info, finished)
    for block, taken, last in redone(session.info, finished):
        but = f", but attempt {last} is incomplete" * (taken != last)
        notices.append(
            f"Participant {session.participant} redid block {block}{but}. Only attempt {taken} is analysed."
        )
    try:
        flags = session.flags()
    except RecordError as error:
        flags = {}
        notices.append(f"The operator's flags for participant {session.participant} are unknown. {error}")
    requeued = {(record.planned, record.attempt) for record in finished if record.requeued}
    analysed = {record.tag for record in records}
    notices += [
        f"The operator flagged a trial of participant {session.participant} that was practice, stopped or "
        f"replaced ({tag}). {_SEE_LOG}"
        for tag in flags
        if tag not in analysed
    ]
    if len(records) < session.planned_trials:
        notices.append(
            f"Participant {session.participant} has {len(records)} of their {session.planned_trials} trials."
        )
    for record in records:
        try:
            task = materials.shown_in(record)
            if not _agree(task, record):
                raise damaged(
                    session.trial_path(record.block, record.trial),
                    "its scene and score do not agree with the trial set",
                )
        except (RecordError, StimulusError) as error:
            notices.append(f"Trial {record.trial} of participant {session.participant} is left out. {error}")
        else:
            if notes := tuple(flags.get(record.tag, ())):
                notices.append(
                    f"Trial {record.trial} of participant {session.participant} is flagged. {_SEE_LOG}"
                )
            yield FinishedTrial(
                session.info.plan[record.planned or 0],
                task,
                record,
                notes,
                (record.planned, record.attempt) in requeued,
            )


def _agree(task: Task, record: TrialRecord) -> bool:
    try:
        return (task.asked, task.response.score(record.answer, task.scene)) == (
            record.asked,
            record.n_correct,
        )
    except (ValueError, IndexError):
        return False
