"""Whether a game can be played, by what its manifest says that it needs."""

from typing import Any

from vimp_tui.errors import JoinError
from vimp_tui.text import plain

# Those of engine 0.36. It only ever adds names, so any other is of a newer engine.
CAPABILITIES = frozenset(
    (
        *("stat.leaderboard", "accolades", "dispatch"),
        *("map.layers", "map.levelsN", "map.levelHeight", "map.gameData", "map.bodyState"),
        *("diagnostics", "host.migration"),  # these two ask nothing of a guest with no plugin
    )
)


def check_playable(game_id: str, compat: dict[str, Any], requires: list[str]) -> None:
    """`compat` is the server's verdict on its own engine, which may be newer than we are."""
    if compat.get("ok") is False:
        reason = plain(compat.get("text") or compat.get("reason") or "no reason given", 300)
        raise JoinError(
            f"this server's engine cannot run {game_id}: {reason}; only its operator can mend that",
            "incompatible",
        )
    if missing := [name for name in dict.fromkeys(requires) if name not in CAPABILITIES]:
        raise JoinError(
            f"{game_id} requires {plain(', '.join(missing), 300)}, which this vimp-tui lacks; "
            "upgrade vimp-tui, or play in a browser",
            "incompatible",
        )
