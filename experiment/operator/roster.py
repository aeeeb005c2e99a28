"""The cohort in a data folder: each participant's progress and quality."""

from rich.table import Column, Table
from rich.text import Text

from experiment.errors import SessionError
from experiment.operator.quality import assess, missing_recordings
from experiment.record.data_folder import DataFolder
from experiment.record.errors import RecordError
from experiment.record.session import Session
from stimuli.progress import progress
from stimuli.trial_set import TrialSet

_HEADINGS = ("Id", "Date", "Gaze", "Trials", "Calib.", "Gaze lost", "Frames dropped", "Correct", "Verdict")


def roster(folder: DataFolder) -> Table:
    """A row for each participant. A damaged session is named, and does not hide the others."""
    participants = folder.participants()
    if not participants:
        raise SessionError(f"{folder.path}: there are no sessions here. Give the data folder with --data.")
    trial_set = folder.trial_set()
    columns = (Column(heading, overflow="fold") for heading in _HEADINGS)
    table = Table(*columns, box=None, pad_edge=False, collapse_padding=True)
    for participant in progress(participants, "Reading sessions"):
        try:
            cells = _cells(folder.listed_session(participant), trial_set)
        except RecordError as error:
            cells = [*[""] * (len(_HEADINGS) - 2), str(error)]
        table.add_row(*map(Text, [participant, *cells]))
    return table


def _cells(session: Session, trial_set: TrialSet) -> list[str]:
    info = session.info
    trials = [trial for trial in session.trials() if not trial.requeued]
    remarks = ["unfinished"] if len(trials) < session.planned_trials else []
    remarks += [f"{name} is still on the Host" for name in missing_recordings(session)]
    figures = [""] * 4
    if trials:
        quality = assess(session, trial_set, trials)
        remarks += quality.concerns
        shares = f"{quality.gaze_loss:.0%}", f"{quality.dropped_share:.1%}", f"{quality.accuracy:.0%}"
        figures = [quality.calibration, *shares]
    return [
        f"{info.started:%Y-%m-%d}",
        info.gaze + (" rehearsal" if info.rehearsal else ""),
        f"{len(trials)}/{session.planned_trials}",
        *figures,
        "; ".join(remarks) or "good",
    ]
