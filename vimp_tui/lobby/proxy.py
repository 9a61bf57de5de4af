"""Chooses the proxy for an origin from HTTP_PROXY, HTTPS_PROXY and NO_PROXY.

aiohttp's `trust_env` is not used, because it would send this machine's own addresses to the proxy
and passwords from `~/.netrc` to any server.
"""

from dataclasses import dataclass
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.lobby.basic_auth import Credentials, credentials_in
from vimp_tui.lobby.target import is_loopback, read_url


@dataclass(frozen=True)
class Proxy:
    """An HTTP proxy, and the environment variable that named it."""

    origin: URL
    variable: str
    credentials: Credentials | None

    def __str__(self) -> str:
        return f"the proxy {self.origin} ({self.variable})"


def proxy_for(origin: URL) -> Proxy | None:
    """Loopback is never proxied, since to a proxy it means the proxy's own machine."""
    address = getproxies().get(origin.scheme, "").strip()
    if not address or is_loopback(origin.host):
        return None
    if proxy_bypass(f"{origin.host_subcomponent}:{origin.port}") or proxy_bypass(origin.host or ""):
        return None
    variable = f"{origin.scheme.upper()}_PROXY"
    try:
        url = read_url(address, "http")
        if url.scheme not in ("http", "https"):
            raise ValueError(f"it is a {url.scheme} proxy, and only HTTP proxies are supported")
    except ValueError as error:
        raise UsageError(
            f"{variable} cannot be used: {error}; correct it, or add {origin.host} to NO_PROXY"
        ) from None
    return Proxy(url.origin(), variable, credentials_in(url))
