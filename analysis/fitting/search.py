"""Find the parameters of least loss, on all of the data, on a part of them, or on a resample."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.stats import norm, qmc, t

from analysis.cache import Arrays
from analysis.fitting.candidates import Free, Range, bound_warnings, ranges, trade_off_warnings
from analysis.fitting.response_table import Block, grid_warnings, predict_with_error
from analysis.parallel import run_parts
from model.parameters import DiscModel
from model.stimulus import FloatArray, IntArray
from model.tracking import Seed

Units = Sequence[IntArray]
"""For each factor that a bootstrap resamples, such as participant and scene: every column's level, from 0."""

Weightings = Sequence[NDArray[np.integer | np.bool_]]
"""Ways to weight the columns: how often each counts."""

RESAMPLES = 200
_RESAMPLES_PER_PART = 50


@dataclass(frozen=True, eq=False)
class Problem:
    """Observations, column for column with the predictions of `blocks`."""

    base: DiscModel
    """The values of the parameters that are not free."""
    blocks: list[Block]
    loss: Callable[[FloatArray, FloatArray], FloatArray]
    """Each column's loss, from its prediction and that one's error. 0.01 in the sum is negligible."""

    @property
    def highest_load(self) -> int:
        return max(block.load for block in self.blocks)

    def losses(self, model: DiscModel) -> FloatArray:
        return self.loss(*predict_with_error(self.blocks, model))

    def warnings(self, model: DiscModel, free: Free) -> list[str]:
        return (
            bound_warnings(model, free, self.highest_load)
            + grid_warnings(self.blocks, model)
            + trade_off_warnings(free)
        )


class Search:
    """Fits one model to one problem, with the columns weighted in any way."""

    def __init__(self, problem: Problem, free: Free) -> None:
        self._problem, self._free = problem, free
        self._ranges = [ranges(problem.highest_load)[name] for name in free]

    def fit(self, weightings: Weightings) -> FloatArray:
        """(weightings, free): the best values. Columns of weight 0 have no say, even in the start."""
        if not self._free:
            return np.empty((len(weightings), 0))
        return self._values(self._best_points(weightings, self._starts()))

    def resample(self, units: Units, resamples: int, seed: Seed) -> FloatArray:
        """(resamples, free): refits to bootstrap resamples."""
        rng, starts = np.random.default_rng(seed), self._starts()
        whole = self._best_points([np.ones(len(units[0]), bool)], starts)
        weightings = [  # Counts are small, and all are held at once.
            np.prod([_times_drawn(levels, rng) for levels in units], axis=0, dtype=np.int16)
            for _ in range(resamples)
        ]
        # A resample may prefer another valley, so it starts from the best of the survey and the full fit.
        return self._values(self._best_points(weightings, np.vstack([starts, whole])))

    def _starts(self) -> FloatArray:
        """Evenly spread points."""
        shares = qmc.Sobol(len(self._free), rng=0).random_base2(min(len(self._free) + 3, 6))
        return np.arcsin(2 * shares - 1)

    def _best_points(self, weightings: Weightings, starts: FloatArray) -> FloatArray:
        """For each weighting, the point that is reached from its best start."""
        surveyed = (self._problem.losses(self._model(start)) for start in starts)
        best = np.argmin([[losses @ weights for weights in weightings] for losses in surveyed], axis=0)
        return np.array(
            [
                self._descend(weights.astype(float), starts[k])
                for weights, k in zip(weightings, best, strict=True)
            ]
        )

    def _values(self, points: FloatArray) -> FloatArray:
        return np.array([values_of(self._model(point), self._free) for point in points])

    def _descend(self, weights: FloatArray, start: FloatArray) -> FloatArray:
        simplex = start + 0.25 * np.eye(len(start) + 1, len(start), -1)
        return minimize(
            lambda point: self._problem.losses(self._model(point)) @ weights,
            start,
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 0.01, "fatol": 0.01, "adaptive": len(start) > 2},
        ).x

    def _model(self, point: FloatArray) -> DiscModel:
        # A sine folds the whole line onto the range. Clipping would flatten the simplex against a bound.
        shares = ((1 + np.sin(point)) / 2).tolist()
        return with_values(self._problem.base, self._free, map(Range.at, self._ranges, shares))


def _times_drawn(levels: IntArray, rng: np.random.Generator) -> IntArray:
    count = levels.max() + 1
    return rng.multinomial(count, np.full(count, 1 / count))[levels]


def bootstrap(
    fits: Sequence[tuple[Problem, Free, Units]], seed: int, scheduler: str | None
) -> list[FloatArray]:
    """For each problem, its free parameters and its units: the estimates of (RESAMPLES, free) resamples."""
    pieces = range(RESAMPLES // _RESAMPLES_PER_PART)
    parts = [(*fit, (seed, piece)) for fit in fits for piece in pieces]
    results = iter(run_parts(_resample, parts, "Bootstrapping", scheduler))
    return [np.vstack([next(results)["estimates"] for _ in pieces]) for _ in fits]


def _resample(part: tuple[Problem, Free, Units, Seed]) -> Arrays:
    problem, free, units, seed = part
    if not free:
        return {"estimates": np.empty((_RESAMPLES_PER_PART, 0))}
    return {"estimates": Search(problem, free).resample(units, _RESAMPLES_PER_PART, seed)}


def fit_subsets(part: tuple[Problem, Free, NDArray[np.bool_]]) -> Arrays:
    """For each subset of the columns, (subsets, columns): the best `values` of the free parameters."""
    problem, free, subsets = part
    return {"values": Search(problem, free).fit(list(subsets))}


def values_of(model: DiscModel, free: Free) -> list[float]:
    return [getattr(model, name) for name in free]


def with_values(model: DiscModel, free: Free, values: Iterable[float]) -> DiscModel:
    return model.model_copy(update=dict(zip(free, map(float, values), strict=True)))


def estimates_table(model: DiscModel, free: Free, resamples: FloatArray, units: Units) -> pd.DataFrame:
    """A row for each free parameter: its value, with a 95% expanded percentile interval (Hesterberg 2015).

    Plain percentiles are too narrow with few units, as z is beside t.
    """
    n = min(levels.max() + 1 for levels in units)
    tail = norm.cdf(np.sqrt(n / (n - 1)) * t.ppf(0.025, n - 1))
    # NumPy's default would interpolate inwards, and lose 1% of coverage with this many resamples.
    limits = [np.quantile(column, [tail, 1 - tail], method="weibull") for column in resamples.T]
    low, high = np.reshape(limits, (-1, 2)).T
    return pd.DataFrame(
        {"parameter": free, "estimate": values_of(model, free), "ci95_low": low, "ci95_high": high}
    )
