"""What accuracy can still show where a staircase set the speed.

A staircase steers the accuracy of its *search* trials. And wherever conditions or people have thresholds of
their own, it evens out the difference between them, also on the trials that follow.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.cohorts.inference import speeds_are_shared
from analysis.layout import Layout
from analysis.statistics.design import SPEED, at_levels

_SAME_SPEED = 1e-3
"""In log units. Thresholds are stored to a few digits."""


def searching(trials: pd.DataFrame) -> pd.Series:
    """Whether each trial's answer moved a staircase. In a table that does not say, all of its trials did."""
    facts = trials.reindex(columns=["staircase", "staircase_adapts"])
    return facts.notna().any(axis=1) & (facts["staircase_adapts"] != 0)


def without_search(trials: pd.DataFrame) -> pd.DataFrame:
    """With no accuracy on search trials, unless no others have one."""
    if not (search := searching(trials)).any() or trials["accuracy"][~search].isna().all():
        return trials
    return trials.assign(accuracy=trials["accuracy"].mask(search))


def leaves_out_search(trials: pd.DataFrame) -> bool:
    """Whether `without_search` takes any accuracy away."""
    return bool(without_search(trials)["accuracy"].count() < trials["accuracy"].count())


def own_speed(trials: pd.DataFrame, layout: Layout) -> pd.Series:
    """The threshold that each trial's speed rests on, or else that speed. NaN where the design set it."""
    facts = trials.reindex(columns=["staircase", "staircase_threshold", SPEED])
    unnamed = facts["staircase"].isna()
    is_set = not unnamed.all() and speeds_are_shared(trials[unnamed], SPEED, layout)
    return facts["staircase_threshold"].fillna(facts[SPEED]).where(~(unnamed & is_set) & layout.adapted_speed)


def evened_out(trials: pd.DataFrame, layout: Layout, levels: Mapping[str, Collection]) -> bool:
    """Whether each of these factors, at these levels, changes the speed by each person's own amount."""
    if not layout.adapted_speed:
        return False
    own = without_search(trials).assign(speed=own_speed(trials, layout)).dropna(subset="accuracy")
    own, factors = at_levels(own, levels), layout.set_factors
    logs = np.log(own["speed"].where(own["speed"] > 0, 1).astype(float))
    cells = logs.groupby([own[name] for name in ("participant", *factors)]).mean()
    # Each change is taken with all else equal, so that a cell which someone lacks is no change.
    changes = [
        cells
        - cells.groupby(["participant", *(other for other in factors if other != name)]).transform("mean")
        for name in levels
        if name not in layout.between
    ]
    within = [name for name in factors if name not in layout.between]
    return all(
        np.max((each.groupby(within) if within else each).std()) > _SAME_SPEED for each in changes or [cells]
    )
