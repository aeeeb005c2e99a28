"""Whole sessions on a stand-in gaze stream, and their faults."""

import math
import os
import select
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from analysis.report.sections.eye_tracking import guideline_items
from analysis.sources import load_cohort
from calibration.rig import Markers, Rig
from experiment.errors import SessionError
from experiment.gaze.source import Flip, Showing
from experiment.lsl.stream import to_degrees
from experiment.markers.sender import MarkerSender
from experiment.markers.serial_port import SerialPort
from experiment.rig.check import check_rig
from experiment.rig.file import read_rig
from experiment.study.schema import load_study
from tests.experiment.eyelink.room import assert_planted_path
from tests.experiment.lsl.stand_in import Room
from tests.experiment.stand_in_display import Participant, is_moving


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Room(tmp_path, monkeypatch)


def test_a_stream_is_real_data_in_the_analysis_and_its_methods_text(room):
    room.late_s = 0.06
    room.write_rig(model="Acme Iris 2", eye="both", delay_ms=60)
    room.run()
    room.lab.run_anyway(participant="mouse")
    cohort = assert_planted_path(room.lab, "pursuit", "live")
    assert (set(cohort.trials["data_kind"]), cohort.label) == ({"lsl"}, "")
    assert "mouse session" in cohort.notices[0]
    text = " ".join(guideline_items(type("Evidence", (), {"cohort": cohort})).values())
    for said in ("the Acme Iris 2, over Lab Streaming Layer", "both eyes", "in its own software", "250 Hz"):
        assert said in text
    assert "SR Research" not in text
    assert "pylink" not in text


@pytest.mark.parametrize(
    ("stream", "values"),
    [
        ({}, [0.75, 0.25]),
        ({"origin": "bottom_left"}, [0.75, 0.75]),
        ({"origin": "centre"}, [0.25, 0.25]),
        ({"units": "pixels"}, [1440, 270]),
        ({"units": "pixels", "origin": "centre"}, [480, 270]),
    ],
)
def test_each_convention_puts_the_upper_right_quarter_there(stream, values):
    rig = Rig(gaze_stream=stream)
    np.testing.assert_allclose(
        to_degrees(np.array([values], float), rig), [np.divide(rig.screen.span_deg, 4)]
    )


def test_each_way_to_say_that_the_eye_is_lost_is_understood():
    values = np.array([[0, 0, 1], [-1, -1, 1], [np.nan, 0.5, 1], [0.5, 0.5, 0.1], [0.5, 0.5, np.nan]])
    assert np.isnan(to_degrees(values, Rig())).all()


@pytest.mark.parametrize("stream", [{"units": "pixels"}, {"origin": "centre"}])
def test_minus_one_is_a_lost_eye_in_other_conventions_too(stream):
    assert np.isnan(to_degrees(np.array([[-1.0, -1.0]]), Rig(gaze_stream=stream))).all()


def test_a_poor_validation_and_a_drift_each_stop_the_trials_until_mended(room):
    def operator(stage):
        if "adjusting" in stage.frame.text:
            room.error_deg = 0
        elif is_moving(stage) and not room.lab.events("warning"):
            room.error_deg = 2.5

    room.error_deg = 1.4
    room.run(operator, trials=2)
    assert [each["passed"] for each in room.lab.events("calibration")] == [False, True, False, True]
    assert "missed the drift check" in room.lab.events("warning")[0]["message"]
    assert len(room.lab.session.trials()) == 2


def test_a_stream_that_stops_costs_no_more_than_its_trial(room):
    def operator(stage):
        if "adjusting" in stage.frame.text:
            room.running = True
        elif is_moving(stage) and not room.lab.events("warning"):
            room.running = False

    room.lab.write_study(design={"duration_s": 4})
    room.run(operator, trials=1)
    stopped, not_found = (event["message"] for event in room.lab.events("warning"))
    assert "no gaze for 3 s" in stopped
    assert "No LSL stream" in not_found
    assert load_cohort(room.lab.data.path).trials["gaze_status"].tolist() == ["ok"]


@pytest.mark.parametrize(
    ("stream", "names", "message"),
    [
        ({"name": None}, ["Gaze"], "names no gaze stream"),
        ({}, ["EEG"], r"No LSL stream is named 'Gaze' \(found: 'EEG'\)"),
        ({}, ["Gaze", "Gaze"], "2 LSL streams"),
        ({"x_channel": "left_x"}, ["Gaze"], "from: 0 x, 1 y, 2 confidence"),
        ({"y_channel": 3}, ["Gaze"], "no single channel 3"),
    ],
)
def test_a_stream_that_is_not_the_rigs_is_refused_before_the_id_is_taken(room, stream, names, message):
    room.write_rig(**stream)
    room.names = names
    with pytest.raises(SessionError, match=message):
        room.run()
    assert not room.lab.data.participants()


def woken(taken_s):
    return math.ceil(taken_s / 0.02) * 0.02


@pytest.mark.parametrize("spread", [0, 0.025])
def test_a_relay_that_stamps_in_bursts_loses_no_gaze(room, spread):
    room.arrival = woken
    room.stamp = lambda taken_s: woken(taken_s) - spread * (woken(taken_s) - taken_s)
    room.run(trials=1)
    trials = assert_planted_path(room.lab, "samples", "live", trials=1).trials
    assert trials["sample_rate_hz"].tolist() == pytest.approx([250], abs=2)


