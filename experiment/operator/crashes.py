"""What is said and kept when a session stops for a reason that is not the user's."""

import faulthandler
import io
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TextIO

from platformdirs import user_log_path

from experiment.errors import INPUT_OR_OS_ERRORS

_CAUSES = {
    "SIGKILL": "the system ended it, as it does when memory runs out",
    "SIGSEGV": "a library or the graphics driver made a memory fault",
    "0xc0000005": "a library or the graphics driver made a memory fault",
}


def crash_log() -> Path:
    """One for this user. It lies outside the data folder, because a traceback names their paths."""
    return user_log_path("motgaze", appauthor=False) / "crashes.log"


@contextmanager
def naming_crashes(say: Callable[[str], None]) -> Iterator[None]:
    """Say the cause of a bug, and where its traceback is kept. The error goes on."""
    try:
        yield
    except INPUT_OR_OS_ERRORS:
        raise
    except Exception as error:
        report = _report(f"{type(error).__name__}: {error}", traceback.format_exc())
        say("\n".join([report, *getattr(error, "__notes__", ())]))
        raise


def log_hard_crashes() -> None:
    """From now on, a crash of the interpreter itself leaves each thread's place in the log."""
    with suppress(OSError):
        faulthandler.enable(_opened_log())


def report_death(exit_code: int) -> str:
    """For a session's process that ended without a word."""
    name = signal.Signals(-exit_code).name if -signal.NSIG < exit_code < 0 else f"{exit_code % 2**32:#x}"
    cause = _CAUSES.get(name, "its process ended")
    return f"{_report(f'{cause} ({name})')}\nIts finished trials are saved."


def _report(cause: str, details: str = "") -> str:
    said = f"The session crashed: {cause.rstrip('. ')}."
    try:
        with _opened_log() as log:
            log.write(f"{details}{datetime.now():%Y-%m-%d %H:%M:%S} {said}\n\n")
    except OSError as error:
        return f"{said} {crash_log()} could not be written ({error.strerror})."
    return f"{said}\nThe log for a bug report is {crash_log()}"


def _opened_log() -> TextIO:
    crash_log().parent.mkdir(parents=True, exist_ok=True)
    return crash_log().open("a", encoding="utf-8", errors="backslashreplace")


def spell_anything() -> None:
    """An id that a Windows log cannot spell must not end a session."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
