"""Reads whatever a person would paste: an address, a room link, or `host:port`."""

import ipaddress
from typing import NamedTuple

from yarl import URL

from vimp_tui.errors import UsageError

_HTTP_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}


class Target(NamedTuple):
    origin: URL
    scheme_given: bool = True
    socket_path: str | None = None  # a dedicated server's, from a ws:// address
    game: str | None = None
    room: str | None = None


def parse_target(text: str) -> Target:
    text = text.strip()
    scheme_given = "://" in text
    try:
        url = URL(text if scheme_given else f"https://{text}")
        origin = url.with_scheme(_HTTP_SCHEMES[url.scheme]).origin()
        if not url.host or any(character.isspace() for character in url.host):
            raise ValueError(text)
    except (KeyError, ValueError) as error:
        shown = text.partition("?")[0]  # a pasted sign-in link holds a token
        raise UsageError(
            f"{shown!r} is not an address; give a lobby's or server's URL, or host:port"
        ) from error
    game, _, room = url.fragment.lower().strip("/").partition("/")
    is_socket = url.scheme.startswith("ws") and url.path != "/"
    return Target(origin, scheme_given, url.path if is_socket else None, game or None, room or None)


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
