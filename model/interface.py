"""What every model offers to the tools. Only `track` is required; the rest have defaults."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from model.stimulus import FloatArray, IntArray, Stimulus, checked_gazes
from model.territories import within_territories
from model.tracking import Beliefs, Seed, Tracking
from model.user_code import UserCode

Ranges = Mapping[str, tuple[float, float]]
"""By parameter: the lowest and highest value that a fit may try."""


class Parameters(BaseModel):
    """Settings that cannot change and refuse unknown keys. A field's docstring is its comment in a study."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Embedding(NamedTuple):
    """How `Stimulus.appearance` is to be made."""

    network: str
    rate_hz: float
    least_share: float = 0
    """An object that is less visible than this needs no embedding."""
    optional: bool = False
    """Whether the model does without, where objects are not pictures or the network is not installed."""


class Shortcut(NamedTuple):
    """Parameters whose effect follows by algebra from simulations without them. That makes a fit quicker."""

    off: Mapping[str, float | None]
    """By parameter: the value at which it does nothing."""
    through: Mapping[str, str]
    """Those that act by changing a simulated parameter, and that one."""
    unfold: Callable[..., tuple[dict[str, FloatArray], FloatArray, FloatArray]]
    """From values, load, objects and duration: the values to simulate, a and b. The arrays broadcast.

    An object is reported with probability a + b h, where h is the probability in that simulation.
    """


class Runs(Protocol):
    """Runs of one trial that have come as far as some step, and can go on from there under any gaze."""

    @property
    def held(self) -> IntArray:
        """(gazes, runs, targets): the object that each filter follows, or -1 for none."""

    def advance(self, gaze_deg: FloatArray) -> Self:
        """The runs after each of the gazes (gazes, steps, 2). These runs are left as they are."""

    def first(self, runs: int) -> Self:
        """The first few runs alone."""


class Stepper(Protocol):
    """A model on one trial, step by step. Step 0 is the start, and takes no gaze."""

    @property
    def time_s(self) -> FloatArray:
        """(steps,)."""

    @property
    def gaze_frames(self) -> IntArray:
        """(steps,): the frame whose gaze applies at each step."""

    def begin(self, seed: int, runs: int, *target_sets: IntArray) -> list[Runs]:
        """Step 0 on the same noise, for each set of objects that is to be followed."""


_ONE_AT_A_TIME = threading.RLock()


def _obeying(track: Callable[..., Tracking]) -> Callable[..., Tracking]:
    @functools.wraps(track)
    def obeyed(model: "Model", stimulus: Stimulus, gaze_deg: ArrayLike, **options: Any) -> Tracking:

        with nullcontext() if model.runs_in_threads else _ONE_AT_A_TIME:
            each = [track(model, *view, **options) for view in views_of(stimulus, gaze_deg)]
        return joined(each, stimulus, options.get("seed", 0))

    return obeyed


