"""Reading the names and numbers that a game's author chose."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from vimp_tui.protocol.config import Config

T = TypeVar("T")

BROWSER_WIDTH = 1920
DEFAULT_SPAN = 960
MAX_SETTINGS = 4096
MAX_NUMBER = 1e6

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def words(name: str) -> list[str]:
    """`gunLeft`, `gun_left` and `GUN-LEFT` are all the same two words."""
    return [word.lower() for word in _WORD.findall(name[:80])]


def squash(name: str) -> str:
    return "".join(words(name))


def pick(by_name: Mapping[str, T], wanted: str) -> T | None:
    """The value for the first of the `wanted` names, which are squashed and apart by spaces."""
    return next((by_name[name] for name in wanted.split() if name in by_name), None)


def mentions(names: Iterable[str], wanted: str) -> bool:
    """Whether any of the names has one of the `wanted` words, or its plural."""
    found = {form for name in names for w in words(name) for form in (w, w.removesuffix("s"))}
    return not found.isdisjoint(wanted.split())


def settings(*trees: object) -> Iterator[tuple[str, Any]]:
    """Every value in nested tables under its squashed name, the shallow ones first."""
    tables = [tree for tree in trees if isinstance(tree, dict)]
    for table in tables:
        for name, value in table.items():
            yield squash(name), value
            if isinstance(value, dict):
                tables.append(value)


def numbers(*trees: object) -> dict[str, float]:
    """The settings that could be a size or a speed."""
    found: dict[str, float] = {}
    for name, value in islice(settings(*trees), MAX_SETTINGS):
        if is_measure(value):
            found.setdefault(name, value)
    return found


def general_settings(config: Config) -> dict[str, Any]:
    """Without surfaces and props, whose sizes and speeds are not an actor's."""
    every = config.prediction.core_params or {}
    return {name: value for name, value in every.items() if name not in ("surfaces", "props")}


def is_measure(value: Any) -> bool:
    return type(value) in (int, float) and 1 / MAX_NUMBER <= value <= MAX_NUMBER


def browser_span(config: Config) -> float:
    """How many units across a browser shows of this game."""
    for canvas in config.modules.canvas_manager.canvases.values():
        pixels, _, units = canvas.base_scale.partition(":")
        try:
            span = BROWSER_WIDTH * float(units) / float(pixels)
        except (ValueError, ZeroDivisionError):
            continue
        if canvas.fix_size is None and 1 <= span <= MAX_NUMBER:
            return span
    return DEFAULT_SPAN
