"""A plain `track` function as a model: from a user's file, from Python, or from a built-in module."""

import functools
import importlib
import inspect
import math
import numbers
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from model.blind_trial import LIMIT, blind_result
from model.errors import ModelError
from model.interface import Model, Ranges
from model.stimulus import IntArray, Stimulus, checked_gazes
from model.tracking import Seed, Tracking, check_request
from model.user_code import UserCode, blamed_on, place_of, read_code

SIGNATURE = "def track(stimulus, gaze_deg, runs, rng, *, your_parameter=1.0)"


class FunctionModel(Model):
    """A function with the `SIGNATURE`. Beside it may stand `RANGES`, `RUNS`, `DESCRIPTION`, `FITTED_TO`."""

    kind: Literal["function"] = "function"
    variant: str
    """Its name."""
    values: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments that replace the function's defaults."""
    source: Any = Field(exclude=True, repr=False)
    """A built-in module's name, a `UserCode`, or the function itself."""

    @property
    def function(self) -> Callable[..., Any]:
        if isinstance(self.source, str):
            return importlib.import_module(self.source).track
        return self.code.module.track if self.code else self.source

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
        gazes, function, load = checked_gazes(stimulus, gaze_deg), self.function, len(stimulus.targets)
        check_request(
            gazes=len(gazes), runs=runs, steps=0, targets=load, seed=seed, beliefs=False, threads=threads
        )
        chosen = np.empty((len(gazes), runs, load), np.int8)
        for index, gaze in enumerate(gazes):
            # Each call has its own copies, so that a model that writes into them spoils nothing.
            given = stimulus.as_seen(), gaze.astype(float), runs, np.random.default_rng(seed)
            with blamed_on(function, self.values):
                answer = function(*given, **self.values)
            chosen[index] = _checked(answer, function, runs, stimulus)
        return Tracking(chosen, stimulus.is_target, self, seed)

    @property
    def default_runs(self) -> int:
        return self._beside("RUNS", super().default_runs)

    @property
    def runs_in_threads(self) -> bool:
        return isinstance(self.source, str)

    @property
    def is_quick(self) -> bool:
        return False

    @property
    def code(self) -> UserCode | None:
        return self.source if isinstance(self.source, UserCode) else None

    @property
    def ranges(self) -> Ranges:
        return {name: (float(low), float(high)) for name, (low, high) in self._beside("RANGES", {}).items()}

    @property
    def settings(self) -> dict[str, Any]:
        own = list(inspect.signature(self.function).parameters.values())[4:]
        return {p.name: p.default for p in own if p.default is not p.empty} | self.values

    def with_settings(self, **changes: Any) -> Self:
        if unknown := sorted(changes.keys() - self.settings.keys()):
            raise ModelError(
                f"{place_of(self.function)}: the model has no parameter {unknown[0]}. "
                f"It has: {', '.join(self.settings) or 'none'}."
            )
        finite = (isinstance(value, numbers.Real) and math.isfinite(value) for value in changes.values())
        if isinstance(self.source, str) and not all(finite):
            raise ModelError(f"The {self.name} model cannot take {changes}. Give finite numbers.")
        return self.model_copy(update={"values": self.values | changes})

    @property
    def description(self) -> str:
        return str(self._beside("DESCRIPTION", f"The model “{self.name}” [add: how it works]"))

    @property
    def fitted_to(self) -> tuple[str, ...]:
        names = self._beside("FITTED_TO", ())
        return (names,) if isinstance(names, str) else tuple(map(str, names))

    @property
    def departures(self) -> dict[str, Any]:
        return self.settings

    @property
    def caveats(self) -> list[str]:
        if isinstance(self.source, str):
            return []
        place, caveats = place_of(self.function), []
        accuracy, repeats = blind_result(self)
        if accuracy > LIMIT:
            caveats.append(
                f"{place}: this model knows more than a person can see. In a trial where targets change "
                f"places unseen it found {accuracy:.0%} of them, and only 50% can be found. So it tells "
                "objects apart by their index. Use stimulus.targets on the first frame alone, and find a "
                "hidden object again by where it comes out."
            )
        if not repeats:
            caveats.append(
                f"{place}: this model answered differently when it was given the same trial and seed again, "
                "so its results cannot be repeated. Draw all random numbers from rng, and carry nothing over "
                "from one call to the next."
            )
        return caveats

    @property
    def cache_key(self) -> str | None:
        if isinstance(self.source, str):
            return super().cache_key
        # A function in memory may depend on anything.
        return self.code.cache_key(self.values) if self.code else None

    def _beside(self, name: str, default: Any) -> Any:
        if self.code:
            return getattr(self.code.module, name, default)
        if hasattr(function := self.function, name):
            return getattr(function, name)
        while isinstance(function, functools.partial):
            function = function.func
        found = getattr(inspect.unwrap(function), "__globals__", {}).get(name, default)
        if name == "RANGES" and isinstance(found, dict):  # A script may hold several models.
            return {key: limits for key, limits in found.items() if key in self.settings}
        return found


