"""Write settings as YAML in which each key carries its explanation."""

import ast
import inspect
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise

import yaml
from pydantic import BaseModel

from experiment.study.code import unmarked

WIDTH = 100
_NESTED = ("conditions", "groups", "visits", "special_cases", "people", "shows")


def commented_yaml(settings: BaseModel, heading: str = "") -> str:
    """Every setting with its value, under the docstring of its field. `read_settings` reads it back."""
    return "\n".join([*_comment(heading, ""), *_lines(unmarked(settings), "")]).lstrip("\n") + "\n"


@cache
def explanations(schema: type[BaseModel]) -> Mapping[str, str]:
    """Each field's docstring, on one line. pydantic could collect them, but would at every start."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(schema))).body
    parent = schema.__bases__[0]
    found = {} if parent is BaseModel else dict(explanations(parent))
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _lines(settings: BaseModel, indent: str) -> Iterator[str]:
    plain, explained = settings.model_dump(mode="json"), explanations(type(settings))
    for name, value in settings:
        if not indent:
            yield ""
        yield from _comment(explained.get(name, ""), indent)
        if isinstance(value, BaseModel):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        elif name in _NESTED and value:
            stated = settings.model_dump(mode="json", include={name}, exclude_defaults=True)
            text = yaml.safe_dump(stated, allow_unicode=True, sort_keys=False, width=2**30)
            yield textwrap.indent(text.rstrip(), indent)
        else:
            yield f"{indent}{name}: {_inline(plain[name])}"


def _comment(text: str, indent: str) -> list[str]:
    prefix = f"{indent}# "
    return textwrap.wrap(" ".join(text.split()), WIDTH, initial_indent=prefix, subsequent_indent=prefix)


def _inline(value: object) -> str:
    # Inside a list, YAML writes any value on one line and with no end-of-document mark.
    style = '"' if isinstance(value, str) and "\n" in value else None
    listed = yaml.safe_dump(
        [value],
        default_flow_style=True,
        default_style=style,
        allow_unicode=True,
        sort_keys=False,
        width=2**30,
    )
    return listed.strip()[1:-1]
