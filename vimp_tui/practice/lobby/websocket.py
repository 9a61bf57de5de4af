"""The server's end of a WebSocket, for signaling or as a game link."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from vimp_tui.practice.host.link_interface import MOST_BACKLOG

WRONG_ORIGIN = 4001
MOST_MESSAGE_BYTES = 64 << 10


class ServerWebSocket:
    """This is one accepted WebSocket.

    It sends from a queue, so that a guest that does not read holds up nobody else.
    """

    def __init__(self, request: web.Request, most_bytes: int = MOST_MESSAGE_BYTES) -> None:
        self._request = request
        self.response = web.WebSocketResponse(max_msg_size=most_bytes, compress=False)
        self._queue: asyncio.Queue[str | bytes | int | None] = asyncio.Queue()
        self.backlog = 0  # the bytes that wait in the queue

    async def accept(self) -> bool:
        """False if the Origin is missing or foreign, and the socket therefore closed."""
        request = self._request
        await self.response.prepare(request)
        origin = request.headers.get("Origin")
        hosts = request.host, f"localhost:{request.url.port}", f"127.0.0.1:{request.url.port}"
        if origin is None:
            self._cut()
        elif origin not in (f"{request.scheme}://{host}" for host in hosts):
            await self.response.close(code=WRONG_ORIGIN)
        else:
            return True
        return False

    async def serve(self, receive: Callable[[str], Awaitable[None]]) -> None:
        """Passes on text messages and sends what is queued, until either side closes."""
        reading = asyncio.create_task(self._read(receive))
        try:
            code = await self._write()
        finally:
            # While a read is pending, aiohttp would close without waiting for the guest's reply,
            # and the guest might never see the code.
            reading.cancel()
            with suppress(asyncio.CancelledError):
                await reading
        if code is None:
            self._cut()
        else:
            await self.response.close(code=code)

    def send(self, data: str | bytes, reliable: bool = True) -> None:
        if reliable or self.backlog <= MOST_BACKLOG:
            self.backlog += len(data)
            self._queue.put_nowait(data)

    def close(self, code: int | None) -> None:
        self._queue.put_nowait(code)

    def abort(self) -> None:
        """Ends the connection at once, even if the guest reads nothing."""
        if self._request.transport:
            self._request.transport.abort()

    async def _read(self, receive: Callable[[str], Awaitable[None]]) -> None:
        try:
            async for message in self.response:
                if message.type == WSMsgType.TEXT:
                    await receive(message.data)
        finally:
            self.close(WSCloseCode.OK)

    async def _write(self) -> int | None:
        """Gives the close code that ended the queue."""
        try:
            while isinstance(item := await self._queue.get(), str | bytes):
                if isinstance(item, str):
                    await self.response.send_str(item)
                else:
                    await self.response.send_bytes(item)
                self.backlog -= len(item)
        except ConnectionError:
            return None
        return item

    def _cut(self) -> None:
        if self._request.transport:
            self._request.transport.close()
