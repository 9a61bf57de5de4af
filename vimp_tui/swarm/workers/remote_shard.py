"""The shards, and the groups of a fast run, that run in a worker."""

import asyncio
import logging
from typing import Any, Protocol

from msgspec import msgpack

from vimp_tui.swarm.workers.rpc import Method, RoomCall, RpcAnswer, value_of
from vimp_tui.swarm.workers.shard import MarkKind, ShardLost, ShardReport, ShardSpec

log = logging.getLogger(__name__)

# A worker that takes longer than this counts as dead.
DEADLINES_S: dict[Method, float] = {"collect": 30, "mark": 30, "leave": 120, "close": 120}


class Worker(Protocol):
    """The interface of a process that runs a shard, on this machine or on a Ray node."""

    async def call(self, method: Method, arguments: bytes) -> RpcAnswer:
        """Raises `ConnectionError` if the worker is gone."""

    async def end(self, kill: bool) -> None: ...


class _WorkerClient:
    """The base of the classes that pass calls to a worker. They raise `ShardLost` if it is gone."""

    def __init__(self, spec: ShardSpec, worker: Worker) -> None:
        self.spec = spec
        self._worker = worker

    async def open(self) -> None:
        await self._open(self.spec)

    async def _open(self, spec: ShardSpec) -> None:
        log.info("starting %d bots in %d rooms", len(spec.bots), len(spec.rooms))
        await self._call("open", [spec, log.getEffectiveLevel()])

    async def _call(self, method: Method, arguments: Any) -> bytes:
        encoded = msgpack.encode(arguments, enc_hook=float)  # for a plan's durations
        try:
            async with asyncio.timeout(DEADLINES_S.get(method)):
                answer = await self._worker.call(method, encoded)
        except (ConnectionError, TimeoutError) as error:
            await self._worker.end(kill=True)
            rooms = ", ".join(room.name for room in self.spec.rooms)
            reason = str(error) or "it stopped answering"
            raise ShardLost(f"the worker for {rooms} is lost: {reason}") from error
        return value_of(answer)


class RemoteShard(_WorkerClient):
    """A shard in a worker."""

    async def start(self, bots: list[int]) -> None:
        await self._call("start", [bots])

    async def stop(self, bots: list[int], abrupt: bool) -> None:
        await self._call("stop", [bots, abrupt])

    async def stop_to_rejoin(self, bot: int, abrupt: bool) -> bool:
        return msgpack.decode(await self._call("stop_to_rejoin", [bot, abrupt]), type=bool)

    async def collect(self) -> ShardReport:
        return msgpack.decode(await self._call("collect", []), type=ShardReport)

    async def mark(self, kind: MarkKind, rooms: list[str], name: str, message: str) -> None:
        await self._call("mark", [kind, rooms, name, message])

    async def leave(self, probe: bool) -> ShardReport:
        return msgpack.decode(await self._call("leave", [probe]), type=ShardReport)

    async def close(self) -> ShardReport:
        try:
            return msgpack.decode(await self._call("close", []), type=ShardReport)
        finally:
            await self._worker.end(kill=False)


class RemoteRooms(_WorkerClient):
    """A `RoomGroup` in a worker."""

    async def advance(self, calls: list[RoomCall], until: float) -> list[RpcAnswer]:
        return msgpack.decode(await self._call("advance", [calls, until]), type=list[RpcAnswer])

    async def close(self) -> None:
        try:
            await self._call("close", [])
        finally:
            await self._worker.end(kill=False)