def from_module(name: str, module: str) -> FunctionModel:
    """A built-in model. Its module is imported when it is first used."""
    return FunctionModel(variant=name, source=module)


def from_file(path: Path) -> FunctionModel:
    """Run a user's file, and take its `track`."""
    code = read_code(path)
    if not callable(getattr(code.module, "track", None)):
        raise ModelError(f"{path}: there is no function called track. Write one: {SIGNATURE}")
    return _sound(FunctionModel(variant=path.name, source=code))


def from_function(function: Callable[..., Any]) -> FunctionModel:
    """A function as a model. `RANGES` is looked for on the function, and then in its module."""
    return _sound(FunctionModel(variant=getattr(function, "__name__", "function"), source=function))


def _sound(model: FunctionModel) -> FunctionModel:
    """Refuse, before any work, what is wrong with how a model is declared."""
    place = place_of(model.function)
    try:
        inspect.signature(model.function).bind(*range(4))
    except TypeError as error:
        raise ModelError(
            f"{place}: track cannot be called ({error}). Give each parameter a default: {SIGNATURE}"
        ) from None
    if not (isinstance(model.default_runs, int) and model.default_runs >= 2):
        raise ModelError(f"{place}: RUNS is {model.default_runs!r}. Give a whole number from 2.")
    example = 'Write it like RANGES = {"noise_deg": (0.01, 1.0)}'
    try:
        ranges = model.ranges
    except (AttributeError, TypeError, ValueError):
        raise ModelError(f"{place}: RANGES does not give two numbers for each name. {example}") from None
    for name, (low, high) in ranges.items():
        if not isinstance(model.settings.get(name), numbers.Real):
            raise ModelError(
                f"{place}: RANGES names {name}, but track has no such parameter with a number as its "
                "default. Add it to track, or remove it from RANGES."
            )
        if not -math.inf < low < high < math.inf:
            raise ModelError(f"{place}: the range of {name} must rise, between finite numbers. {example}")
    return model


def _checked(answer: Any, function: Callable[..., Any], runs: int, stimulus: Stimulus) -> IntArray:
    """The answer as (runs, targets), if it is one."""
    load, objects = len(stimulus.targets), len(stimulus.is_target)
    try:
        chosen = np.asarray(answer)
    except ValueError:
        chosen = np.array(None)
    if answer is None:
        fault = "nothing"
    elif chosen.dtype.kind not in "iuf":
        fault = "True and False" if chosen.dtype == bool else "what is no array of numbers"
    elif chosen.shape != (runs, load):
        fault = f"shape {chosen.shape}"
    elif (wrong := (chosen != chosen.round()) | (chosen < 0) | (chosen >= objects)).any():
        fault = f"{chosen[wrong][0]:g} as an object"
    elif not np.diff(np.sort(chosen), axis=1).all():
        fault = "the same object twice in one run"
    else:
        return chosen
    raise ModelError(
        f"{place_of(function)}: track returned {fault}. It must return shape ({runs} runs, {load} targets): "
        f"in each run, {load} different object indices from 0 to {objects - 1}. Guess for a lost target."
    )
