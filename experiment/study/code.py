"""Code runs only when the user names it. A file of code that data name is marked, and never loaded.

The mark is part of the setting's text, so it survives every copy. It spoils the file's extension, so a
loader that forgets `named` still finds no such file.
"""

from pathlib import PurePath
from typing import TypeVar

from pydantic import BaseModel

from experiment.study.errors import StudyError
from experiment.study.section import with_text

Settings = TypeVar("Settings", bound=BaseModel)

CODE_SUFFIXES = (".py", ".pt2")
"""Every kind of file that motgaze can run."""
_MARK = " (named by the data)"


def from_data(settings: Settings) -> Settings:
    """Settings that came with data, with a mark on each file of code, at any depth."""
    return with_text(
        settings, lambda text, _: text + _MARK if PurePath(text).suffix.lower() in CODE_SUFFIXES else text
    )


def unmarked(settings: Settings) -> Settings:
    """The settings as they were stored: to write or compare them, or because the user has named them."""
    return with_text(settings, lambda text, _: text.removesuffix(_MARK))


def named(file: str, how: str) -> str:
    """A file that is about to be run, unless only data name it. `how` tells the user how to name it."""
    if file.endswith(_MARK):
        raise StudyError(
            f"{file.removesuffix(_MARK)}: the data name this file, which can run code, so it is not loaded.\n"
            f"If you trust it, name it yourself: {how}"
        )
    return file
