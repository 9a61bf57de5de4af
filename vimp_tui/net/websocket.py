"""The link to a dedicated server, and the ordered sending that signaling shares with it."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from vimp_tui.protocol.link_interface import Channel, Receiver

if TYPE_CHECKING:  # it takes a third of a second to import, which a local match saves
    import aiohttp

log = logging.getLogger(__name__)

CLOSE_S = 2
MESSAGE_TOO_BIG = 1009  # a close code


class Socket:
    """A WebSocket that is written to, and read from, without awaiting."""

    def __init__(self, socket: "aiohttp.ClientWebSocketResponse") -> None:
        self._socket = socket
        self._outgoing: asyncio.Queue[str | None] = asyncio.Queue()
        self._writer = asyncio.create_task(self._write())
        self._reader: asyncio.Task[None] | None = None

    def listen(
        self, receive: Callable[[str | bytes], None], closed: Callable[[int | None], None]
    ) -> None:
        self._reader = asyncio.create_task(self._read(receive, closed))

    def write(self, text: str) -> None:
        if not self._writer.done():
            self._outgoing.put_nowait(text)

    async def close(self) -> None:
        self._outgoing.put_nowait(None)
        tasks = [task for task in (self._reader, self._writer) if task]
        if self._reader:
            self._reader.cancel()
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_S):
                    await asyncio.wait(tasks)
                    await self._socket.close()
        finally:
            self._writer.cancel()

    async def _read(
        self, receive: Callable[[str | bytes], None], closed: Callable[[int | None], None]
    ) -> None:
        import aiohttp

        try:
            async for message in self._socket:
                if message.type is aiohttp.WSMsgType.ERROR:
                    log.debug("a WebSocket failed: %r", message.data)
                    # After our own complaint, `close_code` would be only the peer's reply to it.
                    return closed(getattr(message.data, "code", None))
                receive(message.data)
        except (ConnectionError, aiohttp.ClientError) as error:  # from aiohttp's own pong
            log.debug("a WebSocket broke: %r", error)
        return closed(self._socket.close_code)

    async def _write(self) -> None:
        import aiohttp

        try:
            while (text := await self._outgoing.get()) is not None:
                await self._socket.send_str(text)
        except (ConnectionError, aiohttp.ClientError) as error:  # the reader reports the end
            log.debug("cannot write to a WebSocket: %r", error)


class SocketLink(Socket):
    """The link to a dedicated server, which has one reliable channel for everything."""

    def start(self, receiver: Receiver) -> None:
        self.listen(lambda data: receiver.receive(data, "meta"), receiver.link_closed)

    def send(self, text: str, channel: Channel) -> None:
        self.write(text)
