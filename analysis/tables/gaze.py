"""Each trial's gaze from gaze.csv, with the optional fixations.csv and flips.csv."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.errors import AnalysisError
from analysis.raw import RawTrial, shown_times
from analysis.tables.plausibility import Position
from analysis.tables.scenes import FIELD_OF_VIEW_DEG
from analysis.tables.table import Rows, Table
from calibration.batch import gazes_per_frame
from calibration.frames import FrameGaze, Signal
from calibration.settings import Parser
from calibration.trace import Fixations, GazeTrace
from stimuli.scene import FloatArray, Scene

Key = tuple[str, str]

_NO_SAMPLES = GazeTrace(np.empty(0), np.empty((0, 2)))
_NO_ROWS = slice(0, 0)
_ROUNDING_S = 0.01


@dataclass(frozen=True, eq=False)
class TrialTable:
    """A table with many rows for each participant and trial. Its first column is a time."""

    path: Path
    columns: Sequence[np.ndarray]
    rows: dict[Key, Rows]

    def of(self, key: Key) -> list[np.ndarray] | None:
        """One trial's columns, in order of time."""
        if (rows := self.rows.get(key)) is None:
            return None
        columns = [column[rows] for column in self.columns]
        if np.count_nonzero(columns[0][1:] <= columns[0][:-1]):
            order = np.argsort(columns[0], kind="stable")
            columns = [column[order] for column in columns]
            if (repeated := columns[0][1:] == columns[0][:-1]).any():
                raise AnalysisError(
                    f"{self.path}: duplicate rows for participant {key[0]}, trial {key[1]} at time "
                    f"{columns[0][repeated.argmax()]:g} s. Keep one row for each time, of one eye or their "
                    "mean. At 2000 Hz, add 0.0005 s to the second sample of each millisecond."
                )
        return columns


def trial_table(table: Table, *columns: str) -> TrialTable:
    """Some numbers of a table, by trial."""
    table.require_filled(["participant", "trial", *(name for name in columns if name.endswith("_s"))])
    return TrialTable(
        table.path, [table.numbers[name] for name in columns], table.groups("participant", "trial")
    )


def event_table(table: Table) -> TrialTable:
    """The fixations and blinks of fixations.csv. The last column tells which are fixations."""
    fixation = np.ones(len(table), bool)
    if kind := table.texts.get("kind"):
        if unknown := {text.lower() for text in set(kind.tolist())} - {"fixation", "blink", "saccade"}:
            raise AnalysisError(f"{table.path}: kind is {min(unknown)!r}. Write fixation, blink or saccade.")
        table = table.where(~kind.is_word("saccade"))
        fixation = table.texts["kind"].is_word("fixation")
    events = trial_table(table, "start_s", "end_s", "x_deg", "y_deg")
    table.where(fixation).require_filled(["x_deg", "y_deg"])
    return replace(events, columns=[*events.columns, fixation])


def trial_samples(
    key: Key, scene: Scene, gaze: TrialTable, lost_at: Sequence[Position] = ()
) -> GazeTrace | None:
    """A trial's samples, or None if the table has none. Those at `lost_at` count as lost."""
    if (samples := gaze.of(key)) is None:
        return None
    time_s, xy_deg = samples[0], np.empty((len(samples[0]), 2))
    xy_deg[:, 0], xy_deg[:, 1] = samples[1:]
    _check_units(time_s, xy_deg, scene, gaze.path, key)
    for x_deg, y_deg in lost_at:
        xy_deg[(xy_deg[:, 0] == x_deg) & (xy_deg[:, 1] == y_deg)] = np.nan
    return GazeTrace(time_s, xy_deg)


