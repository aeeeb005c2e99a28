"""Finished work, kept under a key of everything that it depends on, so that none can be stale."""

import contextlib
import functools
import hashlib
import io
import pickle
import time
import zipfile
from collections.abc import Iterator, MutableMapping
from contextvars import ContextVar
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy
from numpy.lib.npyio import NpzFile
from pydantic import BaseModel

from experiment.record.errors import RecordError
from experiment.record.files import write_atomically
from model.interface import Model
from model.sources import source_hash
from model.stimulus import Stimulus
from stimuli.cache import RESULTS_FOLDER, cache_folder, kept_results

Arrays = dict[str, np.ndarray]

KEEP_DAYS = 30
_PACKAGES = ("analysis", "calibration", "experiment", "model", "stimuli")
_SOURCE_HASH = source_hash(*(Path(__file__).parents[2] / package for package in _PACKAGES))
"""Taken at the start, since later edits do not reach a running program."""
_NUMBA = sorted(filter(None, (found.version for found in metadata.distributions(name="numba"))))
"""Read without importing it, which is slow. A broken upgrade can leave an old version's number as well."""
_stimulus_keys: ContextVar[MutableMapping[Stimulus, str | None]] = ContextVar("stimulus_keys")


class _StablePickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Model):
            is_hashed = type(obj).__module__.partition(".")[0] in _PACKAGES
            if not is_hashed or (key := obj.cache_key) is None:
                raise _Uncached
            return str, (key,)
        if isinstance(obj, Stimulus):
            keys = _stimulus_keys.get({})
            if obj not in keys:
                keys[obj] = fingerprint(vars(obj))
            return str, (keys[obj],)
        if isinstance(obj, BaseModel):  # Settings hold a set, whose order differs between processes.
            return str, (type(obj).__name__ + obj.model_dump_json(),)
        return NotImplemented


class _Uncached(Exception):
    pass


def fingerprint(*inputs: object) -> str | None:
    """A key for these inputs and this version of the code. A function among them counts by its name.

    None if they hold a model that may change unseen. Nothing is then loaded or stored.
    The pickle is only hashed, never loaded.
    """
    digest = hashlib.sha256(code_version().encode())
    pickler = _StablePickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # Equal values give equal bytes, whether or not they are one object.
    try:
        pickler.dump(inputs)
    except _Uncached:
        return None
    return digest.hexdigest()


@contextlib.contextmanager
def unchanging_stimuli() -> Iterator[None]:
    """Hash each stimulus only once. Nothing in here may change one's arrays."""
    token = _stimulus_keys.set(WeakKeyDictionary())
    try:
        yield
    finally:
        _stimulus_keys.reset(token)


def models_in(*inputs: object) -> list[Model]:
    """Every model that lies anywhere inside these inputs, as far as they can be pickled."""
    found = []

    class Finder(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if not isinstance(obj, Model):
                return NotImplemented
            found.append(obj)
            return str, ()

    with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
        Finder(SimpleNamespace(write=lambda _: None), protocol=5).dump(inputs)
    return found


def code_version() -> str:
    """The version of all our source, and of the libraries that do its arithmetic."""
    return f"{np.__version__} {_NUMBA} {scipy.__version__} {_SOURCE_HASH}"


def load(key: str | None) -> Arrays | None:
    """What was stored under a key, or None if it is absent or damaged."""
    if key is None:
        return None
    path = _folder(cache_folder()) / f"{key}.npz"
    if (arrays := read_arrays(path)) is not None:
        with contextlib.suppress(OSError):
            path.touch()
    return arrays


def read_arrays(path: Path) -> Arrays | None:
    """An .npz file's arrays, or None if it is absent or damaged."""
    try:
        with path.open("rb") as file, NpzFile(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None


def store(key: str | None, arrays: Arrays) -> None:
    """Keep arrays for later. A full or read-only cache costs only time."""
    if key is None:
        return
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    with contextlib.suppress(RecordError):
        write_atomically(_folder(cache_folder()) / f"{key}.npz", stream.getvalue(), durable=False)


@functools.cache
def _folder(cache: Path) -> Path:
    """The folder of results, cleared once a process of those that have long gone unused."""
    for path in kept_results(cache):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - KEEP_DAYS * 86_400:
                path.unlink()
    return cache / RESULTS_FOLDER
