"""The base of every part of a study file that this package defines."""

from pydantic import BaseModel, ConfigDict

COLOUR = r"^#[0-9a-fA-F]{6}$"
FACTOR_NAME = r"^[a-z][a-z0-9_]{0,39}$"
LEVEL_NAME = r"^\w[\w .-]{0,39}$"
ANSWER_KEY = r"^([abd-oq-z]|left|right|up|down)$"


class Section(BaseModel):
    """Settings that cannot change and refuse unknown keys. A field's docstring is its comment in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
