"""A cohort: every trial of a source, with its scene, response and gaze on each frame."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.cohorts.factors import layout_notice
from analysis.cohorts.inference import speeds_are_shared
from analysis.errors import AnalysisError
from analysis.layout import SPEED_FACTOR, Layout
from analysis.reading.protocols import Protocol
from analysis.reading.raw import ProbeDot
from calibration.frames import DEFAULT_SIGNAL, FrameGaze, Signal
from experiment.record.session import Session
from experiment.study.columns import NOT_FACTORS, names_of
from experiment.study.responses import QUESTION_COLUMNS, Response, asked_in
from experiment.study.schema import Study
from model.interface import Model
from model.policies import OWN, STAND_IN
from model.stimulus import Mask
from stimuli.design import Design
from stimuli.reading.text import count
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import TrialSet

USABLE, BROKEN_SCENE = "ok", "broken scene"
INSTRUCTED = "instructed"
"""The policy of data without gaze in which only some trials told people where to look."""

Key = TypeVar("Key", bound=Hashable)
_NOT_REAL = {"simulated": "simulated participants", "mouse": "mouse in place of gaze"}


@dataclass(frozen=True, eq=False)
class Cohort:
    """Everyone's trials in one study. Row i of `trials` goes with `gaze[i]` and `selected[i]`."""

    path: Path
    trials: pd.DataFrame
    """A row for each trial: `participant`, `trial` and `scene` as text, the factors, and what was measured.

    `accuracy` is `n_correct` of `n_asked` answers, and guessing gives `chance_accuracy`. It is NaN where
    there is no response. `gaze_loss` is the share of imputed frames. `gaze_status` is "ok", or why the trial
    has no usable gaze.
    """
    gaze: list[FrameGaze | None]
    """Gaze on each of the scene's frames, or None where there is no usable gaze."""
    selected: list[tuple[int, ...] | None]
    """Indices of the objects that were reported as targets, or None where the source does not say."""
    scenes: dict[str, Scene]
    """By the id in the column `scene`."""
    study: Study
    """For plain tables that come without a study, the defaults: its design then says nothing about them."""
    signal: Signal = DEFAULT_SIGNAL
    policy: str | None = None
    """If set, `gaze` is nobody's: it is where this rule makes the model look. See `gaze_from`.

    With "own" each run looks for itself, and `gaze` is only the centroid, for models that cannot.
    """
    asked_policy: str | None = None
    """The one that the user named. Without one, `seen_by` chooses the best that a model can follow."""
    trial_set: TrialSet | None = None
    sessions: dict[str, Session] = field(default_factory=dict)
    """By participant. Empty for plain tables."""
    notices: tuple[str, ...] = ()
    """What was left out or stood in for while reading, and why. Show these with every result."""
    warnings: tuple[str, ...] = ()
    """Those of the notices that say that the data are, or might be, wrong."""
    alignment: pd.DataFrame = field(default_factory=pd.DataFrame)
    """How each participant's gaze follows the targets, as the checks measured it."""
    layout: Layout = field(default_factory=Layout)
    """The design: the factors and their levels, which are between people, and whether speed was adapted."""
    protocols: dict[str, Protocol] = field(default_factory=dict)
    """By participant: how their session was run. Of plain tables, only an export has them."""
    dots: dict[tuple[str, str], tuple[ProbeDot, ...]] = field(default_factory=dict)
    """By participant and trial, for the trials that had any. `probe_dots` has them as a table."""
    paths_deg: dict[tuple[str, str], Mapping[str, FloatArray]] = field(default_factory=dict)
    """By participant and trial: the path of the gaze cue, and the centre of a window or scotoma."""
    picked: dict[tuple[str, str], tuple[int, ...]] = field(default_factory=dict)
    """By participant and trial: the click where one target was asked for. `selected` is None there."""

    def __repr__(self) -> str:
        people = count(self.trials["participant"].nunique(), "participant")
        return f"<Cohort of {people} and {count(len(self.trials), 'trial')}. {self.label}".strip() + ">"

    @property
    def factors(self) -> list[str]:
        """The design factors' column names, `load` first."""
        return self.layout.factors

    @property
    def covariates(self) -> tuple[str, ...]:
        """Columns of a user's table that are carried along, but are no factors."""
        return self.layout.covariates

    @property
    def design_columns(self) -> list[str]:
        """The factors, and the columns that say more about the scene."""
        return [*self.factors, *self.trials.filter(names_of("scene"))]

    @property
    def design(self) -> Design | None:
        """The study's arena, objects and frame rate, where the data state them."""
        if self.trial_set is not None:
            return self.trial_set.design
        return next((protocol.study.design for protocol in self.protocols.values()), None)

    @property
    def design_notices(self) -> list[str]:
        """What was read from the tables of their design, if they did not state it."""
        return [layout_notice(self.layout)] * self.layout.inferred

    @property
    def label(self) -> str:
        """What every result must be marked with. Empty for real data with people's own gaze."""
        kinds = [_NOT_REAL[kind] for kind in sorted(self.trials["data_kind"].unique()) if kind in _NOT_REAL]
        marks = [f"Not real gaze: {' and '.join(kinds)}."] if kinds else []
        looks = "for itself" if self.policy == OWN else f"by the {self.policy} policy"
        marks += [f"No gaze is used: the model looks {looks}."] if self.policy else []
        return " ".join(marks + ["Rehearsal."] * bool(self.trials["rehearsal"].any()))

    @property
    def gaze_name(self) -> str:
        """Where the model looks, for a sentence."""
        names = {None: "each participant's gaze", OWN: "gaze of its own choosing"}
        return names.get(self.policy, f"the {self.policy} policy")

    @property
    def looks_itself(self) -> NDArray[np.bool_]:
        """(trials,): where the model is given no gaze, and chooses its own."""
        return self.trials["gaze_from"].isin([f"{OWN} policy"]).to_numpy()

    @property
    def free_to_look(self) -> NDArray[np.bool_]:
        """(trials,): where it would, if it could."""
        assumed = self.trials["gaze_from"].isin([f"{STAND_IN} policy"] * (not self.asked_policy))
        return self.looks_itself | assumed.to_numpy()

    @property
    def told_where_to_look(self) -> NDArray[np.bool_]:
        """(trials,): where there was a cross or a cue to look at."""
        return self.trials.filter(["gaze_rule"]).isin(["fixed", "guided"]).any(axis=1).to_numpy()

    @property
    def viewing_rules(self) -> pd.Series:
        """The same number for trials in which the eyes had the same rules."""
        rules = list(dict.fromkeys(["gaze_rule", "mask_kind", *filter(None, [self.layout.gaze_set_by])]))
        return self.trials.reindex(columns=rules).astype(str).groupby(rules, dropna=False).ngroup()

    def seen_by(self, model: Model) -> Self:
        """The same trials, with free viewing that has no gaze left to this model if it can look."""
        if self.asked_policy == OWN:
            require_own_gaze(model)
        if not self.policy or self.asked_policy:
            return self
        old, new = (STAND_IN, OWN) if model.chooses_gaze else (OWN, STAND_IN)
        trials = self.trials.replace({"gaze_from": {f"{old} policy": f"{new} policy"}})
        return replace(self, trials=trials, policy=new if self.policy == old else self.policy)

    def show_notices(self, *more: str) -> None:
        """Print what the data are, what looks wrong, and what was left out, and the operators' notes."""
        for line in filter(None, [self.label, *self.notices, *self.design_notices, *more]):
            print(line, file=sys.stderr)
        flagged = self.trials["participant"][self.trials["flagged"]] if self.sessions else ()
        for name in dict.fromkeys(flagged):
            for tag, notes in self.sessions[name].flags().items():
                for note in filter(None, notes):
                    print(
                        f"The note on {tag} of participant {name}, kept out of all results: {note}",
                        file=sys.stderr,
                    )

    def questions(self) -> list[Response]:
        """What each trial asked."""
        asked = self.trials[names := ["scene", *self.trials.filter(QUESTION_COLUMNS)]]
        kind = asked.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
        first = asked.iloc[np.unique(kind, return_index=True)[1]]
        rows = zip(*(first[name].tolist() for name in names), strict=True)
        distinct = [asked_in(dict(zip(names, row, strict=True)), self.scenes[row[0]]) for row in rows]
        return [distinct[each] for each in kind.tolist()]

    def masks(self) -> list[Mask | None]:
        """Each trial's window or scotoma."""
        rows = self.trials.reindex(columns=["mask_kind", "mask_radius_deg"]).to_numpy().tolist()
        return [Mask(kind, float(radius)) if isinstance(kind, str) else None for kind, radius in rows]

    def rows_by_view(self) -> dict[tuple[str, Mask | None], NDArray[np.intp]]:
        """The row numbers of each scene that has targets, apart for each mask that it was seen through."""
        views = rows_by(zip(self.trials["scene"].tolist(), self.masks(), strict=True))
        return {view: rows for view, rows in views.items() if self.scenes[view[0]].load}

    def probe_dots(self) -> pd.DataFrame:
        """A row for each probe dot and false alarm: its trial's `row`, and the fields of `ProbeDot`."""
        keys = zip(self.trials["participant"], self.trials["trial"], strict=True)
        dots = [(row, *key, *dot) for row, key in enumerate(keys) for dot in self.dots.get(key, ())]
        return pd.DataFrame(dots, columns=["row", "participant", "trial", *ProbeDot._fields])

    def rows_by_scene(self) -> dict[str, NDArray[np.intp]]:
        """The row numbers of each scene that was shown."""
        return rows_by(self.trials["scene"].tolist())

    def subset(self, keep: ArrayLike) -> Self:
        """The trials that a mask, or a list of row numbers, picks."""
        rows = np.arange(len(self.gaze))[np.asarray(keep)]
        trials, layout = self.trials.iloc[rows].reset_index(drop=True), self.layout
        if "staircase" in trials and trials["staircase"].isna().all() and self.trials["staircase"].count():
            adapted = layout.adapted_speed and not speeds_are_shared(trials, SPEED_FACTOR, layout)
            layout = replace(layout, adapted_speed=adapted)
        return replace(
            self,
            layout=layout,
            trials=trials,
            gaze=[self.gaze[row] for row in rows],
            selected=[self.selected[row] for row in rows],
        )

    def with_factors(self, **columns: ArrayLike) -> Self:
        """The same trials with more design factors, each given as a level for each trial."""
        if taken := sorted(NOT_FACTORS.intersection(columns)):
            raise AnalysisError(
                f"{taken[0]} is a column of the results already. Give this factor another name."
            )
        trials, old = self.trials.assign(**columns), self.layout
        new = Layout.of(trials, columns)
        layout = replace(
            old,
            levels=old.levels | new.levels,
            between=(*(name for name in old.between if name not in columns), *new.between),
            covariates=tuple(name for name in old.covariates if name not in columns),
        )
        return replace(self, trials=trials, layout=layout)

    def without_gaze(self, lose: ArrayLike, reason: str) -> Self:
        """The same trials, but that those of a mask lose their gaze, with this `gaze_status`."""
        losing = np.asarray(lose) & (self.trials["gaze_status"] == USABLE).to_numpy()
        return replace(
            self,
            trials=self.trials.assign(gaze_status=self.trials["gaze_status"].mask(losing, reason)),
            gaze=[None if lost else gaze for lost, gaze in zip(losing.tolist(), self.gaze, strict=True)],
        )


def require_own_gaze(model: Model) -> None:
    """Refuse a model that `--policy own` asks too much of."""
    if not model.chooses_gaze:
        raise AnalysisError(
            f"The {model.name} model cannot look for itself. Give --model serial, or another --policy, such "
            f"as {STAND_IN}."
        )


def original_scenes(trials: pd.DataFrame) -> pd.Series:
    """Each trial's scene, or the one that it repeats. A scene and its repeats are one piece of evidence."""
    if "repeat_of" not in trials:
        return trials["scene"]
    return trials["repeat_of"].astype(object).where(trials["repeat_of"].notna(), trials["scene"])


def rows_by(ids: Iterable[Key]) -> dict[Key, NDArray[np.intp]]:
    """The row numbers of each id, in order of first appearance."""
    rows: dict[Key, list[int]] = {}
    for row, id_ in enumerate(ids):
        rows.setdefault(id_, []).append(row)
    return {id_: np.array(own) for id_, own in rows.items()}
