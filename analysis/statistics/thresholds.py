"""Each person's speed threshold: their staircase's own, or a fit where the data name no staircase."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from analysis.errors import NotComputable
from analysis.layout import SPEED_FACTOR, SPEED_FACTORS, TURNS_FACTOR, Layout
from analysis.statistics.adaptation import evened_out, own_speed, searching
from analysis.statistics.design import SPEED, TURNS, at_levels, factor_title, level_text
from calibration.arrays import FloatArray
from experiment.study.contradictions import LEAST_ABOVE_CHANCE

LOG = "log_threshold"
ACCURACY = 0.75
LEAST_TRIALS = 20
_WIDTHS = np.geomspace(0.15, 1.5, 6)
_LAPSE_RATES = np.array([0.01, 0.04, 0.08])
_STEPS = 80
TOO_FAST, TOO_SLOW = "above the fastest speed shown", "below the slowest speed shown"
GUESSABLE = "the accuracy that was sought needs no tracking"


def staircase_trials(trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The trials that led to a threshold, with their `staircase`, `step` in it, and `staircase_level`."""
    if "staircase" in trials and trials["staircase"].notna().any():
        steps = trials[searching(trials)]
    elif layout.adapted_speed and SPEED in trials:
        others = layout.set_factors
        steps = trials[trials["accuracy"].notna() & (trials[SPEED] > 0)]
        names = [
            ", ".join(f"{factor_title(name)}={level_text(row[name])}" for name in others) or "all trials"
            for row in steps[["participant", *others]].to_dict("records")
        ]
        steps = steps.assign(staircase=names)
    else:
        return trials.iloc[:0]
    if "staircase_level" not in steps:
        speed, unit = (TURNS, TURNS_FACTOR) if TURNS in steps else (SPEED, SPEED_FACTOR)
        steps = steps.assign(staircase_level=steps.get(speed, np.nan), staircase_unit=unit)
    return steps.assign(step=steps.groupby(["participant", "staircase"]).cumcount() + 1)


def answered_by_thresholds(trials: pd.DataFrame, layout: Layout, levels: Mapping[str, Collection]) -> bool:
    """Whether a contrast of these levels is evened out in accuracy, and has a threshold in each of its cells.

    Groups may be treated differently after their search, which no threshold would show.
    """
    if not evened_out(trials, layout, levels):
        return False
    shown = at_levels(trials, levels)
    if own_speed(trials, layout)[shown.index].isna().any():  # Accuracy at a set speed is not evened out.
        return False
    try:
        found, _ = usable_logs(thresholds(staircase_trials(trials, layout), list(levels)), ())
    except NotComputable:
        return False
    after_search = searching(shown).any() and not searching(shown).all()
    cells, searched = (
        len(at_levels(each.reindex(columns=list(levels)), levels).drop_duplicates())
        for each in (shown, found)
    )
    return searched == cells and not (after_search and levels.keys() <= set(layout.between))


def thresholds(steps: pd.DataFrame, factors: Sequence[str]) -> pd.DataFrame:
    """A row for each participant and staircase, with those of `factors` that are fixed within staircases.

    `threshold` is the speed, in `unit`, that gives `accuracy`. `log_sd` is its uncertainty: 0.1 is about 10%.
    An up-down staircase has `reversals` in place of that, and its `accuracy` is of wholly right trials.
    `left_out` says why a row cannot go into a mean, if so.
    """
    groups = steps.groupby(["participant", "staircase"], sort=False)
    fixed = [name for name in factors if name not in SPEED_FACTORS and groups[name].nunique().max() == 1]
    rows = []
    for (participant, staircase), own in groups:
        first = own.iloc[0]
        row = {"participant": participant, "staircase": staircase, **first[fixed], "trials": len(own)}
        if _guessable(own):
            found = {"threshold": np.nan, "left_out": GUESSABLE}
        elif pd.notna(first.get("staircase_threshold")):
            found = {name: first.get(f"staircase_{name}") for name in ("threshold", "log_sd", "accuracy")}
            if first.get("staircase_rule") == "up_down":
                found["reversals"] = first.get("staircase_reversals", np.nan)
        else:
            found = _fitted(own)
        origin = "staircase" if pd.notna(first.get("staircase_threshold")) else "fit"
        rows.append(row | found | {"unit": first.get("staircase_unit", "speed_deg_s"), "origin": origin})
    table = pd.DataFrame(rows)
    table = table if table.empty else table.astype(steps.dtypes[fixed].to_dict())
    if rows and all(row.get("left_out") == GUESSABLE for row in rows):
        raise NotComputable(
            "Someone who remembers the cue and tracks nothing scores "
            f"{steps['chance_accuracy'].mean():.0%} here, so {GUESSABLE}. No speed is a threshold."
        )
    if table.empty or table["threshold"].isna().all():
        raise NotComputable(
            f"Nobody has {LEAST_TRIALS} trials in one condition, at speeds on both sides of their threshold."
        )
    usual = table["unit"][table["threshold"].notna()].iloc[0]
    why = table.reindex(columns=["left_out"])["left_out"].astype(object)
    return table.assign(left_out=why.mask(why.isna() & (table["unit"] != usual), "in another unit"))


