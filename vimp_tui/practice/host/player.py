"""The players of a match, who are guests and built-in opponents."""

import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from vimp_tui.protocol.messages import HostPort

SPECTATORS = "spectators"


def is_valid_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[a-zA-Z][\w #]{0,13}\w", name, re.ASCII))


class PlayerConnection(Protocol):
    """This is the part of a `GuestConnection` that the rest of the host uses."""

    def send(self, port: int, payload: Any = None, reliable: bool = True) -> None: ...

    def kick(self, code: int) -> None: ...

    def close(self, code: int | None) -> None: ...


@dataclass(eq=False)
class MatchPlayer:
    """A player is one guest or built-in opponent, with all that the host knows of it."""

    id: int
    name: str
    team: str
    model: str | None = None  # None for an opponent
    identity: str = ""  # the name it entered with
    colour: str | None = None
    score: int = 0
    deaths: int = 0

    connection: PlayerConnection | None = None
    ready: bool = False  # has the map, and gets frames
    map_name: str = ""
    first_shot_ids: set[int] = field(default_factory=set)
    stat_version: int = 0
    panel: dict[str, Any] = field(default_factory=dict)  # as last sent
    watched: int | None = None
    camera_reset: bool = True
    shake: str = ""
    respawn_at: float | None = None

    resume_key: str | None = None
    dropped_at: float = 0
    acted_at: float = 0
    ping_id: int = 0
    pinged_at: float = 0
    missed_pings: int = 0
    latency: float | None = None

    def send(self, port: HostPort, payload: Any = None, reliable: bool = True) -> None:
        if self.connection:
            self.connection.send(port, payload, reliable)

    def send_system_chat(self, code: str, *params: object) -> None:
        """Sends a chat line by its code, such as `s:5`."""
        self.send(HostPort.CHAT, f"{code}:{','.join(map(str, params))}" if params else code)


class Roster(dict[int, MatchPlayer]):
    """The roster holds the players of a match by their ids."""

    def add(self, name: str, team: str, model: str | None = None) -> MatchPlayer:
        game_id = next(number for number in range(256) if number not in self)
        self[game_id] = MatchPlayer(game_id, self.free_name(name), team, model, identity=name)
        return self[game_id]

    def free_name(self, wanted: str) -> str:
        taken = {player.name for player in self.values()}
        names = (f"{wanted}#{number}" if number else wanted for number in range(len(self) + 1))
        return next(name for name in names if name not in taken)

    def guests(self) -> list[MatchPlayer]:
        return [player for player in self.values() if player.model]

    def opponents(self) -> list[MatchPlayer]:
        return [player for player in self.values() if not player.model]

    def ready(self) -> list[MatchPlayer]:
        return [player for player in self.values() if player.ready]

    def send_system_chat(self, code: str, *params: object) -> None:
        for player in self.ready():
            player.send_system_chat(code, *params)
