"""Simulated sessions as if an EyeLink had recorded them: python -m benchmarks.eyelink_input RECORDS OUT

The records keep their format, so an earlier release that wrote them can still read them. Everyone's
recordings are links to the first participant's, since 1000 Hz takes 45 MB a person.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calibration.events import detect_fixations
from calibration.sync import flip_message
from experiment.record.data_folder import DataFolder
from experiment.record.schema import TrialRecord
from experiment.record.session import INFO_FILE, Session


def write_eyelink(records: Path, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    folder = DataFolder(shutil.copytree(records, out))
    first, *others = sessions = [entry.session for entry in folder.census() if entry.session]
    first.recordings.mkdir()
    for trial in first.trials():
        with (first.recordings / f"{trial.block}.asc").open("a", encoding="ascii") as file:
            file.writelines(_asc_lines(first, trial.model_copy(update={"tag": f"t{trial.trial}"})))
    for session in others:
        shutil.copytree(first.recordings, session.recordings, copy_function=os.link)
    for session in sessions:
        for trial in session.trials():
            path = session.trial_path(trial.block, trial.trial)
            _edit(path, tag=f"t{trial.trial}", recording=f"{trial.block}.asc")
        _edit(session.folder / INFO_FILE, gaze="eyelink")


def _edit(path: Path, **changes: str) -> None:
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


def _asc_lines(session: Session, trial: TrialRecord) -> Iterator[str]:
    onset_ms, screen, gaze = 20_000 * trial.trial, session.info.screen, session.live_gaze(trial)
    mode = "GAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"
    yield f"START\t{onset_ms - 100} \tRIGHT\tSAMPLES\tEVENTS\nEVENTS\t{mode}\nSAMPLES\t{mode}\n"
    for frame in range(0, len(trial.flip_time_s), 30):
        ms = onset_ms + round(1000 * trial.flip_time_s[frame])
        yield f"MSG\t{ms} {flip_message(trial.tag, 'right', 'motion', frame)}\n"
    fixations = detect_fixations(gaze, session.info.study.tracker.parser)
    rng = np.random.default_rng(trial.trial)
    ends_ms = (onset_ms + 1000 * np.append(fixations.end_s[:-1], gaze.time_s[-1] + 0.1)).astype(int).tolist()
    starts_ms = [onset_ms - 100, *ends_ms]
    for start, end, (x, y) in zip(
        starts_ms, ends_ms, screen.deg_to_tracker_px(fixations.xy_deg), strict=False
    ):
        for ms, (px, py) in enumerate(rng.normal((x, y), 1, (end - start, 2)).tolist(), start):
            yield f"{ms}\t{px:7.1f}\t{py:7.1f}\t  900.0\t...\n"
        yield f"EFIX R   {start}\t{end - 1}\t{end - start}\t{x:7.1f}\t{y:7.1f}\t    900\n"
    yield f"END\t{ends_ms[-1]} \tSAMPLES\tEVENTS\tRES\t  35.00\t  35.00\n"


if __name__ == "__main__":
    write_eyelink(*map(Path, sys.argv[1:]))
