"""Orders for a session that is over, such as a note that was still being typed when it ended."""

from pathlib import Path

from experiment.errors import INPUT_OR_OS_ERRORS
from experiment.flow.orders import Order, Reply, flag_ruling
from experiment.operator.quality import showing_names
from experiment.record.backups import backup_in_force, is_there
from experiment.record.data_folder import DataFolder
from experiment.record.mirror import mirror_session
from experiment.record.session import Session
from experiment.record.writer import SessionWriter


def carry_out_late(order: Order, data: Path | None) -> Reply:
    """`data` is the folder in which that session ran. It is found by its key: the id may be another now."""
    if order.do != "flag" or data is None:
        return Reply(False, "That session has ended.")
    folder = DataFolder(data)
    try:
        sessions = (entry.session for entry in folder.census() if entry.session and not entry.withdrawn)
        if not (session := next((s for s in sessions if s.info.key == order.session), None)):
            return Reply(False, f"That session is no longer in {data}.")
        with folder.locked(session.participant):
            writer = SessionWriter(session)
            if not (reply := flag_ruling(order, showing_names(session, writer.finished))).accepted:
                return reply
            writer.log("flag", tag=order.trial, note=order.note)
    except INPUT_OR_OS_ERRORS as error:
        return Reply(False, str(error))
    unmirrored = _mirror(folder, session)  # Without the lock, or a drive that hangs would block a resume.
    return Reply(True, f"The note is saved with participant {session.participant}. {reply.text}{unmirrored}")


def _mirror(folder: DataFolder, session: Session) -> str:
    """The session's own mirror has ended. Returns what the operator must know."""
    try:
        if backup := backup_in_force(folder):
            if not is_there(DataFolder(backup)):
                return " The backup cannot be reached, and gets it later."
            mirror_session(session, DataFolder(backup))
    except INPUT_OR_OS_ERRORS as error:
        return f" The backup gets it later: {error}"
    return ""
