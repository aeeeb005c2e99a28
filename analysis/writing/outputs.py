"""Where a command may write: never over the raw data, and never over a file of the user's.

Claim the place before the work, and write through it afterwards:

    result = output_file("simulate", out, source)
    ...
    with result.writing() as draft:
        write_csv(table, draft)
"""

from pathlib import Path

from analysis.errors import AnalysisError
from analysis.reading.names import FILE_STEMS
from experiment.record.results import Result, require_writable, result_file, result_folder

_INPUTS = (*FILE_STEMS, "layout", "log")
_RAW_FOLDERS = ("sessions", "trial_set", "changes", "gaze_parts", "sourcedata")


def output_file(command: str, out: Path, source: Path | None = None) -> Result:
    """The place of a result that is one file."""
    if source:
        protect_source(source, out)
    return result_file(command, out)


def output_folder(command: str, out: Path, source: Path | None, *names: str) -> Result:
    """The place of a result that is several files. `names` are those that are known before the work."""
    if source:
        protect_source(source, out)
    return result_folder(command, out, *names)


def protect_source(source: Path, out: Path) -> None:
    """Refuse an output that would change the raw data or that cannot be written."""
    source, target = source.resolve(), out.resolve()
    is_input = target.parent == source and target.stem.lower() in _INPUTS
    if target == source or is_input or any(target.is_relative_to(source / raw) for raw in _RAW_FOLDERS):
        raise AnalysisError(
            f"{out}: that is part of the raw data, which analysis never changes. Choose another --out."
        )
    require_writable(out)
