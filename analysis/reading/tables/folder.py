"""A folder of plain tables, as a source."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError
from analysis.layout import LAYOUT_FILE, StatedLayout
from analysis.reading.names import PATHS, PROTOCOLS_FILE, STUDY_FILE, TABLES
from analysis.reading.protocols import Protocol, read_protocols
from analysis.reading.raw import RawTrial, Source
from analysis.reading.tables.gaze import (
    GAZE_PARTS,
    Samples,
    find_parts,
    frame_times,
    read_events,
    read_flips,
    read_samples,
    trial_trace,
)
from analysis.reading.tables.overlays import path_per_frame, read_dots, read_paths
from analysis.reading.tables.trials import read_trials
from experiment.record.names import any_case
from experiment.study.columns import column_for
from experiment.study.conditions import factors_of
from experiment.study.override import analysed_as
from experiment.study.reading import read_settings
from experiment.study.schema import Study, load_study
from stimuli.reading.header import canonical
from stimuli.reading.parsing import find_table
from stimuli.reading.scenes import read_scenes
from stimuli.reading.series import Key
from stimuli.reading.text import respellings
from stimuli.scene import Scene
from stimuli.territories import territory_sizes
from stimuli.trial_set import TRIAL_SET_FOLDER, TrialSet, read_trial_set

_NEEDED = "Plain tables need trajectories and trials, as CSV or Parquet."
_SAVED_AS = re.compile(r"(?!\._|~\$).*\.(csv|tsv|parquet|txt|xlsx?|ods|numbers|ya?ml)(\.\w+)?", re.IGNORECASE)
"""A second ending is that of an archive, or of a download or sync that is not finished."""


class Elsewhere(NamedTuple):
    """The paths, trials and samples of a dataset that keeps only its other tables in a folder of tables."""

    root: Path
    trajectories: Path
    trials: pd.DataFrame
    samples: Mapping[Key, Samples]
    checked_files: Sequence[Path]


def open_tables(folder: Path, study: Study | None = None, elsewhere: Elsewhere | None = None) -> Source:
    """The tables of docs/reference/data-formats.md."""
    trajectories_path = elsewhere.trajectories if elsewhere else _required(folder, "trajectories")
    trials_path = elsewhere.root if elsewhere else _required(folder, "trials")
    notices = misnamed(folder)
    # PyArrow parses the largest table while Python goes through the rest.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_samples, path, notices) if (path := find_table(folder, "gaze")) else None
        if (study_path := any_case(folder / STUDY_FILE)).is_file():
            study = analysed_as(load_study(study_path, to_run=False), study, notices)
        scenes, trial_set = table_scenes(trajectories_path, folder / TRIAL_SET_FOLDER)
        protocols, untouched = read_protocols(folder, elsewhere.checked_files if elsewhere else ())
        if protocols and not trial_set:
            scenes = _with_sizes(scenes, next(iter(protocols.values())))
        named = list(map(column_for, factors_of(study))) if study else []
        given = elsewhere.trials if elsewhere else None
        trials = read_trials(trials_path, scenes, find_table(folder, "scenes"), notices, named, given)
    if not trial_set and (sizes := territory_sizes(scenes)):
        notices.append(
            f"{trajectories_path}: the objects keep to {sizes}, such as rings or quadrants. Chance and the "
            "model's guesses allow for that. To overrule it, give a column territory."
        )
    known = {(trial.participant, trial.trial) for trial in trials}
    samples = reading.result() if reading else None
    parts = find_parts(parts_folder := any_case(folder / GAZE_PARTS), notices)
    if samples and parts:
        raise AnalysisError(f"{folder}: there are both {samples.path.name} and {GAZE_PARTS}. Move one away.")
    notices += _join(parts_folder, parts, known, trials_path)
    in_parts: Mapping[Key, Samples] = elsewhere.samples if elsewhere else parts
    events = read_events(path, notices) if (path := find_table(folder, "fixations")) else None
    flips = read_flips(path) if (path := find_table(folder, "flips")) else None
    dots = read_dots(path) if (path := find_table(folder, "probe_dots")) else {}
    notices += _join(path, dots, known, trials_path) if path else []
    paths = {name: read_paths(path) for name in PATHS if (path := find_table(folder, f"{name}_paths"))}
    for each in filter(None, (samples, events, flips, *paths.values())):
        notices += _join(each.path, each.rows, known, trials_path)
    by_participant: dict[str, list[RawTrial]] = {}
    for trial in trials:
        by_participant.setdefault(trial.participant, []).append(trial)

    def trials_of(participant: str) -> Iterator[RawTrial]:
        read = cache(partial(read_samples, notices=notices))
        for trial in by_participant[participant]:
            key = participant, trial.trial
            yield trial._replace(
                trace=trial_trace(
                    key, in_parts[key].samples(key, read) if key in in_parts else samples, events
                ),
                frame_time_s=frame_times(key, trial.scene, flips),
                dots=dots.get(key, ()),
                paths_deg={
                    name: path_per_frame(key, trial.scene, table)
                    for name, table in paths.items()
                    if key in table.rows
                },
            )

    has_gaze = bool(in_parts) or any(table and table.rows for table in (samples, events))
    people, stated = list(by_participant), any_case(folder / LAYOUT_FILE)
    if protocols and (added := [name for name in people if name not in protocols]):
        notices.append(f"{folder / PROTOCOLS_FILE} is not used, as it lacks participant {added[0]}.")
    return Source(
        elsewhere.root if elsewhere else folder,
        study,
        scenes,
        trial_set,
        people,
        trials_of,
        notices,
        protocols={name: protocols[name] for name in people} if protocols.keys() >= set(people) else {},
        layout=read_settings(stated, StatedLayout) if stated.is_file() else StatedLayout(),
        foreign=not untouched or bool(parts),
        has_gaze=has_gaze,
        in_memory=not in_parts,
    )


def table_scenes(path: Path, folder: Path | None = None) -> tuple[dict[str, Scene], TrialSet | None]:
    """The scenes in a trajectories table. A trial set beside it adds their sizes, pictures and occluders.

    Territories that neither states are still to be found.
    """
    if not (folder := folder or path.parent / TRIAL_SET_FOLDER).is_dir():
        return read_scenes(path), None
    trial_set = read_trial_set(folder)
    scenes = read_scenes(path, watched=trial_set.scenes)
    for name, scene in scenes.items():
        stored = trial_set.scenes.get(name)
        if (
            stored is None
            or stored.xy_deg.shape != scene.xy_deg.shape
            or (stored.is_target != scene.is_target).any()
            or np.abs(stored.xy_deg - scene.xy_deg).max() > 0.001
            or np.abs(stored.time_s - scene.time_s).max() > 0.001
        ):
            raise AnalysisError(
                f"{path}: scene {name} is not as in {folder}. If you changed the table on purpose, move "
                "that trial set away."
            )
    return {name: trial_set.scenes[name] for name in scenes}, trial_set


def _with_sizes(scenes: dict[str, Scene], protocol: Protocol) -> dict[str, Scene]:
    size_deg = protocol.study.design.objects.size_deg
    return {name: replace(s, size_deg=np.full_like(s.size_deg, size_deg)) for name, s in scenes.items()}


def _required(folder: Path, name: str) -> Path:
    if (path := find_table(folder, name)) is None:
        raise AnalysisError("\n".join([f"{folder}: there is no {name}.csv. {_NEEDED}", *misnamed(folder)]))
    return path


def misnamed(folder: Path) -> list[str]:
    """A line for each file that seems meant as one which the folder lacks, such as `scenes (1).xlsx`."""
    lacking = {name: f"{name}.csv" for name in TABLES if not find_table(folder, name)}
    lacking |= {
        Path(name).stem: name for name in (STUDY_FILE, LAYOUT_FILE) if not any_case(folder / name).is_file()
    }
    return [
        f"{path} is not read. To use it, save it as {proper}."
        for path in sorted(folder.iterdir())
        if _SAVED_AS.fullmatch(path.name)
        for name, proper in lacking.items()
        if re.search(f"(^|_){name.removesuffix('s')}s?_", canonical(path.name))
    ]


def _join(path: Path, rows: dict[Key, Any], known: set[Key], trials_path: Path) -> list[str]:
    """Give `rows` the ids of the trials table, and name those that it lacks."""
    for key, proper in respellings(rows, known).items():
        if proper not in rows:
            rows[proper] = rows.pop(key)
    strays = sorted(rows.keys() - known)
    if not strays:
        return []
    example = f"participant {strays[0][0]}, trial {strays[0][1]}"
    for step in (-1, 1) if all(trial.isdecimal() for _, trial in known | rows.keys()) else ():
        moved = {(person, int(trial) + step) for person, trial in rows}
        # This needs no look at the gaze, so it holds where people fixate too.
        if (
            moved <= {(person, int(trial)) for person, trial in known}
            and len(moved) > 0.9 * len(known)
            and len(dict(strays)) > len(dict(moved)) / 2
        ):
            raise AnalysisError(
                f"{path}: its rows belong to other trials. It has {example}, which {trials_path.name} "
                f"lacks, and fits that table only with {step:+} on each trial number. Count from the same "
                "number in both."
            )
    if len(strays) == len(rows):
        raise AnalysisError(
            f"{path}: none of its trials, such as {example}, is in {trials_path.name}. "
            "Write the ids alike in both files."
        )
    return [
        f"{path}: {len(strays)} of its trials are not in {trials_path.name} and are left out, such as "
        f"{example}."
    ]
