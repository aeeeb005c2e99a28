"""Which software made a record or a result."""

import functools
import platform
from importlib import metadata

VERSION = "0.4.0"
LIBRARIES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "psychopy", "sr-research-pylink", "pylsl")


@functools.cache
def software_versions() -> dict[str, str]:
    """The system, Python, and those of our libraries that are installed."""
    installed = {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    return {
        "motgaze": VERSION,
        "system": platform.platform(),
        "python": platform.python_version(),
        **installed,
    }
