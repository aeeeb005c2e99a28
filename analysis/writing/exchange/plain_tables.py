"""Write trials as plain tables, with every digit, so that they give the same simulation back."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from analysis.cohorts.factors import layout_of
from analysis.cohorts.pupil import pupil_facts
from analysis.layout import LAYOUT_FILE
from analysis.reading.names import STUDY_FILE
from analysis.reading.protocols import write_protocols
from analysis.reading.raw import RawTrial, Source
from analysis.reading.tables.gaze import GAZE_PARTS
from analysis.writing.exchange.folders import new_folder
from analysis.writing.tables import write_csv
from calibration.trace import Fixations, GazeTrace
from experiment.study.conditions import conditions_of
from experiment.study.schema import Study
from experiment.study.writing import commented_yaml
from stimuli.design_settings import FACTOR_NAMES
from stimuli.reading.text import as_text
from stimuli.scene import Scene
from stimuli.tables import trajectory_columns
from stimuli.trial_set import TRIAL_SET_FOLDER, TrialSet, write_trial_set

Columns = Mapping[str, np.ndarray]

MOST_SAMPLES_IN_ONE = 5_000_000

_ROWS = csv.WriteOptions(include_header=False)
_NO_FIXATIONS = Fixations(np.empty(0), np.empty(0), np.empty((0, 2)))


def export_tables(source: Source, out: Path, details: Mapping[str, dict[str, str]] | None = None) -> int:
    """Write a source as a new folder of tables, with all that it says of its design and its sessions."""
    with new_folder(out) as folder:
        count = write_with_design(source, source.trials("Writing tables"), folder)
        if source.protocols:
            write_protocols(source.protocols, folder, untouched=not source.foreign)
        if details:
            people = [{"participant": name, **answers} for name, answers in details.items()]
            write_csv(pd.DataFrame(people), folder / "details.csv")
    return count


def write_with_design(source: Source, trials: Iterable[RawTrial], folder: Path) -> int:
    """Write a source's trials as tables, beside its study and layout. Returns their number."""
    rows = _write_trials(trials, folder, source.study, source.trial_set)
    heading = "The design of the tables beside this file. What it leaves out is read from them."
    layout = commented_yaml(layout_of(rows, source).stated(), heading)
    (folder / LAYOUT_FILE).write_text(layout, encoding="utf-8")
    return len(rows)


def write_tables(
    trials: Iterable[RawTrial], out: Path, study: Study | None = None, trial_set: TrialSet | None = None
) -> int:
    """Write a new folder of tables, one trial at a time. Returns the number of trials."""
    with new_folder(out) as folder:
        return len(_write_trials(trials, folder, study, trial_set))


def _write_trials(
    trials: Iterable[RawTrial], folder: Path, study: Study | None, trial_set: TrialSet | None
) -> pd.DataFrame:
    rows, dots, scenes, own_sets = [], list[dict[str, object]](), {}, {}
    with ExitStack() as files:
        tables = Tables(folder, files)
        for trial in trials:
            ids = {"participant": trial.participant, "trial": trial.trial}
            rows.append(ids | trial_row(trial))
            scenes[trial.scene.id], own_sets[trial.scene.id] = trial.scene, trial.own_set
            dots += [ids | dot._asdict() for dot in trial.dots]
            for name, path_deg in trial.paths_deg.items():
                x_deg, y_deg = path_deg.T
                tables.add(
                    f"{name}_paths", ids, {"time_s": trial.scene.time_s, "x_deg": x_deg, "y_deg": y_deg}
                )
            if trial.trace:
                tables.add_trace(ids, trial.trace)
            if not np.array_equal(trial.frame_time_s, trial.scene.time_s):
                tables.add("flips", ids, {"time_s": trial.frame_time_s, "scene_time_s": trial.scene.time_s})
    write_trajectories((scenes[name] for name in sorted(scenes)), folder)
    write_csv(pd.DataFrame(rows).convert_dtypes(), folder / "trials.csv")
    if dots:
        write_csv(pd.DataFrame(dots), folder / "probe_dots.csv")
    if study is not None:
        (folder / STUDY_FILE).write_text(commented_yaml(study), encoding="utf-8")
    if trial_set is not None and _more_than_paths(scenes.values(), study):
        write_trial_set(trial_set.including(filter(None, own_sets.values())), folder / TRIAL_SET_FOLDER)
    return pd.DataFrame(rows)


def _more_than_paths(scenes: Iterable[Scene], study: Study | None) -> bool:
    """Whether the scenes need their trial set, to be modelled or to be known for what they are."""
    if study and (
        study.model.needs_trial_set or any(c.levels or c.procedure.adaptive for c in conditions_of(study))
    ):
        return True
    return any(
        scene.pictures
        or scene.occluder
        or scene.of_interest.all()
        or scene.territory.any()
        or scene.factors.keys() - set(FACTOR_NAMES)
        for scene in scenes
    )


def write_trajectories(scenes: Iterable[Scene], folder: Path, *, territories: bool = False) -> None:
    """Write trajectories.csv. It has the column territory if there are several, or with `territories`."""
    folder.mkdir(exist_ok=True)
    scenes = list(scenes)
    blanks = any(scene.visible is not None for scene in scenes)
    divided = territories or any(scene.territory.any() for scene in scenes)
    with ExitStack() as files:
        tables = Tables(folder, files)
        for scene in scenes:
            columns = trajectory_columns(scene, [str(as_text(name)) for name in scene.object_ids], blanks)
            if divided:
                columns["territory"] = np.repeat(scene.territory + 1, len(scene.time_s))
            tables.add("trajectories", {"scene": scene.id}, columns)


