"""Explains a wrong key or value in a user's file.

msgspec gives such an error only as text, which leaves out the names of a table's entries and what
would be valid. Both are found here from the file's type.
"""

import re
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import msgspec

from vimp_tui.errors import unknown_name

# A step of msgspec's path is a field, a list's index, or `_ANY_KEY` for an entry of a table.
_STEP = re.compile(r"\.[^.\[`]+|\[\d+\]|\[\.\.\.\]")
_ANY_KEY = "[...]"
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_UNKNOWN_VALUE = re.compile(r"Invalid (?:enum )?value '?(.*?)'?", re.DOTALL)


def explain(problem: str, kind: type[Any], text: str, decode: Callable[[str], Any]) -> str:
    """`problem` is msgspec's message for `text`, which `decode` could not read as a `kind`."""
    what, _, place = problem.partition(" - at `$")
    steps = _STEP.findall(place)
    kinds = _kinds_at(kind, steps)
    try:
        path = _named_path(decode(text), kind, steps) if _ANY_KEY in steps else "$" + "".join(steps)
    except (ValueError, LookupError, TypeError, msgspec.DecodeError, RecursionError):
        path = "$" + "".join(steps)  # the text has another error further on
    if key := _UNKNOWN_KEY.fullmatch(what):
        names = dict.fromkeys(each.encode_name for each in _fields(kinds))
        return f"at `{path}`: {unknown_name('key', key[1], names)}"
    if value := _UNKNOWN_VALUE.fullmatch(what):
        choices = _literals(kinds) or _tags(_kinds_at(kind, steps[:-1]))
        if steps == [".version"]:
            return f"its version is {value[1]}, and we read {', '.join(choices)}; upgrade vimp-tui"
        return f"at `{path}`: {unknown_name('value', value[1], choices)}"
    if what.endswith("`version`") and not steps:
        return "it has no version; add the key `version`, with the value 1"
    message = f"{what} - at `{path}`" if steps else problem
    # A type may say in its `Meta` how it is written.
    advice = next((each.description for each in kinds if isinstance(each, msgspec.Meta)), None)
    return f"{message}; {advice}" if advice else message


def _named_path(node: Any, kind: type[Any], steps: list[str]) -> str:
    """The path with the name of each table's first wrong entry, which is where msgspec stopped."""
    path = "$"
    for depth, step in enumerate(steps):
        if step == _ANY_KEY:
            table = _table(_kinds_at(kind, steps[:depth]))
            wrong = (key for key in node if not _fits({key: node[key]}, table))
            step = f".{next(wrong, _ANY_KEY)}"
        path += step
        node = node[step[1:] if step.startswith(".") else int(step[1:-1])]
    return path


def _fits(value: Any, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind, str_keys=True)
    except msgspec.ValidationError:
        return False
    return True


def _kinds_at(kind: Any, steps: list[str]) -> list[Any]:
    """The type at a path, and those that it holds."""
    kinds = _within(kind)
    for step in steps:
        if step == _ANY_KEY:
            kinds = [inner for each in get_args(_table(kinds))[1:] for inner in _within(each)]
        elif step.startswith("."):
            named = [field for field in _fields(kinds) if field.encode_name == step[1:]]
            kinds = [inner for field in named for inner in _within(field.type)]
    return kinds


def _table(kinds: list[Any]) -> Any:
    return next((each for each in kinds if get_origin(each) is dict), None)


def _literals(kinds: list[Any]) -> list[str]:
    return [str(value) for each in kinds if get_origin(each) is Literal for value in get_args(each)]


def _tags(kinds: list[Any]) -> list[str]:
    return [str(each.__struct_config__.tag) for each in _structs(kinds)]


def _within(kind: Any) -> list[Any]:
    """A type and those that it holds, through any lists, tables and unions."""
    return [kind, *(inner for argument in get_args(kind) for inner in _within(argument))]


def _structs(kinds: list[Any]) -> list[type[msgspec.Struct]]:
    return [
        k for k in dict.fromkeys(kinds) if isinstance(k, type) and issubclass(k, msgspec.Struct)
    ]


def _fields(kinds: list[Any]) -> list[msgspec.structs.FieldInfo]:
    return [field for struct in _structs(kinds) for field in msgspec.structs.fields(struct)]
