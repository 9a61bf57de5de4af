"""HTTP and WebSockets to one origin, with sizes and times bounded and failures put in words."""

import asyncio
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp
from yarl import URL

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES

TIMEOUT_S = 10
DOWNLOAD_TIMEOUT_S = 120

Trust = ssl.SSLContext | bool


def trust(ca: str | Path | None, insecure: bool) -> Trust:
    if insecure or ca is None:
        return not insecure
    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError as error:
        raise UsageError(f"{ca} holds no PEM certificate; give --ca the CA's file") from error
    except OSError as error:
        raise UsageError(f"cannot read {ca}: {error.strerror}") from error


class Http:
    def __init__(self, origin: URL, trust: Trust = True) -> None:
        self.origin = origin
        self.trust = trust
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}

    def url(self, reference: str) -> URL:
        """A server's own reference made absolute. It may not lead to another origin."""
        try:
            url = self.origin.join(URL(reference))
            if url.origin() == self.origin:
                return url
        except ValueError:
            pass
        raise JoinError(f"{self.origin} points to {reference!r} on another origin", "origin")

    async def get(self, reference: str, limit: int = MAX_MESSAGE_BYTES) -> bytes | None:
        """The body, or None for a 404. Redirects are not followed."""
        url = self.url(reference)
        with explained(self.origin):
            async with self._session().get(url, allow_redirects=False) as response:
                if response.status == 404:
                    return None
                if response.status != 200:
                    moved = response.headers.get("Location")
                    advice = f"it has moved to {moved}" if moved else "check the address"
                    raise JoinError(f"{url} answered HTTP {response.status}; {advice}", "http")
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > limit:
                        raise JoinError(f"{url} is over the limit of {limit >> 20} MiB", "http")
                return bytes(body)

    async def redirect(self, url: URL) -> str | None:
        """Where a URL redirects to."""
        with explained(url.origin()):
            async with self._session().get(url, allow_redirects=False) as response:
                return response.headers.get("Location")

    async def socket(self, path: str, source: str | None = None) -> aiohttp.ClientWebSocketResponse:
        """`source` is the local address to connect from."""
        url = self.url(path)
        with explained(self.origin):
            async with asyncio.timeout(TIMEOUT_S):
                return await self._session(source).ws_connect(
                    url,
                    origin=str(self.origin),
                    max_msg_size=MAX_MESSAGE_BYTES,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, source: str | None = None) -> aiohttp.ClientSession:
        if source not in self._sessions:
            # Each guest keeps a socket open, so the default limit of 100 would stall a swarm.
            connector = aiohttp.TCPConnector(
                ssl=self.trust, limit=0, local_addr=(source, 0) if source else None
            )
            timeout = aiohttp.ClientTimeout(DOWNLOAD_TIMEOUT_S, TIMEOUT_S, sock_read=TIMEOUT_S)
            tracing = aiohttp.TraceConfig()
            tracing.on_request_redirect.append(_refuse_redirect)
            self._sessions[source] = aiohttp.ClientSession(
                connector=connector, timeout=timeout, trace_configs=[tracing]
            )
        return self._sessions[source]


async def _refuse_redirect(*trace: object) -> None:
    """`ws_connect` cannot be told not to follow one, and tokens travel on these sockets."""
    raise JoinError("the server redirects its WebSocket; give the address it moved to", "origin")


@contextmanager
def explained(origin: URL) -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientConnectorCertificateError as error:
        reason = getattr(error.certificate_error, "verify_message", "not valid")
        raise JoinError(
            f"the certificate of {origin} is not trusted ({reason}); pass --ca FILE, or --insecure",
            "certificate",
        ) from error
    except aiohttp.ClientSSLError as error:
        raise JoinError(f"{origin} does not speak TLS; try http://", "no_tls") from error
    except aiohttp.ClientConnectorDNSError as error:
        raise JoinError(f"no host is named {origin.host}; check the address") from error
    except aiohttp.ClientConnectorError as error:
        reason = os.strerror(error.errno).lower() if error.errno else "connection closed"
        raise JoinError(
            f"cannot reach {origin} ({reason}); check the address and that the server is running"
        ) from error
    except TimeoutError as error:
        raise JoinError(f"{origin} does not answer; check the address", "timeout") from error
    except aiohttp.WSServerHandshakeError as error:
        raise JoinError(
            f"{origin} refused the WebSocket with HTTP {error.status}; check the address", "http"
        ) from error
    except aiohttp.ClientError as error:
        other = "; try https://" if origin.scheme == "http" else ""
        raise JoinError(f"{origin} broke off its answer{other}", "http") from error
