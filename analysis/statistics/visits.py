"""Whether people keep their standing from one visit to another."""

import itertools

import numpy as np
import pandas as pd

from analysis.errors import NotComputable
from analysis.layout import Layout
from analysis.statistics.adaptation import own_speed
from analysis.statistics.design import VISIT, level_text
from analysis.statistics.effects import measures_in
from analysis.statistics.link import MIN_PARTICIPANTS, correlation_test


def visit_reliability(trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """For each measure and pair of visits, Pearson's `r` over people, and `icc`: ICC(3,1), for consistency.

    Each condition's mean is removed first, so neither practice nor a difference between groups counts.
    Accuracy counts only at speeds that the design set.
    """
    factors, measures = layout.set_factors, measures_in(trials, layout)
    between = [name for name in layout.between if name in factors]
    removed = len(trials[between].drop_duplicates()) - 1 if between else 0
    trials = trials.assign(accuracy=trials["accuracy"].where(own_speed(trials, layout).isna()))
    own = trials[measures] - trials.groupby(list(factors))[measures].transform("mean")
    means = own.groupby([trials["participant"], trials[VISIT]]).mean().unstack()
    rows = []
    for measure, pair in itertools.product(measures, itertools.combinations(layout.levels[VISIT], 2)):
        first, second = means[measure][list(pair)].dropna().to_numpy(float).T
        if len(first) >= MIN_PARTICIPANTS and not np.isnan(
            (link := correlation_test(first, second, removed)).r
        ):
            covariance = np.cov(first, second)
            names = {"measure": measure, "first": level_text(pair[0]), "second": level_text(pair[1])}
            test = {"r": link.r, "r_low": link.low, "r_high": link.high, "p": link.p}
            icc = 2 * covariance[0, 1] / np.trace(covariance)
            rows.append(names | {"participants": len(first)} | test | {"icc": icc})
    if not rows:
        raise NotComputable(f"It takes {MIN_PARTICIPANTS} participants who differ, and came to two visits.")
    return pd.DataFrame(rows)
