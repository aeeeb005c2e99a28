"""What runs inside a helper process. It imports little, so that a helper soon stops listening for Ctrl-C."""

import gc
import os
import pickle
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import cloudpickle

_work: Callable[[Any], Any]


def begin(parent_pid: int) -> None:
    """Leave the terminal to the parent, and end with the parent even if that is killed."""
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & vars(signal).keys():  # It has files to delete first.
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    gc.set_threshold(3_000_000)  # Sweeps for cycles through fresh imports would only delay the start.
    Thread(target=_end_with, args=(parent_pid, os.environ["TMPDIR"]), daemon=True).start()


def _end_with(parent_pid: int, scratch: str) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def take(work: bytes, folder: str, search_path: list[str], environment: dict[str, str]) -> None:
    """Get ready for a job's parts, in the surroundings that the parent has now."""
    global _work
    os.chdir(folder)
    sys.path[:] = search_path
    os.environ.update(environment)
    _work = pickle.loads(work)


def do(part: Path, result: Path) -> None:
    """Both go by file. A pipe would pass 64 kB at a time, and its reader wait for the GIL after each."""
    write(_work(read(part)), result)


def write(value: object, path: Path) -> None:
    with path.open("wb") as file:
        cloudpickle.dump(value, file, protocol=4)  # With 5, each array that is read takes more memory.


def read(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def load(module: str) -> None:
    import_module(module)
