"""The WebSocket to a lobby. A host knows its peers by these sockets, so each guest has its own."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

import msgspec

from vimp_tui.errors import JoinError, ProtocolError
from vimp_tui.lobby.client import ServerClient
from vimp_tui.lobby.http import TIMEOUT_S
from vimp_tui.net.websocket import Socket
from vimp_tui.protocol import close_reasons
from vimp_tui.protocol.incoming_rate_limit import Throttle
from vimp_tui.protocol.messages import parse

log = logging.getLogger(__name__)


class IceServer(msgspec.Struct, frozen=True):
    """A STUN or TURN server that the lobby names."""

    urls: str | list[str]
    username: str | None = None
    credential: str | None = None


class Candidate(msgspec.Struct, frozen=True, rename="camel"):
    """One of the host's ICE candidates."""

    candidate: str = ""
    sdp_mid: str | None = None


class Description(msgspec.Struct, frozen=True):
    """The host's session description, in its WebRTC answer."""

    sdp: str


class Signal(msgspec.Struct, frozen=True, rename="camel"):
    """Any message from the lobby; each type fills only some of the fields."""

    type: str
    room_id: str | None = None
    host_id: str | None = None
    epoch: int | None = None
    ice_servers: list[IceServer] = []
    sdp: Description | None = None
    candidate: Candidate | None = None
    ping_id: int | str | None = None
    code: str | None = None
    re: str | None = None
    reason: str | None = None
    mode: str | None = None
    wait_ms: float | None = None
    vote_id: int | str | None = None
    initiator_nick: str | None = None
    duration_ms: float | None = None
    passed: bool | None = None
    cancelled: bool | None = None
    yes: int | None = None
    eligible_count: int | None = None


class Signaling:
    """A signaling socket. Each listener gets every message, and `closed` is set at its end."""

    def __init__(self, socket: Socket) -> None:
        self.listeners: list[Callable[[Signal], None]] = []
        self.ice_servers: list[IceServer] = []
        self.closed = asyncio.Event()
        self._socket = socket
        self._welcomed = asyncio.Event()
        self._code: int | None = None
        self._throttle = Throttle()
        self._has_skipped = False
        socket.listen(self._receive, self._ended)

    @classmethod
    async def open(cls, server: ServerClient, source: str | None = None) -> "Signaling":
        signaling = cls(Socket(await server.http.socket("/", source)))
        try:
            await signaling._welcome()
        except BaseException:
            await signaling.close()
            raise
        return signaling

    def send(self, type: str, **fields: Any) -> None:
        self._socket.write(msgspec.json.encode({"type": type, **fields}).decode())

    async def close(self) -> None:
        self.closed.set()
        await self._socket.close()

    async def _welcome(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._welcomed.wait(), TIMEOUT_S)
        reason = close_reasons.by_close_code(self._code)
        if reason.cause == "origin":
            raise JoinError(str(reason), reason.cause)
        if self.closed.is_set() or not self._welcomed.is_set():
            raise JoinError("the lobby's signaling did not welcome us; try again", "signaling")

    def _receive(self, data: str | bytes) -> None:
        # Like unknown types, unreadable messages and a flood's excess are passed over.
        try:
            self._throttle.admit(len(data), 1000 * asyncio.get_running_loop().time())
            signal = parse(data, Signal, "signal")
        except ProtocolError as error:
            if not self._has_skipped:
                log.debug("skipping the lobby's messages that cannot be used: %s", error)
            self._has_skipped = True
            return
        if signal.type == "welcome":
            self.ice_servers = signal.ice_servers
            self._welcomed.set()
        for listener in [*self.listeners]:
            listener(signal)

    def _ended(self, code: int | None) -> None:
        log.debug("the lobby's signaling closed with the code %s", code)
        self._code = code
        self.closed.set()
        self._welcomed.set()
