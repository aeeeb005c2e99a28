"""Which software made a record or a result."""

import functools
import platform
from contextlib import suppress
from importlib import metadata

VERSION = "0.4.0"
LIBRARIES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "psychopy", "sr-research-pylink", "pylsl")


@functools.cache
def software_versions() -> dict[str, str]:
    """The system, Python, and those of our libraries that are installed."""
    installed = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            installed[name] = metadata.version(name)
    return {
        "motgaze": VERSION,
        "system": platform.platform(),
        "python": platform.python_version(),
        **installed,
    }
