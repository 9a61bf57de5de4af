"""The text messages of a link: `[port, payload]` as JSON."""

from enum import IntEnum
from functools import cache
from typing import Any, TypeVar, overload

import msgspec

from vimp_tui.errors import ProtocolError

T = TypeVar("T")

MAX_MESSAGE_BYTES = 4 << 20


class HostPort(IntEnum):
    """The numbers that say what a host's message is."""

    CONFIG = 0
    FORM = 1
    FORM_RESULT = 2
    MAP = 3
    FIRST_SHOT = 4
    FRAME = 5
    SOUND = 6
    GAME_INFORM = 7
    TECH_INFORM = 8
    MISC = 9
    PING = 10
    CLEAR = 11
    CONSOLE = 12
    PANEL = 13
    STAT = 14
    CHAT = 15
    VOTE = 16
    KEYSET = 17
    ACCOLADES = 18
    SESSION = 19
    RESUME_RESULT = 20


class GuestPort(IntEnum):
    """The numbers that say what a guest's message is."""

    CONFIG_READY = 0
    FORM = 1
    MODULES_READY = 2
    MAP_READY = 3
    FIRST_SHOT_READY = 4
    KEYS = 5
    CHAT = 6
    VOTE = 7
    PONG = 8
    RESUME = 9
    LEAVE = 10


class UnknownShape(ProtocolError):
    """An error for a message that is valid JSON, but not of the expected shape."""


class _Envelope(msgspec.Struct, array_like=True):
    """A text message with its payload not yet parsed."""

    port: int
    payload: msgspec.Raw = msgspec.Raw(b"null")


def encode(port: int, payload: object = None) -> str:
    return msgspec.json.encode([port, payload]).decode()


def decode(text: str) -> tuple[int, msgspec.Raw]:
    """A message's port, and its payload still as JSON."""
    envelope = parse(text, _Envelope, "message")
    return envelope.port, envelope.payload


def port_of(data: str | bytes) -> int | None:
    """The port of a text message. None for a frame, and for text that is no message."""
    try:
        return decode(data)[0] if isinstance(data, str) else None
    except ProtocolError:
        return None


@overload
def parse(json: str | bytes | msgspec.Raw, kind: type[T], what: str) -> T: ...
@overload
def parse(json: str | bytes | msgspec.Raw, kind: Any, what: str) -> Any: ...
def parse(json: str | bytes | msgspec.Raw, kind: Any, what: str) -> Any:
    """JSON from the host as `kind`."""
    try:
        return _decoder(kind).decode(json)
    except msgspec.ValidationError as error:
        raise UnknownShape(f"the host sent a bad {what}: {error}") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ProtocolError(f"the host sent a bad {what}: {error}") from error
    except RecursionError as error:
        raise ProtocolError(f"the host sent a {what} that is nested too deeply") from error


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)
