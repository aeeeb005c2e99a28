"""What a simulated participant does with a task. `--gaze simulated` and `synthesize` both ask here."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from experiment.study.conditions import name_of
from experiment.study.expected_cells import cell_of
from experiment.study.model_input import stimuli_for
from experiment.study.presentation import Display
from experiment.study.questions import Expected
from experiment.study.responses import Answer
from experiment.study.task import Dot, Task
from model.interface import Model
from model.observers import Observer, perform
from model.stimulus import Stimulus
from model.territories import blind_guess
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import TrialSet

# How probe dots and last places are seen. These are a planted truth to test analyses with, and fit no data.
SEEN_LATE_S = 0.05
HIT_RATE_ON_TRACKED, HIT_RATE_ELSEWHERE = 0.9, 0.6
_RESPONSE_SHARE = (0.3, 0.7)


@dataclass(frozen=True, eq=False)
class Act:
    """One trial, as done."""

    gaze_deg: FloatArray
    """(frames, 2)."""
    answer: Answer
    dot_delays_s: tuple[float | None, ...]
    """For each probe dot, how long after it the key is pressed. None is a miss."""


@dataclass
class Simulator:
    """Keeps the model's input for the trial set's scenes, so that a whole cohort can share it."""

    model: Model
    shares: Mapping[str, float] = field(default_factory=dict)
    """A planted effect, by a `cell_of`'s name: the share of trials done perfectly or, below 0, guessed."""
    speedups: Mapping[str, float] = field(default_factory=dict)
    """Another: people answer as if the objects had been this many times slower."""
    expected: tuple[Expected, ...] = ()
    """What those two plant."""
    _stimuli: dict[tuple[str, Display], Stimulus] = field(default_factory=dict)

    def take_in(self, trial_set: TrialSet, display: Display) -> None:
        """Prepare all scenes at once, which for a model that looks at pictures is much quicker."""
        scenes = {name: scene for name, scene in trial_set.scenes.items() if scene.load}
        for name, stimulus in stimuli_for(scenes, trial_set, self.model, display).items():
            self._stimuli[name, display] = stimulus

    def act(self, task: Task, observer: Observer, seed: int) -> Act:
        """It depends on the seed, the scene and the condition alone, so a resumed session gives the same."""
        digest = hashlib.sha256(f"{task.scene.id}{task.condition.name}".encode()).digest()
        seeds = [seed, int.from_bytes(digest[:4], "big")]
        stimulus, procedure = self._stimulus(task), task.procedure
        stimulus = replace(stimulus, mask=procedure.mask) if procedure.mask else stimulus
        # A trial that is shown again has the same gaze, so it must not break a demanded fixation.
        error_deg = min(observer.path_error_deg, procedure.fixation_radius_deg / 6)
        observer = observer.model_copy(update={"path_error_deg": error_deg})
        [behaviour] = perform(stimulus, [observer], self.model, [seeds], path_deg=task.cross_deg)
        gaze_deg = behaviour.gaze_deg
        cell = name_of(cell_of(self.expected, task.condition, task.scene.factors))
        if speedup := self.speedups.get(cell):
            slowed = _slowed(task, speedup)
            seen = replace(self._stimulus(slowed), mask=procedure.mask)
            [behaviour] = perform(seen, [observer], self.model, [seeds], path_deg=slowed.cross_deg)
        held, rng = behaviour.in_order.tolist(), np.random.default_rng([*seeds, 1])
        answer = task.response.answer(behaviour.in_order, _as_last_seen(task.scene))
        if behaviour.says_yes and answer.said_target is not None:
            answer = replace(answer, said_target=True)
        if (share := self.shares.get(cell, 0)) and rng.random() < abs(share):
            answer = task.response.answer(
                stimulus.targets if share > 0 else blind_guess(stimulus, rng), task.scene
            )
        return Act(gaze_deg, answer, tuple(_delay_s(task, dot, held, gaze_deg, rng) for dot in task.dots))

    def _stimulus(self, task: Task) -> Stimulus:
        scene, display = task.scene, task.condition.display
        if stimulus := self._stimuli.get((scene.id, display)):
            return stimulus
        if not scene.load:  # With no targets, the eyes follow objects of their own choosing.
            scene = replace(scene, is_target=np.arange(len(scene.is_target)) % 2 == 0)
        [stimulus] = stimuli_for({scene.id: scene}, task.trial_set, self.model, display).values()
        if not task.procedure.adaptive:
            self._stimuli[scene.id, display] = stimulus
        return stimulus


def _slowed(task: Task, times: float) -> Task:
    """As long as before. Where a faster motion runs out, it goes back the way that it came."""
    scene, end_s = task.scene, task.scene.time_s[-1]
    time_s = end_s - np.abs(end_s - scene.time_s / times % (2 * end_s))
    cue_deg = None if task.cue_deg is None else task.cue_deg[scene.time_s.searchsorted(time_s)]
    return replace(task, scene=replace(scene, xy_deg=scene.positions_at(time_s)), cue_deg=cue_deg)


def _as_last_seen(scene: Scene) -> Scene:
    return replace(scene, xy_deg=scene.positions_at(scene.time_s[-1:] - SEEN_LATE_S))


def _delay_s(
    task: Task, dot: Dot, held: list[int], gaze_deg: FloatArray, rng: np.random.Generator
) -> float | None:
    procedure, frame = task.procedure, task.scene.time_s.searchsorted(dot.scene_time_s)
    near = np.hypot(*(gaze_deg[frame] - (dot.x_deg, dot.y_deg))) < procedure.contingent_radius_deg
    hidden = procedure.contingent == ("scotoma" if near else "window")
    hit_rate = HIT_RATE_ON_TRACKED if task.scene.load and dot.object in held else HIT_RATE_ELSEWHERE
    delay_s = procedure.probe_dots.within_s * rng.uniform(*_RESPONSE_SHARE)
    return delay_s if rng.random() < hit_rate and not hidden else None
