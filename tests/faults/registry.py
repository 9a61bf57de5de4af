"""The table of faults, and the scope: the rooms and guests that a request is aimed at."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints
from unittest import mock

import msgspec

from tests.faults.traffic_hooks import Hooks, wrap
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.room import LobbyRoom
from vimp_tui.practice.lobby.signaling import SignalingSession

F = TypeVar("F", bound=Callable[..., Any])

FAULTS: dict[str, Callable[..., Any]] = {}


@dataclass
class Scope:
    """The rooms and the guest that one request names, and the means to make a fault last."""

    hooks: Hooks
    rooms: list[LobbyRoom]
    guest: str | None

    @property
    def lobby(self) -> Lobby:
        return self.hooks.lobby

    @property
    def hosts(self) -> list[MatchHost]:
        return [room.host for room in self.rooms]

    def covers(self, name: str | None) -> bool:
        return self.guest in (None, name)

    def connections(self) -> list[GuestConnection]:
        every = [connection for host in self.hosts for connection in host.connections]
        found = [connection for connection in every if self.covers(connection.name)]
        if self.guest and not found:
            raise UsageError(unknown_name("guest", self.guest, (c.name for c in every if c.name)))
        return found

    def sessions(self) -> list[SignalingSession]:
        return [session for session in self.hooks.sessions if self.covers(session.name)]

    def tanks(self) -> list[tuple[MatchHost, Tank]]:
        """The named player's tank, which may be an opponent's; else every guest's."""
        return [
            (host, host.match.arena.tanks[player.id])
            for host in self.hosts
            for player in (host.players.values() if self.guest else host.players.guests())
            if self.covers(player.name) and player.id in host.match.arena.tanks
        ]

    def on_send(self, port: int | None, change: Callable[[GuestConnection, Any], Any]) -> None:
        """Passes every payload that is sent on `port`, or with None on any, through `change`."""
        self.hooks.outgoing.append(self._filter(port, change))

    def on_receive(self, port: int, change: Callable[[GuestConnection, Any], Any]) -> None:
        self.hooks.incoming.append(self._filter(port, change))

    def replace(self, target: object, name: str, value: object) -> None:
        """Sets an attribute of an object, a class or a module, until `behave`."""
        self.hooks.patches.enter_context(mock.patch.object(target, name, value))

    def wrap(self, cls: type, name: str, wrapper: Callable[..., Any]) -> None:
        """Sends each call of a method to `wrapper(method, self, ...)`, until `behave`."""
        self.hooks.patches.enter_context(wrap(cls, name, wrapper))

    def _filter(self, wanted: int | None, change: Callable[[GuestConnection, Any], Any]):
        def apply(connection: GuestConnection, port: int, payload: Any) -> Any:
            hit = wanted in (None, port) and self.covers(connection.name)
            hit = hit and connection.host in self.hosts
            return change(connection, payload) if hit else payload

        return apply


def fault(function: F) -> F:
    FAULTS[function.__name__] = function
    return function


def run(hooks: Hooks, name: str, arguments: dict[str, Any]) -> Any:
    if name not in FAULTS:
        raise UsageError(unknown_name("fault", name, sorted(FAULTS)))
    index = arguments.pop("room", None)
    rooms = hooks.lobby.rooms if index is None else [hooks.lobby.rooms[index]]
    scope = Scope(hooks, rooms, arguments.pop("guest", None))
    hints = get_type_hints(FAULTS[name])
    _, *parameters = inspect.signature(FAULTS[name]).parameters
    kinds = {parameter: hints.get(parameter, Any) for parameter in parameters}
    for key, value in arguments.items():
        if key not in kinds:
            raise UsageError(unknown_name(f"argument of {name}", key, kinds))
        try:
            arguments[key] = msgspec.convert(value, kinds[key])
        except msgspec.ValidationError as error:
            raise UsageError(f"bad {key} for {name}: {error}") from error
    return FAULTS[name](scope, **arguments)
