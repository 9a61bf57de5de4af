"""The server's end of a WebSocket, for signaling and as a dedicated link."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from aiohttp import WSMsgType, web

from vimp_tui.practice.host.wire import MOST_BACKLOG
from vimp_tui.practice.lobby import tasks

WRONG_ORIGIN = 4001
MOST_MESSAGE_BYTES = 64 << 10


class Socket:
    """Sends from a queue, so that a guest that does not read holds up nobody else."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.response = web.WebSocketResponse(max_msg_size=MOST_MESSAGE_BYTES, compress=False)
        self._queue: asyncio.Queue[str | bytes | int | None] = asyncio.Queue()
        self._backlog = 0

    async def accept(self) -> bool:
        """False if the Origin is missing or foreign, and the socket therefore closed."""
        request = self._request
        await self.response.prepare(request)
        origin = request.headers.get("Origin")
        if origin is None:
            self._cut()
        elif origin != f"{request.scheme}://{request.host}":
            await self.response.close(code=WRONG_ORIGIN)
        else:
            tasks.start(self._write())
            return True
        return False

    async def texts(self) -> AsyncIterator[str]:
        try:
            async for message in self.response:
                if message.type == WSMsgType.TEXT:
                    yield message.data
        finally:
            self.close(1000)

    def send(self, data: str | bytes, reliable: bool = True) -> None:
        if reliable or self._backlog <= MOST_BACKLOG:
            self._backlog += len(data)
            self._queue.put_nowait(data)

    def close(self, code: int | None) -> None:
        self._queue.put_nowait(code)

    async def _write(self) -> None:
        with suppress(ConnectionError):
            while isinstance(item := await self._queue.get(), str | bytes):
                if isinstance(item, str):
                    await self.response.send_str(item)
                else:
                    await self.response.send_bytes(item)
                self._backlog -= len(item)
            if item is None:
                self._cut()
            else:
                await self.response.close(code=item)

    def _cut(self) -> None:
        if self._request.transport:
            self._request.transport.close()
