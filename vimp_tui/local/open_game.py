"""Opens the game that a user has named."""

from pathlib import Path

from vimp_tui.local.game import LocalGame
from vimp_tui.local.node_game import NodeGame


def open_game(path: str | Path | None) -> LocalGame:
    """The game in a folder or manifest; with no path, the practice game. Raises `UsageError`."""
    if path is not None:
        return NodeGame(Path(path))
    from vimp_tui.local.practice_game import PracticeGame  # most commands never need it

    return PracticeGame()
