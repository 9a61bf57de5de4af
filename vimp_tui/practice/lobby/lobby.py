"""The lobby, which holds all the state of a practice process."""

from collections import defaultdict, deque

from vimp_tui.practice.game.served_files import PracticePackage
from vimp_tui.practice.lobby.host_vote import HostVote
from vimp_tui.practice.lobby.room import LobbyRoom
from vimp_tui.practice.options import Options


class Lobby:
    """The lobby holds the game that is served, and the rooms in which it is played."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.package = PracticePackage(options)
        self.rooms = [LobbyRoom(self.package) for _ in range(options.rooms)]
        self.host_votes = {room: HostVote(room) for room in self.rooms}
        self.connection_times: defaultdict[str | None, deque[float]] = defaultdict(deque)

    def open_rooms(self) -> list[LobbyRoom]:
        return [room for room in self.rooms if room.status != "closed"]

    def find(self, room_id: object) -> LobbyRoom | None:
        return next((room for room in self.open_rooms() if room.id == room_id), None)
