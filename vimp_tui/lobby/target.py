"""Reads whatever a person would paste: an address, a room link, or `host:port`."""

import ipaddress
import os
import re
from dataclasses import dataclass, field

from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.lobby.basic_auth import Credentials, credentials_in
from vimp_tui.util.redaction import redact

MAX_ADDRESS_LENGTH = 16_384

_HTTP_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_FILE_PATH = re.compile(r"[./~\\]|[A-Za-z]:[\\/]|file:")
_HOST_NAME = re.compile(r"(?=.{1,254}$)([\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)
_URL = "a server's URL, such as http://localhost:3002"
_ADVICE = "give a lobby's or server's URL, or host:port"


@dataclass(frozen=True)
class Target:
    """The parts of an address. `origin` holds no user or password, so it can be shown."""

    origin: URL
    scheme_given: bool = True
    socket_path: str | None = None  # a dedicated server's, from a ws:// address
    game: str | None = None
    room: str | None = None
    sub_path: str = ""  # where the address puts the server, if that is not the root
    credentials: Credentials | None = field(default=None, repr=False)


def parse_target(text: str, default_scheme: str = "https") -> Target:
    """Raises a `UsageError` that names the cause, and shows no password or token."""
    text = text.strip()
    scheme_given = bool(_SCHEME.match(text))
    _refuse_file_path(text)
    try:
        url = read_url(text, default_scheme)
        if url.scheme not in _HTTP_SCHEMES:
            raise ValueError(f"its scheme is {url.scheme}, not http, https, ws or wss")
    except ValueError as error:
        raise UsageError(f"{_shown(text)!r} is not an address: {error}; {_ADVICE}") from None
    # Through a string, so that a default port which was typed out makes no other origin.
    origin = URL(str(url.with_scheme(_HTTP_SCHEMES[url.scheme]).origin()))
    game, _, room = url.fragment.lower().strip("/").partition("/")
    is_socket = url.scheme.startswith("ws") and url.path != "/"
    return Target(
        origin,
        scheme_given,
        socket_path=url.path if is_socket else None,
        game=game or None,
        room=room or None,
        sub_path=(url.parent if is_socket else url).path.rstrip("/"),
        credentials=credentials_in(url),
    )


def read_url(text: str, default_scheme: str) -> URL:
    """A URL that can be connected to. The `ValueError` gives the cause without quoting `text`."""
    if len(text) > MAX_ADDRESS_LENGTH:
        raise ValueError(f"it is over {MAX_ADDRESS_LENGTH} characters long")
    if not _SCHEME.match(text):
        text = f"{default_scheme}://{text}"
    rest = text.partition("://")[2]
    authority = re.split("[/?#]", rest)[0]
    # The start of such a password would be taken for a host and a port, and be shown as those.
    if ":" in authority and "@" in re.split(r"\?\w+=", rest[len(authority) :])[0]:
        raise ValueError("in a password, / ? and # must be written %2F, %3F and %23")
    host_and_port = authority.rpartition("@")[2]
    if host_and_port.count(":") > 1 and not re.match(r"\[.*\]", host_and_port):
        raise ValueError("it has several colons (an IPv6 address needs brackets: [::1]:3002)")
    port = host_and_port.rpartition("]")[2].partition(":")[2]
    if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 1 << 16):
        raise ValueError("its port is not a number from 1 to 65535")
    if not host_and_port.partition(":")[0]:
        raise ValueError("it names no host")
    try:
        url = URL(text)
        if _is_host(url.raw_host or "") and url.host:  # reading `host` decodes a punycode name
            return url
    except (ValueError, IndexError):  # yarl's own message may quote the password
        pass
    raise ValueError("its host is neither a host name nor an IP address")


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _is_host(host: str) -> bool:
    if ":" in host or host.replace(".", "").isdigit():
        return bool(ipaddress.ip_address(host))
    return bool(_HOST_NAME.fullmatch(host))


def _refuse_file_path(text: str) -> None:
    # Unlike those of pathlib, these two take any text, however long.
    if os.path.isdir(text):  # noqa: PTH112
        kind = "a folder, not an address"
    elif os.path.isfile(text):  # noqa: PTH113
        kind = "a file, not an address"
    elif _FILE_PATH.match(text):
        raise UsageError(
            f"{_shown(text)!r} is not an address but a path, and no such folder exists"
        )
    else:
        return
    raise UsageError(f"{_shown(text)!r} is {kind}; give {_URL}")


def _shown(text: str) -> str:
    """`text` without its user and password, or the query in which a sign-in link has a token."""
    before, _, after = text.rpartition("@")
    if ":" in before:
        scheme = _SCHEME.match(text)
        text = scheme[0] + after if scheme else after
    return redact(text.partition("?")[0][:200])
