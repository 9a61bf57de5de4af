"""Starts a worker process on this machine, and passes calls to it."""

import asyncio
import contextlib
import itertools
import sys

from msgspec import msgpack

from vimp_tui.swarm.workers.rpc import LENGTH, Method, RpcAnswer, RpcCall, framed
from vimp_tui.util.child_process_logs import Logged

EXIT_S = 5
SWARM_MAIN = f"{__package__}.worker_main"


class WorkerProcess:
    """A worker in a child process. It runs the module `main`.

    A call raises `ConnectionError` once the process has ended.
    """

    def __init__(self, main: str = SWARM_MAIN) -> None:
        self._main = main
        self._process: asyncio.subprocess.Process | None = None
        self._reader: asyncio.Task[None] | None = None
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[RpcAnswer | None]] = {}
        self._unclaimed: list[Logged] = []  # a cancelled call's records go with the next answer

    async def call(self, method: Method, arguments: bytes) -> RpcAnswer:
        if method == "open":
            command = sys.executable, "-P", "-m", self._main
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            self._reader = asyncio.create_task(self._read(self._process))
        if not (self._process and self._process.stdin and self._reader):
            raise ConnectionError("it never started")
        if not self._reader.done():
            number = next(self._numbers)
            self._waiting[number] = asyncio.get_running_loop().create_future()
            self._process.stdin.write(framed(RpcCall(number, method, arguments)))
            if answer := await self._waiting[number]:
                return answer
        raise ConnectionError(f"its process ended with code {await self._process.wait()}")

    async def end(self, kill: bool) -> None:
        if (process := self._process) and process.stdin:
            process.stdin.close()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 0 if kill else EXIT_S)
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                answer = msgpack.decode(await process.stdout.readexactly(length), type=RpcAnswer)
                self._settle(answer.number, answer)
        for number in list(self._waiting):
            self._settle(number, None)

    def _settle(self, number: int, answer: RpcAnswer | None) -> None:
        waiting = self._waiting.pop(number)
        if answer:
            self._unclaimed += answer.records
        if not waiting.done():
            if answer:
                answer.records, self._unclaimed = self._unclaimed, []
            waiting.set_result(answer)
