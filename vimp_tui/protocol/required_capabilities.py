"""Checks of the engine capabilities that a game's manifest says it requires."""

from typing import Any

from vimp_tui.errors import JoinError
from vimp_tui.text import sanitize

# Those of engine 0.37. It only ever adds names, so any other is of a newer engine.
CAPABILITIES = (
    *("stat.leaderboard", "accolades", "dispatch"),
    *("map.layers", "map.levelsN", "map.levelHeight", "map.gameData", "map.bodyState"),
    *("diagnostics", "host.migration"),  # these two ask nothing of a guest with no plugin
)


def check_playable(game_id: str, compat: dict[str, Any]) -> None:
    """`compat` is the server's verdict on its own engine. A game that runs there has none."""
    if compat.get("ok") is False:
        reason = sanitize(compat.get("text") or compat.get("reason") or "no reason given", 300)
        raise JoinError(
            f"this server's engine cannot run {game_id}: {reason}; only its operator can mend that",
            "incompatible",
        )


def unknown_capabilities(manifest: dict[str, Any]) -> str:
    """The names in `requires` that are newer than this vimp-tui, as a list for a message."""
    required = manifest.get("requires")
    names = required if isinstance(required, list) else []
    return sanitize(", ".join(str(name) for name in names if name not in CAPABILITIES), 300)
