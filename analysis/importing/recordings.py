"""Each trial's gaze from EDF or ASC files, by the lab's own messages."""

import math
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from analysis.errors import AnalysisError
from analysis.importing.gaze import TrialGaze
from analysis.importing.ids import Key, Naming, named
from analysis.importing.map import MapScreen, Recordings
from analysis.importing.patterns import Ids, find_files, match
from calibration.arrays import FloatArray
from calibration.recording import Recording, read_recording
from calibration.sync import cut_trace, host_checks
from model.cores import available_cores
from stimuli.progress import progress
from stimuli.reading.text import plain


@dataclass
class _Showing:
    ids: Ids
    start_ms: float
    onsets: list[tuple[float, str]] = field(default_factory=list)
    aborted: bool = False
    end_ms: float = math.inf


def recorded_gaze(
    folder: Path, part: Recordings, naming: Naming, end_s: dict[Key, float], notices: list[str]
) -> Iterator[TrialGaze]:
    """Without trajectories, a trial lasts until its recording stops or the next trial begins."""
    screen = naming.map.screen
    files = dict(find_files(folder, part.files))
    for recording in progress(_read_ahead(list(files)), "Reading recordings", len(files)):
        path, in_path = recording.path, files[recording.path]
        _require_screen_and_eye(recording, part, screen)
        showings = _showings(recording, part)
        if recording.cut:
            notices.append(f"{path}: the file breaks off. The trials before the break are read.")
        if aborted := [each for each in showings if each.aborted or not each.onsets]:
            notices.append(
                f"{path}: {len(aborted)} of {len(showings)} showings were aborted or have no onset message, "
                f"and are left out. The first began at {aborted[0].start_ms:.0f} ms."
            )
        if end_s and part.add_to_trial is None and "trial" not in in_path | showings[-1].ids:
            _require_all_counted(len(showings), in_path | showings[-1].ids, part, naming, end_s, path)
        by_trial: dict[Key, list[_Showing]] = {}
        for number, showing in enumerate(showings, start=1):
            if showing.onsets and not showing.aborted:
                ids = naming.read({"trial": str(number)} | in_path | showing.ids, part, path)
                by_trial.setdefault(naming.key(ids, path), []).append(showing)
        for key, own in by_trial.items():
            showing = naming.one_of(own, key, path)
            if len(showing.onsets) > 1:
                raise AnalysisError(
                    f"{path}: {named(key)} has {len(showing.onsets)} onsets, `{showing.onsets[0][1]}` and "
                    f"`{showing.onsets[1][1]}`. Give an `onset_message` that comes once in each trial."
                )
            onset_ms = showing.onsets[0][0] + 1000 * part.onset_delay_s
            stop_ms = next(
                (s.end_ms for s in recording.segments if s.end_ms and s.end_ms > onset_ms), math.inf
            )
            last_s = min(end_s.get(key, math.inf), (min(showing.end_ms, stop_ms) - onset_ms) / 1000)
            to_deg = partial(_from_tracker_px, screen)
            cut = partial(cut_trace, recording, onset_ms, (0, last_s), px_to_deg=to_deg, whole=False)
            found = cut(eye=part.eye) or cut(eye=None)
            yield TrialGaze(key, path, found, host_checks(recording, onset_ms, found.eye) if found else {})


def _read_ahead(paths: list[Path]) -> Iterator[Recording]:
    """A file for each core at a time. The EDF reader is a process, so threads can wait side by side."""
    cores = available_cores()
    with ThreadPoolExecutor(cores) as pool:
        for first in range(0, len(paths), cores):
            yield from pool.map(partial(read_recording, samples=True), paths[first : first + cores])


def _require_all_counted(
    count: int, ids: Ids, part: Recordings, naming: Naming, listed: Collection[Key], path: Path
) -> None:
    """With no numbers in the messages, one trial too many or too few would shift all that follow."""
    last, beyond = (
        naming.key(naming.read(ids | {"trial": str(n)}, part, path), path) for n in (count, count + 1)
    )
    if any(key[0] == last[0] for key in listed) and (last not in listed or beyond in listed):
        raise AnalysisError(
            f"{path}: its {count} trials have no numbers, and `trials` does not end at trial {count}. Set "
            "`add_to_trial` to minus the number of practice trials, or to 0 if both start alike."
        )


