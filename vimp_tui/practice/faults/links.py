"""Faults of a link: its end, its silence, and anything at all sent over it."""

import asyncio
import os
import time
from typing import Any, Literal

from aiohttp import web

from vimp_tui.errors import UsageError, unknown
from vimp_tui.practice.faults.table import Scope, fault
from vimp_tui.practice.host import playing
from vimp_tui.practice.host.connection import Connection
from vimp_tui.practice.host.wire import DROP
from vimp_tui.protocol.messages import GuestPort, HostPort

# Each phase of entry, by what is withheld: a route, a signal, or a link's message.
ROUTES = {"config": "/config", "manifest": "/games/*manifest.json", "core": "*.wasm"}
SIGNALS = {"welcome": "welcome", "answer": "webrtc_answer", "channels": "ice_candidate"}
PORTS = {
    "game_config": HostPort.CONFIG,
    "form": HostPort.FORM,
    "auth": HostPort.FORM_RESULT,
    "map": HostPort.MAP,
    "first_frame": HostPort.FIRST_SHOT,
    "frames": HostPort.FRAME,
}


@fault
def hang(scope: Scope, phase: str) -> None:
    """Withholds what a guest waits for in one phase of its entry; `state` tells when it has."""
    lobby = scope.lobby
    lobby.withheld.discard(phase)

    def withhold(*message: object) -> object:
        lobby.withheld.add(phase)
        return DROP

    async def never_answer() -> web.Response:
        withhold()
        return await asyncio.Future()

    if phase in ROUTES:
        lobby.detours[ROUTES[phase]] = never_answer
    elif phase in SIGNALS:
        lobby.muted[SIGNALS[phase]] = withhold
    elif phase in PORTS:
        scope.on_send(PORTS[phase], withhold)
    else:
        raise UsageError(unknown("phase", phase, [*ROUTES, *SIGNALS, *PORTS]))


@fault
def silence(scope: Scope) -> None:
    """Sends nothing more, yet keeps the link open and kicks nobody."""

    def swallow(connection: Connection, payload: Any) -> Any:
        if connection.player:
            connection.player.missed_pings = 0
            connection.player.acted_at = time.monotonic()
        return DROP

    scope.on_send(None, swallow)


@fault
def kick(scope: Scope, code: int = 4) -> None:
    """Sends a tech code, and closes the link with the close code that goes with it."""
    for connection in scope.connections():
        connection.kick(code)


@fault
def drop_link(scope: Scope, code: int | None = None) -> None:
    """Ends the link with no reason, or a WebSocket with `code`. A lobby guest can resume."""
    for connection in scope.connections():
        connection.close(code)


@fault
def vanish(scope: Scope) -> None:
    """Ends the process with no goodbye, just after this request is answered."""
    asyncio.get_running_loop().call_soon(os._exit, 1)


@fault
def send(scope: Scope, text: str = "", data: bytes = b"", reliable: bool = True) -> None:
    """Sends any text, or any bytes."""
    flood(scope, text, data, 1, reliable)


@fault
def flood(
    scope: Scope,
    text: str = '[12,"flood"]',
    data: bytes = b"",
    count: int = 50_000,
    reliable: bool = True,
) -> None:
    """Sends a message `count` times, as fast as the link takes it."""
    for connection in scope.connections():
        for _ in range(count):
            connection.link.send(data or text, reliable)


@fault
def refuse_resume(scope: Scope, reason: Literal["version", "unknown", "auth"]) -> None:
    """Refuses every resume. The slot stays held."""

    def refuse(connection: Connection, request: Any) -> Any:
        connection.refuse_resume(reason)
        return DROP

    scope.on_receive(GuestPort.RESUME, refuse)


@fault
def resync(scope: Scope) -> None:
    """Sends the packet of a resume on a live link, as after an aborted handoff."""
    for connection in scope.connections():
        if connection.player:
            playing.send_world_again(connection.host, connection.player)
