"""What a report is made of, before it is drawn or written."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal, Self, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from analysis.errors import NotComputable
from analysis.report.clips import Clip

Part = TypeVar("Part")

MOST_MAIN_FINDINGS = 5


class Rank(IntEnum):
    """A finding's claim to the first screen, the strongest first."""

    PLANNED = 1
    ASSIGNED_GAZE = 2
    LEVEL = 3
    DESIGN = 4
    GAZE = 5
    SPARE = 6


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table. All are written as CSV; all but the `file` ones are also on the page and in stats.json."""

    name: str
    caption: str
    frame: pd.DataFrame
    place: Literal["open", "folded", "file"]


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure that `draw` makes from `arguments` alone, so that it can be cached."""

    name: str
    caption: str
    draw: Callable[..., Figure]
    arguments: tuple[object, ...]


@dataclass(frozen=True)
class Omission:
    """An analysis that the data do not allow."""

    analysis: str
    reason: str


@dataclass(frozen=True)
class Finding:
    """One result. `name` is the same in every report; what a finding does not have is None."""

    name: str
    question: str
    answer: str
    """One plain sentence, true without the rest."""
    detail: str = ""
    """The figures behind the answer, and its limits."""
    found: bool | None = None
    """Whether the test found an effect. None for a description."""
    size_name: str | None = None
    size: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Of `size`: two-sided and unadjusted, and so in agreement with its 95% interval, `low` to `high`."""
    plain: str = ""
    """The answer with a size that a newcomer can judge, where `answer` lacks that. The page opens with it."""
    rank: Rank | None = None
    """None keeps it to its section."""

    @property
    def in_brief(self) -> str:
        """What the page says before anything is unfolded."""
        return self.plain or self.answer

    def sized(self, size_name: str, row: Mapping[str, Any], value: str) -> Self:
        """With the size, interval and p of a table's row."""
        keys = (value, f"{value}_low", f"{value}_high", "p")
        size, low, high, p = (None if pd.isna(row.get(key)) else float(row[key]) for key in keys)
        return replace(self, size_name=size_name, size=size, low=low, high=high, p=p)

    def __str__(self) -> str:
        return f"{self.answer} {self.detail}".strip()


@dataclass
class Section:
    """One part of the page, built from top to bottom."""

    name: str
    title: str
    parts: list[Text | Table | Plot | Omission] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """What the section starts with. The first answers its title."""
    doubts: list[str] = field(default_factory=list)
    """Where the model is wrong about these people, which the first screen says too."""
    warnings: list[str] = field(default_factory=list)
    """Doubts about the data, which go above the findings."""
    numbers: dict[str, object] = field(default_factory=dict)
    """The figures of its sentences that are in no table."""

    @property
    def opening(self) -> list[Text | Table | Plot | Omission]:
        """The parts that are not folded away: the first figure, or why there are no findings."""
        figure = [part for part in self.parts if isinstance(part, Plot)][:1]
        reason = [part for part in self.parts if isinstance(part, Omission)][:1]
        return [*figure] if self.findings else [*reason, *figure] or self.parts[:1]

    def say(self, text: str) -> None:
        """Add a paragraph."""
        self.parts.append(Text(text))

    def table(
        self, name: str, caption: str, frame: pd.DataFrame, place: Literal["open", "folded", "file"] = "open"
    ) -> None:
        """Add a table, without the columns that hold nothing."""
        self.parts.append(Table(name, caption, frame.dropna(axis=1, how="all"), place))

    def plot(self, name: str, caption: str, draw: Callable[..., Figure], *arguments: object) -> None:
        """Add a figure."""
        self.parts.append(Plot(name, caption, draw, arguments))

    @contextmanager
    def attempt(self, analysis: str) -> Iterator[None]:
        """If the data do not allow what follows, note the reason and go on."""
        try:
            yield
        except NotComputable as error:
            self.parts.append(Omission(analysis, str(error)))


@dataclass(frozen=True, eq=False)
class Report:
    """Everything that the page, the files and stats.json hold."""

    title: str
    label: str
    """`Cohort.label`."""
    notices: list[str]
    conclusion: str
    """One of `prediction.Conclusion`."""
    basis: str
    """How many people and trials."""
    model_summary: str
    clips: list[Clip]
    sections: list[Section]
    settings: dict[str, object]

    @property
    def main_findings(self) -> list[tuple[Section, Finding]]:
        """Those of the first screen, each with its section."""
        ranked = [(section, each) for section in self.sections for each in section.findings if each.rank]
        return sorted(ranked, key=lambda pair: pair[1].rank or 0)[:MOST_MAIN_FINDINGS]

    @property
    def headline(self) -> str:
        """The first screen's findings and doubts, as one text."""
        return " ".join([*(finding.in_brief for _, finding in self.main_findings), *self.doubts])

    @property
    def doubts(self) -> list[str]:
        """Every section's doubts about the model."""
        return [doubt for section in self.sections for doubt in section.doubts]

    def parts(self, kind: type[Part]) -> list[Part]:
        """The parts of one kind, in the page's order."""
        return [part for section in self.sections for part in section.parts if isinstance(part, kind)]

    @property
    def results(self) -> list[Finding]:
        """Every section's findings."""
        return [finding for section in self.sections for finding in section.findings]

    @property
    def findings(self) -> list[str]:
        """The `results` as sentences."""
        return list(map(str, self.results))

    @property
    def warnings(self) -> list[str]:
        """Every section's warnings."""
        return [warning for section in self.sections for warning in section.warnings]
