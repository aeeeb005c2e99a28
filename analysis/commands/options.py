"""Arguments and output that several commands share."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analysis.errors import AnalysisError

if TYPE_CHECKING:
    from analysis.cohort import Cohort

Source = Annotated[
    Path, typer.Argument(help="A data folder that sessions wrote, or a folder of plain tables.")
]
OutFolder = Annotated[Path, typer.Option("--out", help="The folder to write into.")]
OutTable = Annotated[Path, typer.Option("--out", help="The CSV file to write.")]
Runs = Annotated[int, typer.Option(min=2, max=100_000, help="Model runs for each trial.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Variant = Annotated[
    str | None,
    typer.Option(help="Discs: paper, released, kalman or static. Occlusion: base, constant or fixation."),
]
Signal = Annotated[
    Literal["fixations", "samples"],
    typer.Option(help="Gaze as fixation means, as in the paper, or as raw samples."),
]
StudyOverride = Annotated[
    str | None,
    typer.Option("--study", help="Take the model, and any exclusion rules it states, from this study."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, in place of all local cores."),
]

_INPUT_TABLES = ("trajectories", "trials", "gaze", "fixations", "flips", "scenes")


def protect_source(source: Path, out: Path) -> None:
    """Refuse, before any work, an output that would change the raw data or that cannot be written."""
    source, target = source.resolve(), out.resolve()
    is_input = target.parent == source and target.stem.lower() in (*_INPUT_TABLES, "study", "log")
    if (
        target == source
        or is_input
        or any(target.is_relative_to(source / raw) for raw in ("sessions", "trial_set"))
    ):
        raise AnalysisError(
            f"{out}: that is part of the raw data, which analysis never changes. Choose another --out."
        )
    _require_writable(out)


def _require_writable(out: Path) -> None:
    """Try the nearest folder that exists. Permission bits say little on Windows and on network disks."""
    nearest = next(
        path for path in (out, *out.absolute().parents) if path.is_dir() or (path != out and path.exists())
    )
    probe = nearest / f".{os.urandom(4).hex()}.partial"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise AnalysisError(
            f"{out}: cannot be written ({nearest}: {error.strerror}). Choose another --out."
        ) from None


def require_folder(out: Path) -> None:
    """Refuse, before any work, a place that cannot be an output folder."""
    if out.is_file():
        raise AnalysisError(f"{out}: that is a file. Give a folder.")
    _require_writable(out)


def require_own_table(out: Path, columns: str) -> None:
    """Refuse to replace anything but an earlier result of the same command, known by its columns."""
    if out.exists() and not out.is_file():
        raise AnalysisError(f"{out}: that is a folder or a device. Give --out a file name that ends in .csv.")
    if out.is_file():
        with out.open("rb") as file:
            header = file.readline(10_000)
        if header and columns.encode() not in header:
            raise AnalysisError(
                f"{out}: exists, and is no earlier result of this command. Delete it, or change --out."
            )
    _require_writable(out)


def show_notices(cohort: "Cohort", *, check_alignment: bool = True) -> None:
    """Tell the user what the data are, what was left out of them, and what looks wrong."""
    from analysis.alignment import quick_alignment_warning

    foreign = check_alignment and "tables" in cohort.column("data_kind")
    for line in filter(None, [cohort.label, *cohort.notices, foreign and quick_alignment_warning(cohort)]):
        print(line, file=sys.stderr)
