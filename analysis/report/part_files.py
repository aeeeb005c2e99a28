"""The files of one table or figure. Helper processes make these, and need not import the sections."""

import inspect

import matplotlib as mpl
import pandas as pd

from analysis.report.content import Plot, Table
from analysis.report.reuse import Files, load_files, store_files
from analysis.running import cache
from analysis.writing.figures.fonts import signs_without_font
from analysis.writing.figures.theme import figure_files, journal_column
from analysis.writing.tables import csv_bytes, marked


def files_of(label: str, paper_mm: float | None, part: Table | Plot) -> Files:
    """By name. With `paper_mm`, a figure is drawn again for a journal's column of that width."""
    if isinstance(part, Table):
        return {f"tables/{part.name}.csv": csv_bytes(marked(part.frame, label))}
    data = [each.to_csv() if isinstance(each, pd.DataFrame) else each for each in part.arguments]
    key = cache.fingerprint(part.name, data, label, paper_mm, mpl.__version__)
    if (files := load_files(key)) is None:
        files = _drawn(part, label, f"figures/{part.name}")
        if paper_mm:
            with journal_column(paper_mm):
                files |= _drawn(part, label, f"paper/{part.name}")
                if "model" in inspect.signature(part.draw).parameters:
                    files |= _drawn(part, label, f"paper/{part.name}_people", model=False)
        if not signs_without_font(files[f"figures/{part.name}.svg"].decode()):
            store_files(key, files)
    return files


def _drawn(plot: Plot, label: str, stem: str, **options: bool) -> Files:
    files = figure_files(plot.draw(*plot.arguments, **options), label)
    return {stem + suffix: content for suffix, content in files.items()}
