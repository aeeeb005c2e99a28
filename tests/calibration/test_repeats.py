import numpy as np
import pytest

from calibration.events import detect_events
from calibration.frames import gaze_per_frame
from calibration.quality import precision_deg
from calibration.repeats import without_repeats
from calibration.trace import GazeTrace
from tests.calibration.test_events import FRAMES_S, noisy, planted

PLANTED = ["fixation", "saccade", "pursuit", "saccade", "fixation"]


def logged(xy_deg, rate_hz, log_hz):
    """The newest sample at each tick of the log."""
    ticks = np.arange(len(xy_deg) * log_hz // rate_hz)
    return GazeTrace(ticks / log_hz, xy_deg[ticks * rate_hz // log_hz])


@pytest.mark.parametrize(("rate_hz", "log_hz"), [(30, 60), (60, 120), (60, 144), (90, 120), (120, 1000)])
@pytest.mark.parametrize("decimals", [2, 12])
def test_gaze_that_is_logged_faster_than_it_is_sampled_keeps_its_events(rate_hz, log_hz, decimals):
    xy_deg = noisy(planted(np.arange(4 * rate_hz) / rate_hz, 2), 0.1).round(decimals)
    trace = logged(xy_deg, rate_hz, log_hz)
    events = detect_events(trace)
    np.testing.assert_allclose(events.start_s[events.kind == "saccade"], [1, 3], atol=0.015 + 1 / rate_hz)
    assert precision_deg(trace) == pytest.approx(2 * 0.1, rel=0.15)  # Two samples, each with two axes.
    assert not gaze_per_frame(trace, FRAMES_S[:-1]).imputed.any()


def test_repeats_do_not_break_quiet_pursuit_into_saccades_or_hide_a_blink():
    time_s = np.arange(120) / 30
    xy_deg = noisy(np.column_stack([8 * time_s, 0 * time_s]))
    xy_deg[60:66] = np.nan
    assert detect_events(logged(xy_deg, 30, 60)).kind.tolist() == ["pursuit", "blink", "pursuit"]


@pytest.mark.parametrize("end_s", [6.7, 12])
def test_an_eye_tracker_that_stalls_has_lost_the_eye(end_s):
    time_s = np.arange(0, end_s, 1 / 500)
    xy_deg = noisy(planted(time_s), 0.3)
    xy_deg[2000:] = xy_deg[1999]
    trace = GazeTrace(time_s, xy_deg)
    assert detect_events(trace).kind.tolist() == PLANTED
    assert gaze_per_frame(trace, [3.9, 4.1]).imputed.tolist() == [False, True]


@pytest.mark.parametrize("noise_deg", [0.001, 0.003, 0.01, 0.1])
def test_repeats_from_rounding_stay(noise_deg):
    time_s = np.arange(4000) / 1000
    trace = GazeTrace(time_s, noisy(planted(time_s), noise_deg).round(2))
    assert without_repeats(trace) is trace


@pytest.mark.parametrize("log_hz", [60, 144, 240])
def test_a_mouse_that_moves_and_rests_keeps_its_repeats(log_hz):
    angle = np.minimum(np.arange(500) / 125, 3.5)
    trace = logged(8 * np.column_stack([np.cos(angle), np.sin(angle)]), 125, log_hz)
    assert without_repeats(trace) is trace
