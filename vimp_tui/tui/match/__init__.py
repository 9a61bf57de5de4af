"""The screen of a match: the map, and all that is shown around and over it."""

from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.match.screen import MatchScreen

__all__ = ["MatchLog", "MatchScreen"]
