"""The contract's rules of group C, which check the client half by its configuration."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from vimp_tui.checks.game_config_rules import SPECTATOR_ACTIONS, panel_contract, render_coverage
from vimp_tui.doctor.contract.observed_game import CannotCheck, ObservedGame
from vimp_tui.protocol.config import Config, Modules, PanelConfig

ENGINE_SERVICES = ("renderer", "soundManager", "assetsBase", "localPlayer")
ENGINE_KEYS = {"9": "Tab", "13": "Enter", "27": "Escape", "67": "C", "77": "M"}
ENGINE_CHAT_GROUPS = ("s", "v", "m", "c", "n")
STAT_COLUMNS = 5
NICK_FIELDS = ("name", "nick", "nickname", "player", "playername", "login", "username")

_GameSets = dict[str, list[str] | None]


class _FormField(msgspec.Struct, frozen=True):
    """A field of the entry form."""

    name: str = ""
    options: dict[str, Any] | None = None


def parts_registered(observed: ObservedGame) -> Iterator[str]:
    """every part of a game set is on a canvas"""
    sets = observed.read("config.parts.gameSets", _GameSets)
    config = Config({}, raw=observed.read("config", dict[str, Any]))
    yield from render_coverage(config, [key for key, parts in sets.items() if parts])
    raise CannotCheck("every part is on a canvas; whether the plugin exports them needs its code")


def game_sets_coverage(observed: ObservedGame) -> Iterator[str]:
    """every snapshot key and every map's setId has a game set"""
    sets = observed.read("config.parts.gameSets", _GameSets)
    for key in observed.read("config.snapshot", dict[str, Any]):
        if sets.get(key) is None:
            yield f"snapshot key {key!r} is missing from parts.gameSets"
    for name, each in observed.maps().items():
        if each.set_id is not None and sets.get(each.set_id) is None:
            yield f"setId {each.set_id!r} of map {name!r} is missing from parts.gameSets"
    observed.need_all_maps()


def component_dependencies(observed: ObservedGame) -> list[str]:
    """parts depend only on the engine's services"""
    wanted = observed.read("config.parts.componentDependencies", dict[str, Any])
    if others := [name for name in wanted if name not in ENGINE_SERVICES]:
        raise CannotCheck(f"whether the plugin provides {', '.join(others)} needs its code")
    return []


def panel_time_field(observed: ObservedGame) -> Iterator[str]:
    """panel key 't' goes to a field of type 'time'"""
    panel = observed.read("config.modules.panel", PanelConfig)
    if problems := panel_contract(Config({}, Modules(panel=panel)), ["t"]):
        yield from problems
    elif next((each.type for each in panel.fields if each.name == panel.keys["t"]), "") != "time":
        yield "panel key 't' is the round's time, so its field must have the type 'time'"


def stat_columns(observed: ObservedGame) -> Iterator[str]:
    """the engine's styles fit the stat table's columns"""
    count = len(observed.read("config.modules.stat.params.columns", list[Any]))
    if observed.old_engine and count != STAT_COLUMNS:
        yield f"the stat table has {count} columns, and the engine's styles fit {STAT_COLUMNS}"
    elif count > STAT_COLUMNS:
        raise CannotCheck(f"whether the plugin styles all {count} columns needs its code")


def key_sets(observed: ObservedGame) -> Iterator[str]:
    """spectators can switch, no key is the engine's, and the player's keys match playerKeys"""
    sets = observed.read("config.modules.controls.keySetList", list[dict[str, str] | None])
    spectator, player, *_ = (dict.fromkeys((keys or {}).values()) for keys in [*sets, {}, {}])
    for action in SPECTATOR_ACTIONS:
        if action not in spectator:
            yield f"the spectator's key set does not bind {action!r}"
    for index, keys in enumerate(sets):
        for code in keys or ():
            if code in ENGINE_KEYS:
                yield f"key set {index} binds {code} ({ENGINE_KEYS[code]}), which the engine keeps"
    declared = observed.read("config.prediction.playerKeys", dict[str, Any])
    for action in declared:
        if action not in player:
            yield f"playerKeys declares {action!r}, but the player's key set does not bind it"
    for action in player:
        if action not in declared:
            yield f"the player's key set binds {action!r}, which is missing from playerKeys"


def chat_messages(observed: ObservedGame) -> Iterator[str]:
    """every message code of the game has a text"""
    texts = observed.read("config.modules.chat.params.messages", dict[str, list[Any]])
    # An empty text counts: it is how a game silences a message.
    known = {f"{group}:{n}" for group in texts for n in range(len(texts[group]))}
    for code in sorted(observed.chat_codes - known):
        if re.fullmatch(r"[a-z]:\d+", code) and code[0] not in ENGINE_CHAT_GROUPS:
            yield f"the host sent message {code}, which is missing from chat.params.messages"
    raise CannotCheck("no fault in the codes that came; the full list is in the host's code")


def auth_schema(observed: ObservedGame) -> Iterator[str]:
    """the entry form has its container and a model, and asks for no nick"""
    elements = observed.read("form.elems", dict[str, Any], {})
    fields = observed.read("form.params", list[_FormField], [])
    if observed.host_asks_name and (own := [each for each in fields if each.name == "name"]):
        fields.remove(own[0])  # the engine's, for a guest with no account
    if "formId" in elements or "fieldsId" not in elements:
        yield "the form's elems must name its container as fieldsId, and have no formId"
    for field in fields:
        if field.name.lower() in NICK_FIELDS:
            yield f"the form asks for {field.name!r}, but the engine supplies the nick"
    if all(field.name != "model" for field in fields):
        yield "the form has no field named 'model', which the engine reads"
    if not observed.old_engine and any("validator" in (each.options or ()) for each in fields):
        raise CannotCheck(
            "no fault in the form; whether its validators exist needs the host's code"
        )


def stat_mode(observed: ObservedGame) -> Iterator[str]:
    """the host updates the stat table if, and only if, the client shows it"""
    mode = observed.read("config.modules.stat.params.mode", str, "")
    # Every host sends one whole table at entry. Only updates show what its statMode is.
    if not observed.stat_updated:
        raise CannotCheck("no stat update came, and the host's statMode is in its code")
    if mode == "leaderboard":
        yield "the client shows a leaderboard, yet the host keeps updating the room's table"
    elif mode:
        raise CannotCheck(f"the stat mode {mode!r} is newer than this vimp-tui")