@pytest.mark.parametrize("step_s", [0.4, -0.4, 0.1, -0.1, 3 * 86400, -3 * 86400])
@pytest.mark.parametrize("moment", ["in the motion", "between trials"])
def test_a_step_in_the_streams_clock_moves_no_gaze(room, step_s, moment):
    steps_at_s = []

    def note_the_moment(stage):
        if moment == "in the motion" and is_moving(stage):
            steps_at_s.append(stage.now() + 0.1)
        elif moment == "between trials" and room.lab.data.participants() and room.lab.session.trial_paths():
            steps_at_s.append(stage.now())

    room.stamp = lambda taken_s: taken_s + step_s * bool(steps_at_s and taken_s > steps_at_s[0])
    room.run(note_the_moment, trials=2)
    assert_planted_path(room.lab, "samples", "live", trials=2)
    (warning,) = room.lab.events("warning")
    assert "time stamps" in warning["message"]


def test_samples_that_are_held_up_after_a_gap_keep_their_stamps(room):
    room.sends = lambda taken_s: not (0.1 < taken_s % 0.5 < 0.14 or 0.2 < taken_s % 0.5 < 0.24)
    room.arrival = lambda taken_s: taken_s + max(0, 0.35 - taken_s % 0.5) * (taken_s % 0.5 > 0.14)
    room.run(trials=2)
    assert not room.lab.events("warning")
    for trial in room.lab.session.trials():
        assert sorted(set(np.diff(room.lab.session.live_gaze(trial).time_s).round(3))) == [0.004, 0.044]


@pytest.mark.parametrize(
    ("stream", "faults", "failure"),
    [
        ({}, {}, None),
        ({}, {"stamp": woken, "arrival": woken}, None),
        ({"origin": "bottom_left"}, {}, "origin"),
        ({}, {"late_s": 0.45}, "65"),
        ({}, {"sends": lambda taken_s: taken_s % 0.2 < 0.14}, "30% lost"),
    ],
)
def test_check_finds_gaze_that_is_upside_down_late_or_often_lost(room, stream, faults, failure):
    room.write_rig(**stream)
    vars(room).update(faults)
    room.stage.person = lambda stage: stage.press("y") if stage.frame.square_px else room.viewer(stage)
    study = load_study(room.lab.study)
    *_, tracker = check_rig(read_rig(room.rig), study, "lsl", room.lab.root, room.stage.open)
    failed = [line for line in tracker.detail.splitlines() if "FAILED" in line]
    assert tracker.passed == (failure is None)
    assert failure is None or failure in failed[0]


@pytest.mark.parametrize(
    ("key", "at_dot", "drift_deg", "accepted"),
    [("p", False, 5, False), ("c", False, 0, True), ("p", True, 5, False)],
)
def test_check_accepts_no_drift_check_that_a_stray_key_cut_short(room, key, at_dot, drift_deg, accepted):
    keys = [key]

    def person(stage):
        if "One more dot" in stage.frame.text:
            room.error_deg, room.told = drift_deg, True
        if keys and stage.frame.dot_deg and hasattr(room, "told") == at_dot:
            stage.press(keys.pop())
        elif stage.frame.square_px:
            stage.press("y")
        else:
            room.viewer(stage)

    room.stage.person = person
    *_, tracker = check_rig(
        read_rig(room.rig), load_study(room.lab.study), "lsl", room.lab.root, room.stage.open
    )
    assert ("The drift check was accepted" in tracker.detail) == tracker.passed == accepted


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_practice_has_its_own_codes_and_an_unplugged_trigger_box_stops_nothing(lab):
    box, port = os.openpty()
    rig, received = lab.write_rig(markers={"serial_port": os.ttyname(port), "pulse_ms": 0}), []
    os.close(port)

    def person(stage):
        Participant()(stage)
        if "Block 2" in stage.frame.text.title() and not received:
            received.extend(os.read(box, 99))
            os.close(box)

    lab.run(person, rig=rig)
    assert received == [12, 13, 14, 2, 3, 4, 2, 3, 4]
    assert [("serial port" in event["message"]) for event in lab.events("warning")] == [True, True]
    assert len(lab.session.trials()) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("code_as", "expected"), [("byte", b"\0\3\0\17\0"), ("hex", b"0003000F00")])
def test_a_trigger_box_gets_a_zero_first_and_between_two_codes_of_one_flip(code_as, expected):
    box, port = os.openpty()
    with closing(SerialPort(Markers(serial_port=os.ttyname(port), code_as=code_as))) as line:
        for code in (3, 15):
            line.send(code, "", 0)
    received = b""
    while select.select([box], [], [], 0.2)[0]:
        received += os.read(box, 99)
    os.close(box)
    os.close(port)
    assert received == expected


def test_lost_markers_are_laid_to_the_trial_that_was_stopped_and_not_to_the_next():
    def send(code, text, flip_time_s):
        if text.endswith("stopped"):
            raise OSError("nobody records")

    sender = MarkerSender([SimpleNamespace(send=send)], (warnings := []).append)
    for tag, phase in ("stopped", "cue"), ("next", "cue"), ("next", "response"):
        sender.flipped(Flip(Showing(tag, 1, None, practice=False), phase, 0, 0.0, 0.0, None))
    assert warnings == ["Markers of stopped were lost: nobody records."]


def test_a_serial_port_that_is_not_there_is_refused(lab):
    with pytest.raises(SessionError, match=r"markers\.serial_port"):
        lab.run(rig=lab.write_rig(markers={"serial_port": str(lab.root / "absent")}))
    assert not lab.data.participants()
