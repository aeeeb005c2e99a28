"""A finding's measures in a cohort that did its study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import NotComputable
from analysis.layout import Layout
from analysis.replication.cells import cell_name
from analysis.replication.measures import MEASURES, Responses, ratio
from analysis.statistics.adaptation import leaves_out_search, searching
from analysis.statistics.design import OWN_FACTOR
from analysis.statistics.thresholds import staircase_trials, thresholds
from experiment.study.published_finding import PublishedFinding


def peoples_values(
    finding: PublishedFinding, cohort: Cohort, trials: pd.DataFrame, layout: Layout
) -> pd.DataFrame:
    """`participant`, `cell` and `value`. `trials` and `layout` are those of a report on the cohort."""
    sums: list[tuple[object, ...]]
    if finding.measure == ("speed_limit",):
        limits = _levels(finding, thresholds(staircase_trials(trials, layout), layout.factors))
        sums = [
            (row["participant"], cell_name(finding, row, "speed_limit"), row["threshold"], 1)
            for row in limits.to_dict("records")
        ]
    else:
        sums = list(_trial_sums(finding, cohort))
    table = pd.DataFrame(sums, columns=["participant", "cell", "above", "below"]).dropna()
    table = table.groupby(["participant", "cell"]).sum()
    values = table.assign(value=ratio(table.to_numpy(float)))["value"].dropna().reset_index()
    if values.empty:
        raise NotComputable("No trial has what the finding measures.")
    return values


def _levels(finding: PublishedFinding, table: pd.DataFrame) -> pd.DataFrame:
    """With the finding's factors under the study's names for them."""
    table = table.rename(columns={OWN_FACTOR + name: name for name in finding.by})
    if lacking := [name for name in finding.by if name not in table]:
        raise NotComputable(f"The finding is about {lacking[0]}, which these data do not vary.")
    return table


def _trial_sums(finding: PublishedFinding, cohort: Cohort) -> Iterator[tuple[object, ...]]:
    """Trials that only searched for a person's speed are left out, as in the tests of the design."""
    trials = _levels(finding, cohort.trials)
    left_out = (searching(trials) & leaves_out_search(trials)).tolist()
    clicks_deg = trials.reindex(columns=["clicked_x_deg", "clicked_y_deg"]).to_numpy(float)
    for row, (trial, question) in enumerate(zip(trials.to_dict("records"), cohort.questions(), strict=True)):
        scene, gaze, selected = cohort.scenes[trial["scene"]], cohort.gaze[row], cohort.selected[row]
        about = np.flatnonzero(scene.is_target) == question.probed
        done = Responses(
            scene,
            trial["accuracy"],
            np.array([selected] if selected and question.labelled else [], int),
            np.where(about[:, None], clicks_deg[row], np.nan)[None],
            np.where(gaze.imputed[:, None], np.nan, gaze.xy_deg)[None]
            if gaze and not cohort.policy
            else np.empty(0),
        )
        for name in () if left_out[row] else finding.measure:
            if np.size(getattr(done, MEASURES[name].needs)):
                yield trial["participant"], cell_name(finding, trial, name), *MEASURES[name].sums(done)
