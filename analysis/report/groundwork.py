"""The long work of a report that needs no control gaze, and so can be done while those are simulated."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.cohorts.where import where
from analysis.errors import AnalysisError, NotComputable
from analysis.fitting.data import fittable, trial_rows
from analysis.fitting.simulator import Simulator
from analysis.fitting.skill import SkillCurves, has_skill
from analysis.losses.inference import Inference, infer_losses
from analysis.losses.runs import Showings, showings_of
from analysis.statistics.controls import rearranged_runs
from analysis.statistics.looking import gaze_measures
from model.errors import ModelError
from model.interface import Model


@dataclass(frozen=True, eq=False)
class Groundwork:
    """Each part is worked out when it is first asked for, and kept. Any may raise NotComputable.

    The fields are those that `gather` had.
    """

    recorded: Cohort
    cohort: Cohort
    model: Model
    runs: int
    seed: int
    scheduler: str | None
    where: str | None

    def do_all(self) -> None:
        """Those parts that a report will ask for. A model's fault is left for its plain runs to tell."""
        if not self.cohort.policy:
            with suppress(NotComputable):
                _ = self.gaze_measures
        with suppress(NotComputable, ModelError):
            _ = self.losses
        if has_skill(self.model):
            with suppress(NotComputable, ModelError):
                _ = self.skill

    @cached_property
    def gaze_measures(self) -> pd.DataFrame:
        return gaze_measures(self.cohort)

    @property
    def belief_runs(self) -> int:
        """For each trial of the `showings`."""
        return rearranged_runs(self.runs, len(self.cohort.trials))

    @cached_property
    def showings(self) -> list[Showings]:
        return showings_of(self.cohort, self.model, self.belief_runs, self.seed, self.scheduler)

    @cached_property
    def losses(self) -> Inference:
        return infer_losses(self.cohort, self.showings)

    @cached_property
    def skill(self) -> SkillCurves:
        """Of the trials that a fit of each person would take."""
        try:
            cohort, _ = fittable(self.recorded, each=True)
            if self.where:
                cohort = cohort.subset(np.asarray(where(cohort.trials, self.where)))
        except AnalysisError as error:
            raise NotComputable(" ".join(str(error).splitlines()[1:]) or str(error)) from None
        # A quick model does these few runs in little more time than it takes to hash the scenes.
        simulator = Simulator(self.seed, self.scheduler, cached=not self.model.is_quick)
        return SkillCurves.of(trial_rows(cohort), self.model, simulator)
