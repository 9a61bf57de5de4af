"""Watching what has been recorded or simulated."""

from vimp_tui.tui.replay.screen import watch_capture
from vimp_tui.tui.replay.simulation_screen import watch_worlds

__all__ = ["watch_capture", "watch_worlds"]