def plain_gazes(
    trials: Sequence[RawTrial], gaze: TrialTable, signal: Signal, parser: Parser
) -> list[FrameGaze | None]:
    """Each trial's gaze on its scene's frames. None for any that `trial_samples` has to sort or judge."""
    time_s, x_deg, y_deg = gaze.columns

    def plain_rows(trial: RawTrial) -> slice:
        rows = gaze.rows.get((trial.participant, trial.trial))
        return (
            rows
            if isinstance(rows, slice) and not _outlasts(time_s[rows.stop - 1], trial.scene)
            else _NO_ROWS
        )

    rows, frame_times_s = list(map(plain_rows, trials)), [trial.scene.time_s for trial in trials]
    return gazes_per_frame((time_s, x_deg, y_deg), rows, frame_times_s, signal, parser, FIELD_OF_VIEW_DEG)


def with_events(samples: GazeTrace | None, key: Key, scene: Scene, table: TrialTable) -> GazeTrace | None:
    """The samples with a parser's events, where the table has any for this trial."""
    if (events := table.of(key)) is None:
        return samples
    start_s, end_s, x_deg, y_deg, fixation = events
    where = _where(table.path, key)
    if (end_s < start_s).any():
        raise AnalysisError(
            f"{where} has an event that ends before it starts. Give end_s as a time, not a duration."
        )
    if (start_s[fixation][1:] < end_s[fixation][:-1] - _ROUNDING_S).any():
        raise AnalysisError(f"{where} has fixations that overlap in time. Keep those of one eye.")
    parsed = None
    if fixation.any():
        xy_deg = np.column_stack([x_deg, y_deg])[fixation]
        _check_units(end_s[fixation], xy_deg, scene, table.path, key)
        found = np.isfinite(xy_deg[:, 0])
        parsed = Fixations(start_s[fixation][found], end_s[fixation][found], xy_deg[found])
    blinks_s = np.column_stack([start_s, end_s])[~fixation]
    return replace(samples or _NO_SAMPLES, fixations=parsed, blinks_s=blinks_s)


def frame_times(key: Key, scene: Scene, flips: TrialTable) -> FloatArray:
    """When each of the scene's frames appeared: on time, unless the table has this trial."""
    if (logged := flips.of(key)) is None:
        return scene.time_s
    time_s, scene_time_s = logged
    if np.median(np.abs(time_s - scene_time_s)) > scene.time_s[-1] or (np.diff(scene_time_s) < 0).any():
        raise AnalysisError(
            f"{_where(flips.path, key)} has time_s up to {time_s[-1]:g}, and a scene_time_s up to "
            f"{scene_time_s.max():g} that does not keep step with it. Give both in seconds from motion onset."
        )
    return shown_times(scene, time_s, scene_time_s)


def _where(path: Path, key: Key) -> str:
    return f"{path}: participant {key[0]}, trial {key[1]}"


def _outlasts(last_s: float, scene: Scene) -> bool:
    return last_s > 10 * scene.time_s.item(-1) + 60


def _check_units(time_s: FloatArray, xy_deg: FloatArray, scene: Scene, path: Path, key: Key) -> None:
    """Refuse other units. A stray position beyond any screen is a tracker's code for no data: make it NaN."""
    end_s = scene.time_s[-1]
    if _outlasts(time_s[-1], scene) and np.count_nonzero((time_s >= 0) & (time_s <= end_s)) <= end_s + 1:
        raise AnalysisError(
            f"{_where(path, key)} runs from time {time_s[0]:g} to {time_s[-1]:g}, but its scene lasts "
            f"{end_s:.1f} s. That looks like milliseconds, frames or the tracker's clock. Give seconds from "
            "motion onset."
        )
    if np.count_nonzero(far := np.abs(xy_deg) > FIELD_OF_VIEW_DEG):
        beyond = far[:, 0] | far[:, 1]
        if len(np.unique(xy_deg[beyond], axis=0)) > 1 and beyond.sum() > np.isfinite(xy_deg[:, 0]).sum() / 2:
            raise AnalysisError(
                f"{_where(path, key)} has gaze at ({xy_deg[beyond][0, 0]:g}, {xy_deg[beyond][0, 1]:g}), "
                "which looks like pixels. Give degrees from the screen's centre, with y up."
            )
        xy_deg[beyond] = np.nan
