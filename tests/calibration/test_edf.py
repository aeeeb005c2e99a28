"""The EDF reader, on the recordings that are installed with eyelinkio, and against that package's reader."""

import shutil
from importlib.resources import files

import eyelinkio
import numpy as np
import pytest

from calibration.errors import CalibrationError
from calibration.recording import read_recording

INSTALLED = files("eyelinkio") / "tests" / "data"
ONE_EYE, BOTH_EYES = INSTALLED / "test_raw.edf", INSTALLED / "test_raw_binocular.edf"


@pytest.fixture(scope="module")
def whole():
    return read_recording(ONE_EYE, samples=True)


def samples(recording, name):
    return np.concatenate([getattr(segment, name) for segment in recording.segments])


def test_samples_events_and_messages_are_those_that_eyelinkio_reads(whole):
    theirs = eyelinkio.read_edf(ONE_EYE)
    column = dict(zip(theirs["info"]["sample_fields"], theirs["samples"], strict=True))
    xy_px = samples(whole, "xy_px")[:, 0]
    assert np.isnan(xy_px).any()
    np.testing.assert_allclose(xy_px, np.column_stack([column["xpos"], column["ypos"]]), atol=0.01)
    seen = ~np.isnan(xy_px[:, 0])
    np.testing.assert_array_equal(samples(whole, "pupil")[seen, 0], column["ps"][seen])
    assert {segment.rate_hz for segment in whole.segments} == {theirs["info"]["sfreq"]}
    by_kind = {
        kind: [each for each in whole.events if each.kind == kind]
        for kind in ("fixation", "saccade", "blink")
    }
    for kind, events in by_kind.items():
        assert 0 < len(events) == len(theirs["discrete"][f"{kind}s"])
    fixations = theirs["discrete"]["fixations"]
    np.testing.assert_allclose(
        [(each.x_px, each.y_px) for each in by_kind["fixation"]],
        np.column_stack([fixations["axp"], fixations["ayp"]]),
        atol=0.01,
    )
    assert len(whole.messages) == len(theirs["discrete"]["messages"])


def test_the_pause_between_two_recordings_keeps_its_length(whole):
    first, second = whole.segments
    for segment in whole.segments:
        assert segment.start_ms == pytest.approx(segment.time_ms[0], abs=2)
        assert segment.end_ms == pytest.approx(segment.time_ms[-1], abs=2)
    assert second.time_ms[0] - first.time_ms[-1] > 1000


def test_each_eye_has_the_samples_of_its_own_fixations():
    segment = max(read_recording(BOTH_EYES, samples=True).segments, key=lambda each: len(each.events))
    fixations = [event for event in segment.events if event.kind == "fixation"][:20]
    assert {event.eye for event in fixations} == {"left", "right"}
    for event in fixations:
        inside = (event.start_ms <= segment.time_ms) & (segment.time_ms <= event.end_ms)
        mean_px = segment.xy_px[inside, segment.eyes.index(event.eye)].mean(axis=0)
        np.testing.assert_allclose(mean_px, event[4:6], atol=0.5)


def test_any_file_name_will_do(whole, tmp_path):
    awkward = shutil.copy(ONE_EYE, tmp_path / "Zoë's 记录 1.EDF")
    assert read_recording(awkward).messages == whole.messages


def test_half_a_file_gives_the_first_half(whole, tmp_path):
    content = ONE_EYE.read_bytes()
    (path := tmp_path / "half.edf").write_bytes(content[: len(content) // 2])
    cut = read_recording(path, samples=True)
    assert cut.cut
    assert not whole.cut
    assert 0 < len(cut.events) < len(whole.events)
    assert repr(cut.events) == repr(whole.events[: len(cut.events)])
    assert cut.messages == whole.messages[: len(cut.messages)]
    kept, all_px = samples(cut, "xy_px"), samples(whole, "xy_px")
    assert len(kept) == pytest.approx(len(all_px) / 2, rel=0.02)
    np.testing.assert_array_equal(kept, all_px[: len(kept)])


def test_a_file_cut_in_its_header_gets_a_clear_message(tmp_path):
    (path := tmp_path / "stub.edf").write_bytes(ONE_EYE.read_bytes()[:100])
    with pytest.raises(CalibrationError, match=r"stub\.edf: this EDF is damaged"):
        read_recording(path)
