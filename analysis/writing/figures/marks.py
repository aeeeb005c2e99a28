"""The marks that several of the report's figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from analysis.writing.figures.labels import distinct as distinct
from analysis.writing.figures.labels import label_ticks as label_ticks
from analysis.writing.figures.labels import short as short
from analysis.writing.figures.theme import FAINT, HUMAN, INK, PUBLISHED

PUBLISHED_LINE: dict[str, Any] = {"linestyle": (0, (3, 2)), "linewidth": 1.1}


def leftmost(axes: Sequence[Axes]) -> list[Axes]:
    """The first panel of each row, which bears the label of a shared y axis."""
    return [axis for axis in axes if (place := axis.get_subplotspec()) and place.is_first_col()]


def band(axis: Axes, x: ArrayLike, table: pd.DataFrame, value: str, colour: str, **style: Any) -> None:
    """A line of `value`, shaded over its interval where it has one."""
    axis.plot(x, table[value], color=colour, marker=style.pop("marker", "o"), **style)
    low, high = (table[f"{value}_{end}"].to_numpy(float) for end in ("low", "high"))
    if np.isfinite(low).any():
        axis.fill_between(np.asarray(x, float), low, high, color=colour, alpha=0.16, linewidth=0)


def points(axis: Axes, x: ArrayLike, table: pd.DataFrame, value: str, colour: str, **style: Any) -> None:
    """A point for each `value`, with a bar over its interval where it has one."""
    axis.plot(x, table[value], color=colour, **style)
    ends = table[[f"{value}_low", f"{value}_high"]].to_numpy(float)
    if (known := np.isfinite(ends[:, 0])).any():
        axis.vlines(np.asarray(x, float)[known], *ends[known].T, color=colour, linewidth=1)


def percent_ticks(axis: Axes, which: str = "y") -> None:
    """Shares as percentages."""
    for name in which:
        getattr(axis, f"{name}axis").set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        getattr(axis, f"{name}axis").set_major_formatter(lambda share, _: f"{round(100 * share, 3):g}%")


def people(axis: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """A dot for each participant."""
    axis.scatter(x, y, s=26, color=HUMAN, alpha=0.85, edgecolors="white", linewidths=0.5)
    axis.margins(0.08)


def published_people(axis: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """The paper's participants, behind ours."""
    axis.scatter(
        x,
        y,
        s=14,
        facecolors="none",
        edgecolors=PUBLISHED,
        linewidths=0.7,
        zorder=0,
        label="Published participants",
    )
    if not axis.figure.legends:
        axis.figure.legend(loc="outside lower right")


def trend(axis: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """The least-squares line, over the range of x."""
    known = pd.DataFrame({"x": np.asarray(x, float), "y": np.asarray(y, float)}).dropna()
    ends = np.array([known["x"].min(), known["x"].max()])
    slope = known["x"].cov(known["y"]) / known["x"].var()
    axis.plot(
        ends, known["y"].mean() + slope * (ends - known["x"].mean()), color=INK, linewidth=0.9, zorder=0
    )


def equality(axis: Axes) -> None:
    """The line on which both axes agree, as far as it is in view."""
    axis.set(xlim=axis.get_xlim(), ylim=axis.get_ylim())
    axis.axline((0, 0), slope=1, color=FAINT, linewidth=1, zorder=-1)


def r_title(axis: Axes, name: str, r: float) -> None:
    """A panel's title, with its correlation if it has one."""
    figures = "" if np.isnan(r) else f"r = {round(r, 2) + 0.0:.2f}".replace("-", "−")
    axis.set_title(": ".join(filter(None, [name, figures])), fontweight="normal", size="medium")


def whole_ticks(axis: Axes) -> None:
    """Ticks on x at whole numbers only."""
    axis.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
