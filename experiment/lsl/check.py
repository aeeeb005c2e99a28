"""Compare a gaze stream with known dots, in place and in time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calibration.gate import judge
from experiment.gaze.dots import HUMAN_LATENCY_S, signal_quality
from experiment.lsl.source import LslGaze


def check_stream(source: LslGaze, folder: Path) -> Iterator[tuple[bool, str]]:
    """Whether each step worked, and a line on it. Needs someone in front of the calibrated eye tracker."""
    verdict = judge(source.calibrate(), source.study_settings.pass_mark)
    settings, dots = source.settings(), source.dots
    yield True, f"Stream: {settings['stream']}, channels {settings['channels']}."
    advice = "" if verdict.passed else " Calibrate, and check `units` and `origin` in the rig file."
    yield verdict.passed, f"Live gaze on the dots. {verdict.reason}{advice}"
    if dots is None or not verdict.passed:
        return
    trace = dots.link_gaze
    enough, figures = signal_quality(trace, dots.flip_time_s[0], dots.flip_time_s[-1])
    yield enough, f"Received at {figures}"
    latency_s = np.nanmedian(dots.latencies_s(trace))
    yield (
        bool(HUMAN_LATENCY_S[0] < latency_s < HUMAN_LATENCY_S[1]),
        f"Gaze followed the dots after {1000 * latency_s:.0f} ms (people take about 200).",
    )
    if source.study_settings.drift_check:
        source.presenter.tell("One more dot follows. Look at it and press the space bar.")
        source.presenter.requests.clear()  # A drift check gives way to a P or a C, and then measures nothing.
        accepted = source.run_drift_check() and not source.presenter.requests
        yield accepted, f"The drift check was {'accepted' if accepted else 'not accepted'}."
