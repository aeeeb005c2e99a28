import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from calibration.frames import gaze_per_frame
from calibration.readers.contents import Message
from calibration.recording import read_recording
from calibration.screen import Screen
from calibration.sync import flip_message, trial_trace
from calibration.trace import GazeTrace


@pytest.fixture
def real(shared):
    return shared / "eyelink"


def fixations(recording):
    return [event for event in recording.events if event.kind == "fixation"]


def test_every_real_file_gives_the_values_of_its_index(real, capfd):
    with (real / "index.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len([*real.glob("*.asc"), *real.glob("*.edf")])
    with ThreadPoolExecutor(2) as pool:
        recordings = pool.map(lambda row: read_recording(real / row["file"], samples=True), rows)
    for row, recording in zip(rows, recordings, strict=True):
        segments, first = recording.segments, fixations(recording)[0]
        found = {
            "rate_hz": segments[0].rate_hz,
            "n_start": len(segments),
            "n_end": sum(segment.end_ms is not None for segment in segments),
            "efix_l": sum(event.eye == "left" for event in fixations(recording)),
            "efix_r": sum(event.eye == "right" for event in fixations(recording)),
            "eblink": sum(event.kind == "blink" for event in recording.events),
            "msg": len(recording.messages),
            "samples": sum(len(segment.time_ms) for segment in segments),
            **dict(zip(["fix1_start_ms", "fix1_end_ms", "fix1_x", "fix1_y"], first[2:6], strict=True)),
        }
        assert found == {name: float(row[name]) for name in found}, row["file"]
        assert "".join(eye[0].upper() for eye in segments[0].eyes) == row["eyes"]
        assert first.eye[0].upper() == row["fix1_eye"]
        assert recording.cut == (row["n_start"] != row["n_end"])
    assert capfd.readouterr() == ("", "")


def test_the_edf_and_the_asc_of_one_recording_agree(real):
    edf, asc = (read_recording(real / f"syelink_left_eye.{kind}", samples=True) for kind in ("edf", "asc"))
    assert edf.messages == asc.messages
    assert repr(edf.events) == repr(asc.events)
    for ours, theirs in zip(edf.segments, asc.segments, strict=True):
        assert (ours.start_ms, ours.end_ms) == (theirs.start_ms, theirs.end_ms)
        np.testing.assert_array_equal(ours.time_ms, theirs.time_ms)
        np.testing.assert_array_equal(ours.xy_px, theirs.xy_px)
        np.testing.assert_array_equal(ours.pupil, theirs.pupil)
        assert ours.pupil_unit == theirs.pupil_unit


@pytest.mark.parametrize("name", ["eyeris_decimal_comma.asc", "eyeris_latin1.asc"])
def test_decimal_commas_and_a_latin_1_message_change_nothing(real, name):
    edited, clean = (
        read_recording(p, samples=True) for p in (real / "edited" / name, real / "eyeris_memory.asc")
    )
    assert fixations(edited) == fixations(clean)
    np.testing.assert_array_equal(edited.segments[0].xy_px, clean.segments[0].xy_px)


def test_an_asc_cut_inside_its_last_fixation_gives_the_others(real):
    cut = read_recording(real / "edited" / "eyeris_cut_midline.asc", samples=True)
    assert cut.cut
    assert fixations(cut) == fixations(read_recording(real / "eyeris_memory.asc"))[:-1]


@pytest.mark.parametrize("name", ["syelink_left_eye.edf", "pypillometry_test.edf"])
def test_the_velocity_rule_agrees_with_the_trackers_own_parser(real, name):
    """The files do not give their screens' sizes, so 35 pixels are taken for a degree."""
    recording = read_recording(real / name, samples=True)
    onset = Message(recording.segments[0].start_ms + 100, flip_message("a", "left", "motion", 0))
    flips_s = np.arange(1800) / 60
    trace = trial_trace(replace(recording, messages=(onset,)), "a", flips_s, Screen())
    parsed, ruled = (
        gaze_per_frame(each, flips_s, "fixations") for each in (trace, GazeTrace(trace.time_s, trace.xy_deg))
    )
    assert np.mean(np.hypot(*(parsed.xy_deg - ruled.xy_deg).T) < 0.5) > 0.85
    assert parsed.imputed.any()
    assert np.mean(parsed.imputed == ruled.imputed) > 0.97