def trial_row(trial: RawTrial) -> dict[str, object]:
    """A trial's scene, factors, response and other facts."""
    selected = " ".join(trial.scene.object_ids[index] for index in trial.selected or ())
    return {
        "scene": trial.scene.id,
        **trial.factors,
        "n_correct": trial.n_correct,
        "selected": selected,
        **trial.facts,
        **pupil_facts(trial),
    }


def parser_events(trace: GazeTrace) -> Columns:
    """The fixations and blinks that an eye tracker's parser found, in order of time."""
    fixations, blinks_s = trace.fixations or _NO_FIXATIONS, trace.blinks_s
    xy_deg = np.concatenate([fixations.xy_deg, np.full((len(blinks_s), 2), np.nan)])
    columns = {
        "kind": np.repeat(["fixation", "blink"], [len(fixations), len(blinks_s)]),
        "start_s": np.concatenate([fixations.start_s, blinks_s[:, 0]]),
        "end_s": np.concatenate([fixations.end_s, blinks_s[:, 1]]),
        "x_deg": xy_deg[:, 0],
        "y_deg": xy_deg[:, 1],
    }
    order = np.argsort(columns["start_s"], kind="stable")
    return {name: values[order] for name, values in columns.items()}


class Tables:
    """CSV files that open with their first rows. One is written again if later rows bring a new column."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._folder, self._files = folder, files
        self._open: dict[str, tuple[BinaryIO, pa.Schema]] = {}

    def add_trace(self, ids: Mapping[str, str], trace: GazeTrace) -> None:
        """One trial's rows of `gaze` and `fixations`, as far as it has any."""
        if len(trace.time_s):
            self._add_samples(_rows(ids, _samples(trace)))
        if trace.fixations is not None or len(trace.blinks_s):
            self.add("fixations", ids, parser_events(trace))

    def add(self, name: str, ids: Mapping[str, str], columns: Columns) -> None:
        self._write(name, _rows(ids, columns))

    def _add_samples(self, table: pa.Table) -> None:
        self._write("gaze", table)

    def _write(self, name: str, table: pa.Table) -> None:
        if name not in self._open:
            self._start(name, table.schema)
        elif not set(table.column_names) <= set(self._open[name][1].names):
            self._widen(name, table.schema)
        file, schema = self._open[name]
        filled = [table[key] if key in table.column_names else pa.nulls(len(table)) for key in schema.names]
        csv.write_csv(pa.table(filled, schema.names), file, _ROWS)

    def _start(self, name: str, schema: pa.Schema) -> None:
        self._open[name] = self._files.enter_context((self._folder / f"{name}.csv").open("wb")), schema
        self._open[name][0].write(f"{','.join(schema.names)}\n".encode())

    def _widen(self, name: str, schema: pa.Schema) -> None:
        file, narrow = self._open[name]
        file.close()
        earlier = (self._folder / f"{name}.csv").rename(self._folder / "narrow")
        self._start(name, wide := pa.unify_schemas([narrow, schema]))
        types = csv.ConvertOptions(
            column_types=wide, include_columns=wide.names, include_missing_columns=True
        )
        with csv.open_csv(earlier, convert_options=types) as batches:
            for batch in batches:
                csv.write_csv(batch, self._open[name][0], _ROWS)
        earlier.unlink()


class TablesInParts(Tables):
    """Samples too many for one table go to a folder, with a file for each run of one participant's trials."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        super().__init__(folder, files)
        self._held: list[pa.Table] = []
        self._samples = self._parts = 0

    def _add_samples(self, table: pa.Table) -> None:
        if self._samples > MOST_SAMPLES_IN_ONE and _whose(table) != _whose(self._held[-1]):
            self.finish()
        self._held.append(table)
        self._samples += len(table)

    def finish(self) -> None:
        """Write the samples that are still held."""
        for _, own in groupby(self._held, _whose):
            table = pa.concat_tables(own, promote_options="default")
            if self._samples <= MOST_SAMPLES_IN_ONE:
                self._write("gaze", table)
                continue
            self._parts += 1
            (folder := self._folder / GAZE_PARTS).mkdir(exist_ok=True)
            pq.write_table(
                table, folder / f"{self._parts:04}.parquet", use_dictionary=["participant", "trial"]
            )
        self._held = []


def _whose(table: pa.Table) -> str:
    return table["participant"][0].as_py()


def _rows(ids: Mapping[str, str], columns: Columns) -> pa.Table:
    count = len(next(iter(columns.values())))
    return pa.table(
        {key: pa.repeat(as_text(id_), count) for key, id_ in ids.items()}
        | {key: pa.array(values, from_pandas=True) for key, values in columns.items()}
    )


def _samples(trace: GazeTrace) -> Columns:
    distinct = np.diff(trace.time_s, prepend=-np.inf) > 0
    x_deg, y_deg = trace.xy_deg[distinct].T.astype(np.float32)
    columns = {"time_s": trace.time_s[distinct], "x_deg": x_deg, "y_deg": y_deg}
    if trace.pupil is not None:
        columns[f"pupil_{trace.pupil_unit}"] = trace.pupil[distinct].astype(np.float32)
    return columns
