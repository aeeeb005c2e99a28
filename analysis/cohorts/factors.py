"""Which columns of a user's trials table the experiment set. Others, such as `correct`, are covariates."""

from collections.abc import Collection

import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import AnalysisError
from experiment.study.conditions import factors_of
from experiment.study.factors import GROUP
from stimuli.design import FACTOR_NAMES
from stimuli.reading.header import canonical

_BY_CHANCE = 0.01
_MOST_GROUPS = 4


def covariates(cohort: Cohort, stated: Collection[str]) -> tuple[str, ...]:
    """The columns that are neither `stated` here or by the study, nor a property of the scene or person."""
    trials, columns = cohort.trials, cohort.factors
    named = {canonical(name) for name in (*stated, *cohort.study.factors)}
    if unknown := sorted(named - set(columns)):
        raise AnalysisError(
            f"{cohort.path}: the trials have no column {unknown[0]} that could be a factor. Choose from "
            f"{', '.join(columns)}."
        )
    if cohort.sessions:
        return ()
    of_scenes = {name for scene in cohort.scenes.values() for name in scene.factors}
    set_size = trials["scene"].map({name: len(scene.is_target) for name, scene in cohort.scenes.items()})
    return tuple(
        name
        for name in columns
        if name not in {*named, *factors_of(cohort.study), *of_scenes, *FACTOR_NAMES}
        and not (trials[name] == set_size).all()
        and not _constant_within(trials[name], trials["scene"])
        and not (_constant_within(trials[name], trials["participant"]) and _could_be_groups(trials[name]))
    )


def _could_be_groups(values: pd.Series) -> bool:
    """People share their age or the day of their test too, but those have more values than a design."""
    return values.name == GROUP or values.nunique() <= _MOST_GROUPS


def _constant_within(values: pd.Series, unit: pd.Series) -> bool:
    """Whether it is so beyond chance, which it never is where each scene is seen once.

    A design gives each level to several scenes or people. A score, such as a mean accuracy, is their own.
    """
    units, shares = values.groupby(unit), values.value_counts(normalize=True, dropna=False).to_numpy()
    if units.nunique(dropna=False).max() > 1 or len(shares) > max(2, units.ngroups / 2):
        return False
    return len(shares) == 1 or (shares ** units.size().to_numpy()[:, None]).sum(axis=1).prod() < _BY_CHANCE
