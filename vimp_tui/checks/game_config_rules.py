"""The rules that a game's configuration must keep. Each function lists what breaks its rule."""

from collections.abc import Iterable
from typing import Any

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.panel import ACTIVE_WEAPON

# The engine's own actions, which the host does not send.
SPECTATOR_ACTIONS = ("nextPlayer", "prevPlayer")


def key_bindings(config: Config) -> list[str]:
    """Actions that a key presses but the host ignores, and ones that no key presses."""
    declared = config.prediction.player_keys
    sets = config.modules.controls.key_set_list
    bound = dict.fromkeys(action for keys in sets for action in keys.values())
    return [
        f"a key set binds {action!r}, which is neither a player's key nor a spectator's"
        for action in bound
        if action not in declared and action not in SPECTATOR_ACTIONS
    ] + [
        f"playerKeys declares {action!r}, but no key set binds it"
        for action in declared
        if action not in bound
    ]


def render_coverage(config: Config, keys: Iterable[str]) -> list[str]:
    """Those of the snapshot `keys` that a browser could not draw."""
    parts = _table(config.raw, "parts")
    sets, on_canvas = _table(parts, "gameSets"), _table(parts, "entitiesOnCanvas")
    problems = []
    for key in keys:
        if not isinstance(names := sets.get(key), list):
            problems.append(f"snapshot key {key!r} is missing from parts.gameSets")
            continue
        problems += [
            f"part {name!r} of snapshot key {key!r} is missing from parts.entitiesOnCanvas"
            for name in names
            if not on_canvas.get(str(name))
        ]
    return problems


def panel_contract(config: Config, keys: Iterable[str]) -> list[str]:
    """Those of the panel's wire `keys` that have no cell to go in."""
    panel = config.modules.panel
    cells = {field.name for field in panel.fields} | {ACTIVE_WEAPON}
    problems = []
    for key in keys:
        if (name := panel.keys.get(key)) is None:
            problems.append(f"panel key {key!r} is missing from modules.panel.keys")
        elif name not in cells:
            problems.append(
                f"panel key {key!r} maps to {name!r}, which is missing from modules.panel.fields"
            )
    return problems


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    value = parent.get(name)
    return value if isinstance(value, dict) else {}
