"""The messages between a worker process and its owner: msgpack, each after its length."""

import struct
from typing import Literal

import msgspec

from vimp_tui.util.child_process_logs import Logged

Method = Literal["open", "start", "stop", "stop_to_rejoin", "collect", "mark", "leave", "close"]

LENGTH = struct.Struct("!I")


class RpcCall(msgspec.Struct, array_like=True):
    """A call of one of a shard's methods. Its answer has the same `number`."""

    number: int
    method: Method
    arguments: bytes


class RpcError(msgspec.Struct, array_like=True):
    """A `VimpError`, by its exit code."""

    exit_code: int
    message: str
    cause: str


class RpcAnswer(msgspec.Struct, array_like=True):
    """The outcome of a call, with all that the worker has logged since its last answer.

    `crash` is the traceback of an exception that is not a `VimpError`.
    """

    number: int
    value: bytes = b""
    failure: RpcError | None = None
    crash: str | None = None
    records: list[Logged] = []


def framed(value: RpcCall | RpcAnswer) -> bytes:
    data = msgspec.msgpack.encode(value)
    return LENGTH.pack(len(data)) + data
