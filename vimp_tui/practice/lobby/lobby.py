"""All that one practice process holds."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from aiohttp import web

from vimp_tui.practice.game.package import Package
from vimp_tui.practice.lobby.host_vote import HostVote
from vimp_tui.practice.lobby.room import Room
from vimp_tui.practice.options import Options

if TYPE_CHECKING:
    from vimp_tui.practice.lobby.signaling import Session


class Lobby:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.package = Package(options)
        self.rooms = [Room(self.package) for _ in range(options.rooms)]
        self.host_votes = {room: HostVote(room) for room in self.rooms}
        self.sessions: set[Session] = set()
        self.connection_times: defaultdict[str | None, deque[float]] = defaultdict(deque)
        # Faults: answers that replace a route's own, by path pattern; and signals never sent.
        self.detours: dict[str, Callable[[], Awaitable[web.Response]]] = {}
        self.muted: dict[str, Callable[[], object]] = {}  # by signal: called in place of sending
        self.withheld: set[str] = set()  # the phases in which `hang` has held a guest up

    def open_rooms(self) -> list[Room]:
        return [room for room in self.rooms if room.status != "closed"]

    def find(self, room_id: object) -> Room | None:
        return next((room for room in self.open_rooms() if room.id == room_id), None)
