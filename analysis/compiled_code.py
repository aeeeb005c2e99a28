"""Load our compiled code from disk without setting up Numba's compiler, which takes a quarter second."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_NUMBAS_OWN = FunctionCache.load_overload


def _load_overload(cache: FunctionCache, signature: Any, context: Any) -> Any:
    """Numba's own method imports all that it can compile, SciPy included. Ours need only its allocator."""
    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


@contextmanager
def quick_loading() -> Iterator[None]:
    """For a block that calls only motgaze's compiled code. What is not on disk compiles as usual."""
    FunctionCache.load_overload = _load_overload
    try:
        yield
    finally:
        FunctionCache.load_overload = _NUMBAS_OWN
