"""What every kind of SOURCE gives an analysis: its scenes, and each participant's trials as recorded."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self

import numpy as np

from analysis.errors import AnalysisError
from analysis.layout import StatedLayout
from analysis.reading.protocols import Protocol
from calibration.frames import FrameGaze
from calibration.trace import GazeTrace
from experiment.record.session import Session
from experiment.study.schema import Study
from stimuli.progress import progress
from stimuli.reading.text import some_of
from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import TrialSet

FALSE_ALARM = "false_alarm"
DOT_KINDS = ("target", "nontarget", "background", FALSE_ALARM)


class ProbeDot(NamedTuple):
    """A dot that flashed during the motion, or a press that reported none."""

    time_s: float
    kind: str
    """One of `DOT_KINDS`."""
    object: str = ""
    """The id of the object that it moved with, if any."""
    x_deg: float = np.nan
    y_deg: float = np.nan
    duration_s: float = np.nan
    response_time_s: float = np.nan
    """NaN for a dot that was missed."""


class RawTrial(NamedTuple):
    """One showing of a scene, before its gaze is reduced to frames."""

    participant: str
    trial: str
    scene: Scene
    selected: tuple[int, ...] | None
    """Indices of the objects that were clicked, where known. In identify, in the order of labels."""
    n_correct: int | None
    """The right answers to its question."""
    trace: GazeTrace | None
    frame_time_s: FloatArray
    """When each of the scene's frames was really on the screen."""
    factors: Mapping[str, object]
    facts: Mapping[str, object]
    """Those of `columns.FACTS` that are known."""
    live_gaze: Callable[[], GazeTrace | None] = lambda: None
    """Reads the samples that were saved with the trial, for a trace that was read without its own."""
    dots: tuple[ProbeDot, ...] = ()
    paths_deg: Mapping[str, FloatArray] = MappingProxyType({})
    """Those of `PATHS` that it had: (frames, 2), NaN where lost gaze hid all objects."""
    own_set: TrialSet | None = None
    """The set of a scene that a staircase made for this trial, and that the source's set therefore lacks."""


class TrialGaze(NamedTuple):
    """All that a cohort takes from one trial's samples."""

    frames: FrameGaze | None
    facts: dict[str, object]
    quality: dict[str, object]


@dataclass(frozen=True, eq=False)
class Source:
    """An opened folder. Trials come one participant at a time, so raw gaze need not fit in memory."""

    path: Path
    study: Study | None
    scenes: dict[str, Scene]
    trial_set: TrialSet | None
    participants: list[str]
    trials_of: Callable[[str], Iterator[RawTrial]]
    notices: list[str]
    """What was left out or stood in for, and why. Reading trials adds to it."""
    sessions: dict[str, Session] = field(default_factory=dict)
    protocols: dict[str, Protocol] = field(default_factory=dict)
    """By participant, for sessions and their exports."""
    layout: StatedLayout = field(default_factory=StatedLayout)
    """What a file beside plain tables says of their design."""
    foreign: bool = False
    """Whether someone else chose its units and ids, which may then be wrong."""
    has_gaze: bool = True
    in_memory: bool = False
    """Whether it has read all its gaze already."""
    recorded: Mapping[str, Callable[..., Iterator[tuple[RawTrial, TrialGaze]]]] = field(default_factory=dict)
    """By participant with an eye tracker's files: `with_kept_gaze`, which still needs `reduce` and `name`."""

    def only(self, participant: str | None) -> Self:
        """A source that reads one person: the one named, or else the first."""
        if participant is not None and participant not in self.participants:
            raise AnalysisError(
                f"{self.path} has no participant {participant!r}. Choose from {some_of(self.participants)}."
            )
        return replace(self, participants=self.participants[:1] if participant is None else [participant])

    def trials(self, description: str) -> Iterator[RawTrial]:
        """Everyone's trials, with progress."""
        for participant in progress(self.participants, description):
            yield from self.trials_of(participant)


def shown_times(scene: Scene, flip_time_s: FloatArray, scene_time_s: FloatArray) -> FloatArray:
    """When each of a scene's frames appeared, from what each logged flip showed."""
    if np.array_equal(scene_time_s, scene.time_s):
        return scene.time_s + (flip_time_s - scene_time_s)
    shown_s, first = np.unique(scene_time_s, return_index=True)
    return scene.time_s + np.interp(scene.time_s, shown_s, flip_time_s[first] - shown_s)
