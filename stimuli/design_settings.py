"""The `design:` section of a study: what is shown, and which factors are crossed."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from stimuli.shapes import Point

BUILT_IN_PICTURES = "built-in"
MAX_OBJECTS = 64
MAX_DURATION_S = 600
MAX_SCENES = 5000
MAX_POSITIONS = 30_000_000  # frames × objects over all scenes; 480 MB, and 38 times the disc paper's set

BLANK_MARGIN_S = 0.5  # Motion that is seen before and after each blank.

Motion = Literal["linear", "complex", "turns", "orbit"]
Repeat = Literal["same", "mirrored", "flipped", "reversed"]
TargetRegions = Literal["even", "unilateral", "bilateral", "left", "right"]
BlankMotion = Literal["move", "pause", "rewind"]
Similarity = Literal["random", "same"]
Factors = dict[str, float | int | str]


class Settings(BaseModel):
    """Settings that cannot change and refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Look(Settings):
    """What the objects look like."""

    kind: Literal["discs", "pictures"] = "discs"
    """Identical discs, or a different cut-out picture for each object."""
    size_deg: float = Field(0.6, ge=0.05, le=30)
    """A disc's diameter, or a picture's longest side."""
    source: str = Field(BUILT_IN_PICTURES, min_length=1)
    """For pictures: built-in, a folder with one subfolder per category, or a COCO annotation file (.json)."""
    coco_images: str | None = None
    """The folder of photographs that a COCO annotation file describes; null is the file's own folder."""

    @model_validator(mode="after")
    def _pictures_are_shown(self) -> Self:
        if self.kind == "discs" and (self.source != BUILT_IN_PICTURES or self.coco_images):
            raise ValueError("pictures are named, but discs would be shown. Set kind to pictures.")
        return self

    @property
    def contact_distance_deg(self) -> float:
        """The least distance between centres at which two objects cannot overlap."""
        return self.size_deg if self.kind == "discs" else self.size_deg * math.sqrt(2)


_Interval = Annotated[float, Field(ge=0.1, le=MAX_DURATION_S)]
_Intervals = Annotated[tuple[_Interval, _Interval], AfterValidator(lambda pair: (min(pair), max(pair)))]


class Turning(Settings):
    """How complex motion curves (Peters et al. 2024, Appendix B), and how often `motion: turns` turns."""

    kappa: float = Field(100.0, ge=0.1, le=1e6)
    """Concentration of the von Mises turn per step, in radians. Higher is straighter."""
    mean_interval_steps: float = Field(10.0, ge=1, le=10_000)
    """Poisson mean of the number of steps for which one turn is kept."""
    step_rate_hz: float = Field(30.0, ge=1, le=1000)
    """Steps a second. It is apart from the frame rate, so that paths curve alike on every display."""
    interval_s: _Intervals = (0.3, 0.6)
    """For motion: turns, the shortest and the longest time for which an object keeps its heading."""


class Orbits(Settings):
    """The circles of `motion: orbit`. There is one of each radius around each centre."""

    radii_deg: tuple[Annotated[float, Field(ge=0.1, le=90)], ...] = Field(
        (2.5, 5.5, 9.5), min_length=1, max_length=32
    )
    """Several radii around one centre give concentric rings."""
    centres_deg: tuple[Point, ...] = Field(((0.0, 0.0),), min_length=1, max_length=32)
    """Each is [x, y]. Several centres with one radius give local groups, such as a pair in each quadrant."""
    objects_each: int = Field(3, ge=2, le=MAX_OBJECTS)
    """The number of objects on each orbit, evenly spaced."""
    reversal_interval_s: _Intervals | None = (1.2, 2.0)
    """The shortest and the longest time between an orbit's changes of direction; null is never."""

    @field_validator("radii_deg", mode="before")
    @classmethod
    def _one_radius_needs_no_list(cls, radii: object) -> object:
        return [radii] if isinstance(radii, int | float) else radii

    @property
    def circles(self) -> list[tuple[Point, float]]:
        """Each orbit's centre and radius."""
        return list(itertools.product(self.centres_deg, self.radii_deg))


@dataclass(frozen=True)
class Condition:
    """One level of each factor."""

    load: int
    speed_deg_s: float
    occlusion: float
    similarity: Similarity
    motion: Motion
    target_regions: TargetRegions = "even"
    blank_s: float = 0.0
    blank_motion: BlankMotion = "move"
    speed_rev_s: float | None = None


FACTOR_NAMES = (
    *("load", "speed_deg_s", "occlusion", "similarity", "motion"),
    *("target_regions", "blank_s", "blank_motion"),
)
_Side = Annotated[float, Field(ge=1, le=180)]


