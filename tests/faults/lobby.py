"""Faults of the lobby, and changes of host."""

import asyncio
import json
from typing import Any, Literal

from tests.faults.registry import Scope, fault
from vimp_tui.practice.host import message_handlers
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.lobby import background_tasks
from vimp_tui.practice.lobby.room import HOST_CHANGED_LINE

Mode = Literal["checkpoint", "planned", "reclaimed", "cold"]
HOST_CHANGED_LINES = {"overload": "s:9", "hidden": "s:10", "network": "s:11"}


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
        if mode == "planned" and announce and mid_round and reason not in HOST_CHANGED_LINES:
            background_tasks.start(
                room.hand_over(reason, seconds)
            )  # the one kind that the room has itself
        else:
            background_tasks.start(_change_host(room, mode, reason, seconds, announce, mid_round))


async def _change_host(room, mode, reason, seconds, announce, mid_round):
    host = room.host
    orderly = mode in ("planned", "reclaimed")
    room.status = "handing_off" if orderly else "migrating"
    host.freeze()
    if announce:
        room.announce_change(reason, seconds)
    if not orderly:
        room.drop_links()
    await asyncio.sleep(seconds)
    if room.status == "closed":
        return
    if mode == "cold":
        room.drop_links()
        room.host = MatchHost(host.package, host.epoch + 1)
        room.finish_change(mode, reason)
    elif mode == "reclaimed":
        room.finish_change(mode, reason)
        host.thaw()
        for player in host.players.ready():
            message_handlers.send_world_again(host, player)
    else:
        room.pose_as_new_host()
        room.finish_change(mode, reason)
        await room.wait_for_resumes()
        if room.status == "online":
            host.thaw()
            if not mid_round:
                host.match.start_round()
            host.players.send_system_chat(HOST_CHANGED_LINES.get(reason, HOST_CHANGED_LINE))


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
