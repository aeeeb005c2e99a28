"""How good the data are, and what the study's rules leave out."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import USABLE
from analysis.layout import Layout
from analysis.statistics.adaptation import searching
from analysis.statistics.design import peers
from experiment.study.columns import IDS
from experiment.study.settings import Exclusion
from stimuli.reading.text import count

WHOLE_PARTICIPANT, WHOLE_TRIAL, GAZE_ONLY = "participant", "trial", "gaze of the trial"

_QUALITY = {
    "accuracy": "mean",
    "calibration_error_deg": "mean",
    "calibration_max_error_deg": "max",
    "precision_deg": "median",
    "gaze_loss": "mean",
    "sample_rate_hz": "median",
    "dropped_frames": "sum",
}


def data_quality(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Task accuracy, calibration error, precision, loss and dropped frames, from `Cohort.trials`."""
    measures = _numbers(trials, list(_QUALITY)).dropna(axis=1, how="all")
    groups = [trials[name] for name in by]
    table = measures.groupby(groups, sort=False).agg({name: _QUALITY[name] for name in measures})
    table.insert(0, "without_gaze", (trials["gaze_status"] != USABLE).groupby(groups, sort=False).sum())
    table.insert(0, "trials", measures.groupby(groups, sort=False).size())
    return table.reset_index()


def exclusions(trials: pd.DataFrame, rules: Exclusion, layout: Layout) -> tuple[pd.Series, pd.DataFrame]:
    """Which of `Cohort.trials` to keep, and each trial or participant that is `left_out`, with the `reason`.

    A trial without usable gaze keeps its response.
    """
    facts = _numbers(
        trials,
        [
            "dropped_frames",
            "calibration_error_deg",
            "repeated",
            "attempt",
            "requeued_once",
            "fixation_broken",
        ],
    )
    most_frames, worst_deg = rules.max_dropped_frames, rules.max_calibration_error_deg
    seen = (facts["repeated"] == 1) & rules.repeated_trials
    broken = {
        "repeated in a block that was redone": seen & (facts["attempt"] > 1),
        "repeated after a broken fixation": seen & (facts["requeued_once"] == 1),
        "repeated after an interruption": seen,
        "central fixation was broken": (facts["fixation_broken"] == 1) & rules.broken_fixation,
    }
    if most_frames is not None:
        broken[f"over {most_frames} dropped frames"] = facts["dropped_frames"] > most_frames
    if worst_deg is not None:
        broken[f"calibration error over {worst_deg:g}°"] = facts["calibration_error_deg"] > worst_deg
    reason = pd.Series(np.select(list(broken.values()), list(broken), ""), trials.index)
    keep, no_gaze = reason == "", trials["gaze_status"] != USABLE

    alike = peers(trials, layout)
    people = _excluded_people(trials, alike, keep, keep & ~no_gaze, rules)
    stays = ~trials["participant"].isin(people["participant"])
    for what, short in _cut_short(trials[keep & stays], trials, alike, layout, rules.min_trial_share):
        reason[short[short].index] = f"their {what} had under {rules.min_trial_share:.0%} of its usual trials"
    keep = reason == ""
    listed = [
        people.assign(left_out=WHOLE_PARTICIPANT),
        trials[list(IDS)].assign(left_out=WHOLE_TRIAL, reason=reason)[stays & ~keep],
        trials[list(IDS)].assign(left_out=GAZE_ONLY, reason=trials["gaze_status"])[stays & keep & no_gaze],
    ]
    return keep & stays, pd.concat(listed, ignore_index=True)[[*IDS, "left_out", "reason"]]


def _cut_short(
    left: pd.DataFrame, done: pd.DataFrame, alike: pd.Series, layout: Layout, share: float
) -> Iterator[tuple[str, pd.Series]]:
    """The trials `left` of a visit, block or staircase, where they are too few to stand for the whole."""
    for name in layout.blocked:
        yield name, _share_of_usual(left, [alike[left.index], left[name]]) < share
    if "staircase" in done:
        steps = done[searching(done)]
        shares = _share_of_usual(steps, [steps["staircase"]], steps.get("staircase_trials"))
        yield "staircase", shares.reindex(left.index) < share


def _share_of_usual(
    trials: pd.DataFrame, part: list[pd.Series], planned: pd.Series | None = None
) -> pd.Series:
    """For each trial: its person's number of trials in its part, over the planned or else the median one."""
    own = trials.groupby([*part, "participant"], dropna=False)
    counts = own["participant"].transform("size")
    usual = counts.where(own.cumcount() == 0).groupby(part, dropna=False).transform("median")
    return counts / (usual if planned is None else planned.fillna(usual))


def _excluded_people(
    trials: pd.DataFrame, alike: pd.Series, keep: pd.Series, whole: pd.Series, rules: Exclusion
) -> pd.DataFrame:
    people = pd.DataFrame({"left": keep, "lost": ~whole, "accuracy": trials["accuracy"].where(keep)})
    people = people.groupby(trials["participant"], sort=False).agg(
        {"left": "sum", "lost": "mean", "accuracy": "mean"}
    )
    # Groups may have been given different numbers of trials.
    group = alike.groupby(trials["participant"]).first()
    people["usual"] = people["left"].where(people["left"] > 0).groupby(group).transform("median")
    rows = []
    for participant, left, lost, accuracy, usual in people.itertuples():
        if lost > rules.max_lost_trials:
            rows.append((participant, f"lost {lost:.0%} of trials, over {rules.max_lost_trials:.0%}"))
        elif 0 < left < rules.min_trials:
            rows.append((participant, f"{count(left, 'trial')} left, under {rules.min_trials}"))
        elif 0 < left < rules.min_trial_share * usual:
            reason = f"{count(left, 'trial')} left, under {rules.min_trial_share:.0%} of the usual {usual:g}"
            rows.append((participant, reason))
        elif accuracy < rules.min_accuracy:
            rows.append((participant, f"accuracy {accuracy:.3f}, under {rules.min_accuracy:g}"))
    return pd.DataFrame(rows, columns=["participant", "reason"])


def _numbers(trials: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """These columns as floats, NaN where the source does not have them."""
    return trials.reindex(columns=names).apply(pd.to_numeric, errors="coerce").astype(float)
