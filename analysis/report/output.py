"""A report's files."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from analysis.report.build import begin_report
from analysis.report.content import Omission, Plot, Report, Table
from analysis.report.evidence import Evidence
from analysis.report.page import render_page
from analysis.report.part_files import files_of
from analysis.report.reuse import PAGE, STATS, Files
from analysis.running.processes import current_helpers, share_out
from analysis.writing.figures.fonts import signs_without_font

FORMAT = "motgaze report 1"
NO_FONT = "No font on this computer has the signs"
_MOST_CELLS_SENT = 5 * 10**6
"""A larger table is written here. On its way to a helper and back it would be in memory five times."""


def report_files(
    evidence: Evidence, *, published: bool = False, ideal: bool = False, paper_mm: float | None = None
) -> tuple[Report, Files]:
    """What `build_report` gives, and each file of its folder by name.

    With `paper_mm`, each figure is drawn again for a journal's column of that width.
    """

    def parts() -> Iterator[Table | Plot]:
        """A helper can draw one section's figures while the next is worked out."""
        for section in sections:
            report.sections.append(section)
            for part in section.parts:
                if isinstance(part, Table) and part.frame.size > _MOST_CELLS_SENT:
                    here.append(files_of(report.label, paper_mm, part))
                elif isinstance(part, Table | Plot):
                    yield part

    here: list[Files] = []
    with current_helpers() as helpers:
        helpers.prepare(files_of.__module__)
        report, sections = begin_report(evidence, published=published, ideal=ideal)
        made = share_out(partial(files_of, report.label, paper_mm), parts(), "Drawing")
    files = dict(sorted(file for own in made + here for file in own.items()))
    svgs = {plot.name: files[f"figures/{plot.name}.svg"] for plot in report.parts(Plot)}
    if signs := signs_without_font(b"".join(svgs.values()).decode()):
        report.notices.append(
            f"{NO_FONT} {signs[:20]}, so PNG and PDF figures show boxes for them. Install a font for that "
            "script, such as one of the Noto fonts, and run `report` again."
        )
    page = render_page(report, svgs, files)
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
