"""Eye-tracking BIDS 1.11. The eye tracker stops between trials, so each trial is a run of its own."""

import json
import re
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from analysis.errors import AnalysisError
from analysis.reading.bids import DESCRIPTION, EVENT_COLUMNS, MISSING, OWN_TABLES, TRAJECTORIES, checked_files
from analysis.reading.names import PATHS
from analysis.reading.protocols import write_protocols
from analysis.reading.raw import FALSE_ALARM, RawTrial, Source
from analysis.writing.exchange.folders import new_folder
from analysis.writing.exchange.plain_tables import parser_events, trial_row, write_with_design
from calibration.arrays import FloatArray
from calibration.sampling import sample_interval_s
from calibration.screen import Screen
from calibration.trace import EYES, GazeTrace
from experiment.record.session import Session
from experiment.record.versions import VERSION
from experiment.study.columns import COLUMNS
from experiment.study.factors import GROUP, VISIT
from stimuli.progress import progress
from stimuli.reading.text import as_text

TASK = "task-mot"
_LONGEST_RUN_S = 3600
_DOT_COLUMNS = {
    "dot_kind": "Where a probe dot was: target, nontarget or background",
    "dot_object": "The object that it moved with",
    "dot_x_deg": "Where it appeared, from the screen's centre",
    "dot_y_deg": "The same, with y up",
    "dot_response_time_s": "From the dot to the press that reported it; n/a if it was missed",
}
_MEANINGS = {name: column.meaning for name, column in COLUMNS.items()} | _DOT_COLUMNS
_MEANINGS["scene"] += ", stimuli/trajectories.csv: in degrees from the centre, with y up"
_PUPIL = {
    "area": {"Description": "Pupil area, as the eye tracker's camera sees it", "Units": "arbitrary"},
    "diameter": {"Description": "Pupil diameter, as the eye tracker's camera sees it", "Units": "arbitrary"},
    "mm": {"Description": "Pupil diameter", "Units": "mm"},
}
_README = """# {name}

Gaze during multiple object tracking, exported by motgaze. Kind of data: {kinds}.

Each run is one trial, and each visit a session. A run's events are the motion and any probe dots, and its
stim file has any gaze cue, window or scotoma. Its gaze lies on an even grid at the sampling rate:
each point has the nearest sample, or n/a where gaze was lost. Where no eye is known, RecordedEye is
"cyclopean". A session without a rig file has a nominal screen: its angles are right, its metres are not.
Mouse and simulated sessions hold no real gaze.

sourcedata/motgaze has the study and its design. Any CSV tables there have what BIDS holds only roughly, such
as the time of each frame and the place of each fixation. With those, motgaze opens this folder as data.
"""


def write_bids(source: Source, out: Path, details: Mapping[str, dict[str, str]] | None = None) -> int:
    """Write a new BIDS dataset. Returns the number of trials."""
    name = source.study.name if source.study else source.path.resolve().name
    participants: list[dict[str, object]] = []
    by_visit: dict[str, str] = {}

    def written(root: Path) -> Iterator[RawTrial]:
        """Writes each person's runs, and hands their trials on without the samples."""
        for participant, label in progress(_labels(source.participants).items(), "Writing BIDS"):
            if not (trials := list(source.trials_of(participant))):
                continue
            for parts, own in _visits(label, trials, by_visit).items():
                folder = root.joinpath(*parts, "beh")
                _write_runs(folder, "_".join(parts), own, source.sessions.get(participant))
            kind = trials[0].facts["data_kind"]
            participants.append({"participant_id": label, "source_id": participant, "data_kind": kind})
            if len(groups := {trial.factors.get(GROUP) for trial in trials}) == 1 and None not in groups:
                participants[-1][GROUP] = groups.pop()
            participants[-1] |= (details or {}).get(participant, {})
            yield from (trial._replace(trace=trial.trace and _events_only(trial.trace)) for trial in trials)

    with new_folder(out) as root:
        (tables := root / OWN_TABLES).mkdir(parents=True)
        count = write_with_design(source, written(root), tables)
        (tables / "trials.csv").unlink()  # The events have them.
        (root / TRAJECTORIES).parent.mkdir()
        (tables / TRAJECTORIES.name).rename(root / TRAJECTORIES)
        if source.protocols:
            write_protocols(
                source.protocols, tables, untouched=not source.foreign, further=checked_files(root)
            )
        _write_tsv(root / "participants.tsv", participants)
        described = {"source_id": "The id in the source", "data_kind": _MEANINGS["data_kind"]}
        described |= {GROUP: _MEANINGS[GROUP]} if any(GROUP in row for row in participants) else {}
        described |= {name: "Asked before the session" for own in (details or {}).values() for name in own}
        _write_json(root / "participants.json", _descriptions(described))
        kinds = ", ".join(sorted({str(row["data_kind"]) for row in participants}))
        _write_json(
            root / DESCRIPTION,
            {
                "Name": f"{name} ({kinds})",
                "BIDSVersion": "1.11.0",
                "DatasetType": "raw",
                "GeneratedBy": [{"Name": "motgaze", "Version": VERSION}],
            },
        )
        (root / "README.md").write_text(_README.format(name=name, kinds=kinds), encoding="utf-8")
    return count