def _from_tracker_px(screen: MapScreen, xy_px: np.ndarray) -> FloatArray:
    return (xy_px * screen.deg_per("px")[0] - np.divide(screen.deg_per("share"), 2)) * (1, -1)


def _showings(recording: Recording, part: Recordings) -> list[_Showing]:
    """What happened from each trial message to the next."""
    showings = [_Showing({}, -math.inf)]
    for time_ms, text in recording.messages:
        if (ids := match(part.trial_message, text)) is not None:
            showings[-1].end_ms = time_ms
            showings.append(_Showing(ids, time_ms))
        current = showings[-1]
        current.aborted |= bool(part.abort_message and match(part.abort_message, text) is not None)
        if (ids := match(part.onset_message, text)) is not None:
            if any(plain(current.ids.get(name, id_)) != plain(id_) for name, id_ in ids.items()):
                raise AnalysisError(
                    f"{recording.path}: `{text}` comes in trial {' '.join(current.ids.values())}. If the two "
                    "messages count differently, put * for the number in one of them."
                )
            current.onsets.append((time_ms, text))
            current.ids |= ids
    before, *showings = showings
    if not any(each.onsets for each in showings):
        name = "onset_message" if showings else "trial_message"
        raise AnalysisError(
            f"{recording.path}: no message fits `{name}: {getattr(part, name)}`. The whole message must fit, "
            f"with * for any text, and needs quotes if it starts with !. These recur:\n"
            + "\n".join(recurring_messages(recording))
        )
    if before.onsets and not showings[-1].onsets:
        raise AnalysisError(
            f"{recording.path}: each onset seems to come before its `trial_message`. Give a message that "
            "begins the trial, or the onset message again."
        )
    return showings


_HOST_MESSAGE = re.compile(
    r"!CAL|!MODE|VALIDATE|DRIFTCORRECT|RECCFG|ELCL|THRESHOLDS|CAMERA_LENS|PUPIL_DATA_TYPE|(GAZE|DISPLAY)_COORDS"
)


def recurring_messages(recording: Recording) -> list[str]:
    """The lab's own kinds of message in the order in which they come, each with its count and first text."""
    kinds: dict[str, list[str]] = {}
    for _, text in recording.messages:
        if not _HOST_MESSAGE.match(text):
            kinds.setdefault(re.sub(r"-?[\d.]*\d", "*", text), []).append(text)
    common = [texts for texts in kinds.values() if len(texts) > 1] or list(kinds.values())
    return [f"{len(texts):5} like: {' '.join(texts[0].split())[:120]}" for texts in common[:40]]


def screens_px(recording: Recording) -> list[tuple[float, ...]]:
    """The left, top, right and bottom of each screen that gaze was measured on."""
    for name in ("GAZE_COORDS", "DISPLAY_COORDS"):
        texts = {text.replace(",", ".") for _, text in recording.messages if text.startswith(name)}
        edges = {tuple(map(float, re.findall(r"-?\d+\.?\d*", text))) for text in texts}
        if edges := {each for each in edges if len(each) == 4}:
            return sorted(edges)
    return []


def _require_screen_and_eye(recording: Recording, part: Recordings, screen: MapScreen) -> None:
    assert screen.size_px
    for edges in screens_px(recording):
        if not np.allclose(edges, (0, 0, *screen.size_px), rtol=0, atol=1):
            raise AnalysisError(
                f"{recording.path}: its gaze runs from ({edges[0]:g}, {edges[1]:g}) to ({edges[2]:g}, "
                f"{edges[3]:g}) px, but the map's screen from (0, 0) to {screen.size_px}. Correct `size_px`, "
                "or give each screen's files a map of their own."
            )
    if part.eye is None and any(len(segment.eyes) > 1 for segment in recording.segments):
        raise AnalysisError(f"{recording.path}: both eyes were recorded. Set `eye` to left or right.")
