"""A cohort beside the ideal gaze: everything that the report's section on it shows."""

from dataclasses import dataclass, replace

import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.errors import NotComputable
from analysis.ideal_gaze.paths import best_causal, gaze_accuracy, gaze_summary, ideal_paths, path_table
from analysis.ideal_gaze.placement import placement
from analysis.ideal_gaze.saccades import policy_risk, risk_curve, saccade_risk, timing_by_trial, timing_tests
from analysis.running.models import choose_model
from analysis.simulation import simulate
from experiment.study.model_input import stimuli_for
from experiment.study.responses import MarkAll
from model.registry import ModelLike


@dataclass(frozen=True, eq=False)
class Standing:
    """How well people's gaze serves the model."""

    participants: pd.DataFrame
    """From `placement`."""
    gazes: pd.DataFrame
    """From `gaze_summary`."""
    best_causal: str
    ideal_curve: pd.DataFrame | None
    """`risk_curve` of the ideal's own saccades, if it makes any to targets."""
    fixations: pd.DataFrame
    """From `path_table`."""


@dataclass(frozen=True, eq=False)
class Timing:
    """Whether people's saccades go to targets at risk."""

    curve: pd.DataFrame
    """From `risk_curve`."""
    tests: pd.DataFrame
    """From `timing_tests`."""
    participants: pd.DataFrame
    """Each one's number of `saccades`, and means of `in_time`, `late` and `lead`."""


def standing(
    cohort: Cohort,
    *,
    model: ModelLike | None = None,
    runs: int = 100,
    seed: int = 0,
    scheduler: str | None = None,
) -> Standing:
    """Search the scenes that the cohort saw, and try every gaze on the same new noise.

    The scale is the share of targets kept, whatever was asked. Only trials with free gaze in full view count.
    """
    told, views = cohort.told_where_to_look, cohort.rows_by_view().items()
    if not (rows := [row for (_, mask), own in views if not mask for row in own if not told[row]]):
        raise NotComputable("No trial has targets in full view, and no cross or cue to look at.")
    cohort = cohort.subset(sorted(rows))
    cohort = replace(cohort, trials=cohort.trials.assign(response_kind=MarkAll.name))
    model = choose_model(cohort.study.model, model)
    scenes = {name: cohort.scenes[name] for name in sorted(set(cohort.trials["scene"]))}
    stimuli = stimuli_for(scenes, cohort.trial_set, model, cohort.study.display)
    paths = ideal_paths(stimuli, model, seed=seed, scheduler=scheduler)
    accuracy = gaze_accuracy(scenes, stimuli, paths, model, runs=runs, seed=seed, scheduler=scheduler)
    own = simulate(cohort, model=model, runs=runs, seed=seed, scheduler=scheduler)
    people = placement(cohort.trials.assign(model_accuracy=own.accuracy), accuracy)
    gaze_deg = {name: paths[name].at(scene.time_s) for name, scene in scenes.items()}
    try:
        ideal_curve = risk_curve(policy_risk("ideal", gaze_deg, scenes))
    except NotComputable:
        ideal_curve = None
    return Standing(people, gaze_summary(accuracy), best_causal(accuracy), ideal_curve, path_table(paths))


def timing(cohort: Cohort) -> Timing:
    """This needs no model and no search, so it suits either paradigm."""
    risk = saccade_risk(cohort)
    trials = timing_by_trial(risk)
    means = {"saccades": "sum", "in_time": "mean", "late": "mean", "lead": "mean"}
    return Timing(
        risk_curve(risk), timing_tests(trials), trials.groupby("participant").agg(means).reset_index()
    )
