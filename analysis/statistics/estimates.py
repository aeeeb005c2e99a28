"""Means and correlations, each with an interval over the units that were really sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from analysis.statistics.link import ALPHA, MIN_PARTICIPANTS, correlation_test, varies
from calibration.arrays import FloatArray

MIN_TO_JACKKNIFE = 8
MIN_SCENES = 4
MIN_POINTS = 4
"""A correlation of fewer points is not given."""


def mean_interval(frame: pd.DataFrame, value: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """The mean of participants' means in each group, with its 95% t interval over participants.

    The columns are `by`, `participants`, and `value` with its `_low` and `_high`: NaN for too few people.
    """
    known = frame[frame[value].notna()]
    people = known.groupby([*by, "participant"], observed=True)[value].mean()
    groups = people.groupby(list(by) or np.zeros(len(people)), observed=True)
    mean, n = groups.mean(), groups.size()
    half = (groups.sem() * stdtrit(n - 1, 0.975)).where(n >= MIN_PARTICIPANTS)
    table = {"participants": n, value: mean, f"{value}_low": mean - half, f"{value}_high": mean + half}
    return pd.DataFrame(table).reset_index(drop=not by)


def share_interval(frame: pd.DataFrame, value: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """`mean_interval` for a share, whose interval ends at 0 and 1."""
    table = mean_interval(frame, value, by)
    return table.assign(**{end: table[end].clip(0, 1) for end in (f"{value}_low", f"{value}_high")})


@dataclass(frozen=True)
class Estimate:
    """A mean over trials. Where it cannot be tested, the interval and p are NaN."""

    mean: float
    low: float
    high: float
    p: float
    """Two-sided, so that it is under 0.05 exactly when the interval excludes 0."""
    over: Literal["participants and scenes", "participants", "scenes"] | None
    """The units that were numerous enough to generalise over."""
    trials: int


def crossed_mean(frame: pd.DataFrame, value: str) -> Estimate:
    """A t test of the mean of trials, with participants and scenes both taken as samples.

    The variance is the jackknife's over participants, plus what that over scenes has beyond that over trials
    (two-way clustering). Everyone shares a scene's simulation noise, so its scene part holds that error too.
    """
    known = frame[frame[value].notna()]
    values = known[value].to_numpy(float)
    mean = float(values.mean()) if len(values) else np.nan
    people, scenes = (pd.factorize(known[unit])[0] for unit in ("participant", "scene"))
    n_people, n_scenes = len(set(people)), len(set(scenes))
    if not varies(values) or (n_people < MIN_PARTICIPANTS and n_scenes < MIN_SCENES):
        return Estimate(mean, np.nan, np.nan, np.nan, None, len(values))
    over: Literal["participants and scenes", "participants", "scenes"]
    if n_people < MIN_PARTICIPANTS:
        over, units, variance = "scenes", n_scenes, _jackknife_variance(values, scenes)
    elif n_scenes < MIN_SCENES:
        over, units, variance = "participants", n_people, _jackknife_variance(values, people)
    else:
        of_scenes = _jackknife_variance(values, scenes) - values.var(ddof=1) / len(values)
        over, units = "participants and scenes", min(n_people, n_scenes)
        variance = _jackknife_variance(values, people) + max(of_scenes, 0)
    return Estimate(mean, *t_test(mean, np.sqrt(variance), units - 1), over, len(values))


def t_test(estimate: float, se: float, freedom: float) -> tuple[float, float, float]:
    """The ends of the 95% interval, and the two-sided p."""
    se = max(se, 1e-12)
    half = float(se * stdtrit(freedom, 1 - ALPHA / 2))
    return estimate - half, estimate + half, float(2 * stdtr(freedom, -abs(estimate) / se))


def jackknife_variance(left_out: FloatArray) -> float:
    """The variance of a statistic, from its values with each unit left out in turn."""
    return float((len(left_out) - 1) * left_out.var())


def _jackknife_variance(values: FloatArray, unit: np.ndarray) -> float:
    return jackknife_variance((values.sum() - np.bincount(unit, values)) / (len(values) - np.bincount(unit)))


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjustment, for as many tests as `p` has values."""
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def correlation(x: ArrayLike, y: ArrayLike, unit: ArrayLike | None = None) -> dict[str, float]:
    """Pearson's `r`, its 95% interval `r_low` to `r_high`, `r2` and the number of `points`.

    Where a `unit` has several points, the interval is a jackknife over units. Too few points give NaN.
    """
    x, y = np.asarray(x, float), np.asarray(y, float)
    known = ~(np.isnan(x) | np.isnan(y))
    x, y = x[known], y[known]
    r = low = high = np.nan
    if len(x) >= MIN_POINTS and varies(x) and varies(y):
        test = correlation_test(x, y)
        r, low, high = test.r, test.low, test.high
        if unit is not None and (units := pd.factorize(np.asarray(unit)[known])[0]).max() + 1 < len(x):
            low, high = r_interval(r, r_without_each(x, y, units))
    return {"points": len(x), "r": r, "r_low": low, "r_high": high, "r2": r**2}


def r_without_each(x: FloatArray, y: FloatArray, unit: np.ndarray | None = None) -> FloatArray:
    """r with each of the units 0, 1, 2 and so on left out in turn. Without units, each point is one."""
    x, y, unit = x - x.mean(), y - y.mean(), np.arange(len(x)) if unit is None else unit
    sums = np.array([np.bincount(unit, term) for term in (np.ones(len(x)), x, y, x * x, y * y, x * y)])
    n, sx, sy, sxx, syy, sxy = sums.sum(axis=1, keepdims=True) - sums
    spread = (n * sxx - sx**2) * (n * syy - sy**2)
    return (n * sxy - sx * sy) / np.sqrt(np.where(spread > 1e-24, spread, np.nan))


def jackknife_interval(estimate: float, left_out: FloatArray) -> tuple[float, float]:
    """The 95% t interval of a statistic, from its values with each unit left out. NaN for too few units."""
    if len(left_out) < MIN_TO_JACKKNIFE or not np.isfinite(left_out).all():
        return np.nan, np.nan
    return t_test(estimate, jackknife_variance(left_out) ** 0.5, len(left_out) - 1)[:2]


def r_interval(r: float, left_out: FloatArray) -> tuple[float, float]:
    """The same for a correlation. It is taken on Fisher's z, without which it is too narrow."""
    z = np.arctanh(np.clip([r, *left_out], -1 + 1e-12, 1 - 1e-12))
    low, high = np.tanh(jackknife_interval(z[0], z[1:])).tolist()
    return low, high
