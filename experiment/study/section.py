"""What every part of a study file is built on: its base class, and the forms of its values."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, BeforeValidator

from calibration.section import Section as Section

COLOUR = r"^#[0-9a-fA-F]{6}$"
FACTOR_NAME = r"^[a-z][a-z0-9_]{0,39}$"
LEVEL_NAME = r"^\w[\w .-]{0,39}$"
ANSWER_KEY = r"^([abd-oq-z]|left|right|up|down)$"

OneOrMore = BeforeValidator(lambda stated: stated if isinstance(stated, list | tuple | None) else [stated])
"""For a list whose only item may be typed without the brackets."""


def with_text(value: Any, change: Callable[[str, tuple[str, ...]], str], place: tuple[str, ...] = ()) -> Any:
    """Settings with each text changed, at any depth. `change` also gets the keys that lead to the text."""
    if isinstance(value, BaseModel):
        changed = {key: new for key, old in value if (new := with_text(old, change, (*place, key))) != old}
        return value.model_copy(update=changed) if changed else value
    if isinstance(value, dict):
        return {key: with_text(item, change, (*place, key)) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_text(item, change, (*place, str(i))) for i, item in enumerate(value))
    return change(value, place) if isinstance(value, str) else value
