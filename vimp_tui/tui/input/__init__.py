"""From a terminal's keys and mouse to a guest's actions."""

from vimp_tui.tui.input.controls import Controls
from vimp_tui.tui.input.key_events import KeyUp
from vimp_tui.tui.input.keyset import Keyset, load_keyset

__all__ = ["Controls", "KeyUp", "Keyset", "load_keyset"]
