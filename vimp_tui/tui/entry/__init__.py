"""The screens before a match: the room browser, the leaderboard, signing in and the entry form."""

from vimp_tui.tui.entry.account import Account
from vimp_tui.tui.entry.form import EntryForm
from vimp_tui.tui.entry.room_browser import RoomBrowser
from vimp_tui.tui.entry.sign_in import SignInScreen

__all__ = ["Account", "EntryForm", "RoomBrowser", "SignInScreen"]
