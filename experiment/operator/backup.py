"""Mirror a running session from a process of its own, so that a slow or lost drive cannot hold it up.

The session's process never touches the backup. The mirror watches the session's folder, prints a line when
its state changes, and makes a last copy when its input closes, as it does even if the session is killed.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from experiment.errors import INPUT_OR_OS_ERRORS
from experiment.record.backups import backups_of, is_there
from experiment.record.copying import finished_files
from experiment.record.data_folder import DataFolder
from experiment.record.mirror import carry_changes, mirror, mirror_session
from experiment.record.session import Session

PATIENCE_S = 20.0
"""How long a session waits at its end."""
_LAST_COPY_S = 120.0
"""How long the mirror goes on after a crash, when nobody waits for it."""
_LOOK_S, _RETRY_S = 1.0, 10.0
_WORKS = "ok"
_HANGS = "The drive is slow, or does not answer."


@contextmanager
def mirrored(
    data: DataFolder, session: Session, to: Path | None, say: Callable[[str], None]
) -> Iterator[list[str]]:
    """Mirror while the block runs. The list then holds why the backup is incomplete, if it is."""
    if to is None:
        yield []
        return
    arguments = [data.path.absolute(), session.folder.absolute(), to]
    try:
        process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-m", __name__, *map(str, arguments)],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
    except OSError as error:
        yield [str(error)]
        return
    assert process.stdin is not None
    faults: list[str] = []
    listener = threading.Thread(target=_listen, args=(process, faults, say), daemon=True)
    listener.start()
    try:
        yield faults
    finally:
        process.stdin.close()
        listener.join(PATIENCE_S)
        if listener.is_alive():
            process.kill()
        with suppress(subprocess.TimeoutExpired):  # A process that waits for a drive may not even die.
            process.wait(2)
        if process.returncode != 0 and not faults:
            faults.append(_HANGS)


def _listen(process: "subprocess.Popen[str]", faults: list[str], say: Callable[[str], None]) -> None:
    assert process.stdout is not None
    with process.stdout as lines:
        for line in map(str.strip, lines):
            faults[:] = [] if line == _WORKS else [line]
            say(
                f"ATTENTION: no backup at present, which stops nothing. {line}"
                if faults
                else "The backup works."
            )


def update_backups(data: DataFolder) -> Iterator[str]:
    """Carry the folder's changes to every backup there has been, and name each place that they miss."""
    for folder, ours in backups_of(data).items():
        if not ours:
            yield (
                f"ATTENTION: {folder} has held copies of sessions, and is not this folder's to change. "
                "Run the same command with that folder as --data."
            )
            continue
        cause = "It cannot be reached."
        try:
            if is_there(DataFolder(folder)):
                carry_changes(data, DataFolder(folder))
                yield f"The backup {folder} has been changed likewise."
                continue
        except INPUT_OR_OS_ERRORS as error:
            cause = str(error)
        yield f"ATTENTION: the backup {folder} is not changed yet. {cause}"
        yield "Once it is there, run `backup` with this --data, and that folder as --to."


class _Mirror:
    """The mirror's process. One thread copies, so that the other can notice a hang and leave."""

    def __init__(self, data: DataFolder, session: Session, backup: DataFolder) -> None:
        self.data, self.session, self.backup = data, session, backup
        self.ended = threading.Event()
        self.busy_since_s: float | None = None
        self.state = _WORKS

    def run(self) -> None:
        # On Windows, no library can be loaded while a thread waits on the standard input itself.
        from_session = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        copier = threading.Thread(target=self._copy_until_the_end, daemon=True)
        copier.start()
        threading.Thread(target=self._await_the_end, args=[from_session], daemon=True).start()
        while not self.ended.wait(_LOOK_S):
            if (since_s := self.busy_since_s) and time.monotonic() - since_s > PATIENCE_S:
                self._report(_HANGS)
        copier.join(_LAST_COPY_S)
        os._exit(copier.is_alive() or self.state != _WORKS or self.busy_since_s is not None)

    def _await_the_end(self, from_session: int) -> None:
        os.read(from_session, 1)
        self.ended.set()

    def _copy_until_the_end(self) -> None:
        copied = None
        while True:
            last, self.busy_since_s = self.ended.is_set(), time.monotonic()
            try:
                sizes = {path: path.lstat().st_size for path in finished_files(self.session.folder)}
                if copied is None:
                    mirror(self.data, self.backup, first=self.session)
                elif sizes != copied:
                    mirror_session(self.session, self.backup)
            except INPUT_OR_OS_ERRORS as error:
                copied = None
                self._report(" ".join(str(error).split()))
            else:
                copied = sizes
                self._report(_WORKS)
            self.busy_since_s = None
            if last:
                return
            self.ended.wait(_RETRY_S if copied is None else _LOOK_S)

    def _report(self, state: str) -> None:
        if state != self.state:
            self.state = state
            with suppress(OSError):  # The session was killed.
                print(state, flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the last copy is due.
    if hasattr(os, "nice"):
        os.nice(10)
    data_path, session_path, backup_path = map(Path, sys.argv[1:4])
    own = DataFolder(data_path).entry(session_path.name).usable()
    _Mirror(DataFolder(data_path), own, DataFolder(backup_path)).run()
