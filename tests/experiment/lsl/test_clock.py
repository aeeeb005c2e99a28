"""A stream's time stamps are believed unless they really jump."""

import numpy as np
import pytest

from experiment.lsl.clock import StreamClock


def timed(stamps_s, arrived_s):
    return StreamClock().timed(stamps_s, np.column_stack([arrived_s - 0.005, arrived_s]))


def test_a_slow_stream_whose_last_samples_were_held_up_keeps_its_stamps():
    taken_s = np.arange(90) / 30
    arrived_s = taken_s + 0.02
    arrived_s[-3:] = taken_s[-1] + 0.08
    found = timed(taken_s, arrived_s)
    assert found.steps_s == []
    assert found.time_s.tolist() == taken_s.tolist()


@pytest.mark.parametrize("step_s", [0.05, -0.05, 100])
def test_a_step_in_a_slow_streams_stamps_is_taken_out(step_s):
    taken_s = np.arange(90) / 30
    found = timed(taken_s + step_s * (taken_s > 1.5), taken_s + 0.02)
    assert found.steps_s == pytest.approx([step_s])
    assert found.time_s == pytest.approx(taken_s)
