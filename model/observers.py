"""Simulated participants: the model with one person's skill and habits of looking, who may also lapse.

They plant a known truth in a cohort, against which an analysis or a study's power can be checked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, field_validator

from model.errors import ModelError
from model.interface import Model, Parameters
from model.looking import HABITS, eyes_of, gaze_from, habits_at, obey, own_gaze
from model.registry import track
from model.serial.settings import Looking
from model.stimulus import FloatArray, IntArray, Stimulus, checked_gazes
from model.territories import blind_guess
from model.tracking import Seed, Tracking

Differences = Literal["gaze", "lapses", "gaze-follows-lapses", "both", "skill"]

SKILL_LOG_SD = 0.25


class Observer(Parameters):
    """How one simulated participant differs from the model as it is. The defaults are no difference."""

    skill: float = Field(default=1.0, gt=0)
    """A factor on the model's `skill`."""
    habits: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Factors on the parameters of `Looking`, by name."""
    lapse_rate: float = Field(default=0.0, ge=0, le=1)
    """Share of trials on which, at a random moment, the targets are lost and random objects taken up."""
    gaze_follows_lapses: bool = False
    """Whether the recorded gaze shows the errors in the clicks, even those that it did not cause."""
    gaze_matters: bool = True
    """If false, tracking uses a second, unrecorded gaze, so that the recorded one causes nothing."""
    path_error_deg: float = Field(default=0.3, ge=0, le=30)
    """When told where to look: the standard deviation of the error, which changes with each fixation."""
    path_lag_s: float = Field(default=0.15, ge=0, le=2)
    """When told where to look: how far gaze runs behind."""

    @field_validator("habits")
    @classmethod
    def _are_of_looking(cls, habits: dict[str, float]) -> dict[str, float]:
        if unknown := habits.keys() - Looking.model_fields.keys():
            raise ValueError(f"{min(unknown)} is none of {', '.join(Looking.model_fields)}.")
        return habits

    def as_model(self, model: Model) -> Model:
        """The model with this person's values."""
        if self.skill != 1:
            if "skill" not in model.ranges:
                raise ModelError(
                    f"The {model.name} model has no skill in which people could differ. Use the serial model."
                )
            model = model.with_settings(skill=self.skill * model.settings["skill"])
        return eyes_of(model, self.habits) if model.chooses_gaze else model


class Origin(NamedTuple):
    """What made a trial's clicks. It is the planted truth about when each target was lost."""

    model: Model
    gaze_deg: FloatArray | None
    """None if the model looked for itself."""
    seed: int
    """With this gaze and seed, one run of the model's `track` is the observer's own."""
    lapse_s: float = np.inf
    """When that run was given up for random objects."""


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What an observer did on one trial."""

    gaze_deg: FloatArray
    """(frames, 2)."""
    selected: IntArray
    """(targets,): the objects clicked."""
    in_order: IntArray
    """The same objects, with the one that is taken for the ith target in place i."""
    origin: Origin
    says_yes: bool = False
    """Whether any probed object would be called a target, by the model's lean to do so when unsure."""


def draw_observers(
    n: int, differences: Differences, seed: Seed, *, gaze_spread: float = 1.0, max_lapse_rate: float = 0.6
) -> list[Observer]:
    """A cohort whose accuracy differs for a known reason. Its first members do not depend on `n`.

    gaze: habits of looking differ as real people's do. No lapses.
    lapses: one strategy, which neither causes nor follows errors; lapse rates go from 0 to `max_lapse_rate`.
    gaze-follows-lapses: the same, but gaze goes to the wrong objects after a swap or a lapse.
    both: habits and lapse rates differ independently, and gaze follows lapses.
    skill: one strategy and no lapses, but the model's `skill` differs.

    `gaze_spread` narrows the range of habits, from all of it (1) to the middle ones alone (0).
    """
    if differences not in get_args(Differences):
        raise ModelError(f"differences is {differences!r}. Choose from {', '.join(get_args(Differences))}.")
    if not (0 <= gaze_spread <= 1 and 0 <= max_lapse_rate <= 1):
        raise ModelError("gaze_spread and max_lapse_rate are shares. Give values from 0 to 1.")
    shares = np.random.default_rng(seed).random((n, 3 + len(HABITS)))
    # Even spreads with an SD of 1. Unlike normal ones they give nobody a value far beyond any real person's.
    scores = np.sqrt(12) * (shares[:, 1:] - 0.5)
    return [
        Observer(
            skill=np.exp(SKILL_LOG_SD * skill) if differences == "skill" else 1,
            habits=habits_at(gaze_spread * worth, gaze_spread * np.array(quirks))
            if differences in ("gaze", "both")
            else {},
            lapse_rate=0 if differences in ("gaze", "skill") else max_lapse_rate * lapsing,
            gaze_follows_lapses=differences in ("gaze-follows-lapses", "both"),
            gaze_matters=differences not in ("lapses", "gaze-follows-lapses"),
        )
        for lapsing, (skill, worth, *quirks) in zip(shares[:, 0], scores, strict=True)
    ]


