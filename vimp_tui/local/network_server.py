"""Serves a local match to guests on the network, with a dedicated server's routes and WebSocket."""

import asyncio
import functools
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import WSCloseCode, web
from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.lobby.target import is_loopback
from vimp_tui.local.game import SOCKET_PATH
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.remote_guest import RemoteGuest
from vimp_tui.practice.lobby.listening import listen
from vimp_tui.practice.lobby.routes import TOO_MANY_CONNECTIONS
from vimp_tui.practice.lobby.websocket import ServerWebSocket
from vimp_tui.util.leaky_bucket import LeakyBucket
from vimp_tui.util.monotonic_time import now_ms

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
CONNECTIONS_PER_MINUTE = 30  # from one address, as on a dedicated server
MAX_SOCKETS = 256
MAX_MESSAGE_BYTES = 4 << 10  # each one is kept in the match's scenario
REMEMBERED_ADDRESSES = 1024
SHUTDOWN_S = 1

_CONTENT_TYPES = {"wasm": "application/wasm", "js": "text/javascript"}


@asynccontextmanager
async def serving(match: LocalMatch, host: str = LOOPBACK, port: int = 0) -> AsyncIterator[URL]:
    """Gives the server's address. The match needs a pacer, and is stopped at the end."""
    routes = _Routes(match, is_private=is_loopback(host))
    app = web.Application()
    app.router.add_get("/{path:.*}", routes.answer)
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=SHUTDOWN_S)
    await runner.setup()
    try:
        await listen(runner, host, port)
        yield URL.build(scheme="http", host=host, port=runner.addresses[0][1])
    finally:
        match.stop()  # so that these guests' leaving is no part of it
        await routes.close_sockets()
        await runner.cleanup()


class _Routes:
    """The answers to one server's requests.

    A private server answers only to a loopback name. Otherwise a web page could reach it, by
    pointing a name of its own at this machine.
    """

    def __init__(self, match: LocalMatch, is_private: bool) -> None:
        self._match, self._is_private = match, is_private
        self._sockets: dict[ServerWebSocket, asyncio.Future[None]] = {}  # with its end
        self._connections_from = functools.lru_cache(REMEMBERED_ADDRESSES)(
            lambda address: LeakyBucket(CONNECTIONS_PER_MINUTE / 60, CONNECTIONS_PER_MINUTE)
        )

    async def answer(self, request: web.Request) -> web.StreamResponse:
        try:
            name = request.url.host or ""
        except ValueError:
            raise web.HTTPBadRequest from None
        if self._is_private and not is_loopback(name):
            raise web.HTTPForbidden(text="For other names, start `vimp-tui serve` with --host.\n")
        if request.path == SOCKET_PATH:
            return await self._play(request)
        if request.path == "/":
            return web.Response(text=f"A local match. Join it with: vimp-tui play {request.url}\n")
        try:
            body = await asyncio.to_thread(self._match.game.served, request.path)
        except UsageError as error:  # a build may be under way
            log.warning("%s", error)
            body = None
        if body is None:
            raise web.HTTPNotFound
        return web.Response(body=body, content_type=_content_type(request.path, body))

    async def close_sockets(self) -> None:
        for socket in self._sockets:
            socket.close(WSCloseCode.GOING_AWAY)
        if self._sockets:
            await asyncio.wait(self._sockets.values(), timeout=SHUTDOWN_S)
        for socket in self._sockets:
            socket.abort()

    async def _play(self, request: web.Request) -> web.StreamResponse:
        if len(self._sockets) >= MAX_SOCKETS or not self._match.is_running:
            raise web.HTTPServiceUnavailable
        socket = ServerWebSocket(request, MAX_MESSAGE_BYTES)
        self._sockets[socket] = asyncio.get_running_loop().create_future()
        try:
            if not await socket.accept():
                log.info("refused %s for its Origin", request.remote)
            elif self._connections_from(request.remote).try_add(now_ms()):
                await RemoteGuest(socket, self._match.connect(), str(request.remote)).run()
            else:
                await socket.response.close(code=TOO_MANY_CONNECTIONS)
        finally:
            self._sockets.pop(socket).set_result(None)
        return socket.response


def _content_type(path: str, body: bytes) -> str:
    if known := _CONTENT_TYPES.get(path.rpartition(".")[2]):
        return known
    return "application/json" if body.startswith((b"{", b"[")) else "application/octet-stream"
