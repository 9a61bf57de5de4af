"""Faults of the lobby, and changes of host."""

import json
from typing import Any

from tests.faults.scope import Scope, fault
from vimp_tui.practice.lobby import tasks
from vimp_tui.practice.lobby.room import Mode


@fault
def migrate(
    scope: Scope,
    mode: Mode = "checkpoint",
    seconds: float = 0.5,
    reason: str | None = None,
    announce: bool = True,
    mid_round: bool = True,
) -> None:
    """Begins a change of host. For `seconds`, offers get the error `migrating`.

    Without `announce` no `host_migrating` precedes `host_changed`. Without `mid_round` the new
    host starts the round again.
    """
    reason = reason or ("handover" if mode == "planned" else "disconnected")
    for room in scope.rooms:
        scope.lobby.host_votes[room].count(cancel=True)
        tasks.start(room.migrate(mode, reason, seconds, announce, mid_round))


@fault
def close_room(scope: Scope) -> None:
    """Loses the host with no successor: members get `room_closed`."""
    for room in scope.rooms:
        room.close()


@fault
def signal(scope: Scope, message: dict[str, Any] | str) -> None:
    """Sends any signaling message, or any text."""
    for session in scope.sessions():
        session.socket.send(message if isinstance(message, str) else json.dumps(message))


@fault
def drop_signaling(scope: Scope) -> None:
    """Cuts signaling sockets off, and leaves the links alone."""
    for session in scope.sessions():
        session.socket.close(None)
