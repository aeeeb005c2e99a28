"""Share work that is mostly Python, which threads cannot speed up, between this process and a few helpers.

A helper takes a second to start. This process works meanwhile and never waits for one to be ready, so a short
job is no slower for them. If a helper fails in any way, its part is done again here, so that an error is
raised with its own traceback.
"""

import gc
import math
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from tempfile import TemporaryDirectory
from threading import Condition, Thread
from typing import Any, Self, TypeVar

import cloudpickle

from model.compilation import available_cores
from stimuli.progress import progress

Part = TypeVar("Part")
Result = TypeVar("Result")

MAX_HELPERS = 3
"""Each takes about 250 MB."""
WORTH_S = 1.5
"""They are started when this much work seems to be left."""
# With -P, no Python file is imported from the current folder, which may be someone's data.
_OPTIONS = ["-P", "-c", f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"]


_open: ContextVar["Helpers | None"] = ContextVar("helpers", default=None)


def share_out(work: Callable[[Part], Result], parts: Iterable[Part], description: str) -> list[Result]:
    """`work` on each part, in order. A helper has only a copy of `work`, so what that changes is lost.

    A part may be begun twice. Inside `with Helpers()`, those are used, also while later parts are being made.
    """
    with current_helpers() as helpers:
        count, finishing = helpers.share(work, parts)
        results = dict(progress(finishing, description, count))
    return [results[position] for position in range(count)]


def current_helpers() -> AbstractContextManager["Helpers"]:
    """Those of the enclosing `with` block, or else new ones."""
    return nullcontext(given) if (given := _open.get()) else Helpers()


@dataclass(eq=False)
class _Job:
    waiting: deque[tuple[int, Any]] = field(default_factory=deque)
    answers: deque[tuple[int, Any]] = field(default_factory=deque)
    opening: bytes = b""
    """The message that makes a helper ready for the parts."""


class Helpers:
    """Processes that serve each `share_out` in a `with` block, and end with it."""

    def __init__(self) -> None:
        self._job, self._started, self._ended = _Job(), False, False
        self._at_end, self._changed = ExitStack(), Condition()

    def __enter__(self) -> Self:
        self._at_end.callback(_open.reset, _open.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        self._at_end.close()

    def prepare(self, module: str) -> None:
        """Have them import what the next job needs, while this process has other things to do."""
        self._offer(_Job(), "import", module)

    def share(self, work: Callable[[Part], Result], parts: Iterable[Part]) -> tuple[int, Iterator]:
        """The number of parts, and each one's position and result as it ends."""
        job, count = _Job(), 0
        if self._started:
            self._offer(job, "work", work)
        for count, part in enumerate(parts, start=1):
            with self._changed:
                job.waiting.append((count - 1, part))
                self._changed.notify_all()
        return count, self._finishing(job, work, count)

    def _finishing(
        self, job: _Job, work: Callable[[Part], Result], count: int
    ) -> Iterator[tuple[int, Result]]:
        quickest_s = math.inf
        for done in range(count):
            # The first part also loads compiled code, so it says little about the others.
            if done and job is not self._job and quickest_s * (count - done if done > 1 else 1) > WORTH_S:
                self._offer(job, "work", work)
            with self._changed:
                self._changed.wait_for(lambda: job.answers or job.waiting)
                own = None if job.answers else job.waiting.popleft()
            if own:
                began_s = time.perf_counter()
                yield own[0], work(own[1])
                quickest_s = min(quickest_s, time.perf_counter() - began_s)
            else:
                yield job.answers.popleft()

    def _offer(self, job: _Job, *opening: object) -> None:
        if helpers := min(available_cores() - 1, MAX_HELPERS):
            with suppress(Exception):  # A user's model may refuse to be copied, with any error.
                self._start(helpers)
                job.opening = cloudpickle.dumps(opening)
        with self._changed:
            self._job = job
            self._changed.notify_all()

    def _start(self, helpers: int) -> None:
        if self._started:
            return
        self._started, pipe = True, subprocess.PIPE
        # A helper that is killed cannot delete its temporary files, which may hold someone's gaze.
        scratch = TemporaryDirectory(prefix="motgaze-", ignore_cleanup_errors=True)
        env = os.environ | {"TMPDIR": self._at_end.enter_context(scratch)}
        for _ in range(helpers):
            command = [sys.executable, *_OPTIONS, *map(str, sys.path)]
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)
            self._at_end.callback(process.wait)  # It must not write to a file after the job has ended.
            self._at_end.callback(process.kill)
            Thread(target=self._feed, args=(process,), daemon=True).start()

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        def ask(message: bytes) -> Any:
            assert process.stdin
            assert process.stdout
            process.stdin.write(message)
            process.stdin.flush()
            return pickle.load(process.stdout)

        def has_news() -> bool:
            return self._ended or bool(self._job.opening and (self._job is not job or job.waiting))

        job, taken = _Job(), None
        with suppress(Exception), process:  # Whatever the fault is, the part is done here instead.
            while True:
                with self._changed:
                    self._changed.wait_for(has_news)
                    if self._ended:
                        return
                    job, taken = self._job, job.waiting.popleft() if job is self._job else None
                answer = ask(cloudpickle.dumps(("part", taken[1])) if taken else job.opening)
                with self._changed:
                    job.answers.extend([(taken[0], answer)] if taken else [])
                    self._changed.notify_all()
        with self._changed:
            job.waiting.extendleft([taken] if taken else [])
            self._changed.notify_all()


def serve() -> None:
    """A helper's life: it answers each message, until its input ends."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that the work prints may get among the answers.
    gc.set_threshold(500_000)  # Sweeps for cycles through fresh imports would only delay its start.
    while True:
        answer = None
        match pickle.load(sys.stdin.buffer):
            case "import", module:
                import_module(module)
            case "work", given:
                work = given
            case "part", part:
                answer = work(part)
        answers.write(cloudpickle.dumps(answer))
        answers.flush()
