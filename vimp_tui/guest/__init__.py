"""A guest is one connected player, be it a person, a bot or a replay."""

from vimp_tui.guest.connect_api import connect
from vimp_tui.guest.connection import Connection
from vimp_tui.guest.guest import Guest
from vimp_tui.guest.joiner import Joiner
from vimp_tui.guest.teams import join_team

__all__ = ["Connection", "Guest", "Joiner", "connect", "join_team"]
