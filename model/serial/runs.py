"""The serial model on one trial: its runs as they start, go on, and answer."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from model.history import by_run, empty_history
from model.interface import Runs
from model.lanes import LANES, empty_lanes
from model.serial.goals import FURTHER_GOALS, GOAL_FIELDS, REMEMBERED, Habits, habits_of
from model.serial.kernel import run_ticks, start
from model.serial.noise import GROUP_RUNS, Noise, draw
from model.serial.records import Eyes, Gaze, Terms, state_rows, terms_of
from model.serial.settings import SerialSettings
from model.serial.view import Clock, View, clock_of, view_of
from model.stimulus import FloatArray, IntArray, Mask, Stimulus

_NONE = np.empty((0, 0))
NO_EYES = Eyes(empty_lanes(0, 0, 0), np.empty((0, 0, 0)), _NONE, _NONE, _NONE, 0.0)
"""For runs that are given their gaze."""


class Trial(NamedTuple):
    """A stimulus as this model sees it: its `Stepper`."""

    model: SerialSettings
    stimulus: Stimulus
    clock: Clock
    view: View
    targets: IntArray
    terms: Terms
    habits: Habits

    @classmethod
    def of(cls, stimulus: Stimulus, model: SerialSettings, targets: IntArray | None = None) -> "Trial":
        """`targets` are followed in place of the stimulus's own."""
        targets = stimulus.targets if targets is None else np.array(targets, np.intp)
        clock = clock_of(stimulus, model.clock_hz * model.skill, model.latency_s)
        view = view_of(stimulus, clock, targets if model.appearance_sensitivity else None)
        terms = terms_of(model, len(targets), clock.dt)
        return cls(model, stimulus, clock, view, targets, terms, habits_of(model.looking))

    @property
    def time_s(self) -> FloatArray:
        return self.clock.time_s.copy()

    @property
    def gaze_frames(self) -> IntArray:
        return self.clock.gaze_frames.copy()

    def begin(self, seed: int, runs: int, *target_sets: IntArray) -> list[Runs]:
        """As `Stepper.begin`."""
        noise = draw(seed, range(-(-runs // GROUP_RUNS)), *self.view.visible.shape)
        return [Trial.of(self.stimulus, self.model, targets).start(runs, noise) for targets in target_sets]

    def start(self, runs: int, noise: Noise) -> "SerialRuns":
        """At tick 0."""
        load, objects = len(self.targets), len(self.stimulus.is_target)
        state = empty_lanes(1, -(-runs // LANES), state_rows(load, objects))
        start(state[0], self.view, self.targets, noise.luck, self.terms)
        held = np.empty((1, runs, load), np.int8)
        held[:] = self.targets
        return SerialRuns(self, noise, state, 0, held)


@dataclass(frozen=True, eq=False)
class SerialRuns:
    """Runs that have come as far as `tick`: the model's `Runs`."""

    trial: Trial
    noise: Noise
    state: FloatArray
    """(gazes, blocks of LANES runs, rows, LANES)."""
    tick: int
    held: IntArray

    def advance(self, gaze_deg: FloatArray) -> "SerialRuns":
        return self.run(gaze_deg)[0]

    def first(self, runs: int) -> "SerialRuns":
        return replace(self, state=self.state[:, : -(-runs // LANES)], held=self.held[:, :runs])

    def run(
        self, gaze_deg: FloatArray, eyes: Eyes = NO_EYES, *, beliefs: bool = False
    ) -> tuple["SerialRuns", FloatArray]:
        """`advance`, and the history. Without `beliefs` that is of the last tick alone."""
        trial, (gazes, ticks, _), (_, runs, load) = self.trial, gaze_deg.shape, self.held.shape
        state = empty_lanes(gazes, *self.state.shape[1:-1])
        state[:] = self.state
        history = empty_history(gazes, ticks + 1 if beliefs else 1, load, state.shape[1])
        given = self.tick + 1, np.array(gaze_deg, np.float32, order="C")
        run_ticks(state, *given, trial.view, self.noise, trial.terms, eyes, trial.habits, history)
        held = by_run(history, runs)[:, :, -1, :, 3].astype(np.int8, order="C")
        return SerialRuns(trial, self.noise, state, self.tick + ticks, held), history

    def eyes(self, mask: Mask | None) -> Eyes:
        """For runs that look for themselves."""
        (ticks, objects), load = self.trial.view.visible.shape, len(self.trial.targets)
        return Eyes(
            empty_lanes(self.state.shape[1], ticks, len(Gaze._fields)),
            np.empty((LANES, REMEMBERED, 2)),
            np.empty((load, 5)),
            np.empty((objects, 4)),
            np.empty((load + FURTHER_GOALS, GOAL_FIELDS)),
            0.0 if mask is None else float(mask.radius_deg) * (1 if mask.kind == "window" else -1),
        )
