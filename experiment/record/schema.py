"""What is stored about a session, a trial and an event. docs/reference/records.md describes the files."""

import hashlib
from datetime import datetime
from itertools import groupby
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from calibration.gate import Validation
from calibration.rig import Rig
from calibration.screen import Screen
from experiment.study.factors import VISIT
from experiment.study.responses import Answer
from experiment.study.schema import Study
from experiment.study.staircase import Staircase
from experiment.study.task import Dot

GazeKind = Literal["eyelink", "lsl", "mouse", "simulated"]
EYE_TRACKERS: frozenset[GazeKind] = frozenset({"eyelink", "lsl"})
"""The kinds of gaze that are real data."""
PRACTICE_BLOCK = 0


def block_name(number: object) -> str:
    """What the operator calls a block, at the start of a sentence."""
    return "The practice" if number == PRACTICE_BLOCK else f"Block {number}"


def now() -> datetime:
    """The local time, with its offset from UTC."""
    return datetime.now().astimezone()


class Stored(BaseModel):
    """A part of the record."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Assignment(Stored):
    """A participant's place in the counterbalancing."""

    group: str = ""
    order: int = 0
    """Their row of the Latin square of blocked conditions."""
    rotation: int = 0
    """Decides which scenes go with which condition."""


class Planned(Stored):
    """One trial of a session's plan."""

    index: int
    """Its place in the plan, from 0."""
    block: int
    """Counts from 1, through all visits. All practice is block 0."""
    scene: str
    """A scene of the trial set. With a staircase, a new scene like it is made at the staircase's speed."""
    levels: dict[str, str] = {}
    """Its level of each of the study's own factors."""
    staircase: str | None = None
    """The staircase that sets its speed."""
    adapts: bool = False
    """Whether its answer moves that staircase. If not, it runs at the staircase's threshold."""
    probe_target: bool | None = None
    """In probe_one, whether the probed object is a target."""

    @property
    def visit(self) -> str:
        return self.levels.get(VISIT, "")


class SessionInfo(Stored):
    """Written once, before the first trial. It holds for all of a participant's visits."""

    format_version: Literal[1, 2, 3] = 3
    """Format 1 listed scenes in place of a plan. Formats 1 and 2 also probed regions without a target."""
    participant: str
    """The id as first typed. `Session.participant` has any correction."""
    gaze: GazeKind
    """Where gaze came from: eyelink, lsl, mouse or simulated."""
    rehearsal: bool
    """Whether `--trials` cut the session short."""
    started: datetime = Field(default_factory=now)
    """The local time."""
    versions: dict[str, str]
    """The software's versions."""
    seed: int
    """Fixes this person's trial order, and a simulated participant's behaviour."""
    trial_set_hash: str
    """The fingerprint of the scenes."""
    assignment: Assignment = Assignment()
    """The person's `group`, their `order` of blocked conditions, and the `rotation` of scenes."""
    staircases: dict[str, Staircase] = {}
    """Each staircase's settings. Its state is worked out from its trials."""
    plan: tuple[Planned, ...]
    """Every trial to be shown."""
    screen: Screen
    """The screen's measurements."""
    px_per_deg: float
    """Pixels in a degree."""
    rig: Rig | None
    """Every setting of the rig."""
    study: Study
    """Every setting of the study."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        match stored:
            case {"format_version": 1, "practice": list(practice), "blocks": list(blocks), **others}:
                scenes = [
                    (n, s) for n, block in enumerate([practice, *blocks]) for s in np.ravel(block).tolist()
                ]
                plan = [{"index": i, "block": block, "scene": s} for i, (block, s) in enumerate(scenes)]
                return {**others, "format_version": 1, "plan": plan}
        return stored

    @model_validator(mode="after")
    def _plan_is_whole(self) -> Self:
        known = {None, *self.staircases}
        if any(p.index != index or p.staircase not in known for index, p in enumerate(self.plan)):
            raise ValueError("the plan lacks a trial or a staircase")
        names = list(self.staircases)
        if any(s.follows not in (None, *names[:n]) for n, s in enumerate(self.staircases.values())):
            raise ValueError("a staircase follows one that does not come before it")
        return self

    @property
    def real_gaze(self) -> bool:
        return self.gaze in EYE_TRACKERS

    @property
    def probes_anywhere(self) -> bool:
        """Whether uncued rings and regions are probed too. A session keeps its rule to its end."""
        return self.format_version < 3

    @property
    def display_lag_s(self) -> float:
        """How long after its flip a frame was seen. A simulated participant needs no light."""
        return self.rig.display_lag_ms / 1000 if self.rig and self.gaze != "simulated" else 0.0

    @property
    def practice(self) -> tuple[str, ...]:
        """The scenes for practice, in order."""
        return tuple(planned.scene for planned in self.plan if planned.block == PRACTICE_BLOCK)

    @property
    def blocks(self) -> tuple[tuple[str, ...], ...]:
        """The scenes of each block, in order."""
        blocks = groupby(self.plan, lambda planned: planned.block)
        return tuple(tuple(p.scene for p in block) for number, block in blocks if number != PRACTICE_BLOCK)

    def index_of(self, block: object, scene: object) -> int | None:
        """A trial's place in the plan, for format 1, in which a block had each scene once."""
        return next((p.index for p in self.plan if p.scene == scene and p.block == block), None)

    @property
    def key(self) -> str:
        """The same for every copy of this session, and for no other session."""
        return hashlib.sha256(f"{self.started.isoformat()} {self.participant}".encode()).hexdigest()[:16]


