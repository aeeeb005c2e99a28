"""Hold the values of a finding's cells against its criteria."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiment.study.published_finding import Criterion, PublishedFinding
from stimuli.scene import FloatArray


@dataclass(frozen=True, eq=False)
class Check:
    """One criterion, for one result or for many resamplings of it."""

    says: str
    value: FloatArray
    low: float
    high: float
    people: float
    """The same number for the source's people. NaN where it is not known."""

    @property
    def met(self) -> NDArray[np.bool_]:
        value = np.round(self.value, 12)  # Or 0.8 − 0.75 would be over 0.05.
        return (round(self.low, 12) <= value) & (value <= round(self.high, 12))

    @property
    def bounds(self) -> str:
        if np.isfinite([self.low, self.high]).all():
            return f"{number(self.low)} to {number(self.high)}"
        return f"at least {number(self.low)}" if np.isfinite(self.low) else f"at most {number(self.high)}"


def checks(finding: PublishedFinding, values: Mapping[str, ArrayLike]) -> list[Check]:
    """`values` has a number, or an array of them, for each cell. A cell that it lacks meets no criterion."""
    return [_check(criterion, finding.people, values) for criterion in finding.shows]


def number(value: ArrayLike) -> str:
    """To three digits, and at most three decimals. Empty for NaN."""
    value = np.asarray(value, float).item()
    return (
        "" if np.isnan(value) else f"{float(f'{value:.3g}'):z.3f}".rstrip("0").rstrip(".").replace("-", "−")
    )


def _check(criterion: Criterion, people: Mapping[str, float], values: Mapping[str, ArrayLike]) -> Check:
    theirs = np.nan if criterion.statistic == "rmse" else float(_statistic(criterion, people, people))
    low = -np.inf if criterion.at_least is None else criterion.at_least
    high = np.inf if criterion.at_most is None else criterion.at_most
    if times := criterion.times_people:
        low, high = sorted(
            theirs**each if criterion.statistic == "ratio" else theirs * each for each in times
        )
    return Check(criterion.says, _statistic(criterion, people, values), low, high, theirs)


@np.errstate(all="ignore")  # A ratio to zero is infinite. 0 / 0 is NaN, which meets no criterion.
def _statistic(
    criterion: Criterion, people: Mapping[str, float], values: Mapping[str, ArrayLike]
) -> FloatArray:
    weighed = criterion.of or people
    weights = np.array(list(weighed.values()))
    cells = np.stack(np.broadcast_arrays(*(values.get(cell, np.nan) for cell in weighed)), axis=-1)
    match criterion.statistic:
        case "sum":
            return cells @ weights
        case "ratio":
            return np.prod(cells.astype(float) ** weights, axis=-1)
        case "rmse":
            return np.sqrt(np.mean((cells - weights) ** 2, axis=-1))
    centred = (cells - cells.mean(axis=-1, keepdims=True)) @ (weights - weights.mean())
    return centred / (len(weights) * cells.std(axis=-1) * weights.std())
