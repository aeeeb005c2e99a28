"""What is to be predicted, as rows of trials or cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.cohorts.cohort import USABLE, Cohort, original_scenes
from analysis.errors import AnalysisError
from analysis.fitting.baselines import scene_folds
from analysis.statistics.quality import exclusions
from experiment.study.columns import IDS
from experiment.study.model_input import stimuli_for
from experiment.study.responses import MarkAll, Response
from model.interface import Model
from model.stimulus import FloatArray, IntArray, Mask, Stimulus

MIN_SCENES, MIN_GROUP = 3, 5
MAX_TRIALS = 100_000
SAMPLE_SHOWINGS, SAMPLE_GAZES = 400, 1000


class Showing(NamedTuple):
    """A scene, and the rows that it counts for."""

    scene: str
    rows: IntArray
    gazes: list[FloatArray]
    """One for each row, or one for all."""
    mask: Mask | None = None
    questions: Sequence[Response] = (MarkAll(),)
    """One for each row."""
    looks_itself: bool = False
    """Whether a model that can is to do without the gazes."""

    def only(self, kept: Sequence[int]) -> Self:
        """With the rows at these positions."""
        gazes = self.gazes if len(self.gazes) == 1 else [self.gazes[k] for k in kept]
        return self._replace(rows=self.rows[kept], gazes=gazes, questions=[self.questions[k] for k in kept])


@dataclass(frozen=True, eq=False)
class Rows:
    """Observations, each a trial or a mean over scenes."""

    table: pd.DataFrame
    """Has at least `accuracy`, `load` and `fold`."""
    showings: list[Showing]
    cohort: Cohort | None
    """Row for row with the table. None for cells."""
    stimuli: dict[str, Stimulus]
    observed: FloatArray
    """(rows, columns): whether each object was clicked, with NaN past the last. Or one column of accuracy."""
    scoring: FloatArray
    """(rows, columns): each column's weight in its row's accuracy."""
    kinds: FloatArray
    """(kinds, 3): each load, number of objects and duration that occurs."""
    kind: IntArray
    """(rows,)."""
    marking: bool
    """Whether all targets are always to be marked, with guesses among all objects, as a `Shortcut` needs."""

    def shown_to(self, model: Model) -> Self:
        """With the stimuli that this model needs."""
        if (cohort := self.cohort) is None and model.embeds(pictures=False):
            raise AnalysisError(f"The {model.name} model needs pictures, so fit it to trials, not to cells.")
        pictures = cohort is not None and any(scene.pictures for scene in cohort.scenes.values())
        if cohort is None or not (model.needs_trial_set or model.embeds(pictures=pictures)):
            return self
        scenes = {name: cohort.scenes[name] for name in self.stimuli}
        return replace(self, stimuli=stimuli_for(scenes, cohort.trial_set, model, cohort.study.display))

    def sample(self, seed: int) -> IntArray:
        """A random sample of the trials, which is all of them unless they take long to simulate."""
        rng = np.random.default_rng(seed)
        some = [self.showings[k] for k in rng.permutation(len(self.showings))[:SAMPLE_SHOWINGS]]
        share = SAMPLE_GAZES / sum(len(each.gazes) for each in some)
        kept = [
            rng.permutation(each.rows)[: max(1, round(share * len(each.rows))) if each.gazes[1:] else None]
            for each in some
        ]
        return np.sort(np.concatenate(kept)) if self.cohort else np.arange(len(self.table))

    def subset(self, own: IntArray) -> Self:
        """These rows alone, which are in ascending order."""
        if len(own) == len(self.table):
            return self
        number = np.full(len(self.table), -1)
        number[own] = np.arange(len(own))
        showings = [
            each._replace(rows=number[each.rows]).only(kept)
            for each in self.showings
            if (kept := np.flatnonzero(number[each.rows] >= 0).tolist())
        ]
        arrays = {name: getattr(self, name)[own] for name in ("observed", "scoring", "kind")}
        cohort = self.cohort and self.cohort.subset(own)
        return replace(self, table=self.table.iloc[own], showings=showings, cohort=cohort, **arrays)

    def units(self, own: IntArray) -> dict[str, IntArray]:
        """What varies by chance, as each row's level. All who saw a scene share the model's misfit to it."""
        if self.cohort is None:
            return {"scenes": np.arange(len(own))}
        table = self.table.iloc[own]
        people, scenes = (pd.factorize(ids)[0] for ids in (table["participant"], original_scenes(table)))
        return ({"participants": people} if people.max() + 1 >= MIN_GROUP else {}) | {"scenes": scenes}

    @property
    def chance(self) -> FloatArray:
        """(rows,): the share of the objects that are targets."""
        return np.divide(*self.kinds[self.kind, :2].T)

    def accuracy(self, shares: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        return np.sum(shares * self.scoring[rows], axis=-1)


def rows_of(
    table: pd.DataFrame, showings: list[Showing], stimuli: dict[str, Stimulus], cohort: Cohort | None = None
) -> Rows:
    """Clicks are used if every trial has them and asked for no more, and accuracy otherwise."""
    facts, is_target = np.empty((len(table), 3)), np.full((len(table), 64), np.nan)
    for showing in showings:
        stimulus = stimuli[showing.scene]
        flags, duration_s = stimulus.is_target, max(round(2 * np.ptp(stimulus.time_s)) / 2, 0.5)
        facts[showing.rows], is_target[showing.rows, : len(flags)] = (
            (flags.sum(), len(flags), duration_s),
            flags,
        )
    observed, scoring = table[["accuracy"]].to_numpy(float), np.ones((len(table), 1))
    marking = all(question == MarkAll() for each in showings for question in each.questions)
    if cohort and None not in cohort.selected and marking:
        is_target = is_target[:, : int(facts[:, 1].max())]
        observed, scoring = 0 * is_target, np.nan_to_num(is_target) / facts[:, :1]
        for row, selected in enumerate(cohort.selected):
            observed[row, list(selected or ())] = 1
    marking = marking and not any(np.any(stimulus.territory) for stimulus in stimuli.values())
    kinds, kind = np.unique(facts, axis=0, return_inverse=True)
    return Rows(table, showings, cohort, stimuli, observed, scoring, kinds, kind, marking)


def trial_rows(cohort: Cohort) -> Rows:
    """The trials of a cohort that `fittable` has passed."""
    by_scene, gazes = cohort.rows_by_scene(), [gaze.xy_deg for gaze in cohort.gaze if gaze]
    questions, free = cohort.questions(), cohort.free_to_look

    def gazes_of(rows: IntArray) -> list[FloatArray]:
        own = [gazes[row] for row in rows]
        return own[:1] if all(np.array_equal(own[0], other) for other in own[1:]) else own

    showings = [
        Showing(name, rows, gazes_of(rows), mask, [questions[row] for row in rows], own)
        for (name, mask), shown in cohort.rows_by_view().items()
        for own in (False, True)
        if len(rows := shown[free[shown] == own])
    ]
    scenes = {name: cohort.scenes[name] for name in by_scene}
    table = cohort.trials[[*IDS, *cohort.design_columns, "accuracy"]].assign(
        fold=scene_folds(cohort.trials) + 1
    )
    return rows_of(table, showings, stimuli_for(scenes, cohort.trial_set, None), cohort)


def fittable(cohort: Cohort, each: bool) -> tuple[Cohort, list[str]]:
    """The trials with gaze and a response that the study's rules keep, and notices about the others."""
    trials, notices = cohort.trials, []
    if len(trials) > MAX_TRIALS:
        raise AnalysisError(
            f"{cohort.path}: a fit takes at most {MAX_TRIALS:,} trials. Split the participants up."
        )
    allowed = exclusions(trials, cohort.study.exclusion, cohort.layout)[0]
    needs = {
        "excluded by the study's rules": allowed,
        "without usable gaze": trials["gaze_status"] == USABLE,
        "without a response": trials["n_correct"].notna(),
        "without nontargets": trials["scene"].map(lambda name: not cohort.scenes[name].is_target.all()),
    }
    keep = np.ones(len(trials), bool)
    for reason, met in needs.items():
        if lost := np.sum(keep & ~met):
            notices.append(f"Left out {lost} of {len(trials)} trials, {reason}.")
        keep = keep & met.to_numpy()

    for participant, rows in split(trials, each).items():
        scenes = original_scenes(trials.iloc[rows[keep[rows]]]).nunique()
        if scenes < MIN_SCENES and allowed.iloc[rows].any():
            who = "The group" if participant is None else f"Participant {participant}"
            notices.append(
                f"{who} has {scenes} of the {MIN_SCENES} usable scenes that cross-validation needs."
            )
            keep[rows] = False
    if not keep.any():
        remedy = "A fit needs gaze or --policy, and `selected` or `n_correct`, on more scenes."
        raise AnalysisError("\n".join([f"{cohort.path}: there is nothing to fit. {remedy}", *notices]))
    return cohort.subset(keep), notices


def split(table: pd.DataFrame, each: bool) -> dict[str | None, IntArray]:
    """The rows of each participant, or all of them under None."""
    return dict(table.groupby("participant", sort=False).indices) if each else {None: np.arange(len(table))}
