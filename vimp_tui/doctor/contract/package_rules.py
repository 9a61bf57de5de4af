"""The contract's rules of groups A and B, which check the package and its host half."""

from collections.abc import Iterator
from typing import Any

import msgspec

from vimp_tui.doctor.contract.observed_game import (
    CURRENT_MAP,
    CannotCheck,
    ObservedGame,
    RequiredFile,
)

ROOM_SETTINGS = ("map", "maps", "maxPlayers", "roundTime", "mapTime", "friendlyFire")
CONTROLS = ("text", "select", "checkbox", "radio")
CONTROL_ALIASES = ("range", "number", "toggle", "segmented")
ENGINE_VOTES = ("teamChange", "mapChange")


class _Setting(msgspec.Struct, frozen=True, rename="camel"):
    """A field of the form with which a room is created."""

    name: str = ""
    control: str | None = None
    source: str | None = None
    reg_exp: Any = None


class _Votes(msgspec.Struct, frozen=True):
    """The game's vote templates and its vote menu."""

    templates: dict[str, Any] = {}
    menu: list[str | list[Any]] = []


def manifest_shape(observed: ObservedGame) -> Iterator[str | RequiredFile]:
    """every entry is served, and every room setting has a default"""
    defaults = observed.read("manifest.roomDefaults", dict[str, Any], {})
    for setting in observed.read("manifest.roomForm", list[_Setting], []):
        if setting.name not in defaults and setting.source != "maps":
            yield f"roomDefaults has nothing for the room setting {setting.name!r}"
    entries = observed.read("manifest.entries", dict[str, Any])
    for name in ("client", "host"):  # the core has a step of its own
        if isinstance(path := entries.get(name), str):
            yield RequiredFile(path, f"entries.{name} is {path}, which is not served")
    raise CannotCheck("no fault in the manifest; the plugins' own ids need their code")


def room_form(observed: ObservedGame) -> Iterator[str]:
    """the room form has only settings that the host reads, and controls that exist"""
    settings = observed.read("manifest.roomForm", list[_Setting])
    controls = CONTROLS if observed.old_engine else CONTROLS + CONTROL_ALIASES
    for setting in settings:
        if setting.name not in ROOM_SETTINGS:
            yield f"the host ignores {setting.name!r}; it reads {', '.join(ROOM_SETTINGS)}"
        if setting.control not in controls:
            yield f"{setting.name!r} has control {setting.control!r}; use {', '.join(CONTROLS)}"
    if not observed.old_engine and any(setting.reg_exp for setting in settings):
        raise CannotCheck("no fault in names or controls; compiling a regExp needs JavaScript")


def vote_names(observed: ObservedGame) -> Iterator[str]:
    """the game's votes have templates, and no reserved name"""
    votes = observed.read("config.modules.vote.params", _Votes)
    menu = [each if isinstance(each, str) else str(each[0]) for each in votes.menu if each]
    if "mapChange" in votes.templates:
        yield "the template 'mapChange' is never shown; use mapChangeByUser or mapChangeBySystem"
    for name in menu:
        if name not in ENGINE_VOTES and name not in votes.templates:
            yield f"the vote menu offers {name!r}, which has no template"
    for name in () if observed.old_engine else dict.fromkeys([*votes.templates, *menu]):
        if name.startswith("@"):
            yield f"{name!r} starts with @, which marks the engine's own votes"


def respawns(observed: ObservedGame) -> Iterator[str]:
    """each map has spawn points for every team, and enough for a full room"""
    if not observed.teams:
        raise CannotCheck("the host's teams did not come")
    playing = [team for team in observed.teams if team != observed.spectators]
    size = observed.read("manifest.roomDefaults.maxPlayers", float, 0)
    for name, each in observed.maps().items():
        if name == CURRENT_MAP and observed.listed_maps:
            continue  # a game may have fitted it to the players that it has now
        points = {team: len(each.respawns.get(team, ())) for team in playing}
        yield from (
            f"map {name!r} has no spawn for {team!r}" for team in points if not points[team]
        )
        if (total := sum(points.values())) < size:
            yield f"map {name!r} has {total} spawn points, but maxPlayers is {size:g}"
    observed.need_all_maps()
