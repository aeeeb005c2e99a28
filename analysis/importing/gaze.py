"""Each trial's gaze, from a table of samples or fixations."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError
from analysis.importing.design import Listed, onset_of
from analysis.importing.ids import Key, Naming, named
from analysis.importing.map import Fixations, Gaze
from analysis.importing.messages import onset_messages
from analysis.importing.patterns import Ids
from analysis.importing.rows import LOST, degrees, groups, seconds
from calibration import trace
from calibration.arrays import FloatArray
from calibration.trace import GazeTrace
from stimuli.reading.text import count

MARGIN_S = 0.5
_FASTEST_HZ = 5000
"""Well above any video eye tracker's 2000."""


class TrialGaze(NamedTuple):
    key: Key
    path: Path
    trace: GazeTrace | None
    facts: dict[str, float]


class _Showing(NamedTuple):
    key: Key
    onset: float
    length_s: float | None
    """None if all the rows are this trial's."""
    doubtful: bool = False
    """Whether the rows may hold a second showing."""


def tabled_gaze(
    folder: Path,
    part: Gaze | Fixations,
    naming: Naming,
    trials: Listed,
    end_s: dict[Key, float],
    notices: list[str],
) -> Iterator[TrialGaze]:
    """A table with no trial numbers is cut at its messages, or at the onsets in the trials table."""
    messages = cache(partial(onset_messages, part=part, naming=naming))
    doubted: list[Key] = []
    for path, ids, rows in groups(folder, part, naming, notices):
        if "duration" in rows:
            rows = rows.assign(end=rows["start"] + rows["duration"])
        first, last = ("time", "time") if "time" in rows else ("start", "end")
        if rows[last].hasnans or not rows[first].is_monotonic_increasing:
            rows = rows.dropna(subset=[first, last]).sort_values(first, kind="stable")
        if part.onset == "message":
            said = messages(path).get(frozenset((name, ids[name]) for name in ids if name in rows), [])
            showings = _by_messages(said, ids, part, naming, end_s, path)
        else:
            showings = _by_columns(rows, ids, part, naming, trials, end_s, path, notices)
        for key, onset, length_s, doubtful in showings:
            doubted += [key] * doubtful
            if trials and key not in trials:
                yield TrialGaze(key, path, None, {})
                continue
            near = rows
            if length_s is not None:
                since, until = onset + part.ticks_per_s * (
                    part.onset_delay_s + np.array([-MARGIN_S, length_s + MARGIN_S])
                )
                near = rows.iloc[rows[last].searchsorted(since) : rows[first].searchsorted(until)]
            if not len(near):
                continue
            xy_deg = degrees(near, part, naming.map.screen)
            xy_deg[near[LOST].to_numpy() | np.isnan(xy_deg).any(axis=1)] = np.nan
            start_s, stop_s = (seconds(near[name], onset, part) for name in (first, last))
            _require_one_showing(start_s, f"{path}: {named(key)}")
            if isinstance(part, Gaze):
                found = GazeTrace(start_s, xy_deg)
                if found.rate_hz > _FASTEST_HZ:
                    raise AnalysisError(
                        f"{path}: {named(key)} has {found.rate_hz:,.0f} samples a second. Check `time_unit`, "
                        "and that the times have no thousands separator."
                    )
            else:
                seen = np.isfinite(xy_deg).all(axis=1)
                fixations = trace.Fixations(start_s[seen], stop_s[seen], xy_deg[seen])
                found = GazeTrace(np.empty(0), np.empty((0, 2)), fixations)
            yield TrialGaze(key, path, found, {})
    if doubted:
        notices.append(
            f"{part.files}: {count(len(doubted), 'trial')}, such as {named(doubted[0])}, may have been shown "
            "twice: the rows pause, and then go on for as long as the motion. If only samples were lost, all "
            "is well. Otherwise the first row is not the onset, so give an `onset` column or message."
        )


def _by_columns(
    rows: pd.DataFrame,
    ids: Ids,
    part: Gaze | Fixations,
    naming: Naming,
    trials: Listed,
    end_s: dict[Key, float],
    path: Path,
    notices: list[str],
) -> Iterator[_Showing]:
    uncut = "trial" not in ids and part.onset == "column" and "onset" not in rows and "participant" in ids
    for key in [key for key in trials if key[0] == ids["participant"]] if uncut else [naming.key(ids, path)]:
        if trials and key not in trials:
            yield _Showing(key, math.nan, None)
            continue
        trial, where = trials.get(key, {}), f"{path}: {named(key)}"
        onset, signs = onset_of(rows, trial, part, where), 0
        if trial and part.onset == "first_row":
            signs = _signs_of_a_rerun(seconds(rows["time"], onset, part), end_s[key])
        if signs == 2 or (trial.get("repeated") and part.onset != "column"):
            notices.append(
                f"{where} {'was' if trial['repeated'] else 'seems to have been'} shown twice, and only an "
                "`onset` column or message could tell which showing this gaze is of. It is left out."
            )
        else:
            yield _Showing(key, onset, end_s[key] if uncut else None, doubtful=bool(signs))


def _signs_of_a_rerun(time_s: FloatArray, end_s: float) -> int:
    """0 to 2, for a pause in the rows that leaves room for a whole showing after it.

    One sign is that the pause cuts the motion short, and the other that it is longer than the motion. Lost
    samples before a slow answer can give either, but seldom both.
    """
    pause_s, whole_s = np.diff(time_s), end_s - MARGIN_S
    room = (pause_s > MARGIN_S) & (time_s[-1:] - time_s[1:] + time_s[:1] > whole_s)
    return int(np.sum([time_s[:-1] < whole_s, pause_s > end_s], axis=0)[room].max(initial=0))


def _by_messages(
    said: list[tuple[Ids, float]],
    ids: Ids,
    part: Gaze | Fixations,
    naming: Naming,
    end_s: dict[Key, float],
    path: Path,
) -> Iterator[_Showing]:
    """Without trajectories, a trial lasts until the next message."""
    by_trial: dict[Key, list[_Showing]] = {}
    for (own, onset), (_, following) in pairwise([*said, ({}, math.inf)]):
        key = naming.key(ids | own, path)
        length_s = end_s.get(key, (following - onset) / part.ticks_per_s - part.onset_delay_s - MARGIN_S)
        by_trial.setdefault(key, []).append(_Showing(key, onset, length_s))
    return (naming.one_of(showings, key, path) for key, showings in by_trial.items())


def _require_one_showing(time_s: FloatArray, where: str) -> None:
    """Rows of two eyes or two showings would be mixed. A stray repeat of a time does no harm."""
    shared = np.diff(time_s) == 0
    if shared.sum() > len(time_s) / 4:
        raise AnalysisError(
            f"{where} has several rows at time {time_s[shared.argmax()]:g} s. Pick one eye or showing with "
            "`only`, or set `trial_id` to [block, trial] if the numbers start again in each block. If "
            "samples were stamped as they arrived, name the eye tracker's own time."
        )
