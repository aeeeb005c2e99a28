"""Run a session in a process of its own, so that the dialog and the console outlive any crash.

Each participant also gets PsychoPy and the eye tracker's library fresh: neither is made to be opened twice.
"""

import multiprocessing
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from calibration.rig import Rig
from experiment.console.link import LASTING, settings_of
from experiment.console.outbox import News, Outbox, PagedConsole
from experiment.errors import INPUT_OR_OS_ERRORS
from experiment.launch import launch
from experiment.operator.crashes import log_hard_crashes, report_death, spell_anything
from experiment.preparation import Options

_LOOK_S = 0.02
_FIRST_STEP = "Loading motgaze."


@dataclass(frozen=True)
class LastWords:
    """The last that a session had to say."""

    text: str = ""
    fault: bool = False


def run_in_own_process(options: Options, meanwhile: Callable[[str], object] = bool) -> LastWords:
    """Wait for the session's end, and pass its news and orders on. It prints to this terminal.

    `meanwhile` is called many times a second with what is being prepared, which is nothing once it runs.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(options, theirs))
    meanwhile(step := _FIRST_STEP)
    if LASTING.link:
        LASTING.link.clear(preparing=step)
    process.start()
    theirs.close()
    outcome = None
    with ours, suppress(EOFError, OSError):
        while True:
            meanwhile(step)
            news: News = ours.recv() if ours.poll(_LOOK_S) else {}
            outcome, step = news.pop("outcome", outcome), news.get("preparing", step)
            if settings := news.pop("console", None):
                LASTING.serve(settings).post("idle", None)
            if link := LASTING.link:
                for topic, content in news.items():
                    link.post(topic, content)
                for order in link.orders():
                    with suppress(OSError):  # Its last words may still be on their way.
                        ours.send(order)
    process.join()
    if outcome is None:
        outcome = LastWords(report_death(process.exitcode or 0), fault=True)
        print(outcome.text, flush=True)
    if LASTING.link:
        LASTING.link.end_session()
        LASTING.link.clear(idle={"fault": outcome.text * outcome.fault})
    return outcome


class _DialogsConsole(PagedConsole):
    """The dialog's console, as the session's process reaches it."""

    def __init__(self, pipe: Connection, rig: Rig | None, say: Callable[[str], None]) -> None:
        super().__init__(say)
        self.outbox = Outbox(pipe.send, {"console": settings_of(rig)})
        threading.Thread(target=self._listen, args=[pipe], daemon=True).start()

    def post(self, topic: str, news: Any) -> None:
        self.outbox.post({topic: news})

    def _listen(self, pipe: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._orders.append(pipe.recv())


@contextmanager
def _reach_console(pipe: Connection, rig: Rig | None, say: Callable[[str], None]) -> Iterator[PagedConsole]:
    console = _DialogsConsole(pipe, rig, say)
    try:
        yield console
    finally:
        console.outbox.close()
        console.outbox.thread.join()


def _run(options: Options, pipe: Connection) -> None:
    said, fault = [""], True

    def say(text: str) -> None:
        said[0] = text
        print(text, flush=True)

    spell_anything()
    log_hard_crashes()
    try:
        launch(options, say=say, open_console=partial(_reach_console, pipe))
        fault = False
    except INPUT_OR_OS_ERRORS as error:
        say(str(error))
    finally:  # A bug has been named by now.
        pipe.send({"outcome": LastWords(said[0], fault)})
