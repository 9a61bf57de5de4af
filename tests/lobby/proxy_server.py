"""A server on loopback that stands before another, as a proxy or a basic-auth front does."""

import asyncio
import base64
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


class Relay:
    """Passes each request to one port of this machine, whatever host the request names."""

    def __init__(self, upstream, login, proxy_login):
        self.requests = []
        self.port = None
        self.handlers = set()
        self._upstream = upstream
        self._guards = [("authorization", login, 401), ("proxy-authorization", proxy_login, 407)]

    def url(self, userinfo=""):
        return f"http://{userinfo}127.0.0.1:{self.port}"

    def seen(self, header):
        return {request.headers.get(header) for request in self.requests}

    async def serve(self, reader, writer):
        self.handlers.add(asyncio.current_task())
        try:
            with suppress(ConnectionError, asyncio.CancelledError, asyncio.IncompleteReadError):
                await self._serve(reader, writer)
        finally:
            writer.close()

    async def _serve(self, reader, writer):
        if (start := await reader.readexactly(1)) == b"\x16":  # a TLS handshake
            return await _refuse(writer, 400)
        first, *lines = (start + await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        request = Request(*first.split()[:2], headers)
        self.requests.append(request)
        for header, pair, status in self._guards:
            if pair and headers.get(header) != basic(pair):
                return await _refuse(writer, status)
        upstream_reader, upstream = await asyncio.open_connection("127.0.0.1", self._upstream)
        if request.method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            if "upgrade" not in headers:
                lines.append("Connection: close")  # so that each request is seen
            upstream.write("\r\n".join([first, *lines, "", ""]).encode())
        await asyncio.gather(_copy(reader, upstream), _copy(upstream_reader, writer))
        return None


async def _refuse(writer, status):
    writer.write(f"HTTP/1.1 {status} No\r\nContent-Length: 0\r\n\r\n".encode())
    await writer.drain()


async def _copy(reader, writer):
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
    finally:
        writer.close()


@asynccontextmanager
async def relay(upstream, *, login=None, proxy_login=None):
    """`login` and `proxy_login` are the `user:password` that it demands, if any."""
    made = Relay(upstream, login, proxy_login)
    server = await asyncio.start_server(made.serve, "127.0.0.1", 0)
    made.port = server.sockets[0].getsockname()[1]
    try:
        yield made
    finally:
        server.close()
        for handler in made.handlers:
            handler.cancel()
        await asyncio.gather(*made.handlers)
