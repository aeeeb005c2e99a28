"""A model participant, who looks, tracks and clicks through the same screens as a person."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from calibration.gate import Validation
from calibration.trace import GazeTrace
from experiment.flow.picking import pick
from experiment.flow.presenter import Presenter
from experiment.flow.stage import Click, Frame, Input, Key, Pictures
from experiment.gaze.source import Outcome, Phase, Point, Showing
from experiment.record.ids import seed_of
from experiment.record.schema import SessionInfo
from experiment.study.model_input import model_stimuli
from model.observers import Behaviour, Observer, draw_observers, perform
from stimuli.scene import Scene
from stimuli.trial_set import TrialSet

_ACROSS = np.linspace(-1, 1, 21)
_FROM_CENTRE_OUT = np.array(sorted(((x, y) for x in _ACROSS for y in _ACROSS), key=lambda xy: np.hypot(*xy)))


class SimulatedGaze:
    """Behaviour depends on the session's seed and the scene alone, so a resumed session gives the same."""

    _scene: Scene
    _behaviour: Behaviour

    def __init__(self, presenter: Presenter, info: SessionInfo, trial_set: TrialSet) -> None:
        self._presenter, self._info, self._trial_set = presenter, info, trial_set
        (self._observer,) = draw_observers(1, "gaze", info.seed)
        if info.study.procedure.central_fixation != "off":
            self._observer = Observer(
                centre_share=1, scatter_deg=info.study.procedure.fixation_radius_deg / 6
            )
        self._onset_s = 0.0
        self._frame = 0
        # One trial now compiles the model, and shows a missing package before the id is taken.
        presenter.show(Frame(text="Preparing the simulated participant…"))
        self._perform(trial_set.scenes[info.blocks[0][0]])

    def settings(self) -> Mapping[str, str]:
        return {"source": "simulated", **{name: str(value) for name, value in self._observer}}

    def open_block(self, block: int) -> None:
        return None

    def calibrate(self) -> Validation:
        """Simulated gaze is known exactly."""
        return Validation(0.0, 0.0)

    def check_drift(self, showing: Showing) -> bool:
        return True

    def start_trial(self, showing: Showing) -> None:
        self._scene, self._behaviour, self._frame = showing.scene, self._perform(showing.scene), 0

    def _perform(self, scene: Scene) -> Behaviour:
        study, seed = self._info.study, [self._info.seed, seed_of(scene.id)]
        stimuli = model_stimuli({scene.id: scene}, self._trial_set, study.model, study.display)
        return perform(stimuli[scene.id], [self._observer], study.model, [seed])[0]

    def flipped(self, phase: Phase, frame: int, flip_time_s: float) -> None:
        if phase == "motion":
            if frame == 0:
                self._onset_s = flip_time_s
            self._frame = int(self._scene.time_s.searchsorted(flip_time_s - self._onset_s, side="right")) - 1
        elif phase == "response":
            places = places_to_click(self._scene, self._trial_set.pictures, self._behaviour.selected.tolist())
            clicks: list[Input] = [Click(flip_time_s, place) for place in places]
            self._presenter.post([*clicks, Key("space")])

    def poll(self) -> Point:
        x_deg, y_deg = self._behaviour.gaze_deg[self._frame]
        return x_deg, y_deg

    def stop_trial(self, outcome: Outcome | None) -> GazeTrace:
        if outcome is None:
            return GazeTrace(np.empty(0), np.empty((0, 2)))
        time_s = self._onset_s + self._scene.time_s
        return GazeTrace(time_s.astype(float), self._behaviour.gaze_deg.astype(float))

    def close_block(self, folder: Path) -> None:
        return None

    def close(self) -> None:
        pass


def places_to_click(scene: Scene, pictures: Pictures, wanted: list[int]) -> list[Point]:
    """A point that picks each wanted object. One that is wholly hidden gives way to another object."""
    places: list[Point] = []
    for index in [*wanted, *(other for other in range(len(scene.is_target)) if other not in wanted)]:
        for x_deg, y_deg in scene.xy_deg[-1, index] + _FROM_CENTRE_OUT * scene.size_deg[index]:
            if pick(scene, pictures, (x_deg, y_deg)) == index:
                places.append((x_deg, y_deg))
                break
        if len(places) == len(wanted):
            break
    return places
