"""Find the rows of each time series in a long table, such as one trial's gaze or one object's path."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from stimuli.errors import DataError
from stimuli.reading.parsing import require_filled

Key = tuple[str, str]


def time_series(
    table: pd.DataFrame, ids: Key, time: str, path: Path, remedy: str = "Keep one row for each time."
) -> tuple[pd.DataFrame, dict[Key, slice]]:
    """The table with the rows of each pair of `ids` together and in order of `time`, and where they are."""
    require_filled(table, [*ids, time], path)
    key = _pair_codes(table, ids)

    # Most tables are in order already, or at least in order of time. Sorting them would only cost.
    starts = _run_starts(key)
    if len(np.unique(key[starts])) < len(starts):
        order = key.argsort(kind="stable")
        table, key = table.take(order), key[order]
        starts = _run_starts(key)
    if _stalls(table[time].to_numpy(), starts).any():
        table = table.take(np.lexsort([table[time], np.searchsorted(starts, np.arange(len(key)), "right")]))
        if (repeated := _stalls(table[time].to_numpy(), starts)).any():
            row = table.iloc[repeated.argmax()]
            raise DataError(
                f"{path}: duplicate rows for {ids[0]} {row[ids[0]]}, {ids[1]} {row[ids[1]]} at time "
                f"{row[time]:g} s. {remedy}"
            )
    keys = _ids_at(table, ids, starts)
    return table, dict(zip(keys, map(slice, starts.tolist(), [*starts[1:].tolist(), len(key)]), strict=False))


def series_keys(table: pd.DataFrame, ids: Key) -> list[Key]:
    """Each pair of `ids` that occurs."""
    return list(dict.fromkeys(_ids_at(table, ids, _run_starts(_pair_codes(table, ids)))))


def _pair_codes(table: pd.DataFrame, ids: Key) -> np.ndarray:
    first, second = (table[name].array for name in ids)
    pairs = len(first.categories) * len(second.categories)
    key = first.codes.astype(np.min_scalar_type(pairs)) * len(second.categories)
    key += second.codes.astype(key.dtype)
    return key


def _ids_at(table: pd.DataFrame, ids: Key, rows: np.ndarray) -> Iterator[Key]:
    return zip(table[ids[0]].iloc[rows].tolist(), table[ids[1]].iloc[rows].tolist(), strict=True)


def _run_starts(key: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.append(len(key) > 0, key[1:] != key[:-1]))


def _stalls(time_s: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The rows that the next of their series does not follow in time."""
    stalls = time_s[1:] <= time_s[:-1]
    stalls[starts[1:] - 1] = False
    return stalls
