"""Faults of a link: its end, its silence, and anything at all sent over it."""

import asyncio
import os
import time
from typing import Any, Literal

from aiohttp import web

from tests.faults.registry import Scope, fault
from tests.faults.traffic_hooks import DROP
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.practice.host import message_handlers
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.lobby.signaling import SignalingSession
from vimp_tui.practice.lobby.webrtc import HostPeer, without_candidates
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
    hooks = scope.hooks
    hooks.withheld.discard(phase)

    def withhold(*message: object) -> object:
        hooks.withheld.add(phase)
        return DROP

    async def never_answer() -> web.Response:
        withhold()
        return await asyncio.Future()

    def send_others(send, session, kind, **fields):
        if kind == SIGNALS[phase]:
            withhold()
        else:
            send(session, kind, **fields)

    if phase in ROUTES:
        hooks.responses[ROUTES[phase]] = never_answer
    elif phase in SIGNALS:
        scope.wrap(SignalingSession, "send", send_others)
        if phase == "channels":
            _ignore_guest_candidates(scope)
    elif phase in PORTS:
        scope.on_send(PORTS[phase], withhold)
    else:
        raise UsageError(unknown_name("phase", phase, [*ROUTES, *SIGNALS, *PORTS]))


def _ignore_guest_candidates(scope: Scope) -> None:
    """Either side's candidates are enough for a link, so both must be withheld."""

    def answer_without(answer, peer, offer, address):
        return answer(peer, without_candidates(offer), address)

    scope.wrap(HostPeer, "answer", answer_without)
    scope.wrap(HostPeer, "add_candidate", lambda *_: asyncio.sleep(0))


@fault
def silence(scope: Scope) -> None:
    """Sends nothing more, yet keeps the link open and kicks nobody."""

    def swallow(connection: GuestConnection, payload: Any) -> Any:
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

    def refuse(connection: GuestConnection, request: Any) -> Any:
        connection.refuse_resume(reason)
        return DROP

    scope.on_receive(GuestPort.RESUME, refuse)


@fault
def resync(scope: Scope) -> None:
    """Sends the packet of a resume on a live link, as after an aborted handoff."""
    for connection in scope.connections():
        if connection.player:
            message_handlers.send_world_again(connection.host, connection.player)