class Model(Parameters):
    """A model of tracking, with the values of its parameters. `model.registry` names the built-in ones.

    A subclass imports compiled code inside its methods, so that reading a study file does not load Numba.
    """

    kind: str
    """Tells the subclasses apart in a stored model."""
    variant: str

    def __init_subclass__(cls, **options: Any) -> None:
        """Every `track` is wrapped, so that however it is called, it obeys all that its stimulus says."""
        super().__init_subclass__(**options)
        if "track" in vars(cls):
            cls.track = _obeying(cls.track)  # type: ignore[method-assign]

    @property
    def name(self) -> str:
        """What tables and messages call it."""
        return self.variant

    def track(
        self,
        stimulus: Stimulus,
        gaze_deg: ArrayLike,
        *,
        runs: int = 100,
        seed: Seed = 0,
        beliefs: bool = False,
        threads: int | None = None,
    ) -> Tracking:
        """Do one trial `runs` times under each gaze: (frames, 2), or (gazes, frames, 2).

        All gazes meet the same noise, and a result does not depend on the other gazes or on `threads`.
        The model uses no position of a hidden object. A model that has no beliefs ignores `beliefs`.
        """
        raise NotImplementedError

    @property
    def runs_in_threads(self) -> bool:
        """Whether `track` keeps no state, so that several threads may be in it at once. Else they queue."""
        return False

    @property
    def default_runs(self) -> int:
        """Runs for each trial and gaze in a report, a fit or a plan. Slow models ask for fewer."""
        return 100

    @property
    def is_quick(self) -> bool:
        """Whether it is compiled and takes many gazes at once, so that tools can ask much of it."""
        return self.default_runs >= 100

    @property
    def embedding(self) -> Embedding | None:
        """Set by a model that needs the objects' appearance."""
        return None

    def embeds(self, *, pictures: bool) -> bool:
        """Whether it asks for the appearance of objects that are, or are not, pictures."""
        return self.embedding is not None and (pictures or not self.embedding.optional)

    @property
    def needs_trial_set(self) -> bool:
        """Whether paths alone will not do, because it needs the arena, sizes or pictures."""
        return self.embeds(pictures=False)

    @property
    def for_identical_objects(self) -> Self:
        """The same model for scenes in which all objects look alike, where it needs no embedding."""
        return self

    @property
    def chooses_gaze(self) -> bool:
        """Whether `track` takes None for the gaze. It then looks for itself, and returns its `gaze_deg`."""
        return False

    @property
    def fitted_to(self) -> tuple[str, ...]:
        """The findings and data folders, by name, that it was fitted to or designed on."""
        return ()

    def stepper(self, stimulus: Stimulus) -> Stepper | None:
        """Offered by a model that can go back to a step. The ideal gaze is then quicker and better.

        It takes no account of a mask, which depends on gaze: give it `stimulus.with_gaze(gaze)`.
        """
        return None

    @property
    def ranges(self) -> Ranges:
        """What a fit may vary."""
        return {}

    @property
    def candidates(self) -> Mapping[str, tuple[str, ...]]:
        """The sets of parameters that a fit tries, besides none at all."""
        return {"fitted": tuple(self.ranges)}

    @property
    def shortcut(self) -> Shortcut | None:
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each parameter."""
        return self.model_dump(exclude={"kind"})

    def with_settings(self, **changes: Any) -> Self:
        """The same model with other values, which are checked."""
        return self.model_validate(self.model_dump() | changes)

    @property
    def description(self) -> str:
        """The subject of a sentence in a methods text, as in "The model of Smith (2020)"."""
        return f"The model “{self.name}”"

    @property
    def summary(self) -> str:
        """One sentence on how it tracks, for a reader who is new to the field."""
        return f"It is “{self.name}”, which the methods describe."

    @property
    def departures(self) -> dict[str, Any]:
        """The settings that a methods text must state, because `description` does not imply them."""
        return self.model_dump(exclude_defaults=True, exclude={"variant"})

    @property
    def method_notes(self) -> list[str]:
        """Further sentences for a methods text. "[add: ...]" marks what only the user knows."""
        return []

    @property
    def caveats(self) -> list[str]:
        """What its user is told on naming it, and what every report made with it tells the reader."""
        return []

    @property
    def code(self) -> UserCode | None:
        """The user's file, if it comes from one."""
        return None

    def with_paths_from(self, folder: Path) -> Self:
        """The same model, with the files that it names taken to lie in this folder."""
        return self

    @property
    def cache_key(self) -> str | None:
        """Equal for models that give equal results. None where that cannot be known: nothing is cached."""
        return type(self).__name__ + self.model_dump_json()


def views_of(stimulus: Stimulus, gaze_deg: ArrayLike) -> list[tuple[Stimulus, ArrayLike]]:
    """Stimuli without a mask, each with its gazes. A model that chooses its own gaze is left the mask."""
    if stimulus.mask is None or gaze_deg is None:
        return [(stimulus, gaze_deg)]
    return [(stimulus.with_gaze(gaze), gaze) for gaze in checked_gazes(stimulus, gaze_deg)]


def joined(each: Sequence[Tracking], stimulus: Stimulus, seed: Seed) -> Tracking:
    """The trackings of those views as one, with every answer inside its target's territory."""
    if len(each) == 1 and (stimulus.territory is None or not np.count_nonzero(stimulus.territory)):
        return each[0]
    chosen = np.concatenate([tracking.chosen for tracking in each])
    whole = replace(each[0], chosen=within_territories(chosen, stimulus, seed))
    if whole.says_yes is not None:
        whole = replace(whole, says_yes=np.concatenate([np.asarray(tracking.says_yes) for tracking in each]))
    if whole.beliefs is None or len(each) == 1:
        return whole
    fields = ("xy_deg", "sd_deg", "assigned")
    parts = (np.concatenate([getattr(tracking.beliefs, name) for tracking in each]) for name in fields)
    return replace(whole, beliefs=Beliefs(whole.beliefs.time_s, *parts))
