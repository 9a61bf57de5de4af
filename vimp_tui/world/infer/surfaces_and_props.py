"""Guesses what a game's surfaces and props do from its settings, and their looks from names."""

from itertools import islice
from typing import Any

from vimp_tui.protocol.config import Config
from vimp_tui.world.infer.name_hints import mentions, numbers, pick
from vimp_tui.world.profile import MAX_SPEED_FACTOR, Prop, Surface

MAX_KINDS = 64

# The words in a surface's name, with its colour and glyph.
_LOOKS = (
    ("water river sea", "#2f6fd0", "~"),
    ("mud swamp", "#7a5c28", ","),
    ("sand dune", "#c8b060", ";"),
    ("oil slick", "#6a3a90", "&"),
    ("ice", "#90d8e8", "_"),
)


def infer_surfaces(config: Config) -> dict[str, Surface]:
    table = _tables(config.prediction.core_params).get("surfaces")
    kinds = _tables(table).get("types", table)
    return {name: _surface(name, settings) for name, settings in _tables(kinds).items()}


def infer_props(config: Config) -> dict[str, Prop]:
    kinds = _tables(config.prediction.core_params).get("props")
    return {name: _prop(name, settings) for name, settings in _tables(kinds).items()}


def _surface(name: str, settings: dict[str, Any]) -> Surface:
    stated = numbers(settings)
    color, glyph = next((look for words, *look in _LOOKS if mentions([name], words)), (None, None))
    return Surface(
        speed=min(pick(stated, "maxspeed speed") or 1, MAX_SPEED_FACTOR),
        grip=0 if settings.get("grip") == 0 else min(pick(stated, "grip") or 1, 1),
        push=pick(stated, "belt push") or 0,
        boost=pick(stated, "boostdv boost") or 0,
        color=color,
        glyph=glyph,
    )


def _prop(name: str, settings: dict[str, Any]) -> Prop:
    blast_radius = pick(numbers(settings.get("blast")), "radius") or 0
    return Prop("disc" if mentions([name], "barrel drum keg") else "box", blast_radius)


def _tables(table: object) -> dict[str, dict[str, Any]]:
    """The tables within a table, by name."""
    items = table.items() if isinstance(table, dict) else ()
    return dict(islice(((k, v) for k, v in items if isinstance(v, dict)), MAX_KINDS))
