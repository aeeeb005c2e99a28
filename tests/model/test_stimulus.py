import numpy as np
import pytest

from model.errors import ModelError
from model.parameters import DiscModel
from model.stimulus import Mask, Stimulus
from model.tracking import Tracking

GOOD = {"time_s": [0, 1, 3], "xy_deg": np.arange(12).reshape(3, 2, 2), "is_target": [1, 0]}


def test_positions_are_interpolated_and_frames_are_the_nearest():
    stimulus = Stimulus(**GOOD)
    np.testing.assert_allclose(stimulus.positions_at(np.array([0.5, 2, 3]))[:, 0, 0], [2, 6, 8])
    assert list(stimulus.frames_at(np.array([-1, 0.4, 1.9, 2.1, 9]))) == [0, 0, 1, 2, 2]


def test_the_papers_600_frames_give_200_samples_and_an_exact_end_one_more():
    for frames, samples in [(600, 200), (601, 201)]:
        stimulus = Stimulus(np.arange(frames) / 60, np.zeros((frames, 1, 2)), [True])
        assert len(stimulus.sample_times_s(20)) == samples


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time_s": [0, 1, 1]}, "must rise"),
        ({"time_s": [0, 1000, 3000]}, "milliseconds"),
        ({"xy_deg": np.zeros((2, 3, 2))}, "3 frames"),
        ({"xy_deg": np.full((3, 2, 2), np.nan)}, "missing"),
        ({"xy_deg": np.full((3, 2, 2), -800)}, "pixels"),
        ({"xy_deg": np.zeros((3, 65, 2))}, "at most 64"),
        ({"is_target": [0, 0]}, "no targets"),
        ({"is_target": [1, 2]}, "True or False"),
        ({"mask": Mask("Window", 4)}, '"window" or "scotoma"'),
        ({"mask": Mask("window", 0)}, "radius over 0"),
    ],
)
def test_an_impossible_stimulus_is_refused_with_the_cause(change, message):
    with pytest.raises(ModelError, match=message):
        Stimulus(**GOOD | change)


def test_a_tracking_scores_its_runs():
    tracking = Tracking(np.array([[[0, 1], [0, 3]]]), np.array([True, True, False, False]), DiscModel(), 0)
    assert tracking.n_correct.tolist() == [[2, 1]]
    assert tracking.accuracy == pytest.approx([0.75])
    assert tracking.accuracy_se == pytest.approx([0.25])
    assert tracking.selection_probability.tolist() == [[1, 0.5, 0, 0.5]]
