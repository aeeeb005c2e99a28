"""Write CSV files in which a spreadsheet takes no text for a formula."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from experiment.record.files import write_atomically
from stimuli.reading.text import as_text

_ROWS_AT_ONCE = 20_000
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def marked(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """With a column that says so, if the data are not real."""
    return table.assign(label=label) if label else table


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a data frame as UTF-8 without its index, whole or not at all. Missing values are left empty."""
    write_atomically(path, csv_bytes(table), durable=False)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """What `write_csv` writes."""
    pieces = (table.iloc[first : first + _ROWS_AT_ONCE] for first in range(0, len(table), _ROWS_AT_ONCE))
    body = (_lines(zip(*(_cells(cells) for _, cells in piece.items()), strict=True)) for piece in pieces)
    return b"".join([_lines([map(_cell, table.columns)]), *body])


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join((",".join(row) or '""') + "\n" for row in rows).encode()


def _cells(values: pd.Series) -> list[str]:
    """Long tables repeat their values. Spelling each once is five times as quick as `DataFrame.to_csv`."""
    if values.dtype == object:  # It may hold 1, 1.0 and True, which are equal but spelt differently.
        return ["" if lacking else _cell(value) for value, lacking in zip(values, values.isna(), strict=True)]
    codes, distinct = values.factorize()
    spelt = map(repr, distinct.tolist()) if values.dtype == float else map(_cell, distinct.to_numpy())
    return np.array([*spelt, ""], object)[codes].tolist()


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"  # R, spreadsheets and pandas all take these for yes and no.
    text = str(as_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
