"""Whole sessions on a stand-in gaze stream, and their faults."""

import os
import sys

import numpy as np
import pytest

from analysis.report.sections.eye_tracking import guideline_items
from analysis.sources import load_cohort
from calibration.rig import Rig
from experiment.errors import SessionError
from experiment.lsl.stream import to_degrees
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


@pytest.mark.parametrize(
    ("stream", "late_s", "failure"),
    [({}, 0, None), ({"origin": "bottom_left"}, 0, "origin"), ({}, 0.45, "65")],
)
def test_check_finds_gaze_that_is_upside_down_or_late(room, stream, late_s, failure):
    room.write_rig(**stream)
    room.late_s = late_s
    room.stage.person = lambda stage: stage.press("y") if stage.frame.square_px else room.viewer(stage)
    study = load_study(room.lab.study)
    *_, tracker = check_rig(read_rig(room.rig), study, "lsl", room.lab.root, room.stage.open)
    failed = [line for line in tracker.detail.splitlines() if "FAILED" in line]
    assert tracker.passed == (failure is None)
    assert failure is None or failure in failed[0]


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


def test_a_serial_port_that_is_not_there_is_refused(lab):
    with pytest.raises(SessionError, match=r"markers\.serial_port"):
        lab.run(rig=lab.write_rig(markers={"serial_port": str(lab.root / "absent")}))
    assert not lab.data.participants()
