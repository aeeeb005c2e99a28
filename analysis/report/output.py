"""A report's files."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd

from analysis.report.content import Omission, Plot, Report, Table
from analysis.report.page import render_page
from analysis.report.reuse import PAGE, STATS, Files, load_files, store_files, write_files
from analysis.running import cache
from analysis.running.processes import share_out
from analysis.writing.figures.theme import figure_files
from analysis.writing.tables import csv_bytes

FORMAT = "motgaze report 1"


def write_report(report: Report, out: Path) -> None:
    """Write index.html, stats.json, tables/ and figures/."""
    write_files(report_files(report), out)


def report_files(report: Report) -> Files:
    """Each file of the report's folder, by name."""
    # Tables and figures are one job, so that no core waits for the others. The long tables come first.
    parts = [*sorted(report.parts(Table), key=lambda table: -table.frame.size), *report.parts(Plot)]
    made = share_out(partial(_files_of, report.label), parts, "Drawing")
    files = dict(sorted(file for own in made for file in own.items()))
    page = render_page(report, {plot.name: files[f"figures/{plot.name}.svg"] for plot in report.parts(Plot)})
    stats = statistics_json(report, (PAGE, STATS, *files))
    return files | {PAGE: page.encode(), STATS: stats.encode()}


def statistics_json(report: Report, files: tuple[str, ...]) -> str:
    """What stats.json holds. A value that a row does not have is absent, and never NaN."""
    content = {
        "format": FORMAT,
        "label": report.label,
        "conclusion": report.conclusion,
        "headline": report.headline,
        "findings": report.findings,
        "results": [
            {
                name: value
                for name, value in (asdict(result) | {"plain": result.in_brief}).items()
                if value is not None and name != "rank"
            }
            for result in report.results
        ],
        "warnings": report.warnings,
        "notices": report.notices,
        "left_out": [asdict(omission) for omission in report.parts(Omission)],
        **{name: value for section in report.sections for name, value in section.numbers.items()},
        "tables": {
            table.name: [
                {name: value for name, value in row.items() if pd.notna(value)}
                for row in table.frame.to_dict("records")
            ]
            for table in report.parts(Table)
            if table.place != "file"
        },
        "settings": report.settings,
        "files": files,
    }
    return json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1, default=_plain)


def _plain(value: np.generic) -> object:
    return value.item()


def _files_of(label: str, part: Table | Plot) -> Files:
    if isinstance(part, Table):
        return {f"tables/{part.name}.csv": csv_bytes(part.frame.assign(label=label) if label else part.frame)}
    return {f"figures/{part.name}{kind}": content for kind, content in _drawn(part, label).items()}


def _drawn(plot: Plot, label: str) -> dict[str, bytes]:
    data = [part.to_csv() if isinstance(part, pd.DataFrame) else part for part in plot.arguments]
    key = cache.fingerprint(plot.name, data, label, mpl.__version__)
    if (files := load_files(key)) is None:
        store_files(key, files := figure_files(plot.draw(*plot.arguments), label))
    return files
