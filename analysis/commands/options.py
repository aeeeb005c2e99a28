"""Arguments and output that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Source = Annotated[
    Path, typer.Argument(help="A data folder that sessions wrote, or a folder of plain tables.")
]
OutFolder = Annotated[Path, typer.Option("--out", help="The folder to write into.")]
OutTable = Annotated[Path, typer.Option("--out", help="The CSV file to write.")]
Runs = Annotated[int, typer.Option(min=2, max=100_000, help="Model runs for each trial.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE.py|fit.json",
        help="A built-in model such as serial or paper, your own file, or what `fit` chose.",
    ),
]
Variant = Annotated[
    str | None,
    typer.Option(
        help="Discs: paper, released, kalman or static, and if no setting was changed, serial or attention. "
        "Occlusion: base, constant or fixation."
    ),
]
Signal = Annotated[
    Literal["pursuit", "fixations", "samples"],
    typer.Option(help="Gaze as fixations and smooth pursuit, as fixations alone (the paper's rule), or raw."),
]
Policy = Annotated[
    Literal["own", "centroid", "centre", "crowding"] | None,
    typer.Option(
        help="Where the model looks in place of people's gaze. Without gaze: a trial's cross, or its own."
    ),
]
StudyOverride = Annotated[
    str | None,
    typer.Option(
        "--study",
        help="Use the model, parser and exclusion settings that this study states.",
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, in place of all local cores."),
]
