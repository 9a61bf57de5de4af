"""A local room's settings, and their check against the game's manifest."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.util.durations import has_no_unit, parse_duration

# The engine keeps a room's times within these, unless the game has limits of its own.
SHORTEST_MS, LONGEST_MS = 10_000, 3_600_000
_SWITCHES = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
# The engine ignores any other setting.
_NAMES = ("map", "maxPlayers", "roundTime", "mapTime", "friendlyFire")
# `vimp-sim` goes on addressing a kicked player's id, so a match with a kick would not replay.
_NO_IDLE_KICKS = {"idleKickTimeout": {"player": None, "spectator": None}}


class RoomSettings(Struct, frozen=True):
    """All that decides a match besides its players' inputs, under a scenario's names for it."""

    seed: int = 0
    map: str | None = None
    room: dict[str, Any] = {}  # such as `roundTime`
    config: dict[str, Any] = {}  # laid over the game's own configuration
    varied: bool = False  # `Math.random` and `Date.now` give other values, to show their effect

    def with_seed(self, seed: int) -> "RoomSettings":
        return replace(self, seed=seed % 2**32)


def checked_settings(
    manifest: Mapping[str, Any], seed: int, map: str | None, given: Mapping[str, Any]
) -> RoomSettings:
    """Raises `UsageError` for what the engine would ignore or clamp. Values may be text."""
    defaults = room_defaults(manifest)
    for name in given:
        if name not in _NAMES:
            raise UsageError(unknown_name("setting", name, _NAMES))
    if map is not None and given.get("map", map) != map:
        raise UsageError(f"two maps are named, {map!r} and {given['map']!r}; give only one")
    if (map := given.get("map", map)) is not None and map not in map_names(manifest):
        raise UsageError(unknown_name("map", map, map_names(manifest)))
    # A room has the size that the lobby's form gives it, not the engine's own default.
    room = {"maxPlayers": defaults["maxPlayers"]} if "maxPlayers" in defaults else {}
    for name, value in given.items():
        if name == "maxPlayers":
            room[name] = _size(value, defaults.get(name))
        elif name == "friendlyFire":
            room[name] = _switch(name, value)
        elif name != "map":
            room[name] = _milliseconds(name, value, manifest)
    return RoomSettings(0, map, room, _NO_IDLE_KICKS).with_seed(seed)


def parse_assignment(text: str) -> tuple[str, str]:
    """The name and the value in `roundTime=10000`."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise UsageError(f"{text!r} is not a setting; write it like roundTime=10000")
    return name, value


def room_defaults(manifest: Mapping[str, Any]) -> dict[str, Any]:
    defaults = manifest.get("roomDefaults")
    return defaults if isinstance(defaults, dict) else {}


def map_names(manifest: Mapping[str, Any]) -> list[str]:
    maps = manifest.get("maps")
    names = maps.get("list") if isinstance(maps, dict) else None
    return [str(name) for name in names] if isinstance(names, list) else []


def _size(value: object, most: int | None) -> int:
    text = str(value)
    if not re.fullmatch("[0-9]{1,6}", text) or not 1 <= int(text) <= (most or int(text)):
        limit = f" to {most}, the game's limit" if most else ""
        raise UsageError(f"maxPlayers={value} is not a whole number from 1{limit}")
    return int(text)


def _switch(name: str, value: object) -> bool:
    if (switch := _SWITCHES.get(str(value).lower())) is None:
        raise UsageError(f"{name}={value} is neither true nor false")
    return switch


def _milliseconds(name: str, value: object, manifest: Mapping[str, Any]) -> int:
    text = str(value)
    try:
        ms = round(float(text) if has_no_unit(text) else parse_duration(text) * 1000)
    except (UsageError, OverflowError) as error:
        raise UsageError(f"{name}: {error}") from None
    if SHORTEST_MS <= ms <= LONGEST_MS or _form_accepts(manifest, name, f"{ms / 1000:g}"):
        return ms
    unit = "; a plain number is in milliseconds" if has_no_unit(text) else ""
    raise UsageError(f"{name}={text} is not from 10 s to 1 h{unit}; write it like {name}=30s")


def _form_accepts(manifest: Mapping[str, Any], name: str, seconds: str) -> bool:
    """Whether the lobby's form for this game takes that many seconds."""
    for field in manifest.get("roomForm") or ():
        if isinstance(field, dict) and field.get("name") == name and "regExp" in field:
            try:
                return re.fullmatch(str(field["regExp"]), seconds) is not None
            except re.error:  # JavaScript has syntax that Python lacks
                return False
    return False
