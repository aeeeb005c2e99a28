"""Score what computer-vision trackers made of exported scenes, as if they were participants."""

from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from analysis.errors import AnalysisError
from analysis.reading.raw import RawTrial
from analysis.writing.exchange.plain_tables import write_tables
from analysis.writing.exchange.sequences import FRAME_RATE_HZ, Sequence, load_sequences
from experiment.record.ids import seed_of
from experiment.study.responses import Answer, MarkAll
from model.guessing import fill_with_guesses
from model.occlusion.records import NOBODY
from model.stimulus import IntArray, Stimulus
from model.territories import within_territories
from stimuli.progress import progress
from stimuli.scene import FloatArray

CUE_FRAMES = FRAME_RATE_HZ // 2
"""Many trackers report a track only once it is a few frames old."""
LEAST_OVERLAP = 0.2
"""The intersection over union from which a track's box counts as being on an object."""
MAX_RESULT_BYTES = 200 * 10**6

_FRAME, _ID, _BOX = 0, 1, slice(2, 6)


def import_motchallenge(results: Path, scenes: Path, out: Path) -> list[str]:
    """Write plain tables in which each tracker is a participant without gaze. Returns what to tell the user.

    `results` holds a <sequence>.txt for each sequence, or a folder of them for each tracker. `scenes` is the
    folder that was exported.
    """
    sequences, study, trial_set = load_sequences(scenes)
    trials, notices = [], []
    for tracker, files in _result_files(results, sequences).items():
        guesses = 0
        for name, path in progress(files.items(), f"Scoring {tracker}"):
            held = _held_at_the_end(_read_result(path, sequences[name]), sequences[name], path)
            guesses += held.tolist().count(NOBODY)
            trials.append(_trial(tracker, sequences[name], held))
        targets = sum(sequences[name].scene.load for name in files)
        notices.append(
            f"{tracker}: results for {len(files)} of {len(sequences)} sequences. "
            f"{guesses} of {targets} responses are guesses, for targets whose track was lost."
        )
    write_tables(trials, out, study, trial_set)
    return notices


def _result_files(results: Path, sequences: dict[str, Sequence]) -> dict[str, dict[str, Path]]:
    """Each tracker's files. A tracker is named after its folder, or the one above TrackEval's `data`."""
    trackers: dict[str, dict[str, Path]] = {}
    for folder in [results, *sorted(results.glob("*")), *sorted(results.glob("*/data"))]:
        if files := {name: path for name in sequences if (path := folder / f"{name}.txt").is_file()}:
            tracker = (folder.parent if folder.name == "data" else folder).resolve().name
            if trackers.setdefault(tracker, files) is not files:
                raise AnalysisError(f"{results}: two folders of results are called {tracker}. Rename one.")
    if not trackers:
        raise AnalysisError(
            f"{results}: there are no results for these scenes. Give the folder that holds a file for each "
            f"sequence, such as {next(iter(sequences))}.txt, and as --scenes the folder that you exported."
        )
    return trackers


def _read_result(path: Path, sequence: Sequence) -> FloatArray:
    """(rows, 6): frame, track, left, top, width and height."""
    if path.stat().st_size > MAX_RESULT_BYTES:
        raise AnalysisError(
            f"{path}: the limit is {MAX_RESULT_BYTES // 10**6} MB. Give only this sequence's tracks."
        )
    layout = "Each line must start with frame, id, left, top, width, height"
    try:
        text = path.read_text(encoding="utf-8-sig")
        mark = next((mark for mark in ";," if mark in text), None)
        if not (lines := [line for line in text.splitlines() if line.strip(",; \t")]):
            return np.empty((0, 6))
        rows = np.loadtxt(lines, delimiter=mark, quotechar='"', usecols=range(6), ndmin=2)
    except ValueError as error:
        raise AnalysisError(f"{path}: cannot be read ({error}). {layout}, in UTF-8 with no header.") from None
    if not np.isfinite(rows).all() or (rows[:, :2] % 1).any():
        raise AnalysisError(f"{path}: has missing values, or fractional frames or ids. {layout}.")
    frames = len(sequence.xy_deg)
    if (outside := (rows[:, _FRAME] < 1) | (rows[:, _FRAME] > frames)).any():
        raise AnalysisError(
            f"{path}: has frame {rows[outside, _FRAME][0]:g}, but the sequence's frames are 1 to {frames}. "
            "Number them from 1, as in det.txt."
        )
    if (rows[:, _ID] < 0).any() or len(np.unique(rows[:, :2], axis=0)) < len(rows):
        raise AnalysisError(
            f"{path}: an id is negative, or is used twice in a frame. Give tracks, not detections: "
            "each with an id of its own."
        )
    return rows


def _held_at_the_end(rows: FloatArray, sequence: Sequence, path: Path) -> IntArray:
    """(targets,): the object on which each target's first track ends, or NOBODY."""
    boxes_px = sequence.boxes_px
    first_track: dict[int, float] = {}
    for frame, true_px in enumerate(boxes_px[:CUE_FRAMES], start=1):
        for track, index in _object_of_track(rows[rows[:, _FRAME] == frame], true_px).items():
            if track not in first_track.values():
                first_track.setdefault(index, track)
    if not first_track and (rows[:, _FRAME] <= CUE_FRAMES).any():
        raise AnalysisError(
            f"{path}: none of its first boxes is on an object. Give left, top, width and height in the "
            "pixels of seqinfo.ini, and as --scenes the folder that you exported."
        )
    last_object = _object_of_track(rows[rows[:, _FRAME] == len(boxes_px)], boxes_px[-1])
    targets = np.flatnonzero(sequence.scene.is_target).tolist()
    return np.array([last_object.get(first_track.get(target, NOBODY), NOBODY) for target in targets])


def _object_of_track(rows: FloatArray, true_px: FloatArray) -> dict[float, int]:
    """Pair one frame's tracks with its objects, for the most overlap."""
    found_px = rows[:, None, _BOX]
    start = np.maximum(found_px[..., :2], true_px[:, :2])
    end = np.minimum(found_px[..., :2] + found_px[..., 2:], true_px[:, :2] + true_px[:, 2:])
    shared = np.maximum(end - start, 0).prod(axis=-1)
    overlap = shared / (np.abs(found_px[..., 2:].prod(axis=-1)) + true_px[:, 2:].prod(axis=-1) - shared)
    overlap[overlap < LEAST_OVERLAP] = 0
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {rows[row, _ID]: int(index) for row, index in pairs if overlap[row, index]}


def _trial(tracker: str, sequence: Sequence, held: IntArray) -> RawTrial:
    scene = sequence.scene
    # Every tracker guesses a scene's objects in the same order, so that luck does not set them apart.
    guess_order = np.random.default_rng(seed_of(scene.id)).random((1, len(scene.is_target)))
    cue = Stimulus(scene.time_s, scene.xy_deg, scene.is_target, territory=scene.territory)
    chosen = within_territories(fill_with_guesses(held[None, None], guess_order), cue, seed_of(scene.id))
    selected = tuple(chosen[0, 0].tolist())
    return RawTrial(
        participant=tracker,
        trial=scene.id,
        scene=scene,
        selected=selected,
        n_correct=MarkAll().score(Answer(selected), scene),
        trace=None,
        frame_time_s=scene.time_s,
        factors=dict(scene.factors),
        facts={"data_kind": "simulated"},
    )
