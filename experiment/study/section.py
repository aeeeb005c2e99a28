"""The base of every part of a study file that this package defines."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Settings that cannot change and refuse unknown keys. A field's docstring is its comment in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
