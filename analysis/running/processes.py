"""Share work that is mostly Python, which threads cannot speed up, with a few helper processes from loky.

A helper takes a second to start. This process works meanwhile and never waits for one to be ready, so a short
job is no slower for them. If a helper fails in any way, its part is done again here, so that an error is
raised with its own traceback.
"""

import itertools
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from multiprocessing import parent_process
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import cloudpickle

from analysis.running import in_helper
from model.cores import available_cores
from stimuli.progress import progress

Part = TypeVar("Part")
Result = TypeVar("Result")
Lend = Callable[[Any], Future]
Meanwhile = Callable[[], None] | None

MAX_HELPERS = 3
"""Each takes about 250 MB."""
WORTH_S = 1.5
"""They are started when this much work seems to be left."""
_FEEDERS = 2
"""Threads for each helper. One reads a result and writes a part while the other waits for its result."""

_open: ContextVar["Helpers | None"] = ContextVar("helpers", default=None)


def share_out(work: Callable[[Part], Result], parts: Iterable[Part], description: str) -> list[Result]:
    """`work` on each part, in order. A helper has only a copy of `work`, so what that changes is lost.

    A part is begun again only once a helper has failed at it, so parts may write files.
    Inside `with Helpers()`, those are used, also while later parts are being made.
    """
    with current_helpers() as helpers:
        count, finishing = helpers.share(work, parts)
        results = dict(progress(finishing, description, count))
    return [results[position] for position in range(count)]


def current_helpers() -> AbstractContextManager["Helpers"]:
    """Those of the enclosing `with` block, or else new ones."""
    return nullcontext(given) if (given := _open.get()) else Helpers()


def prepare_helpers(module: str) -> None:
    """`Helpers.prepare` for those of the enclosing `with` block, if there is one."""
    if helpers := _open.get():
        helpers.prepare(module)


