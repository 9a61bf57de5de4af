"""The rooms of a fast run that one process hosts, each on a virtual loop of its own."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Protocol

from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.rpc import RoomCall, RpcAnswer, answer_call
from vimp_tui.swarm.workers.shard import ShardSpec
from vimp_tui.util.virtual_loop import VirtualLoop


class RoomGroup(Protocol):
    """The runner of some rooms of a fast run, in this process or another."""

    spec: ShardSpec

    async def open(self) -> None: ...

    async def advance(self, calls: list[RoomCall], until: float) -> list[RpcAnswer]:
        """Begins the calls, runs each room up to that time, and gives the answers so far."""

    async def close(self) -> None: ...


class VirtualRooms:
    """A `RoomGroup` in this process.

    Each room has a shard and a loop to itself, so its match does not depend on which other rooms
    share its process.
    """

    def __init__(self, spec: ShardSpec, on_loaded: Callable[[], None] = lambda: None) -> None:
        self.spec = spec
        self._loops = {room.name: VirtualLoop(spec.began) for room in spec.rooms}
        self._shards = {
            name: LocalShard(spec.for_rooms({name}), on_loaded, reports_load=not index)
            for index, name in enumerate(self._loops)
        }
        self._calls: list[asyncio.Task[RpcAnswer]] = []

    async def open(self) -> None:
        """Each room's shard is opened by a call."""

    async def advance(self, calls: list[RoomCall], until: float) -> list[RpcAnswer]:
        for room, call in calls:
            answer = answer_call(call, partial(self._shards.get, room))
            self._calls.append(self._loops[room].create_task(answer))
        for loop in self._loops.values():
            loop.run_until(until)
        answers = [task.result() for task in self._calls if task.done()]
        self._calls = [task for task in self._calls if not task.done()]
        return answers

    async def close(self) -> None:
        """Also finishes the captures of a shard that was not closed by a call."""
        while self._loops:
            name, loop = self._loops.popitem()
            closing = loop.create_task(self._shards[name].close())
            while not closing.done():
                loop.run_until(loop.time() + 1)
            loop.cancel_and_close()
            closing.result()