class DesignSettings(Settings):
    """The keys of a `Design`, each checked by itself, and what follows from them."""

    seed: int = Field(0, ge=0, lt=2**63)
    """The same seed and design give the same scenes."""
    arena_deg: tuple[_Side, _Side] = (40.4, 30.7)
    """Width and height of the area in which objects move."""
    duration_s: float = Field(10.0, ge=0.1, le=MAX_DURATION_S)
    """How long the objects move."""
    frame_rate_hz: float = Field(60.0, ge=10, le=1000)
    """Stored positions a second. Use the display's refresh rate."""
    scenes_per_condition: int = Field(5, ge=1, le=MAX_SCENES)
    """Scenes for each combination of the levels of the factors below."""
    practice_scenes: int = Field(4, ge=0, le=100)
    """Further scenes for practice only, from easy to hard. With trajectories, scenes_table names them."""
    load: tuple[Annotated[int, Field(ge=0, le=MAX_OBJECTS // 2)], ...] = (3, 4, 5, 6, 7, 8)
    """Factor: the number of targets. With 0, people just watch."""
    speed_deg_s: tuple[Annotated[float, Field(ge=0.1, le=200)], ...] = (2.8, 5.6, 8.4, 11.2)
    """Factor: the speed of every object."""
    occlusion: tuple[Annotated[float, Field(ge=0, le=0.9)], ...] = (0.0,)
    """Factor: the share of the arena behind the occluders, which are horizontal in half of the scenes."""
    occluders: int = Field(1, ge=1, le=32)
    """The number of parallel bars that this share is split over. The gaps beside them are all as wide."""
    similarity: tuple[Similarity, ...] = ("random",)
    """Factor, for pictures: each from a different category (random), or all from one (same)."""
    motion: tuple[Motion, ...] = ("linear",)
    """Factor: straight paths (linear), smooth random curves (complex), sudden random turns (turns), or
    circles (orbit)."""
    nontargets: int | None = Field(None, ge=1, lt=MAX_OBJECTS)
    """The number of nontargets; null is as many as there are targets."""
    total_objects: int | None = Field(None, ge=1, le=MAX_OBJECTS)
    """In place of nontargets: the number of objects, targets included and the same at every load."""
    collisions: Literal["bounce", "elastic", "none"] = "bounce"
    """Objects bounce and keep their speed (bounce), exchange momentum (elastic), or pass over (none)."""
    collision_distance_deg: float | None = Field(None, gt=0, le=90)
    """The distance between centres at which objects bounce; null is at contact."""
    objects: Look = Look()
    """What the objects look like."""
    turning: Turning = Turning()
    """How paths curve or turn."""
    orbits: Orbits = Orbits()
    """The circles of motion: orbit."""
    speed_rev_s: tuple[Annotated[float, Field(ge=0.01, le=20)], ...] = ()
    """Factor, for orbits, in place of speed_deg_s: revolutions a second, alike on every orbit."""
    regions: Literal["none", "hemifields", "quadrants"] = "none"
    """Confine an equal share of the objects to each half (left and right) or quarter of the arena."""
    region_gap_deg: float = Field(2.0, ge=0, le=90)
    """The width of the empty strip between regions."""
    target_regions: tuple[TargetRegions, ...] = ("even",)
    """Factor: targets are in all regions or orbits (even), on one side, or half on each side (bilateral)."""
    blank_s: tuple[Annotated[float, Field(ge=0, le=60)], ...] = (0.0,)
    """Factor: for how long all objects vanish, at a random moment."""
    blank_motion: tuple[BlankMotion, ...] = ("move",)
    """Factor: during a blank, objects go on (move), wait where they vanished (pause), or go back along
    their paths (rewind)."""
    blanks_per_scene: int = Field(1, ge=1, le=100)
    """How often the objects vanish in a scene with blanks."""
    repeats: tuple[Repeat, ...] = Field((), max_length=50)
    """Each entry shows every scene again: the same, mirrored left to right, flipped upside down, reversed."""
    trajectories: str | None = Field(None, min_length=1)
    """Your own motion: a trajectories table, or a file or folder of files from the R package motrack."""
    scenes_table: str | None = Field(None, min_length=1)
    """With trajectories: a table with the column scene, its factors, and practice (1 or 0) if you wish."""

    @field_validator(*FACTOR_NAMES, "speed_rev_s", "repeats", mode="before")
    @classmethod
    def _one_level_needs_no_list(cls, levels: object) -> object:
        return [levels] if isinstance(levels, str | int | float) else levels

    @field_validator(*FACTOR_NAMES, "speed_rev_s")
    @classmethod
    def _levels_differ(cls, levels: tuple[object, ...], info: ValidationInfo) -> tuple[object, ...]:
        if not levels and info.field_name != "speed_rev_s":
            raise ValueError("a factor needs at least one level.")
        if len(set(levels)) < len(levels):
            raise ValueError("a level is listed twice. For more scenes, raise scenes_per_condition.")
        return levels

    @property
    def n_frames(self) -> int:
        return round(self.duration_s * self.frame_rate_hz)

    @property
    def showings(self) -> int:
        """How often each scene is shown: once, and once more for each repeat."""
        return 1 + len(self.repeats)

    @property
    def n_scenes(self) -> int:
        """With repeats, and without practice. For trajectories only the trial set can tell."""
        return self.scenes_per_condition * math.prod(map(len, self._levels().values())) * self.showings

    @property
    def n_positions(self) -> float:
        objects = [self.n_objects(load) for load in self.load]
        mean_objects = sum(objects) / len(objects)
        return self.n_frames * (self.n_scenes * mean_objects + self.practice_scenes * max(objects))

    @property
    def blank_margin_frames(self) -> int:
        """Before and after each blank. A rewind needs a path to go back on, and time to make up for it."""
        rewound_s = max(self.blank_s) if "rewind" in self.blank_motion else 0
        return round(max(BLANK_MARGIN_S, rewound_s) * self.frame_rate_hz)

    @property
    def speed_name(self) -> str:
        """The setting that gives the speed, which is the one that a staircase varies."""
        return "speed_rev_s" if self.speed_rev_s else "speed_deg_s"

    @property
    def region_deg(self) -> Point:
        """The width and height in which one object moves."""
        width_deg, height_deg = self.arena_deg
        return (
            width_deg if self.regions == "none" else (width_deg - self.region_gap_deg) / 2,
            (height_deg - self.region_gap_deg) / 2 if self.regions == "quadrants" else height_deg,
        )

    @property
    def group_centres_deg(self) -> list[Point]:
        """The centre of each orbit or region; none if all objects share the arena."""
        if "orbit" in self.motion:
            return [centre for centre, _ in self.orbits.circles]
        x, y = ((whole - part) / 2 for whole, part in zip(self.arena_deg, self.region_deg, strict=True))
        rows = {"none": [], "hemifields": [0.0], "quadrants": [y, -y]}[self.regions]
        return [(side, row) for row in rows for side in (-x, x)]

    @property
    def groups_by_side(self) -> tuple[list[int], list[int]]:
        """The indices of the groups on the left and on the right, with mirror images at the same place."""
        centres = self.group_centres_deg
        order = sorted(range(len(centres)), key=lambda i: (centres[i][1], abs(centres[i][0])))
        return [i for i in order if centres[i][0] < 0], [i for i in order if centres[i][0] > 0]

    def territory(self, objects: int) -> list[int]:
        """Each object's orbit or region. They are numbered group by group."""
        return [index * len(self.group_centres_deg) // objects for index in range(objects)]

    def n_objects(self, load: int) -> int:
        if "orbit" in self.motion:
            return len(self.orbits.circles) * self.orbits.objects_each
        return self.total_objects or load + (self.nontargets or load)

    def _levels(self) -> dict[str, tuple[Any, ...]]:
        names = [self.speed_name if name == "speed_deg_s" else name for name in FACTOR_NAMES]
        return {name: getattr(self, name) for name in names}

    def conditions(self) -> list[Condition]:
        """Every combination of the factors' levels."""
        levels = self._levels()
        cells = [dict(zip(levels, cell, strict=True)) for cell in itertools.product(*levels.values())]
        if self.speed_rev_s:  # Analyses need degrees: the root mean square over the objects.
            radius_deg = math.hypot(*self.orbits.radii_deg) / math.sqrt(len(self.orbits.radii_deg))
            for cell in cells:
                cell["speed_deg_s"] = round(2 * math.pi * radius_deg * cell["speed_rev_s"], 2)
        return [Condition(**cell) for cell in cells]

    def factors(self, condition: Condition) -> Factors:
        """A condition's columns in tables: load, speed, and the other factors that this design uses."""
        unused = {
            "occlusion": self.occlusion == (0,),
            "similarity": self.objects.kind == "discs",
            "motion": self.motion == ("linear",),
            "target_regions": self.target_regions == ("even",),
            "blank_s": not any(self.blank_s),
            "blank_motion": not any(self.blank_s),
            "speed_rev_s": not self.speed_rev_s,
        }
        names = (*FACTOR_NAMES, "speed_rev_s")
        return {name: getattr(condition, name) for name in names if not unused.get(name)}