def _events_only(trace: GazeTrace) -> GazeTrace:
    return GazeTrace(np.empty(0), np.empty((0, 2)), trace.fixations, trace.blinks_s)


def _labels(participants: list[str]) -> dict[str, str]:
    """The ids themselves if BIDS allows them all, and otherwise numbers."""
    distinct = len({id_.lower() for id_ in participants}) == len(participants)
    allowed = distinct and all(re.fullmatch("[0-9a-zA-Z]+", id_) for id_ in participants)
    return {
        id_: f"sub-{id_ if allowed else f'{number:03}'}" for number, id_ in enumerate(participants, start=1)
    }


def _visits(
    subject: str, trials: list[RawTrial], labels: dict[str, str]
) -> dict[tuple[str, ...], list[RawTrial]]:
    """The trials of each of a subject's folders. `labels` keeps each visit's label the same for everyone."""
    if VISIT not in trials[0].factors:
        return {(subject,): trials}
    folders: dict[tuple[str, ...], list[RawTrial]] = {}
    for trial in trials:
        if (visit := str(trial.factors.get(VISIT))) not in labels:
            label = re.sub("[^0-9a-z]", "", visit.lower())
            while not label or label in labels.values():
                label += str(len(labels) + 1)
            labels[visit] = label
        folders.setdefault((subject, f"ses-{labels[visit]}"), []).append(trial)
    return folders


def _write_runs(folder: Path, label: str, trials: list[RawTrial], session: Session | None) -> None:
    folder.mkdir(parents=True)
    screen = session.info.screen if session else None
    logged_eye = _only_eye(session) if session else None
    columns: dict[str, object] = {}
    for run, trial in enumerate(trials, start=1):
        stem, start_s = f"{label}_{TASK}_run-{run:03}", 0.0
        if trial.trace and np.ptp(trial.trace.time_s if len(trial.trace.time_s) else [0]):
            start_s = trial.trace.time_s[0]
            _write_gaze(folder / f"{stem}_recording-eye1", trial, trial.trace, screen, logged_eye)
        motion = {
            "onset": -start_s,
            "duration": trial.frame_time_s[-1],
            "trial_type": "motion",
            "trial": trial.trial,
        }
        motion |= {EVENT_COLUMNS.get(name, name): value for name, value in trial_row(trial).items()}
        events = sorted([motion, *_dot_events(trial, start_s)], key=itemgetter("onset"))
        _write_tsv(folder / f"{stem}_events.tsv", events)
        columns |= {name: None for event in events for name in event}
        if trial.paths_deg:
            _write_paths(folder / stem, trial, start_s)
    described = {name: _MEANINGS.get(name, "A design factor") for name in list(columns)[3:]}
    sidecar = {"TaskName": "mot", **_descriptions(described)}
    if screen:
        sidecar["StimulusPresentation"] = {
            "SoftwareName": "motgaze",
            "ScreenDistance": screen.distance_cm / 100,
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": [screen.width_px, screen.height_px],
            "ScreenSize": [screen.width_cm / 100, screen.height_cm / 100],
        }
    _write_json(folder / f"{label}_{TASK}_events.json", sidecar)


def _dot_events(trial: RawTrial, start_s: float) -> list[dict[str, object]]:
    events = []
    for dot in trial.dots:
        event = {
            "onset": dot.time_s - start_s,
            "duration": 0,
            "trial_type": FALSE_ALARM,
            "trial": trial.trial,
        }
        if dot.kind != FALSE_ALARM:
            event |= {"duration": dot.duration_s, "trial_type": "probe_dot"}
            event |= {name: getattr(dot, name.removeprefix("dot_")) for name in _DOT_COLUMNS}
        events.append(event)
    return events


def _write_paths(stem: Path, trial: RawTrial, start_s: float) -> None:
    rate_hz, nearest = _even_grid(trial.frame_time_s.astype(float))
    columns, described = {}, {}
    for name, path_deg in trial.paths_deg.items():
        for axis, values in zip(
            "xy", np.where(nearest[:, None] >= 0, path_deg[nearest], np.nan).T, strict=True
        ):
            columns[f"{name}_{axis}"] = values
            described[f"{name}_{axis}"] = {
                "Description": f"{PATHS[name]}, from the screen's centre, y up",
                "Units": "deg",
            }
    _write_gzipped(f"{stem}_stim.tsv.gz", columns)
    timing = {"SamplingFrequency": rate_hz, "StartTime": trial.frame_time_s[0] - start_s}
    _write_json(
        Path(f"{stem}_stim.json"), {"TaskName": "mot", **timing, "Columns": list(columns), **described}
    )


