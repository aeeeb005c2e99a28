"""How the gaze routines are compiled, and kept on disk without going stale."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])

# Numba notices changes to a function's own file only, and routines build those of these files into theirs.
_SHARED_SOURCE = zlib.crc32(
    b"".join(Path(__file__).with_stem(name).read_bytes() for name in ("fixations", "frames", "losses"))
)


def routine(function: Function) -> Function:
    """Compile on first use, under a name that changes with the shared source. It frees the GIL."""
    function.__qualname__ += f"_{_SHARED_SOURCE:08x}"
    return cast(Function, njit(nogil=True, cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a part of a routine into it. Without reference counts it is quick, but cannot allocate."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(error_model="numpy", **options)(function))
