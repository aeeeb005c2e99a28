"""Share work that is mostly Python, which threads cannot speed up, between this process and a few helpers.

A helper takes a second to start. This process works meanwhile and never waits for one to be ready, so a short
job is no slower for them. If a helper fails in any way, its part is done again here, so that an error is
raised with its own traceback.
"""

import math
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory
from threading import Condition, Thread
from typing import Any, Generic, Self, TypeVar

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


def share_out(work: Callable[[Part], Result], parts: Sequence[Part], description: str) -> list[Result]:
    """`work` on each part, in order. A helper has only a copy of `work`, so what that changes is lost.

    A part may be begun twice.
    """
    with Helpers(work) as helpers:
        return helpers.share(parts, description)


class Helpers(Generic[Part, Result]):
    """For one job, whose helpers can `start` before its parts are known."""

    def __init__(self, work: Callable[[Part], Result]) -> None:
        self._work, self._started, self._ended = work, False, False
        self._at_end = ExitStack()
        self._changed = Condition()
        self._waiting: deque[tuple[int, Part]] = deque()
        self._answers: deque[tuple[int, Result]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        self._at_end.close()

    def start(self) -> None:
        if self._started or not (helpers := min(available_cores() - 1, MAX_HELPERS)):
            return
        self._started, pipe = True, subprocess.PIPE
        with suppress(Exception):  # A user's model may refuse to be copied, with any error.
            work, command = cloudpickle.dumps(self._work), [sys.executable, *_OPTIONS, *map(str, sys.path)]
            # A helper that is killed cannot delete its temporary files, which may hold someone's gaze.
            scratch = TemporaryDirectory(prefix="motgaze-", ignore_cleanup_errors=True)
            env = os.environ | {"TMPDIR": self._at_end.enter_context(scratch)}
            for _ in range(helpers):
                process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env
                )
                self._at_end.callback(process.wait)  # It must not write to a file after the job has ended.
                self._at_end.callback(process.kill)
                Thread(target=self._feed, args=(process, work), daemon=True).start()

    def share(self, parts: Sequence[Part], description: str) -> list[Result]:
        with self._changed:
            self._waiting.extend(enumerate(parts))
            self._changed.notify_all()
        results = dict(progress(self._finishing(len(parts)), description, len(parts)))
        return [results[position] for position in range(len(parts))]

    def _finishing(self, count: int) -> Iterator[tuple[int, Result]]:
        quickest_s = math.inf
        for done in range(count):
            # The first part also loads compiled code, so it says little about the others.
            if done and quickest_s * (count - done if done > 1 else 1) > WORTH_S:
                self.start()
            with self._changed:
                self._changed.wait_for(lambda: self._answers or self._waiting)
                own = None if self._answers else self._waiting.popleft()
            if own:
                began_s = time.perf_counter()
                yield own[0], self._work(own[1])
                quickest_s = min(quickest_s, time.perf_counter() - began_s)
            else:
                yield self._answers.popleft()

    def _feed(self, process: subprocess.Popen[bytes], work: bytes) -> None:
        def ask(message: bytes) -> Any:
            assert process.stdin
            assert process.stdout
            process.stdin.write(message)
            process.stdin.flush()
            return pickle.load(process.stdout)

        taken = None
        with suppress(Exception), process:  # Whatever the fault is, the part is done here instead.
            ask(work)
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._ended)
                    if self._ended:
                        return
                    taken = self._waiting.popleft()
                answer = taken[0], ask(cloudpickle.dumps(taken[1]))
                with self._changed:
                    self._answers.append(answer)
                    self._changed.notify_all()
        with self._changed:
            self._waiting.extendleft([taken] if taken else [])
            self._changed.notify_all()


def serve() -> None:
    """A helper's life: it reads the work, and then parts until its input ends."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that the work prints may get among the answers.
    work, answer = pickle.load(sys.stdin.buffer), None
    while True:
        answers.write(cloudpickle.dumps(answer))
        answers.flush()
        answer = work(pickle.load(sys.stdin.buffer))
