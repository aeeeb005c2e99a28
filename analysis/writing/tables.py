"""Write CSV files in which a spreadsheet takes no text for a formula."""

from pathlib import Path

import numpy as np
import pandas as pd

from experiment.record.files import write_atomically
from stimuli.reading.text import as_text


def marked(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """With a column that says so, if the data are not real."""
    return table.assign(label=label) if label else table


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a data frame as UTF-8 without its index, whole or not at all. Missing values are left empty."""
    write_atomically(path, csv_bytes(table), durable=False)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """What `write_csv` writes."""
    table = table.copy(deep=False)
    for name, cells in table.items():
        if cells.dtype.kind == "O" and any(as_text(cell) is not cell for cell in cells.unique()):
            table[name] = cells.astype(object).map(as_text)
        elif cells.dtype == float:  # Long tables repeat their numbers, and spelling each once is quicker.
            codes, numbers = cells.factorize()
            table[name] = np.array([*map(repr, numbers.tolist()), None], object)[codes]
    return table.rename(columns=as_text).to_csv(index=False, lineterminator="\n").encode()
