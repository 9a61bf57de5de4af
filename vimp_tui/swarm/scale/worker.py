"""A worker process: one shard, steered through standard input and output."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import BinaryIO

from msgspec import msgpack

from vimp_tui.errors import ENDING_SIGNALS, VimpError
from vimp_tui.swarm.local import LocalShard
from vimp_tui.swarm.loop import new_loop
from vimp_tui.swarm.scale.calls import LENGTH, Answer, Call, Failure, framed
from vimp_tui.swarm.shard import Batch, ShardSpec


async def serve(answers: BinaryIO) -> None:
    calls: asyncio.Queue[Call | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    deliver = lambda call: loop.call_soon_threadsafe(calls.put_nowait, call)  # noqa: E731
    threading.Thread(target=_read, args=(deliver,), daemon=True).start()

    if (call := await calls.get()) is None:
        return
    shard = LocalShard(msgpack.decode(call.arguments, type=ShardSpec))

    async def answer(call: Call) -> None:
        try:
            result = Answer(call.number, msgpack.encode(await _perform(shard, call)))
        except VimpError as error:
            result = Answer(call.number, failure=Failure(error.exit_code, str(error), error.cause))
        answers.write(framed(result))
        answers.flush()

    async with asyncio.TaskGroup() as group:
        pending: list[asyncio.Task[None]] = []
        while call and call.method != "close":
            pending = [task for task in pending if not task.done()]
            pending.append(group.create_task(answer(call)))
            call = await calls.get()
        for task in pending:
            task.cancel()
    # With its owner gone, the bots still leave politely and the captures are finished.
    await (answer(call) if call else shard.close())


async def _perform(shard: LocalShard, call: Call) -> Batch | None:
    arguments = [] if call.method == "open" else msgpack.decode(call.arguments)
    result: Batch | None = await getattr(shard, call.method)(*arguments)
    return result


def _read(deliver: Callable[[Call | None], object]) -> None:
    with open(0, "rb", closefd=False) as calls:
        while head := calls.read(LENGTH.size):
            call = msgpack.decode(calls.read(LENGTH.unpack(head)[0]), type=Call)
            deliver(call)
            if call.method == "close":
                return
    deliver(None)


if __name__ == "__main__":
    for number in ENDING_SIGNALS:  # the coordinator gets them too, and closes us
        signal.signal(number, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as pipe, asyncio.Runner(loop_factory=new_loop) as runner:
        os.dup2(2, 1)  # a bot may print
        sys.stdout = sys.stderr
        runner.run(serve(pipe))