def usable_logs(table: pd.DataFrame, factors: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The `thresholds` that can be tested, with a column `LOG`, and the factors that vary in them.

    A threshold has no one scene, so each gets its own and tests are over people alone.
    """
    known = table[table["left_out"].isna()]
    known = known.assign(**{LOG: np.log(known["threshold"].astype(float))}, scene=known.index)
    return known, [name for name in factors if name in known and known[name].nunique() > 1]


def fit_threshold(
    speed: FloatArray, right: FloatArray, asked: FloatArray, chance: float, accuracy: float
) -> tuple[float, float]:
    """Log threshold's posterior mean and SD, where accuracy falls as a cumulative normal of log speed."""
    log_speed = np.log(speed)
    grid = np.linspace(log_speed.min() - 1, log_speed.max() + 1, _STEPS)
    span = (1 - chance - _LAPSE_RATES)[:, None]
    slower = (grid[:, None, None, None] - log_speed) / _WIDTHS[:, None, None]
    p = chance + span * ndtr(ndtri(((accuracy - chance) / span).clip(max=0.999)) + slower)
    log_likelihood = np.log(p) @ right + np.log1p(-p) @ (asked - right)
    weights = np.exp(log_likelihood - log_likelihood.max()).sum(axis=(1, 2))
    mean = np.average(grid, weights=weights)
    return float(mean), float(np.sqrt(np.average((grid - mean) ** 2, weights=weights)))


def _guessable(own: pd.DataFrame) -> bool:
    """Whether guessing comes too near the staircase's aim or, for a fit, the best that a lapser can do."""
    first = own.iloc[0]
    if (
        first.get("staircase_rule") == "up_down"
    ):  # Its aim is of whole trials, and was checked when it was run.
        return False
    recorded = pd.notna(first.get("staircase_threshold"))
    aim = first.get("staircase_accuracy", np.nan) - LEAST_ABOVE_CHANCE if recorded else 1 - _LAPSE_RATES.max()
    return bool(own["chance_accuracy"].mean() > aim + 1e-9)


def _fitted(own: pd.DataFrame) -> dict[str, Any]:
    own = own[own["accuracy"].notna() & (own["staircase_level"] > 0)]
    if len(own) < LEAST_TRIALS:
        return {"threshold": np.nan, "left_out": f"under {LEAST_TRIALS} trials"}
    speed, right, asked = own[["staircase_level", "n_correct", "n_asked"]].to_numpy(float).T
    chance = float(own["chance_accuracy"].mean())
    accuracy = max(ACCURACY, (1 + chance) / 2)
    mean, log_sd = fit_threshold(speed, right, asked, chance, accuracy)
    if not speed.min() <= np.exp(mean) <= speed.max():
        return {"threshold": np.nan, "left_out": TOO_FAST if np.exp(mean) > speed.max() else TOO_SLOW}
    return {"threshold": np.exp(mean), "log_sd": log_sd, "accuracy": accuracy}
