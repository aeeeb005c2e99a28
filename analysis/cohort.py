"""A cohort: every trial of a source, with its scene, response and gaze on each frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.raw import FACTS
from calibration.frames import FrameGaze, Signal
from experiment.study.schema import Study
from stimuli.scene import Scene
from stimuli.trial_set import TrialSet

if TYPE_CHECKING:
    import pandas as pd

    from experiment.record.session import Session

USABLE = "ok"
IDS = ("participant", "trial", "scene")
MEASURES = ("n_correct", "accuracy", "gaze_status", "gaze_loss", "precision_deg", "sample_rate_hz")

_NOT_REAL = {"simulated": "simulated participants", "mouse": "mouse in place of gaze"}


@dataclass(frozen=True, eq=False)
class Cohort:
    """Row i of `trials` goes with `gaze[i]` and `selected[i]`."""

    path: Path
    table: "dict[str, list[Any]] | pd.DataFrame"
    """Lists by column until `trials` is first used. Simulation never uses it, and so needs no pandas."""
    gaze: list[FrameGaze | None]
    """Gaze on each of the scene's frames, or None where there is no usable gaze."""
    selected: list[tuple[int, ...] | None]
    """Indices of the objects that were reported as targets, or None where the source does not say."""
    scenes: dict[str, Scene]
    study: Study
    """For plain tables that come without a study, the defaults: its design then says nothing about them."""
    signal: Signal = "fixations"
    trial_set: TrialSet | None = None
    sessions: dict[str, "Session"] = field(default_factory=dict)
    """By participant. Empty for plain tables."""
    notices: tuple[str, ...] = ()
    """What was left out or stood in for while reading, and why. Show these with every result."""

    @property
    def trials(self) -> "pd.DataFrame":
        """`IDS` as text, the design factors, `MEASURES`, and those of `raw.FACTS` that are known.

        `n_correct` and `accuracy` are NaN where there is no response. `gaze_loss` is the share of imputed
        frames. `gaze_status` is "ok", or why the trial has no usable gaze.
        """
        if isinstance(self.table, dict):
            import pandas as pd

            object.__setattr__(self, "table", pd.DataFrame(self.table))
        return self.table

    def column(self, name: str) -> list[Any]:
        """One column of `trials`."""
        return list(self.table[name]) if isinstance(self.table, dict) else self.table[name].tolist()

    @property
    def factors(self) -> list[str]:
        """The design factors' column names, `load` first."""
        return [name for name in self.table if name not in (*IDS, *MEASURES, *FACTS)]

    @property
    def label(self) -> str:
        """What every result must be marked with. Empty for real data."""
        kinds = [_NOT_REAL[kind] for kind in sorted(set(self.column("data_kind"))) if kind in _NOT_REAL]
        marks = [f"Not real gaze: {' and '.join(kinds)}."] if kinds else []
        return " ".join(marks + ["Rehearsal."] * any(self.column("rehearsal")))

    def rows_by_scene(self) -> dict[str, NDArray[np.intp]]:
        """The row numbers of each scene that was shown."""
        return rows_by(self.column("scene"))

    def subset(self, keep: ArrayLike) -> Self:
        """The trials that a mask, or a list of row numbers, picks."""
        rows = np.arange(len(self.gaze))[np.asarray(keep)]
        return replace(
            self,
            table=self.trials.iloc[rows].reset_index(drop=True),
            gaze=[self.gaze[row] for row in rows],
            selected=[self.selected[row] for row in rows],
        )


def rows_by(ids: Iterable[str]) -> dict[str, NDArray[np.intp]]:
    """The row numbers of each id, in order of first appearance."""
    rows: dict[str, list[int]] = {}
    for row, id_ in enumerate(ids):
        rows.setdefault(id_, []).append(row)
    return {id_: np.array(own) for id_, own in rows.items()}
