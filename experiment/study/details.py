"""What a study asks about each participant, such as their age."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from experiment.study.errors import StudyError
from experiment.study.factors import GROUP, FactorName

MAX_ANSWER_SIGNS = 500
_TAKEN = ("participant", "participant_id", "source_id", "data_kind", GROUP)


def _is_free(name: str) -> str:
    if name in _TAKEN:
        raise ValueError(f"exports have a column {name} already. Choose another name.")
    return name


Choice = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)]
Kind = Literal["number", "text"] | Annotated[tuple[Choice, ...], Field(min_length=2)]
_IN_ANY_CASE = BeforeValidator(lambda kind: kind.lower() if isinstance(kind, str) else kind)
Details = dict[Annotated[FactorName, AfterValidator(_is_free)], Annotated[Kind, _IN_ANY_CASE]]


def checked_answers(asked: Mapping[str, Kind], typed: Mapping[str, str]) -> dict[str, str]:
    """The answers as they are stored. Anyone may decline, so an empty one is left out."""
    answers = {}
    for name, text in ((name.strip().lower(), text.strip()) for name, text in typed.items()):
        if name not in asked:
            remedy = f"It asks for {', '.join(asked)}." if asked else "Add it under `details:` in the study."
            raise StudyError(f"The study does not ask for {name!r}. {remedy}")
        if text:
            answers[name] = _checked(name, asked[name], text)
    return answers


def _checked(name: str, kind: Kind, text: str) -> str:
    if len(text) > MAX_ANSWER_SIGNS or not text.isprintable():
        raise StudyError(f"Give {name} on one line, in at most {MAX_ANSWER_SIGNS} characters.")
    if kind == "text":
        return text
    if kind == "number":
        if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+|,[0-9]{1,2})?", text):
            return text.replace(",", ".")
        raise StudyError(f"{text!r} is not a number. Give {name} like 23 or -1.5, or leave it empty.")
    if choice := next((choice for choice in kind if choice.casefold() == text.casefold()), None):
        return choice
    raise StudyError(f"{name} cannot be {text!r}. Choose from {', '.join(kind)}, or leave it empty.")