def _only_eye(session: Session) -> str | None:
    """The eye of live gaze, which is known only if the session never changed it."""
    eyes = {event.details.get("eye") for event in session.events() if event.kind == "tracker_settings"}
    return next((eye for eye in EYES if eyes == {eye}), None)


def _write_gaze(
    stem: Path, trial: RawTrial, trace: GazeTrace, screen: Screen | None, logged_eye: str | None
) -> None:
    if np.ptp(trace.time_s) > _LONGEST_RUN_S:
        raise AnalysisError(
            f"The gaze of participant {trial.participant}, trial {trial.trial} runs from "
            f"{trace.time_s[0]:g} to {trace.time_s[-1]:g} s, over an hour. Delete the stray rows."
        )
    rate_hz, nearest = _even_grid(trace.time_s)
    xy_deg = np.where(nearest[:, None] >= 0, trace.xy_deg[nearest], np.nan)
    x, y = (screen.deg_to_tracker_px(xy_deg) if screen else xy_deg).round(4).T
    samples = {"timestamp": (np.arange(len(x)) / rate_hz).round(6), "x_coordinate": x, "y_coordinate": y}
    pupil = {}
    if trace.pupil is not None and trace.pupil_unit:
        samples["pupil_size"] = np.where(nearest >= 0, trace.pupil[nearest], np.nan).astype(np.float32)
        pupil["pupil_size"] = _PUPIL[trace.pupil_unit]
    _write_gzipped(f"{stem}_physio.tsv.gz", samples)
    units, origin = (
        ("pixel", "the top left corner, y down") if screen else ("deg", "the screen's centre, y up")
    )
    judge = "calibration" if pd.notna(trial.facts.get("calibration_error_deg")) else "host"
    errors = {
        "AverageCalibrationError": trial.facts.get(f"{judge}_error_deg"),
        "MaximalCalibrationError": trial.facts.get(f"{judge}_max_error_deg"),
    }
    _write_json(
        Path(f"{stem}_physio.json"),
        {
            "TaskName": "mot",
            "PhysioType": "eyetrack",
            "RecordedEye": trace.eye or logged_eye or "cyclopean",
            "SampleCoordinateSystem": "gaze-on-screen" if screen else "custom",
            "SamplingFrequency": rate_hz,
            "StartTime": 0,
            "Columns": list(samples),
            "timestamp": {"Description": "Time from the first sample", "Units": "s"},
            **{
                f"{axis}_coordinate": {"Description": f"Gaze, from {origin}", "Units": units} for axis in "xy"
            },
            **pupil,
            **{key: value for key, value in errors.items() if pd.notna(value)},
        },
    )
    if len((events := parser_events(trace))["kind"]):
        columns = {
            "onset": (events["start_s"] - trace.time_s[0]).round(6),
            "duration": (events["end_s"] - events["start_s"]).round(6),
            "trial_type": events["kind"],
        }
        _write_gzipped(f"{stem}_physioevents.tsv.gz", columns)
        _write_json(
            Path(f"{stem}_physioevents.json"),
            {
                "Columns": list(columns),
                "Description": "The eye tracker's own events",
                "OnsetSource": "timestamp",
            },
        )


def _even_grid(time_s: FloatArray) -> tuple[float, np.ndarray]:
    """The sampling rate, and the sample at each of its ticks, or -1. BIDS allows no gaps."""
    rate_hz = max(1, round(1 / sample_interval_s(time_s)))
    grid_s = time_s[0] + np.arange(round((time_s[-1] - time_s[0]) * rate_hz) + 1) / rate_hz
    nearest = np.rint(np.interp(grid_s, time_s, np.arange(len(time_s)))).astype(int)
    sampled = np.abs(time_s[nearest] - grid_s) < 0.75 / rate_hz
    return rate_hz, np.where(sampled, nearest, -1)


def _descriptions(columns: Mapping[str, str]) -> dict[str, object]:
    return {name: {"Description": text} for name, text in columns.items()}


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False), encoding="utf-8")


def _write_tsv(path: Path, rows: list[dict[str, object]]) -> None:
    def cell(value: object) -> str:
        return MISSING if value == "" or pd.isna(value) else " ".join(str(as_text(value)).split())

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([cell(row.get(name, "")) for name in names] for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8", newline="\n")


def _write_gzipped(path: str, columns: Mapping[str, np.ndarray]) -> None:
    text = {
        name: pc.fill_null(pa.array(values, from_pandas=True).cast(pa.string()), MISSING)
        for name, values in columns.items()
    }
    sink = pa.BufferOutputStream()
    csv.write_csv(
        pa.table(text), sink, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    )
    Path(path).write_bytes(pa.Codec("gzip", compression_level=1).compress(sink.getvalue(), asbytes=True))
