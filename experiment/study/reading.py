"""Read a YAML file into validated settings, and say where and how to mend what is wrong."""

import difflib
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from experiment.study.errors import StudyError
from experiment.study.section import ANSWER_KEY, COLOUR, FACTOR_NAME, LEVEL_NAME

Settings = TypeVar("Settings", bound=BaseModel)
Place = tuple[str, ...]

MAX_FILE_BYTES = 200_000
MAX_DEPTH = 10

_KEYS_BELOW = "Put its keys on indented lines below it, with a space after each colon and no dash before."
_RULES = {
    "tuple_type": "Give a list in brackets, like [a, b].",
    "dict_type": _KEYS_BELOW,
    "int_parsing": "It must be a whole number.",
    "float_parsing": "It must be a valid number, with no unit or % sign.",
    COLOUR: 'Give a colour like "#808080", in straight quotes.',
    FACTOR_NAME: "A name starts with a letter, and has up to 40 of a to z, digits and _.",
    LEVEL_NAME: "A name has up to 40 letters, digits, spaces, dots and dashes.",
    ANSWER_KEY: "Give an arrow, such as left, or one letter other than the operator's c and p.",
}
"""Pydantic's faults and patterns, in a researcher's words."""
_SLIPS = {
    r"^'-?\d+,\d+'$": "Write decimals with a point.",
    r"^'.*([,;]|\d \d)": "Several values go in brackets, with commas between them.",
}


