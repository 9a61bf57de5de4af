"""Passes messages between a guest's WebSocket and a local match, within limits."""

import asyncio
import logging

from vimp_tui.local.link import LocalLink
from vimp_tui.practice.host.connection import CLOSE_CODES, FORM_SECONDS, TOO_SLOW
from vimp_tui.practice.host.host import KICK_PINGS
from vimp_tui.practice.lobby.websocket import ServerWebSocket
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.util.leaky_bucket import LeakyBucket
from vimp_tui.util.monotonic_time import now_ms

log = logging.getLogger(__name__)

MESSAGES_PER_S = 300
MAX_BRACKETS = 100  # which limits how deeply a message is nested
MAX_BACKLOG_BYTES = 8 << 20
# The match answers the host's pings itself, so the host would never notice a guest that is gone.
SILENCE_S = 20
CLOSING_S = 5
WATCH_S = 1.0


class RemoteGuest:
    """A guest on the network, which is not trusted. As on a dedicated server, messages beyond its
    rate are dropped, and so are frames while it does not read.
    """

    def __init__(self, socket: ServerWebSocket, link: LocalLink, address: str) -> None:
        self._socket, self._link, self._address = socket, link, address
        self._rate = LeakyBucket(MESSAGES_PER_S, MESSAGES_PER_S)
        self._silent_s = 0

    async def run(self) -> None:
        """Returns when either side has closed."""
        log.info("%s has connected", self._address)
        self._link.start(self)
        watcher = asyncio.create_task(self._watch())
        try:
            await self._socket.serve(self._take)
        finally:
            watcher.cancel()
            self._link.disconnect()
            log.info("%s has gone", self._address)

    # The link's receiver

    def receive(self, data: str | bytes, channel: Channel) -> None:
        if self._socket.backlog > MAX_BACKLOG_BYTES:
            self._socket.abort()
        else:
            self._socket.send(data, reliable=isinstance(data, str))

    def link_closed(self, code: int | None) -> None:
        self._socket.close(code)

    async def _take(self, text: str) -> None:
        self._silent_s = 0
        if self._rate.try_add(now_ms()) and text.count("[") + text.count("{") <= MAX_BRACKETS:
            self._link.send(text, "meta")

    async def _watch(self) -> None:
        """Seconds are counted, not timed, so that a pause of our own is not the guest's."""
        entering_s = 0
        while entering_s < FORM_SECONDS and self._silent_s < SILENCE_S:
            await asyncio.sleep(WATCH_S)
            if self._link.who is None:
                entering_s += 1
            else:
                self._silent_s += 1
        self._socket.close(CLOSE_CODES[KICK_PINGS] if self._link.who else TOO_SLOW)
        self._link.disconnect()
        await asyncio.sleep(CLOSING_S)
        self._socket.abort()
