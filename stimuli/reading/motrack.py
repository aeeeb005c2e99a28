"""The two layouts of the R package motrack, as a plain trajectories table. A file is one scene.

`save_trajectory` writes time, x1, y1, x2, y2, … with no header. The trajectory itself, saved with
`write.csv`, has the columns time, object, x and y. Neither says which objects are targets.
"""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd

from stimuli.errors import DataError
from stimuli.reading.header import HEAD_BYTES, HEAD_LINES
from stimuli.reading.parsing import NUMBER, Kind, column_names, read_table, require_filled
from stimuli.reading.text import natural_key

_LONG: dict[str, Kind] = {"time": "number", "object": "text", "x": "number", "y": "number"}


def is_motrack(path: Path) -> bool:
    """Whether this is a folder, or a file in one of motrack's layouts."""
    if not path.is_file():
        return path.is_dir()
    return bool(_wide_layout(path)) or _LONG.keys() <= set(column_names(path, _LONG)) - {"time_s"}


def motrack_table(path: Path, load: int) -> pd.DataFrame:
    """One file's rows, with its name as the scene and the first `load` objects as the targets."""
    if layout := _wide_layout(path):
        table = _read_wide(path, *layout)
    else:
        table = read_table(path, _LONG).rename(columns={"time": "time_s", "x": "x_deg", "y": "y_deg"})
    require_filled(table, ["object"], path)
    targets = sorted(table["object"].unique(), key=natural_key)[:load]
    table = table.assign(scene=path.stem, is_target=np.where(table["object"].isin(targets), "1", "0"))
    return table.astype(dict.fromkeys(("scene", "object", "is_target"), "category"))


def _wide_layout(path: Path) -> tuple[int, str] | None:
    """The lines above the wide layout's numbers, and its separator. None if one could be a header."""
    with path.open("rb") as file:
        lines = file.read(HEAD_BYTES).decode("utf-8-sig", "replace").splitlines()[:HEAD_LINES]
    for above, line in enumerate(lines):
        cells = re.findall(r'[^,;"\s]+', line)
        if len(cells) > 2 and all(re.fullmatch(NUMBER, cell) for cell in cells):
            separator = next((mark for mark in ";\t," if mark in line), r"\s+")
            *titles, width = (_filled_cells(each, separator) for each in lines[: above + 1])
            return (above, separator) if max(titles, default=0) <= width / 2 else None
    return None


def _filled_cells(line: str, separator: str) -> int:
    cells = next(csv.reader([line], delimiter=separator)) if len(separator) == 1 else line.split()
    return sum(bool(cell.strip()) for cell in cells)


def _read_wide(path: Path, above: int, separator: str) -> pd.DataFrame:
    remedy = "Give time, and then x and y of each object, as motrack's save_trajectory writes them."
    try:
        wide = pd.read_csv(path, header=None, sep=separator, skiprows=above, dtype=str).dropna(how="all")
        values = wide.dropna(how="all", axis=1).replace(",", ".", regex=True).to_numpy(float)
    except ValueError as error:
        raise DataError(f"{path}: this is not a table of plain numbers ({error}). {remedy}") from None
    if values.shape[1] % 2 == 0:
        raise DataError(f"{path}: there are {values.shape[1]} columns, so one is missing. {remedy}")
    objects = values.shape[1] // 2
    return pd.DataFrame(
        {
            "time_s": values[:, 0].repeat(objects),
            "object": np.tile([str(number + 1) for number in range(objects)], len(values)),
            "x_deg": values[:, 1::2].ravel(),
            "y_deg": values[:, 2::2].ravel(),
        }
    )
