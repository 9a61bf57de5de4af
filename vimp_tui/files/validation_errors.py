"""Adds to msgspec's account of a mistake in a user's file what it leaves out.

That is the names of tables on the way, and what would be valid.
"""

import contextlib
import re
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import msgspec

from vimp_tui.errors import unknown_name

_ANY_KEY = "[...]"


def explain(problem: str, kind: type[Any], text: str, decode: Callable[[str], Any]) -> str:
    what, _, place = problem.partition(" - at `$")
    steps = re.findall(r"\.[^.\[`]+|\[\d+\]|\[\.\.\.\]", place)
    kinds = _kinds_at(kind, steps)
    path = "$" + "".join(steps)
    if _ANY_KEY in steps:
        with contextlib.suppress(ValueError, msgspec.DecodeError, RecursionError):
            path = _named_path(decode(text), kind, steps, problem) or path
    if field := re.fullmatch(r"Object contains unknown field `(.*)`", what, re.DOTALL):
        names = dict.fromkeys(each.encode_name for each in _fields(kinds))
        return f"at `{path}`: {unknown_name('key', field[1], names)}"
    if tag := re.fullmatch(r"Invalid value '(.*)'", what, re.DOTALL):
        tags = (str(each.__struct_config__.tag) for each in _structs(_kinds_at(kind, steps[:-1])))
        return f"at `{path}`: {unknown_name('value', tag[1], tags)}"
    if value := re.fullmatch(r"Invalid enum value '?(.*?)'?", what, re.DOTALL):
        choices = [str(v) for each in kinds if get_origin(each) is Literal for v in get_args(each)]
        if steps == [".version"]:
            return f"its version is {value[1]}, and we read {', '.join(choices)}; upgrade vimp-tui"
        return f"at `{path}`: {unknown_name('value', value[1], choices)}"
    if what == "Object missing required field `version`" and not steps:
        return "it has no version; add the key `version`, with the value 1"
    # A type may say in its `Meta` how it is written.
    advice = [each.description for each in kinds if isinstance(each, msgspec.Meta)]
    return "; ".join(filter(None, [f"{what} - at `{path}`" if steps else problem, *advice[:1]]))


def _kinds_at(kind: Any, steps: list[str]) -> list[Any]:
    kinds = _within(kind)
    for step in steps:
        if step.startswith("."):
            named = [field for field in _fields(kinds) if field.encode_name == step[1:]]
            kinds = [inner for field in named for inner in _within(field.type)]
    return kinds


def _within(kind: Any) -> list[Any]:
    """A type and those that it holds, through any lists, tables and unions."""
    return [kind, *(inner for argument in get_args(kind) for inner in _within(argument))]


def _structs(kinds: list[Any]) -> list[type[msgspec.Struct]]:
    return [
        k for k in dict.fromkeys(kinds) if isinstance(k, type) and issubclass(k, msgspec.Struct)
    ]


def _fields(kinds: list[Any]) -> list[msgspec.structs.FieldInfo]:
    return [field for struct in _structs(kinds) for field in msgspec.structs.fields(struct)]


def _named_path(document: Any, kind: type[Any], steps: list[str], problem: str) -> str | None:
    """Finds each entry by halving its table, and keeping the half that has the same problem."""

    def has_problem() -> bool:
        try:
            msgspec.convert(document, kind, str_keys=True)
        except msgspec.ValidationError as error:
            return str(error) == problem
        return False

    path, node = "$", document
    try:
        for step in steps:
            if step == _ANY_KEY:
                while len(items := list(node.items())) > 1:
                    for half in (items[: len(items) // 2], items[len(items) // 2 :]):
                        node.clear()
                        node.update(half)
                        if has_problem():
                            break
                step = f".{next(iter(node))}"
            path += step
            node = node[step[1:] if step.startswith(".") else int(step[1:-1])]
    except (LookupError, TypeError, AttributeError):
        return None
    return path
