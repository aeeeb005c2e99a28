"""Apply the exclusion rules, run the model under every gaze, and lay the results out as data frames."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.cohorts.where import where as meeting
from analysis.errors import AnalysisError, NotComputable
from analysis.layout import Layout
from analysis.running.models import Fitted, choose_model, fitted_in
from analysis.simulation import Simulation, simulate
from analysis.statistics.controls import GAZES, simulate_controls
from analysis.statistics.design import MAX_LEVELS, design_frame, level_text, like_conditions
from analysis.statistics.frames import object_frame, score_frame, trial_frame
from analysis.statistics.looking import gaze_measures
from analysis.statistics.prediction import MIN_ALIKE
from analysis.statistics.quality import WHOLE_PARTICIPANT, exclusions
from model.interface import Model
from model.registry import ModelLike

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Basis:
    """What is known before any gaze is simulated."""

    recorded: Cohort
    """Every trial that could be read."""
    cohort: Cohort
    """Those that the exclusion rules and `where` leave."""
    where: str | None
    """The rule by which the user chose a part of the trials."""
    model: Model
    runs: int
    seed: int
    scheduler: str | None
    _done: dict[object, Any] = field(default_factory=dict, init=False)

    def once(self, work: "Callable[[Basis], Result]") -> Result:
        """Its result is kept, so that long work can be done ahead, while helper processes simulate."""
        if work not in self._done:
            self._done[work] = work(self)
        return self._done[work]


@dataclass(frozen=True, eq=False)
class Evidence(Basis):
    """What every analysis starts from. `trials` and the simulations go row for row with the cohort."""

    excluded: pd.DataFrame
    layout: Layout
    """That of `trials`: under its columns' names, and with only the factors that have several levels."""
    notes: list[str]
    trials: pd.DataFrame
    clicks: pd.DataFrame | None
    """`frames.object_frame`, where clicks are known."""
    simulations: dict[str, Simulation]
    fitted: Fitted = field(default_factory=Fitted)
    """What the model's fit knows of people, if it came from one."""

    @property
    def factors(self) -> list[str]:
        """The columns of `trials` that hold a factor."""
        return self.layout.factors

    @property
    def own(self) -> Simulation:
        """The simulation with people's own gaze."""
        return self.simulations["own"]

    @property
    def scored_on_clicks(self) -> bool:
        """Whether clicks are known on most of the trials that have a score and gaze."""
        scored = self.trials[["accuracy", "model_accuracy"]].notna().all(axis=1).sum()
        return self.clicks is not None and self.clicks["row"].nunique() > scored / 2

    def outcomes(self) -> pd.DataFrame:
        """What the model is to predict: the clicks, or failing that each trial's accuracy."""
        if self.clicks is not None and self.scored_on_clicks:
            return self.clicks
        return score_frame(_with_like_conditions(self.cohort, self.trials, self.layout), self.simulations)


def gather(
    cohort: Cohort,
    *,
    model: ModelLike | None = None,
    runs: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    gazes: Collection[str] = GAZES,
    where: str | None = None,
    fitted: Fitted | None = None,
    meanwhile: Callable[[Basis], None] = lambda _: None,
) -> Evidence:
    """The evidence in a cohort. `model` defaults to its study's, and `runs` to the model's.

    People's own values, which are `fitted` or in the `model`'s file, make one column that no test reads. They
    come from answers, and would pass for an effect of gaze. All else is of the group's model.

    `meanwhile` is called while any helper processes simulate the gazes.
    """
    fitted, model = fitted or fitted_in(model), choose_model(cohort.study.model, model)
    cohort = cohort.seen_by(model)
    keep, excluded = exclusions(cohort.trials, cohort.study.exclusion, cohort.layout)
    if not keep.any():
        reasons = excluded["reason"].value_counts().index[:3]
        raise AnalysisError(
            f"{cohort.path}: the exclusion rules leave no trial ({'; '.join(reasons)}). Loosen them in a "
            "copy of the study file, and give that with --study."
        )
    kept = cohort.subset(np.asarray(keep))
    lost = _lost_levels(cohort, kept)
    if where is not None:
        kept = cohort.subset(np.asarray(keep) & np.asarray(meeting(cohort.trials, where)))
        if kept.trials.empty:
            raise AnalysisError(
                f"--where {where}: The exclusion rules leave none of those trials. Loosen it."
            )
    design, layout, notes = design_frame(kept)
    notes += lost
    people = excluded[excluded["left_out"] == WHOLE_PARTICIPANT]
    notes += [f"Participant {row.participant} is left out: {row.reason}." for row in people.itertuples()]
    runs = runs or model.default_runs
    basis = Basis(cohort, kept, where, model, runs, seed, scheduler)

    def ahead() -> None:
        with suppress(NotComputable):
            basis.once(_gaze_measures)
        meanwhile(basis)

    simulations = simulate_controls(
        kept, model=model, runs=runs, seed=seed, scheduler=scheduler, only=gazes, meanwhile=ahead
    )
    trials, clicks = trial_frame(kept, design, simulations), None
    with suppress(NotComputable):
        trials = trials.join(basis.once(_gaze_measures))
        clicks = object_frame(kept, _with_like_conditions(kept, design, layout), simulations)
    if fitted.people:
        personal = simulate(kept, model=model, fitted=fitted, runs=runs, seed=seed, scheduler=scheduler)
        trials = trials.assign(personal_model_accuracy=personal.accuracy)
        use = "They make personal_model_accuracy in trials.csv. Every test uses the group's values."
        notes += [f"{notice} {use}" for notice in fitted.notices(kept.trials)]
    evidence = Evidence(
        **{each.name: getattr(basis, each.name) for each in fields(basis) if each.init},
        excluded=excluded,
        layout=layout,
        notes=notes,
        trials=trials,
        clicks=clicks,
        simulations=simulations,
        fitted=fitted,
    )
    evidence._done.update(basis._done)
    return evidence


def _gaze_measures(basis: Basis) -> pd.DataFrame:
    return pd.DataFrame() if basis.cohort.policy else gaze_measures(basis.cohort)


def _lost_levels(recorded: Cohort, kept: Cohort) -> list[str]:
    return [
        f"The exclusion rules leave no trial in which {name} is {level_text(level)}."
        for name in recorded.layout.set_factors
        if len(levels := recorded.trials[name].dropna().unique()) <= MAX_LEVELS
        for level in levels
        if not (kept.trials[name] == level).any()
    ]


def _with_like_conditions(cohort: Cohort, trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    condition = like_conditions(trials, layout.factors, layout.groups, MIN_ALIKE)
    if "probed" in cohort.trials:  # Or a hard question, which the model gets too, would pass for poor gaze.
        condition = condition.groupby([condition, cohort.trials["probed"].fillna("")]).ngroup()
    return trials.assign(condition=condition)
