"""A report's files."""

import json
from dataclasses import asdict
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd

from analysis.report.content import Omission, Plot, Report, Table
from analysis.report.page import render_page
from analysis.report.reuse import PAGE, STATS, Files, load_files, store_files, write_files
from analysis.running import cache
from analysis.running.processes import Helpers
from analysis.writing.figures.theme import figure_files
from analysis.writing.tables import csv_bytes

FORMAT = "motgaze report 1"


def drawing_helpers() -> Helpers:
    """Start these before a report is built, and they are ready to draw its figures when it is."""
    helpers = Helpers(_drawn)
    helpers.start()
    return helpers


def write_report(report: Report, out: Path, helpers: Helpers | None = None) -> None:
    """Write index.html, stats.json, tables/ and figures/."""
    write_files(report_files(report, helpers), out)


def report_files(report: Report, helpers: Helpers | None = None) -> Files:
    """Each file of the report's folder, by name."""
    plots = report.parts(Plot)
    with helpers or Helpers(_drawn) as drawing:
        results = drawing.share([(plot, report.label) for plot in plots], "Drawing")
    drawn = {plot.name: files for plot, files in zip(plots, results, strict=True)}
    figures = {
        f"figures/{name}{kind}": content for name, files in drawn.items() for kind, content in files.items()
    }
    tables = {
        f"tables/{table.name}.csv": csv_bytes(
            table.frame.assign(label=report.label) if report.label else table.frame
        )
        for table in report.parts(Table)
    }
    page = render_page(report, {name: files[".svg"] for name, files in drawn.items()})
    stats = statistics_json(report, (PAGE, STATS, *tables, *figures))
    return tables | figures | {PAGE: page.encode(), STATS: stats.encode()}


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


def _drawn(part: tuple[Plot, str]) -> dict[str, bytes]:
    plot, label = part
    data = [part.to_csv() if isinstance(part, pd.DataFrame) else part for part in plot.arguments]
    key = cache.fingerprint(plot.name, data, label, mpl.__version__)
    if (files := load_files(key)) is None:
        store_files(key, files := figure_files(plot.draw(*plot.arguments), label))
    return files
