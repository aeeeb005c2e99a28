"""The mouse as an eye: for demonstrations, and for an operator to rehearse a session."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from calibration.gate import Validation, validation_points
from calibration.settings import TrackerSettings
from calibration.trace import GazeTrace
from experiment.flow.presenter import CONTINUE_KEYS, Paused, Presenter
from experiment.flow.stage import DOUBLE_CLICK_S, Click, Frame
from experiment.gaze.source import Flip, Looks, Outcome, Showing
from experiment.study.words import filled
from stimuli.shapes import Point

BLINK_KEY = "b"
_SETTLE_S = 0.3
_SAME_PLACE_DEG = 1.0


class MouseGaze:
    """Gaze is where the pointer is, sampled once a frame, and is lost while the blink key is held.

    Escape does what it does on an EyeLink: it leaves the calibration.
    """

    def __init__(self, presenter: Presenter, settings: TrackerSettings) -> None:
        self._presenter = presenter
        self._settings = settings
        self._samples: list[tuple[float, float, float]] = []
        self._looks: Looks = []
        self._last_click = Click(-math.inf, (0.0, 0.0))

    def settings(self) -> Mapping[str, str]:
        return {"source": "mouse", "calibration": self._settings.calibration}

    def open_block(self, block: int) -> None:
        return None

    def calibrate(self) -> Validation | None:
        dots_deg = validation_points(self._settings.calibration, self._presenter.stage.screen)
        self._looks = []
        try:
            self._presenter.hold(Frame(), _SETTLE_S)  # A double press must not answer the first dot.
            for number, (x_deg, y_deg) in enumerate(dots_deg, start=1):
                prompt = filled(self._presenter.words.mouse_calibration, dot=number, dots=len(dots_deg))
                dot_deg = float(x_deg), float(y_deg)
                self._looks.append((dot_deg, self._look_at(dot_deg, prompt, yields_to_operator=False)))
        except Paused:
            return None
        return Validation.of([math.dist(*look) for look in self._looks])

    def looks(self) -> Looks:
        return self._looks

    def check_drift(self, showing: Showing) -> bool:
        prompt = self._presenter.words.mouse_drift_check
        while self._settings.drift_check:
            if (
                math.hypot(*self._look_at((0.0, 0.0), prompt, yields_to_operator=True))
                <= self._settings.drift_limit_deg
            ):
                break
        return True

    def _look_at(self, dot_deg: Point, prompt: str, *, yields_to_operator: bool) -> Point:
        """Where the next click falls; the dot itself if it gives way to an operator's request."""
        presenter = self._presenter
        while not (yields_to_operator and presenter.requests):
            presenter.show(Frame(dot_deg=dot_deg, prompt=prompt, pointer="gaze"))
            for press in presenter.inputs():
                if isinstance(press, Click):
                    last = self._last_click
                    soon = press.time_s - last.time_s < DOUBLE_CLICK_S
                    if not (soon and math.dist(press.xy_deg, last.xy_deg) < _SAME_PLACE_DEG):
                        self._last_click = press
                        return press.xy_deg
                elif press.name in CONTINUE_KEYS:
                    return presenter.stage.pointer_deg()
        return dot_deg

    def start_trial(self, showing: Showing) -> None:
        self._samples = []

    def flipped(self, flip: Flip) -> None:
        pass

    def poll(self) -> Point | None:
        stage = self._presenter.stage
        gaze_deg = None if stage.is_held(BLINK_KEY) else stage.pointer_deg()
        self._samples.append((stage.now(), *(gaze_deg or (math.nan, math.nan))))
        return gaze_deg

    def stop_trial(self, outcome: Outcome | None) -> GazeTrace:
        samples = np.reshape(self._samples, (-1, 3))
        return GazeTrace(samples[:, 0], samples[:, 1:])

    def close_block(self, folder: Path) -> None:
        return None

    def close(self) -> None:
        pass
