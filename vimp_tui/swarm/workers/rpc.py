"""The messages between a worker process and its owner: msgpack, each after its length."""

import struct
import traceback
from collections.abc import Callable
from typing import Any, Literal

import msgspec

from vimp_tui.errors import VimpError
from vimp_tui.util.address_space_limit import OutOfMemory, is_out_of_memory
from vimp_tui.util.child_process_logs import Logged
from vimp_tui.util.logs import safe_lines

Method = Literal[
    "open", "start", "stop", "stop_to_rejoin", "collect", "mark", "leave", "close", "advance"
]

LENGTH = struct.Struct("!I")


class RpcCall(msgspec.Struct, array_like=True):
    """A call of one of a shard's methods. Its answer has the same `number`."""

    number: int
    method: Method
    arguments: bytes


RoomCall = tuple[str, RpcCall]  # a room's name, and a call to its shard


class RpcError(msgspec.Struct, array_like=True):
    """A `VimpError`, by its exit code."""

    exit_code: int
    message: str
    cause: str
    details: list[str]


class RpcAnswer(msgspec.Struct, array_like=True):
    """The outcome of a call, with all that the worker has logged since its last answer.

    `crash` is the traceback of an exception that is not a `VimpError`.
    """

    number: int
    value: bytes = b""
    failure: RpcError | None = None
    crash: str | None = None
    records: list[Logged] = []


async def answer_call(call: RpcCall, receiver: Callable[[], object]) -> RpcAnswer:
    """Performs the call on what `receiver` gives, so that a fault in making that is an answer."""
    answer = RpcAnswer(call.number)
    try:
        arguments = () if call.method == "open" else _decode_arguments(call)
        answer.value = msgspec.msgpack.encode(await getattr(receiver(), call.method)(*arguments))
    except VimpError as error:
        answer.failure = _failure(error)
    except Exception as error:
        if is_out_of_memory(error):
            answer.failure = _failure(OutOfMemory())
        else:
            answer.crash = safe_lines("".join(traceback.format_exception(error)))
    return answer


def _decode_arguments(call: RpcCall) -> tuple[Any, ...]:
    if call.method == "advance":
        return msgspec.msgpack.decode(call.arguments, type=tuple[list[RoomCall], float])
    return msgspec.msgpack.decode(call.arguments, type=tuple)


def _failure(error: VimpError) -> RpcError:
    return RpcError(error.exit_code, str(error), error.cause, [*error.details])


def framed(value: RpcCall | RpcAnswer) -> bytes:
    data = msgspec.msgpack.encode(value)
    return LENGTH.pack(len(data)) + data
