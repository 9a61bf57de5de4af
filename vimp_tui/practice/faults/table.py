"""The table of faults, and whom a request is aimed at."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

import msgspec

from vimp_tui.errors import UsageError, unknown
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.host.connection import Connection
from vimp_tui.practice.host.host import Host
from vimp_tui.practice.host.wire import Filter
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.room import Room
from vimp_tui.practice.lobby.signaling import Session

F = TypeVar("F", bound=Callable[..., Any])

FAULTS: dict[str, Callable[..., Any]] = {}


@dataclass
class Scope:
    lobby: Lobby
    rooms: list[Room]
    guest: str | None

    @property
    def hosts(self) -> list[Host]:
        return [room.host for room in self.rooms]

    def covers(self, name: str | None) -> bool:
        return self.guest in (None, name)

    def connections(self) -> list[Connection]:
        every = [connection for host in self.hosts for connection in host.connections]
        found = [connection for connection in every if self.covers(connection.name)]
        if self.guest and not found:
            raise UsageError(unknown("guest", self.guest, (c.name for c in every if c.name)))
        return found

    def sessions(self) -> list[Session]:
        return [session for session in self.lobby.sessions if self.covers(session.name)]

    def tanks(self) -> list[tuple[Host, Tank]]:
        """The named player's tank, which may be an opponent's; else every guest's."""
        return [
            (host, host.match.arena.tanks[player.id])
            for host in self.hosts
            for player in (host.players.values() if self.guest else host.players.guests())
            if self.covers(player.name) and player.id in host.match.arena.tanks
        ]

    def on_send(self, port: int | None, change: Callable[[Connection, Any], Any]) -> None:
        """Passes every payload that is sent on `port`, or with None on any, through `change`."""
        for room in self.rooms:
            room.tap.outgoing.append(self._filter(port, change))

    def on_receive(self, port: int, change: Callable[[Connection, Any], Any]) -> None:
        for room in self.rooms:
            room.tap.incoming.append(self._filter(port, change))

    def _filter(self, wanted: int | None, change: Callable[[Connection, Any], Any]) -> Filter:
        def apply(connection: Connection, port: int, payload: Any) -> Any:
            hit = wanted in (None, port) and self.covers(connection.name)
            return change(connection, payload) if hit else payload

        return apply


def fault(function: F) -> F:
    FAULTS[function.__name__] = function
    return function


def run(lobby: Lobby, name: str, arguments: dict[str, Any]) -> Any:
    if name not in FAULTS:
        raise UsageError(unknown("fault", name, sorted(FAULTS)))
    index = arguments.pop("room", None)
    rooms = lobby.rooms if index is None else [lobby.rooms[index]]
    scope = Scope(lobby, rooms, arguments.pop("guest", None))
    kinds = get_type_hints(FAULTS[name])
    del kinds["scope"], kinds["return"]
    for key, value in arguments.items():
        if key not in kinds:
            raise UsageError(unknown(f"argument of {name}", key, kinds))
        try:
            arguments[key] = msgspec.convert(value, kinds[key])
        except msgspec.ValidationError as error:
            raise UsageError(f"bad {key} for {name}: {error}") from error
    return FAULTS[name](scope, **arguments)
