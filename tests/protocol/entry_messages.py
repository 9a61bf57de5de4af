"""The messages with which a host lets a guest in."""

from vimp_tui.practice.game.served_files import SETTINGS

MAP = {"map": [[0, 1]], "step": 10, "respawns": {"team1": [[0, 0, 0]], "team2": [[5, 5, 0]]}}
ENTRY = [(0, SETTINGS), (1, {"params": []}), (2, None), (3, MAP), (4, [{}, 0, 0, 0])]