class Helpers:
    """Processes that serve each `share_out` in a `with` block, and end with it.

    Parts queue for threads, each of which waits on one helper. loky's own queue would not do: it gives no
    part back for this process to do, and would copy `work` again with each part.

    They keep to the earliest job, and so leave short later ones to this process, which need not copy them.
    """

    def __init__(self, most: int = MAX_HELPERS) -> None:
        self._count = 0 if parent_process() else min(available_cores() - 1, most)
        self._queue: ThreadPoolExecutor | None = None
        self._helpers: list[_Helper] = []
        self._own = threading.local()
        self._at_end = ExitStack()

    def __enter__(self) -> Self:
        self._at_end.callback(_open.reset, _open.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        self._at_end.close()

    def prepare(self, module: str) -> None:
        """Have them import what the next job needs, while this process has other things to do."""
        if self._lender(bool):
            for helper in self._helpers:
                with suppress(BrokenExecutor):
                    helper.process.submit(in_helper.load, module)

    def share(
        self, work: Callable[[Part], Result], parts: Iterable[Part], meanwhile: Meanwhile = None
    ) -> tuple[int, Iterator]:
        """The number of parts, and each one's position and result as it ends.

        This process calls `meanwhile` before it does any part. Helpers that are running do not wait for that.
        """
        lend = self._lender(work) if self._queue else None
        waiting = deque((position, part, lend and lend(part)) for position, part in enumerate(parts))
        return len(waiting), self._finishing(work, waiting, meanwhile)

    def _finishing(
        self, work: Callable[[Part], Result], waiting: deque, meanwhile: Meanwhile
    ) -> Iterator[tuple[int, Result]]:
        """The helpers work from the front of the queue, and this process then from its back."""
        count, quickest_s, offered = len(waiting), math.inf, False
        alone = copy_context()
        alone.run(_open.set, Helpers(0))  # The helpers are too busy for any parts of a part.
        try:
            if meanwhile:
                meanwhile()
            while waiting:
                (_, _, first), (_, _, last) = waiting[0], waiting[-1]
                from_back = first and not first.done() and last.cancel()
                position, part, future = waiting.pop() if from_back else waiting.popleft()
                if future and not future.cancel() and not future.exception():
                    yield position, future.result()
                    continue
                began_s = time.perf_counter()
                yield position, alone.run(work, part)
                quickest_s = min(quickest_s, time.perf_counter() - began_s)
                # The first part also loads compiled code, so it says little about the others.
                left_s = quickest_s * (len(waiting) if len(waiting) < count - 1 else 1)
                if waiting and not (future or offered) and (self._queue or left_s > WORTH_S):
                    offered, lend = True, self._lender(work)
                    waiting = deque((position, part, lend and lend(part)) for position, part, _ in waiting)
        finally:
            for *_, future in waiting:
                if future:
                    future.cancel()

    def _lender(self, work: Callable[[Part], Result]) -> Lend | None:
        """What queues a part for the helpers. None if they cannot do this work."""
        if not self._count:
            return None
        try:
            queue = self._queue = self._queue or self._start()
            job = cloudpickle.dumps(work), str(Path.cwd()), _search_path(), os.environ | self._scratch
        except Exception:  # A user's model may refuse to be copied, with any error.
            return None

        def lend(part: Part) -> Future:
            future: Future = Future()
            queue.submit(lambda: self._own.helper.do(job, part, future))
            return future

        return lend

    def _start(self) -> ThreadPoolExecutor:
        def adopt() -> None:
            self._own.helper = next(in_turn)

        # A helper that is killed cannot delete its temporary files, which may hold someone's gaze.
        scratch = TemporaryDirectory(prefix="motgaze-", ignore_cleanup_errors=True)
        self._scratch = {"TMPDIR": self._at_end.enter_context(scratch)}
        in_turn = itertools.cycle(self._helpers)
        queue = ThreadPoolExecutor(_FEEDERS * self._count, initializer=adopt)
        self._at_end.callback(queue.shutdown, cancel_futures=True)
        env = self._scratch | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # It would take a cohort for a leak.
        with _starting_safely():
            from loky import ProcessPoolExecutor

            for _ in range(self._count):
                helper = ProcessPoolExecutor(1, initializer=in_helper.begin, initargs=(os.getpid(),), env=env)
                self._at_end.callback(helper.shutdown, kill_workers=True)
                helper.submit(int)  # This starts it.
                self._helpers.append(_Helper(helper, self._scratch["TMPDIR"]))
        return queue


class _Helper:
    """One process, and the job that it was last given."""

    def __init__(self, process: Executor, scratch: str) -> None:
        self.process, self._scratch, self._turn = process, scratch, threading.Lock()
        self._job: tuple = ()

    def do(self, job: tuple, part: object, future: Future) -> None:
        """The future can be cancelled until the process is ready for this very part."""
        if future.cancelled():
            return
        try:
            with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
                given, result = Path(folder, "part"), Path(folder, "result")
                in_helper.write(part, given)
                with self._turn:
                    if self._job is not job:
                        self._job, self._taken = job, self.process.submit(in_helper.take, *job)
                    self._taken.result()
                    if not future.set_running_or_notify_cancel():
                        return
                    self.process.submit(in_helper.do, given, result).result()
                future.set_result(in_helper.read(result))
        except BaseException as error:  # A user's model may raise anything, even SystemExit.
            with suppress(InvalidStateError):
                future.set_exception(error)


@contextmanager
def _starting_safely() -> Iterator[None]:
    """A Python that starts meanwhile imports no file from the current folder, which may be someone's data.

    loky's `env` would not reach the processes that clean up after the helpers. Those also warn of all that
    they clean up after a job that is killed.
    """
    settings = {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "ignore"}
    before, search_path = {name: os.environ.get(name, "") for name in settings}, list(sys.path)
    os.environ.update(settings)
    sys.path[:] = _search_path()
    try:
        yield
    finally:
        os.environ.update(before)  # Empty counts as not set.
        sys.path[:] = search_path


def _search_path() -> list[str]:
    """A notebook's has "" for whichever folder is current. That may also be how it found motgaze."""
    return [*filter(None, sys.path), str(Path(__file__).parents[2])]
