"""What another lab's table of trials shows of its design. Nothing else in the analysis guesses at one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtr, ndtri

from analysis.layout import SPEED_FACTOR, Layout
from stimuli.scene import Scene

_BY_CHANCE = 0.01
_SURELY = 1e-4
_MOST_GROUPS, _MOST_LEVELS = 4, 12


def looks_set(trials: pd.DataFrame, name: str, scenes: Mapping[str, Scene]) -> bool:
    """Whether a column is a property of the scene or of the person. An outcome, such as `correct`, is not."""
    values = trials[name]
    if (values == trials["scene"].map({id_: len(scene.is_target) for id_, scene in scenes.items()})).all():
        return True
    if _is_a_numbering(values):
        return False
    # People share their age or the day of their test too, but those have more values than a design.
    named = all(str(value)[:1].isalpha() for value in values.dropna().unique())
    most = max(_MOST_GROUPS, named * trials["participant"].nunique() // _MOST_GROUPS)
    if values.nunique() <= most and _constant_within(values, trials["participant"]):
        return True
    if trials["scene"].is_unique and _balanced(values, trials["participant"]):
        return bool(values.groupby(trials["n_correct"], dropna=False).nunique().max() > 1)
    return _constant_within(values, trials["scene"])


def _is_a_numbering(values: pd.Series) -> bool:
    """Whether it counts things off from 0 or 1, as ids do, and goes on beyond any design's levels."""
    numbers = pd.to_numeric(values, errors="coerce").dropna().unique()
    if len(numbers) <= _MOST_LEVELS or (numbers % 1).any():
        return False
    return bool(0 <= numbers.min() <= 1 and numbers.max() < 2 * len(numbers))


def _constant_within(values: pd.Series, unit: pd.Series) -> bool:
    """Whether it is so beyond chance, which it never is where each scene is seen once.

    A design gives each level to several scenes or people. A score, such as a mean accuracy, is their own.
    """
    units, shares = values.groupby(unit), values.value_counts(normalize=True, dropna=False).to_numpy()
    if units.nunique(dropna=False).max() > 1 or len(shares) > max(2, units.ngroups / 2):
        return False
    return len(shares) == 1 or (shares ** units.size().to_numpy()[:, None]).sum(axis=1).prod() < _BY_CHANCE


def _balanced(values: pd.Series, people: pd.Series) -> bool:
    """Whether each person had their levels more evenly often than a fair draw would give them."""
    counts = values.groupby([people, values], dropna=False).size()
    even = counts.groupby(level=0).transform("mean")
    freedom = len(counts) - people.nunique()
    return bool(
        freedom and even.mean() >= 5 and chdtr(freedom, ((counts - even) ** 2 / even).sum()) < _SURELY
    )


def looks_blocked(trials: pd.DataFrame, name: str) -> bool:
    """Whether nobody came back to a level once they had left it."""
    codes = pd.Series(trials[name].factorize()[0], trials.index).groupby(trials["participant"])
    runs = (codes.diff() != 0).groupby(trials["participant"]).sum()
    return bool((runs == codes.nunique()).all() and 1 < runs.max() < codes.size().max())


def speed_looks_adapted(trials: pd.DataFrame, others: Sequence[str]) -> bool:
    """Whether, with the `others` factors alike, speed follows people's answers or is each person's own."""
    if SPEED_FACTOR not in trials or trials[SPEED_FACTOR].nunique() <= _MOST_GROUPS:
        return False
    speed = np.log(trials[SPEED_FACTOR].astype(float).clip(lower=0.1))
    cell = trials.groupby(list(others), dropna=False).ngroup()
    rest = speed - speed.groupby(cell).transform("mean")
    mostly_peoples = rest.groupby(trials["participant"]).transform("mean").var() > 0.75 * rest.var() > 1e-6
    return bool(mostly_peoples) or _follows_answers(speed, trials["n_correct"], [trials["participant"], cell])


def _follows_answers(speed: pd.Series, right: pd.Series, series: list[pd.Series]) -> bool:
    """Whether, from one and the same log speed, the next is more often faster after a better answer."""
    rises = np.sign((speed.groupby(series).shift(-1) - speed).round(2))
    steps = pd.DataFrame({"right": right.astype(float), "rises": rises}).dropna()
    steps -= steps.groupby([key[steps.index] for key in (*series, speed.round(1))]).transform("mean")
    # Each product has a mean of 0 unless the answer moves the speed, so their sum is near normal.
    products = steps["right"] * steps["rises"]
    return bool(products.sum() > -ndtri(_SURELY) * np.linalg.norm(products))


def speeds_are_shared(trials: pd.DataFrame, speed: str, layout: Layout) -> bool:
    """Whether a usual trial has a speed that most of the group had, as when the design sets it."""
    groups = [name for name in layout.between if name in layout.set_factors]
    known = trials.reindex(columns=["participant", speed, *groups]).assign(everyone=0)
    alike, everyone = (
        known.groupby([key, *groups], dropna=False)["participant"].transform("nunique")
        for key in (speed, "everyone")
    )
    return bool((alike / everyone).median() > 0.5)