def read_settings(path: Path, schema: type[Settings]) -> Settings:
    """The settings in a study or rig file. Letter case does not matter; absent keys take their default."""
    text = _read_text(path)
    lines: dict[Place, int] = {}
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text, yaml.SafeLoader)):
            raise StudyError(
                f"{path}: a value starts with *, a YAML alias. Write the value out, or quote it."
            )
        root = yaml.compose(text, yaml.SafeLoader)
    except RecursionError:
        raise StudyError(f"{path}: brackets are nested too deeply. Start again from `init`.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise StudyError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML: "
            f"{getattr(error, 'problem', error)}.\nIndent with spaces, not tabs, put a space after each "
            "colon, and start comments with #. Put 'single quotes' around text with a colon or a backslash."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        raise StudyError(f"{path}: the file holds no `key: value` lines. Write some, or check the path.")
    try:
        return schema.model_validate(spelt_as(schema, _value(root, (), lines, path)))
    except ValidationError as error:
        faults = dict.fromkeys(_explain(fault, schema, lines, path) for fault in error.errors())
        raise StudyError("\n".join(faults)) from None


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise StudyError(f"{path}: there is no such file. Check the path, or write one with `init`.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StudyError(
            f"{path}: over {MAX_FILE_BYTES // 1000} kB is too large for settings. Check the path."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StudyError(
            f"{path}: the file is not UTF-8 text. Save it again with the encoding UTF-8."
        ) from None
    # Text from a web page or an e-mail is laid out with no-break spaces. Within a value they are meant.
    return re.sub(r"(?m)^[ \xa0-]+|:[ \xa0]+", lambda layout: layout[0].replace("\xa0", " "), text)


def _value(node: yaml.Node, place: Place, lines: dict[Place, int], path: Path) -> Any:
    """The node as plain data. Notes each key's line, and refuses what YAML would misread in silence."""
    where = f"{path}, line {node.start_mark.line + 1}"
    if len(place) > MAX_DEPTH:
        raise StudyError(f"{where}: no setting is nested this deeply. Check the indentation.")
    if isinstance(node, yaml.MappingNode):
        mapping = {}
        for key_node, child in node.value:
            key, line = str(key_node.value).lower(), key_node.start_mark.line + 1
            if key in mapping:
                first = lines[*place, key]
                raise StudyError(
                    f"{path}, line {line}: `{key}` is also set on line {first}. Keep one of them."
                )
            lines[*place, key] = line
            mapping[key] = _value(child, (*place, key), lines, path)
        return mapping
    if isinstance(node, yaml.SequenceNode):
        typed = (node.start_mark.buffer or "")[node.start_mark.index : node.end_mark.index]
        innermost = node.flow_style and all(isinstance(child, yaml.ScalarNode) for child in node.value)
        if innermost and re.search(r"\d,\d", typed) and re.search(r"[,;]\s|;", typed):
            raise StudyError(f"{where}: {typed} seems to have decimal commas. Write it like [2.8, 5.6].")
        for index, child in enumerate(node.value):
            if isinstance(child, yaml.MappingNode):
                lines[*place, str(index)] = child.start_mark.line + 1
        return [_value(child, (*place, str(index)), lines, path) for index, child in enumerate(node.value)]
    kind = node.tag.rpartition(":")[2]
    if kind == "null":
        return None
    typed_on = (node.end_mark.buffer or "")[node.end_mark.index : node.end_mark.index + 3]
    if " " in node.value and not getattr(node, "style", None) and re.fullmatch(r" #\d", typed_on):
        raise StudyError(
            f"{where}: a # starts a comment, so the text would end after {node.value[-30:]!r}. Put 'single "
            "quotes' around the text, or a space after the #."
        )
    # YAML 1.1 reads 010 as eight and 1:30 as ninety; as text, they reach the field's own rules.
    if kind in ("int", "float") and re.fullmatch(r"[-+]?(0|[1-9]\d*)(\.\d*)?", node.value):
        return float(node.value) if "." in node.value else int(node.value)
    return node.value


def spelt_as(annotation: Any, value: Any) -> Any:
    """The value with each choice spelt as the schema has it: `Right` is `right`, and `hv9` is `HV9`."""
    if isinstance(value, list):
        return [spelt_as(annotation, item) for item in value]
    if typing.get_origin(annotation) is typing.Literal:
        return next((c for c in typing.get_args(annotation) if str(c).lower() == str(value).lower()), value)
    if isinstance(value, dict) and (fields := getattr(annotation, "model_fields", None)):
        return {k: spelt_as(fields[k].annotation, v) if k in fields else v for k, v in value.items()}
    for argument in typing.get_args(annotation):
        value = spelt_as(argument, value)
    return value


def _explain(fault: ErrorDetails, schema: type[BaseModel], lines: dict[Place, int], path: Path) -> str:
    place: Place = ()
    for part in map(str, fault["loc"]):  # Skips list positions and the names of a union's branches.
        if (*place, part) in lines:
            place = (*place, part)
    where = f"{path}, line {lines[place]}, {'.'.join(place)}" if place else str(path)
    if fault["type"] == "extra_forbidden":
        return f"{where}: there is no such key. {_suggest(place, schema)}"
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        return f"{where}: `{fault['loc'][-1]}` is missing. Add it with its value."
    if fault["type"] == "value_error":
        return f"{where}: {fault['msg'].removeprefix('Value error, ')}"
    if fault["input"] is None:
        hint = ' A colour needs quotes: "#808080".' * ("display" in place)
        return f"{where}: the value is empty. Give one, or delete the line if it has a default.{hint}"
    if fault["type"] in ("model_type", "model_attributes_type"):
        return f"{where}: this is a section, not a value. {_KEYS_BELOW}"
    given = "this" if isinstance(fault["input"], dict) else repr(fault["input"])
    rule = fault["msg"].replace("Input should", "It must") + "."
    rule = _RULES.get(fault.get("ctx", {}).get("pattern", fault["type"]), rule)
    remedy = next((f" {remedy}" for slip, remedy in _SLIPS.items() if re.search(slip, given)), "")
    return f"{where}: {given} is not allowed. {rule}{remedy}"


def _suggest(place: Place, schema: type[BaseModel]) -> str:
    known, typed = list(dict.fromkeys(_places(schema))), place
    if len(place) == 3 and place[1].isdigit() and any(other[:-1] == place[:1] for other in known):
        place = place[::2]  # A key of one item in a list.
    if len(place) > 2 and place[:2] not in known:  # Within a level, sections are those of the study.
        place = next((place[at:] for at in range(1, len(place) - 1) if place[at : at + 1] in known), place)
    *section, key = place
    siblings = [other[-1] for other in known if list(other[:-1]) == section]
    if key in siblings and typed[:1] == ("conditions",) and len(typed) - len(place) == 2:
        return f"Indent `{section[0]}:` and its keys further, so that they lie inside a level."
    if key in siblings:
        return "It belongs to another `kind`. Delete the line, or change `kind`."
    if not siblings:
        return "Settings go under `design:`, `display:`, `procedure:` or `words:`, inside the level."
    if elsewhere := [other for other in known if other[-1] == key]:
        homes = " or ".join(
            f"`{'.'.join(other[:-1])}:`" if other[:-1] else "no section" for other in elsewhere
        )
        return f"It belongs under {homes}. Move it there, and check its indentation."
    if close := difflib.get_close_matches(key, siblings, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Use one of: {', '.join(siblings)}."


def _places(annotation: Any, above: Place = ()) -> Iterator[Place]:
    """Every key that a type allows, through its sections and unions."""
    if typing.get_origin(annotation) is dict:  # Its keys are the user's own.
        return
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield (*above, name)
            yield from _places(field.annotation, (*above, name))
    for argument in typing.get_args(annotation):
        yield from _places(argument, above)
