"""A report's files."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import matplotlib as mpl
import numpy as np
import pandas as pd

from analysis.report.build import begin_report
from analysis.report.content import Omission, Plot, Report, Table
from analysis.report.evidence import Evidence
from analysis.report.page import render_page
from analysis.report.reuse import PAGE, STATS, Files, load_files, store_files
from analysis.running import cache
from analysis.running.processes import current_helpers, share_out
from analysis.writing.figures.theme import figure_files
from analysis.writing.tables import csv_bytes, marked

FORMAT = "motgaze report 1"


def report_files(evidence: Evidence, *, published: bool = False, ideal: bool = False) -> tuple[Report, Files]:
    """What `build_report` gives, and each file of its folder by name."""

    def parts() -> Iterator[Table | Plot]:
        """A helper can draw one section's figures while the next is worked out."""
        for section in sections:
            report.sections.append(section)
            yield from (part for part in section.parts if isinstance(part, Table | Plot))

    with current_helpers() as helpers:
        helpers.prepare(__name__)
        report, sections = begin_report(evidence, published=published, ideal=ideal)
        made = share_out(partial(_files_of, report.label), parts(), "Drawing")
    files = dict(sorted(file for own in made for file in own.items()))
    page = render_page(report, {plot.name: files[f"figures/{plot.name}.svg"] for plot in report.parts(Plot)})
    stats = statistics_json(report, (PAGE, STATS, *files))
    return report, files | {PAGE: page.encode(), STATS: stats.encode()}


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
        return {f"tables/{part.name}.csv": csv_bytes(marked(part.frame, label))}
    return {f"figures/{part.name}{kind}": content for kind, content in _drawn(part, label).items()}


def _drawn(plot: Plot, label: str) -> dict[str, bytes]:
    data = [part.to_csv() if isinstance(part, pd.DataFrame) else part for part in plot.arguments]
    key = cache.fingerprint(plot.name, data, label, mpl.__version__)
    if (files := load_files(key)) is None:
        store_files(key, files := figure_files(plot.draw(*plot.arguments), label))
    return files
