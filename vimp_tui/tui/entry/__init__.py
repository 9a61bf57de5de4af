"""The screens before a match: the room browser and the entry form."""

from vimp_tui.tui.entry.form import EntryForm
from vimp_tui.tui.entry.room_browser import RoomBrowser

__all__ = ["EntryForm", "RoomBrowser"]
