"""How the models' loops are compiled, kept on disk and announced."""

import functools
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.extending import is_jitted

from model.sources import source_hash

# Without Python's checks for division by zero, and without reference counts, the loops vectorise.
# The price is that compiled code cannot allocate arrays: callers pass in every buffer.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a step that only other compiled code calls. It cannot allocate arrays."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `compiled`, for a small step whose values should stay in the caller's registers."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, on first use, and keep it on disk. It cannot allocate arrays."""
    # Numba keys its disk cache by the function's name and its own file, and misses an edit to a step in
    # another file. So the name gets a hash of all the files that the steps can be in.
    function.__qualname__ += f"_{_steps_hash(Path(inspect.getfile(function)).parent)}"
    dispatcher = njit(cache=True, **_OPTIONS)(function)
    if is_jitted(dispatcher):
        _discard_damaged(dispatcher.stats.cache_path)
    return dispatcher


@functools.cache
def _steps_hash(folder: Path) -> str:
    """Of a model's own folder, and the shared files beside this one. Models do not import each other."""
    return source_hash(folder, Path(__file__).parent, subfolders=False)[:8]


@functools.cache
def _discard_damaged(cache: str) -> None:
    """Delete compiled code that a crash or a full disk cut short or blanked. Numba then compiles it again."""
    for path in Path(cache).glob("*.nb[ci]"):
        with suppress(OSError):
            with path.open("rb") as file:
                ends = file.read(1)
                file.seek(max(0, path.stat().st_size - 1))
                ends += file.read()
            if ends != pickle.PROTO + pickle.STOP:
                path.unlink()


def announce_compilation(dispatcher: Callable[..., Any], name: str) -> None:
    """Say on stderr when a Numba function is being compiled, and nothing when it loads from disk."""
    event.register("numba:compile", _Announcer(dispatcher, name))


class _Announcer(event.Listener):
    def __init__(self, dispatcher: Callable[..., Any], name: str) -> None:
        self._dispatcher = dispatcher
        self._name = name
        self._announced = False

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] is self._dispatcher and not self._announced:
            self._announced = True
            print(f"Compiling {self._name} for this computer. This happens once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass
