"""A client for HTTP and WebSockets that limits sizes and times, and explains each failure.

aiohttp is imported where it is used. That takes a third of a second, which a local match saves.
"""

from __future__ import annotations

import asyncio
import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from yarl import URL

from vimp_tui.errors import JoinError
from vimp_tui.lobby.basic_auth import Credentials
from vimp_tui.lobby.proxy import proxy_for
from vimp_tui.lobby.target import is_loopback
from vimp_tui.lobby.tls import Trust, explain_tls, system_context
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES
from vimp_tui.util.redaction import redact

if TYPE_CHECKING:
    import aiohttp

log = logging.getLogger(__name__)

TIMEOUT_S = 10
DOWNLOAD_TIMEOUT_S = 120


class Http:
    """A client for one origin. It follows no redirect, so `credentials` go nowhere else."""

    def __init__(
        self, origin: URL, trust: Trust = True, credentials: Credentials | None = None
    ) -> None:
        self.origin = origin
        self.trust = trust
        self.credentials = credentials
        self.proxy = proxy_for(origin)
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}
        if self.proxy:
            log.info("reaching %s through %s", origin, self.proxy)

    def url(self, reference: str) -> URL:
        """A server's own reference made absolute. It may not lead to another origin."""
        try:
            url = self.origin.join(URL(reference))
            if str(url.origin()) == str(self.origin):
                return url.with_user(None)
        except ValueError:
            pass
        raise JoinError(f"{self.origin} points to {reference!r} on another origin", "origin")

    async def get(
        self,
        reference: str,
        limit: int = MAX_MESSAGE_BYTES,
        *,
        absent: tuple[HTTPStatus, ...] = (HTTPStatus.NOT_FOUND,),
    ) -> bytes | None:
        """The body, or None for one of the `absent` statuses."""
        url = self.url(reference)
        with self._explained():
            async with await self._request(url) as response:
                if response.status in absent:
                    return None
                if response.status != HTTPStatus.OK:
                    moved = redact(response.headers.get("Location", ""))
                    advice = f"it has moved to {moved}" if moved else "check the address"
                    problem = f"{url}{self._route} answered HTTP {response.status}"
                    raise JoinError(f"{problem}; {advice}", "http")
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > limit:
                        raise JoinError(f"{url} is over the limit of {limit >> 20} MiB", "http")
                return bytes(body)

    async def redirect(self, reference: str) -> str | None:
        """Where a reference redirects to."""
        with self._explained():
            async with await self._request(self.url(reference)) as response:
                return response.headers.get("Location")

    async def socket(self, path: str, source: str | None = None) -> aiohttp.ClientWebSocketResponse:
        """`source` is the local address to connect from."""
        import aiohttp

        url = self.url(path)
        log.debug("opening a WebSocket to %s", url)
        with self._explained():
            async with asyncio.timeout(TIMEOUT_S):
                socket: aiohttp.ClientWebSocketResponse = await self._session(source).ws_connect(
                    url,
                    origin=str(self._page_origin()),
                    max_msg_size=MAX_MESSAGE_BYTES,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                    **self._options(),
                )
        return socket

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _page_origin(self) -> URL:
        """The engine knows its own machine only as localhost and 127.0.0.1, not as [::1]."""
        if is_loopback(self.origin.host) and self.origin.host != "127.0.0.1":
            return self.origin.with_host("localhost")
        return self.origin

    async def _request(self, url: URL) -> aiohttp.ClientResponse:
        response = await self._session().get(url, allow_redirects=False, **self._options())
        log.debug("GET %s: HTTP %d", url.with_query(None), response.status)
        if refusal := self._login_refusal(response.status):
            response.close()
            raise refusal
        return response

    def _options(self) -> dict[str, Any]:
        headers = {"Authorization": self.credentials.header} if self.credentials else {}
        if self.proxy is None:
            return {"headers": headers}
        # Over TLS the proxy reads only the request for a tunnel, and the server only the rest.
        for_tunnel: dict[str, str] = {}
        if self.proxy.credentials:
            read_by_proxy = for_tunnel if self.origin.scheme == "https" else headers
            read_by_proxy["Proxy-Authorization"] = self.proxy.credentials.header
        return {"headers": headers, "proxy": self.proxy.origin, "proxy_headers": for_tunnel}

    def _session(self, source: str | None = None) -> aiohttp.ClientSession:
        import aiohttp

        if source not in self._sessions:
            # Loading the system's certificates takes time, so plain HTTP does without.
            needs_system = self.trust is True and self.origin.scheme == "https"
            connector = aiohttp.TCPConnector(
                ssl=system_context() if needs_system else self.trust,
                limit=0,  # each guest keeps a socket open, so the default 100 would stall a swarm
                local_addr=(source, 0) if source else None,
            )
            timeout = aiohttp.ClientTimeout(DOWNLOAD_TIMEOUT_S, TIMEOUT_S, sock_read=TIMEOUT_S)
            tracing = aiohttp.TraceConfig()
            tracing.on_request_redirect.append(_refuse_redirect)
            self._sessions[source] = aiohttp.ClientSession(
                connector=connector, timeout=timeout, trace_configs=[tracing]
            )
        return self._sessions[source]

    # Failures in words

    @property
    def _route(self) -> str:
        return f" through {self.proxy}" if self.proxy else ""

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import aiohttp

        try:
            yield
        except (aiohttp.ClientError, TimeoutError, ssl.SSLError) as error:
            log.debug("a request to %s failed: %s: %s", self.origin, type(error).__name__, error)
            # Not chained, because aiohttp's errors hold the request's headers.
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> JoinError:
        import aiohttp

        where = f"{self.origin}{self._route}"
        if isinstance(error, aiohttp.ClientConnectorError):
            return self._explain_connecting(error)
        if tls_error := _tls_error_behind(error):
            return explain_tls(tls_error, where, self.origin.host or "", self.trust)
        if isinstance(error, TimeoutError):
            return JoinError(f"{where} does not answer; check the address", "timeout")
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return self._login_refusal(error.status) or JoinError(
                f"{self.proxy} would not connect to {self.origin} (HTTP {error.status}); "
                f"check the address, or add {self.origin.host} to NO_PROXY",
                "proxy",
            )
        if isinstance(error, aiohttp.WSServerHandshakeError):
            return self._login_refusal(error.status) or JoinError(
                f"{where} refused the WebSocket with HTTP {error.status}; check the address", "http"
            )
        other = "; try https://" if self.origin.scheme == "http" else ""
        return JoinError(f"{where} broke off its answer{other}", "http")

    def _explain_connecting(self, error: aiohttp.ClientConnectorError) -> JoinError:
        import aiohttp

        peer, advice = str(self.origin), "check the address and that the server is running"
        proxy = self.proxy
        if proxy and (error.host, error.port) == (proxy.origin.raw_host, proxy.origin.port):
            peer, advice = str(proxy), f"check that variable, or add {self.origin.host} to NO_PROXY"
        if tls_error := _tls_error_behind(error):
            return explain_tls(tls_error, peer, error.host, self.trust)
        if isinstance(error, aiohttp.ClientConnectorDNSError):
            return JoinError(f"cannot reach {peer}: no host is named {error.host}; {advice}")
        reason = os.strerror(error.errno) if error.errno else error.strerror or str(error.os_error)
        return JoinError(f"cannot reach {peer} ({reason.lower() or 'connection closed'}); {advice}")

    def _login_refusal(self, status: int) -> JoinError | None:
        if status == HTTPStatus.UNAUTHORIZED:
            who, credentials, cause = str(self.origin), self.credentials, "unauthorized"
        elif status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED and self.proxy:
            who, credentials, cause = str(self.proxy), self.proxy.credentials, "proxy"
        else:
            return None
        if credentials:
            return JoinError(f"{who} refused the user and password (HTTP {status})", cause)
        return JoinError(
            f"{who} wants a user and a password (HTTP {status}); put them in its address, "
            "joined by a colon, with @ before the host",
            cause,
        )


def _tls_error_behind(error: BaseException) -> ssl.SSLError | None:
    """aiohttp wraps OpenSSL's error in one or two of its own."""
    import aiohttp

    cause: BaseException | None = error
    while isinstance(cause, aiohttp.ClientError):
        cause = cause.__cause__
    return cause if isinstance(cause, ssl.SSLError) else None


async def _refuse_redirect(*trace: object) -> None:
    """`ws_connect` cannot be told not to follow one, and tokens travel on these sockets."""
    raise JoinError("the server redirects its WebSocket; give the address it moved to", "origin")
