"""The Host's files: names that never repeat, and transfers that are verified."""

import contextlib
import secrets
import string
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from calibration.errors import CalibrationError
from calibration.recording import read_recording
from calibration.sync import recorded_tags
from experiment.eyelink.host import Host, Refused
from experiment.gaze.source import TrackerFault, TransferFailed
from experiment.record.files import write_atomically
from stimuli.reading.text import count

_FLUSH_S = 0.5
_TRIES = 3


def new_name() -> str:
    """A name for the Host, which allows 8 characters and overwrites silently.

    Ids and counters repeat between studies and data folders, so the name is one of 2 × 10¹² by chance.
    """
    rest = (secrets.choice(string.ascii_uppercase + string.digits) for _ in range(7))
    return f"{secrets.choice(string.ascii_uppercase)}{''.join(rest)}.edf"


def name_message(name: str) -> str:
    """A file's first message, by which it is known again."""
    return f"MOT_FILE {name}"


def bring_home(host: Host, name: str, folder: Path, tags: Collection[str] = ()) -> Path:
    """Close the Host's open file, and copy `name` into `folder` if it reads and holds the showings `tags`."""
    path = folder / name
    if path.exists():
        raise TransferFailed(f"{path}: this recording is here already, and is never overwritten.")
    try:
        host.go_offline()
        host.sleep(_FLUSH_S)
        with contextlib.suppress(Refused):  # After a crash or a restart, no file may be open.
            host.call(host.link.closeDataFile)
    except TrackerFault as fault:
        raise _left_on_host(name, "the link is lost") from fault

    with TemporaryDirectory(prefix="motgaze-", ignore_cleanup_errors=True) as temporary:
        copy = Path(temporary) / name
        for _ in range(_TRIES):
            if (cause := _receive(host, copy) or _fault_in(copy, tags)) is None:
                write_atomically(path, copy.read_bytes())
                return path
        if copy.exists():  # It may be all there is, and other tools may read it.
            write_atomically(folder / "unverified" / f"{secrets.token_hex(2)}_{name}", copy.read_bytes())
    raise _left_on_host(name, cause)


def _receive(host: Host, copy: Path) -> str | None:
    """Why the transfer failed, if it did."""
    copy.unlink(missing_ok=True)
    try:
        with contextlib.chdir(copy.parent):  # A bare name spares pylink any path that is not ASCII.
            size = host.call(host.link.receiveDataFile, copy.name, copy.name)
    except TrackerFault as fault:
        return f"the transfer failed: {fault.__cause__ or 'the link is lost'}"
    arrived = copy.stat().st_size if copy.exists() else 0
    return None if 0 < size == arrived else f"{arrived} of {size} bytes arrived"


def _fault_in(copy: Path, tags: Collection[str]) -> str | None:
    try:
        recording = read_recording(copy)
    except CalibrationError as error:
        return f"it cannot be read: {str(error).removeprefix(f'{copy}: ').partition('. ')[0]}"
    if all(text != name_message(copy.name) for _, text in recording.messages):
        return "it is another recording"
    if missing := set(tags) - recorded_tags(recording):
        return f"it lacks {len(missing)} of its {count(len(tags), 'trial')}"
    # A file that a crash left behind may break off, and is still the best copy. One that we closed may not.
    return "it breaks off" if tags and recording.cut else None


def _left_on_host(name: str, cause: str | None) -> TransferFailed:
    return TransferFailed(
        f"The recording {name} has not arrived whole ({cause}). It stays on the Host PC: fetch it with "
        "`recover`. Until then, analysis uses the live gaze that is saved with each trial."
    )
