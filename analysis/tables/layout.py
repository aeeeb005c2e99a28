"""The large plain tables: their columns, their files, and their parsing in the background."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from analysis.errors import AnalysisError
from analysis.tables.parsing import Kind, read_table
from analysis.tables.table import Table

_TRIAL: dict[str, Kind] = {"participant": "text", "trial": "text"}
_POSITION: dict[str, Kind] = {"x_deg": "number", "y_deg": "number"}
_COLUMNS: dict[str, dict[str, Kind]] = {
    "trajectories": {"scene": "text", "time_s": "number", "object": "text", "is_target": "text", **_POSITION},
    "gaze": {**_TRIAL, "time_s": "number", "x_deg": "single", "y_deg": "single"},
    "fixations": {**_TRIAL, "start_s": "number", "end_s": "number", **_POSITION, "kind": "text"},
    "flips": {**_TRIAL, "time_s": "number", "scene_time_s": "number"},
}
SUFFIXES = (".csv", ".tsv", ".parquet")

Parsing = dict[str, Future[Table]]
"""Tables by name. `result()` waits for one, and raises what is wrong with it."""


def find_table(folder: Path, name: str) -> Path | None:
    """The file of one table, in any letter case."""
    found = sorted(p for p in folder.iterdir() if p.stem.lower() == name and p.suffix.lower() in SUFFIXES)
    if len(found) > 1:
        raise AnalysisError(f"{folder}: there are both {found[0].name} and {found[1].name}. Move one away.")
    return found[0] if found else None


def read_large_table(path: Path) -> Table:
    """One of the large tables, which its file's name tells."""
    return read_table(path, _COLUMNS[path.stem.lower()], optional=["kind"])


def start_parsing(folder: Path) -> Parsing:
    """Those large tables that the folder has. A thread parses them in turn."""
    paths = {name: path for name in _COLUMNS if (path := find_table(folder, name))}
    pool = ThreadPoolExecutor(1)
    files = {name: pool.submit(read_large_table, path) for name, path in paths.items()}
    pool.shutdown(wait=False)
    return files
