import numpy as np
import psutil
import pytest

from model.errors import ModelError
from model.occlusion.boxes import track_boxes
from model.occlusion.parameters import OcclusionModel
from model.occlusion.records import new_state
from scripts.validate_pedestrians import scores

BOX = [0, 0, 20, 40]


@pytest.mark.parametrize(("sequence", "bundled_idf1"), [("TUD-Campus", 0.558), ("TUD-Stadtmitte", 0.645)])
def test_real_pedestrians_keep_their_identities(sequence, bundled_idf1):
    idf1 = scores(sequence)
    # The figure in motmetrics's own README, which shows that the scoring is theirs.
    assert idf1["The bundled tracker itself"] == pytest.approx(bundled_idf1, abs=0.001)
    assert idf1["Ours, on the true boxes"] > 0.85


@pytest.mark.parametrize(("missed_frames", "identity"), [(3, 0), (4, 1)])
def test_a_track_lives_for_exactly_its_lifetime(missed_frames, identity):
    model = OcclusionModel(lifetime_s=0.1, frame_rate_hz=30)
    assert track_boxes([7, 8 + missed_frames], [BOX, BOX], model).tolist() == [0, identity]


def test_with_a_gate_every_jump_starts_a_track():
    boxes = np.add(BOX, 1000 * np.arange(12)[:, None] * [1, 0, 0, 0])
    frames = np.arange(12)
    assert track_boxes(frames, boxes, OcclusionModel()).tolist() == [0] * 12
    for lifetime_s in (None, 0, 0.1):
        assert track_boxes(frames, boxes, OcclusionModel(gate=9, lifetime_s=lifetime_s)).tolist() == [*frames]


def test_detections_may_come_in_any_order_or_not_at_all():
    far = [500, 0, 20, 40]
    assert track_boxes([3, 1, 3, 2], [far, BOX, BOX, BOX], OcclusionModel()).tolist() == [1, 0, 0, 0]
    assert track_boxes([], [], OcclusionModel()).tolist() == []


@pytest.mark.parametrize(
    ("frame", "boxes", "message"),
    [
        ([1, 2], [BOX], "must be"),
        ([0.04], [BOX], "whole numbers"),
        ([1], [[0, 0, 20, 0]], "above 0"),
        ([1], [[np.nan, 0, 20, 40]], "in pixels"),
        ([1, 10**12], [BOX, BOX], "counts frames"),
        ([1] * 20_000, [BOX] * 20_000, "fewer objects"),
    ],
)
def test_unusable_detections_are_refused(frame, boxes, message):
    with pytest.raises(ModelError, match=message):
        track_boxes(frame, boxes, OcclusionModel())


def test_without_a_gate_no_cost_is_taken_for_that_of_a_forbidden_pair():
    """This jump costs just as much, and there is no room for a second track."""
    assert track_boxes([0, 1], [[0, 0, 20, 40], [697853, 1094, 20, 40]], OcclusionModel()).tolist() == [0, 0]


def test_room_for_tracks_that_are_never_born_takes_no_memory():
    """With a gate and no lifetime there is room for a track for each box, here 160 in 3,000 frames."""
    before = psutil.Process().memory_info().rss
    costs = new_state(160, 160 * 3000, 1, 0).costs
    costs.value[:, :160] = 1
    assert psutil.Process().memory_info().rss - before < costs.value.nbytes / 4
