"""The host's end of a WebRTC link."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from aiortc import RTCDataChannel, RTCSessionDescription
from aiortc.sdp import candidate_from_sdp

from vimp_tui.net import ice
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.link_interface import MOST_BACKLOG
from vimp_tui.practice.lobby import background_tasks

OPEN_SECONDS = 30
# Time for a last message, such as the reason for a kick, to arrive before the abort does.
LINGER_SECONDS = 0.3


def without_candidates(description: str) -> str:
    return re.sub(r"^a=(candidate:|end-of-candidates).*\n", "", description, flags=re.MULTILINE)


class HostPeer:
    """This is the host's WebRTC peer for one guest. It calls `on_open` once both channels exist."""

    def __init__(self, on_open: Callable[["HostPeer"], GuestConnection | None]) -> None:
        self.closed = False
        self._on_open = on_open
        self._connection: GuestConnection | None = None
        self._channels: dict[str, RTCDataChannel] = {}
        self._peer = ice.new_peer()
        self._peer.on("datachannel", self._add_channel)
        self._peer.on("connectionstatechange", self._check_state)
        self._deadline = asyncio.get_running_loop().call_later(OPEN_SECONDS, self.close, None)

    async def answer(self, offer: str, address: str) -> tuple[str, list[dict[str, Any]]]:
        """Gives the answer and its candidates apart, since a browser trickles them."""
        await self._peer.setRemoteDescription(RTCSessionDescription(offer, "offer"))
        # A guest that reached ::1 under the name localhost offers only 127.0.0.1.
        with ice.gathering([address, "127.0.0.1"] if address == "::1" else [address]):
            await self._peer.setLocalDescription(await self._peer.createAnswer())
        answer = self._peer.localDescription.sdp
        mid = self._peer.sctp.mid if self._peer.sctp else "0"
        candidates = [
            {"candidate": line[2:].strip(), "sdpMid": mid, "sdpMLineIndex": 0}
            for line in answer.splitlines()
            if line.startswith("a=candidate:")
        ]
        return without_candidates(answer), candidates

    async def add_candidate(self, text: str) -> None:
        candidate = candidate_from_sdp(text.removeprefix("candidate:"))
        candidate.sdpMLineIndex = 0
        # Resolving such a name takes a second, and the link forms without it.
        if not candidate.ip.endswith(".local"):
            await self._peer.addIceCandidate(candidate)

    def send(self, data: str | bytes, reliable: bool) -> None:
        channel = self._channels["meta" if reliable else "state"]
        if channel.readyState == "open" and (reliable or channel.bufferedAmount <= MOST_BACKLOG):
            channel.send(data)

    def close(self, code: int | None) -> None:
        if not self.closed:
            self.closed = True
            self._deadline.cancel()
            background_tasks.start(self._close())

    async def _close(self) -> None:
        meta = self._channels.get("meta")
        for _ in range(10):
            waiting = meta and meta.readyState == "open" and meta.bufferedAmount
            await asyncio.sleep(LINGER_SECONDS)
            if not waiting:
                break
        await ice.close_peer(self._peer)

    def _add_channel(self, channel: RTCDataChannel) -> None:
        if self.closed or self._connection or channel.label not in ("meta", "state"):
            return
        self._channels[channel.label] = channel
        channel.on("message", self._receive)
        channel.on("close", self._lost)
        if len(self._channels) == 2:
            self._deadline.cancel()
            self._connection = self._on_open(self)

    def _receive(self, data: str | bytes) -> None:
        if self._connection and isinstance(data, str):
            self._connection.receive(data)

    def _check_state(self) -> None:
        if self._peer.connectionState in ("failed", "closed"):
            self._lost()

    def _lost(self) -> None:
        self.close(None)
        if self._connection:
            self._connection.forget()
