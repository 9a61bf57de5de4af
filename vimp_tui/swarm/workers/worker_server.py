"""The main loop of a worker process, which is called through standard input and output."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import GenericAlias
from typing import BinaryIO, Protocol, TypeVar

from msgspec import msgpack

from vimp_tui.swarm.workers.rpc import LENGTH, RpcCall, answer_call, framed
from vimp_tui.util.child_process_logs import Forwarder, Logged
from vimp_tui.util.crash_reports import catching_strays
from vimp_tui.util.durations import decode_duration
from vimp_tui.util.logs import logging_to
from vimp_tui.util.signals import ENDING_SIGNALS
from vimp_tui.util.uvloop_factory import new_loop

MAX_WAITING_RECORDS = 10_000

S = TypeVar("S")


class Receiver(Protocol):
    """The object whose async methods a worker's owner calls, such as a shard."""

    async def close(self) -> object: ...


class RecordQueue(Forwarder):
    """A log handler that keeps the worker's records for its next answer, about a second away."""

    def __init__(self) -> None:
        super().__init__()
        self._records: deque[Logged] = deque(maxlen=MAX_WAITING_RECORDS)

    def forward(self, logged: Logged) -> None:
        self._records.append(logged)

    def take(self) -> list[Logged]:
        return [self._records.popleft() for _ in range(len(self._records))]


async def _serve(
    answers: BinaryIO, spec_type: type[S], make_receiver: Callable[[S], Receiver]
) -> None:
    calls: asyncio.Queue[RpcCall | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def deliver(call: RpcCall | None) -> None:
        loop.call_soon_threadsafe(calls.put_nowait, call)

    threading.Thread(target=_read, args=(deliver,), daemon=True).start()

    if (call := await calls.get()) is None:
        return
    spec, level = msgpack.decode(
        call.arguments, type=GenericAlias(tuple, (spec_type, int)), dec_hook=decode_duration
    )
    records = RecordQueue()
    with logging_to([records], level), catching_strays():
        await _answer_calls(call, calls, _Server(lambda: make_receiver(spec), records, answers))


class _Server:
    """A server that performs calls on the worker's receiver, and writes their answers."""

    def __init__(
        self, make_receiver: Callable[[], Receiver], records: RecordQueue, answers: BinaryIO
    ) -> None:
        self._make_receiver = make_receiver
        self._records = records
        self._answers = answers

    @cached_property
    def receiver(self) -> Receiver:
        """Made within the first call, so that a fault in making it is that call's answer."""
        return self._make_receiver()

    async def answer(self, call: RpcCall) -> None:
        answer = await answer_call(call, lambda: self.receiver)
        if call.method == "close":
            gc.collect()  # a task that failed unseen is reported only then
        answer.records = self._records.take()
        self._answers.write(framed(answer))
        self._answers.flush()


async def _answer_calls(
    call: RpcCall | None, calls: asyncio.Queue[RpcCall | None], server: _Server
) -> None:
    async with asyncio.TaskGroup() as group:
        pending: list[asyncio.Task[None]] = []
        while call and call.method != "close":
            pending = [task for task in pending if not task.done()]
            pending.append(group.create_task(server.answer(call)))
            call = await calls.get()
        for task in pending:
            task.cancel()
    # With its owner gone, the bots still leave politely and the captures are finished.
    await (server.answer(call) if call else server.receiver.close())


def _read(deliver: Callable[[RpcCall | None], object]) -> None:
    with os.fdopen(os.dup(0), "rb") as calls:
        with Path(os.devnull).open("rb") as nothing:  # a bot's `input` or pdb must not take a call
            os.dup2(nothing.fileno(), 0)
        while head := calls.read(LENGTH.size):
            call = msgpack.decode(calls.read(LENGTH.unpack(head)[0]), type=RpcCall)
            deliver(call)
            if call.method == "close":
                return
    deliver(None)


def run_worker(spec_type: type[S], make_receiver: Callable[[S], Receiver]) -> None:
    """Answers calls until the last one. The first brings the spec for making the receiver."""
    for number in ENDING_SIGNALS:  # the coordinator gets them too, and closes us
        signal.signal(number, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as pipe, asyncio.Runner(loop_factory=new_loop) as runner:
        os.dup2(2, 1)  # a bot may print
        sys.stdout = sys.stderr
        runner.run(_serve(pipe, spec_type, make_receiver))