def perform(
    stimulus: Stimulus,
    observers: Sequence[Observer],
    parameters: Model,
    seeds: Sequence[Seed],
    *,
    path_deg: ArrayLike | None = None,
) -> list[Behaviour]:
    """Each observer does the trial once. What one does depends on their own seed, and on nobody else.

    A model that cannot look for itself answers with the gaze of the serial model.
    path_deg is where they are told to look: a point (2,), or a cue on each frame (frames, 2). None: anywhere.
    """
    if len(seeds) != len(observers):
        raise ModelError(f"There are {len(observers)} observers and {len(seeds)} seeds. Give one seed each.")
    path = None
    if path_deg is not None:
        if np.shape(path_deg) not in ((2,), shape := (len(stimulus.time_s), 2)):
            raise ModelError(f"path_deg has shape {np.shape(path_deg)}. Give one point, or shape {shape}.")
        [path] = checked_gazes(stimulus, np.broadcast_to(path_deg, shape))
    return [
        _perform(stimulus, observer, parameters, path, np.random.default_rng(seed))
        for observer, seed in zip(observers, seeds, strict=True)
    ]


def _perform(
    stimulus: Stimulus,
    observer: Observer,
    model: Model,
    path_deg: FloatArray | None,
    rng: np.random.Generator,
) -> Behaviour:
    model = observer.as_model(model)
    eyes = model if model.chooses_gaze else eyes_of(model, observer.habits)

    def new_seed() -> int:  # It keeps a later simulation from replaying the very noise that made the clicks.
        return int(rng.integers(2**63))

    def look() -> FloatArray:
        if path_deg is None:
            return own_gaze(eyes, stimulus, new_seed())
        return obey(stimulus, path_deg, observer.path_lag_s, observer.path_error_deg, rng)

    origin = Origin(model, None if path_deg is None and model.chooses_gaze else look(), new_seed())
    shows_errors = observer.gaze_follows_lapses and path_deg is None
    watches = shows_errors and not observer.gaze_matters
    run = track(stimulus, origin.gaze_deg, model, runs=1, seed=origin.seed, beliefs=watches, threads=1)
    gaze_deg = origin.gaze_deg if run.gaze_deg is None else run.gaze_deg[0]
    assert gaze_deg is not None
    gaze_deg, in_order = np.array(gaze_deg if observer.gaze_matters else look(), float), run.chosen[0, 0]
    turns = _losses(stimulus, run, rng) if watches else []

    if rng.random() < observer.lapse_rate:
        in_order = blind_guess(stimulus, rng)
        frame = int(rng.integers(len(stimulus.time_s)))
        origin = origin._replace(lapse_s=float(stimulus.time_s[frame]))
        turns = [turn for turn in turns if turn[0] < frame] + [(frame, in_order)] * shows_errors
    for frame, objects in turns:
        if frame < len(gaze_deg) - 1:
            gaze_deg[frame:] = gaze_from(eyes, stimulus, frame, objects, new_seed())
    says_yes = run.says_yes is not None and bool(run.says_yes[0, 0]) and origin.lapse_s == np.inf
    return Behaviour(gaze_deg, np.sort(in_order).astype(int), in_order.astype(int), origin, says_yes)


def _losses(stimulus: Stimulus, run: Tracking, rng: np.random.Generator) -> list[tuple[int, IntArray]]:
    """For each target that a run missed, in order: the frame on which it was lost, and what was held then.

    Its place is taken by a nontarget that the run reports. Without beliefs, the moment is drawn at random.
    """
    chosen, held, turns = run.chosen[0, 0], stimulus.targets, []
    missed, wrong = np.setdiff1d(held, chosen), np.setdiff1d(chosen, held)
    frames: IntArray = rng.integers(len(stimulus.time_s), size=len(missed))
    if (beliefs := run.beliefs) is not None:
        on_target = (beliefs.assigned[0, 0, :, :, None] == missed).any(axis=1)
        frames = stimulus.frames_at(beliefs.time_s[::-1][on_target[::-1].argmax(axis=0)])
    for loss in frames.argsort():
        held = np.where(held == missed[loss], wrong[loss], held)
        turns.append((int(frames[loss]), held))
    return turns
