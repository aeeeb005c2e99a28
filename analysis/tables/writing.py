"""Write CSV files in which a spreadsheet takes no text for a formula."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from experiment.record.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs what starts with one of these, unless it is a plain number.
_FORMULA = re.compile(r"'*(?![-+]?[0-9.]+$)[=+\-@\t\r]")


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Write a data frame without its index. Missing values are left empty."""
    write_columns(
        {name: cells.astype(object).where(cells.notna(), None).tolist() for name, cells in table.items()},
        path,
    )


def write_columns(columns: Mapping[str, Sequence[object]], path: Path) -> None:
    """Write a table as UTF-8, whole or not at all. None and NaN are left empty."""
    text = io.StringIO()
    cells = (_cells([name, *values]) for name, values in columns.items())
    csv.writer(text, lineterminator="\n").writerows(zip(*cells, strict=True))
    write_atomically(path, text.getvalue().encode(), durable=False)


def _cells(values: Sequence[object]) -> list[object]:
    changed = {
        value: cell
        for value in set(values)
        if (cell := as_text(value) if value == value else None) is not value
    }
    return [changed.get(value, value) for value in values] if changed else list(values)


def as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> as_text("=1+1"), as_text("-1"), as_text("007")
    ("'=1+1", '-1', '007')
    """
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def from_text(value: str) -> str:
    """The inverse of `as_text`."""
    return value[1:] if value.startswith("'") and _FORMULA.match(value[1:]) else value