class Click(Stored):
    """One click during the response."""

    time_s: float
    x_deg: float
    y_deg: float
    object: int | None
    """The index of the object that it picked, if any."""
    marked: bool
    """Whether that object was marked after the click."""


class ShownDot(Stored):
    """A probe dot as it was shown."""

    dot: Dot
    time_s: float
    """The flip on which it appeared."""
    flips: int
    """How many flips showed it."""
    response_time_s: float | None
    """From that flip to the press that reported it. None: it was missed."""


class TrialRecord(Stored):
    """One finished showing of a scene. Times are seconds from the first flip of the motion."""

    trial: int
    """Counts from 1, separately for practice."""
    block: int
    """Counts from 1. Practice is block 0."""
    scene: str
    """The scene's id."""
    planned: int | None = None
    """Its index in the plan. Format 1 did not store it, and `Session.trials` fills it in."""
    speed: float | None = None
    """What a staircase chose, in its unit. The scene is then in the session's `scenes` folder."""
    session: str = ""
    """The session's key, set on saving. Empty in trials that motgaze 0.2 stored."""
    tag: str = ""
    """Names this showing in the eye tracker's messages."""
    selected: tuple[int, ...]
    """Indices of the objects that were reported as targets. In identify, in the order of their labels."""
    probed: int | None = None
    """The object that the question was about, if it was about one."""
    said_target: bool | None = None
    """In probe_one, the answer."""
    clicked_deg: tuple[float, float] | None = None
    """In locate, the answer."""
    n_correct: int
    """How many answers were right. In identify a target counts only under its own label."""
    dots: tuple[ShownDot, ...] = ()
    """Each probe dot's place, time and response time."""
    false_alarms_s: tuple[float, ...] = ()
    """Presses that reported no probe dot."""
    response_time_s: float | None = None
    """From the response screen to the confirmation."""
    clicks: tuple[Click, ...] = ()
    """Each click's time, place and object, and whether it marked that object."""
    repeated: bool = False
    """The participant had seen this scene, or part of it, before."""
    fixation_broken: bool = False
    """Whether gaze left the cross."""
    compliance: float | None = None
    """In fixed and guided viewing, the share of the motion's valid gaze that was near the cross."""
    mask_deg: tuple[tuple[float, float] | None, ...] = ()
    """The centre of the window or scotoma at each flip of the motion. None: lost gaze hid all."""
    requeued: bool = False
    """This showing does not count: the scene comes again at the end of its block."""
    attempt: int = 1
    """Rises each time the operator has its block redone. Only one attempt of a block counts."""
    dropped_frames: int = 0
    """How many frames the display missed."""
    validation: Validation | None = None
    """The calibration that was in force."""
    recording: str | None = None
    """The eye tracker's file that holds this trial, in the session's `recordings` folder."""
    still_flip_time_s: tuple[float, ...] = ()
    """When each frame before the cue appeared."""
    cue_flip_time_s: tuple[float, ...] = ()
    """When each frame of the cue appeared."""
    flip_time_s: tuple[float, ...]
    """When each frame of the motion appeared, in seconds from the first."""
    scene_time_s: tuple[float, ...]
    """The moment of the scene that each of those frames showed."""

    @model_validator(mode="after")
    def _each_flip_showed_something(self) -> Self:
        if not self.flip_time_s or len(self.flip_time_s) != len(self.scene_time_s):
            raise ValueError("flip_time_s and scene_time_s must be equally long, and not empty")
        return self

    @property
    def answer(self) -> Answer:
        return Answer(self.selected, self.said_target, self.clicked_deg)

    @property
    def asked(self) -> int:
        """How many answers were given: one for each target, one for a probed object, or none."""
        return len(self.selected) if self.probed is None else 1


class Event(Stored):
    """A line of a log: a start, a calibration, an override, a fault, a corrected id."""

    time: datetime = Field(default_factory=now)
    kind: str
    details: dict[str, JsonValue] = {}
