"""The screens before a match: the room browser and the entry form."""

from vimp_tui.tui.entry.browser import RoomBrowser
from vimp_tui.tui.entry.form import EntryForm

__all__ = ["EntryForm", "RoomBrowser"]
