"""The messages between a worker process and its owner: msgpack, each after its length."""

import struct
import traceback
from collections.abc import Callable
from functools import cache
from types import GenericAlias
from typing import Any, get_type_hints

import msgspec

from vimp_tui.errors import JoinError, UsageError, VimpError
from vimp_tui.util.address_space_limit import OutOfMemory, is_out_of_memory
from vimp_tui.util.child_process_logs import ChildCrash, Logged, log_here
from vimp_tui.util.logs import safe_lines

# The name of a method of the worker's receiver. The first call is `open`, and the last `close`.
Method = str

LENGTH = struct.Struct("!I")

_ERRORS = {error.exit_code: error for error in (UsageError, JoinError)}


class RpcCall(msgspec.Struct, array_like=True):
    """A call of a method in a worker. Its answer has the same `number`."""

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
        method = getattr(receiver(), call.method)
        arguments = () if call.method == "open" else _decoder(method.__func__)(call.arguments)
        answer.value = msgspec.msgpack.encode(await method(*arguments))
    except VimpError as error:
        answer.failure = _failure(error)
    except Exception as error:
        if is_out_of_memory(error):
            answer.failure = _failure(OutOfMemory())
        else:
            answer.crash = safe_lines("".join(traceback.format_exception(error)))
    return answer


def value_of(answer: RpcAnswer) -> bytes:
    """Logs the answer's records here, and raises what the call raised."""
    for record in answer.records:
        log_here(record, "worker")
    if answer.crash:
        raise ChildCrash(answer.crash)
    if failure := answer.failure:
        error = _ERRORS.get(failure.exit_code, VimpError)(failure.message, failure.cause)
        error.details = failure.details
        raise error
    return answer.value


@cache
def _decoder(function: Callable[..., object]) -> Callable[[bytes], Any]:
    """Decodes a method's arguments to the types of its parameters."""
    kinds = [kind for name, kind in get_type_hints(function).items() if name != "return"]
    return msgspec.msgpack.Decoder(GenericAlias(tuple, tuple(kinds))).decode


def _failure(error: VimpError) -> RpcError:
    return RpcError(error.exit_code, str(error), error.cause, [*error.details])


def framed(value: RpcCall | RpcAnswer) -> bytes:
    data = msgspec.msgpack.encode(value)
    return LENGTH.pack(len(data)) + data
