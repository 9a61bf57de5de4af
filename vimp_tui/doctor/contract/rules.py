"""The table of `vimp-contract`'s rules, under its ids and names, and the code that runs them.

A rule is a function that gives its violations, and whose docstring says what holds when it has
none. A rule that is only partly visible to a guest can fail but never pass, so that no result
of ours contradicts one made from the game's source.
"""

import asyncio
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from vimp_tui.doctor.contract import (
    asset_rules,
    client_rules,
    level_rules,
    package_rules,
    snapshot_rules,
)
from vimp_tui.doctor.contract.observed_game import (
    CannotCheck,
    Malformed,
    ObservedGame,
    RequiredFile,
)
from vimp_tui.doctor.report import Diagnosis
from vimp_tui.errors import JoinError
from vimp_tui.lobby.client import MAX_CORE_BYTES
from vimp_tui.lobby.http import Http
from vimp_tui.text import sanitize
from vimp_tui.util.check_status import Status

MAX_FINDINGS = 1000
FILES_S = 60

WARNINGS = ("A7", "C6", "E3", "E6")
SINCE_OLD_ENGINE = ("A7", "C11", "E4", "E5", "E6", "E7")
# These compare names with the engine's lists, to which a newer engine may have added.
CLOSED_LISTS = ("B5", "E6")

_SOURCE = "needs the game's source"
_HOST = "needs the host plugin's code"
_CLIENT = "needs the client plugin's code"


class Rule(NamedTuple):
    """One rule of the contract, with the function that checks it."""

    id: str
    name: str
    check: Callable[[ObservedGame], Iterable[str | RequiredFile]] | str  # or why a guest cannot


RULES = (
    Rule("A1", "packageFields", _SOURCE),
    Rule("A2", "packageScripts", _SOURCE),
    Rule("A3", "entryPaths", _SOURCE),
    Rule("A4", "viteConfig", _SOURCE),
    Rule("A5", "cargoCore", _SOURCE),
    Rule("A6", "manifestShape", package_rules.manifest_shape),
    Rule("A7", "packageRepository", _SOURCE),
    Rule("B1", "hostPluginShape", _HOST),
    Rule("B2", "engineApiVersion", _SOURCE),
    Rule("B3", "gameConfigShape", _HOST),
    Rule("B4", "teams", _HOST),
    Rule("B5", "roomForm", package_rules.room_form),
    Rule("B6", "panelReservedKey", _HOST),
    Rule("B7", "chatCommands", _HOST),
    Rule("B8", "systemMessages", _HOST),
    Rule("B9", "voteNames", package_rules.vote_names),
    Rule("B10", "respawns", package_rules.respawns),
    Rule("C1", "clientPluginShape", _CLIENT),
    Rule("C2", "partsRegistered", client_rules.parts_registered),
    Rule("C3", "gameSetsCoverage", client_rules.game_sets_coverage),
    Rule("C4", "componentDependencies", client_rules.component_dependencies),
    Rule("C5", "panelTimeField", client_rules.panel_time_field),
    Rule("C6", "statColumns", client_rules.stat_columns),
    Rule("C7", "keySets", client_rules.key_sets),
    Rule("C8", "bakedAssets", _CLIENT),
    Rule("C9", "chatMessages", client_rules.chat_messages),
    Rule("C10", "authSchema", client_rules.auth_schema),
    Rule("C11", "statMode", client_rules.stat_mode),
    Rule("D1", "snapshotIds", snapshot_rules.snapshot_ids),
    Rule("D2", "snapshotClasses", snapshot_rules.snapshot_classes),
    Rule("D3", "snapshotInterp", snapshot_rules.snapshot_interp),
    Rule("E1", "soundPairs", asset_rules.sound_pairs),
    Rule("E2", "mapImages", asset_rules.map_images),
    Rule("E3", "soundRegistry", asset_rules.sound_registry),
    Rule("E4", "mapLayers", level_rules.map_layers),
    Rule("E5", "mapRadarWalls", asset_rules.map_radar_walls),
    Rule("E6", "soundSpatial", asset_rules.sound_spatial),
    Rule("E7", "mapGameField", asset_rules.map_game_field),
)


async def check_rules(observed: ObservedGame, http: Http) -> list[Diagnosis]:
    return [await _check_rule(rule, observed, http) for rule in RULES]


def all_skipped(reason: str) -> list[Diagnosis]:
    return [_diagnosis(rule, "skip", reason) for rule in RULES]


async def _check_rule(rule: Rule, observed: ObservedGame, http: Http) -> Diagnosis:
    if isinstance(rule.check, str):
        return _diagnosis(rule, "skip", rule.check)
    if observed.old_engine and rule.id in SINCE_OLD_ENGINE:
        return _diagnosis(rule, "skip", "engine 0.14 has no such rule")
    if observed.newer_engine and rule.id in CLOSED_LISTS:
        return _diagnosis(
            rule, "skip", "the game is for an engine that is newer than this vimp-tui"
        )
    found: list[str | RequiredFile] = []
    skip_reason = ""
    try:
        for each in islice(rule.check(observed), MAX_FINDINGS):
            found.append(each)
    except Malformed as error:
        found.append(str(error))
    except CannotCheck as error:
        skip_reason = str(error)
    if len(found) == MAX_FINDINGS:
        skip_reason = f"the game names {MAX_FINDINGS} files or more"
    violations = [each for each in found if isinstance(each, str)]
    try:
        async with asyncio.timeout(FILES_S):
            for each in found:
                if isinstance(each, RequiredFile) and not await _is_served(http, each.path):
                    violations.append(each.violation)
    except JoinError as error:
        skip_reason = str(error)
    except TimeoutError:
        skip_reason = f"its files did not come within {FILES_S} s"
    if violations:
        return _diagnosis(rule, "fail", f"expected: {rule.check.__doc__}", violations)
    return _diagnosis(
        rule, "skip" if skip_reason else "pass", skip_reason or str(rule.check.__doc__)
    )


async def _is_served(http: Http, path: str) -> bool:
    """A lobby may answer any unknown path with its own page."""
    body = await http.get(path, MAX_CORE_BYTES)
    return body is not None and not body[:64].lstrip().lower().startswith(b"<!doctype html")


def _diagnosis(
    rule: Rule, status: Status, reason: str, violations: Iterable[str] = ()
) -> Diagnosis:
    shown = [sanitize(each) for each in violations]
    if rule.id in WARNINGS:
        return Diagnosis(rule.id, rule.name, status, sanitize(reason), "warn", shown)
    return Diagnosis(rule.id, rule.name, status, sanitize(reason), "error", shown)
