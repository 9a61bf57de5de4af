"""`swarm --fast`: runs the coordinator and the rooms on virtual clocks that move in lockstep.

Calls and answers pass between them only while all the clocks stand at one time, and those times
follow from the plan alone. So neither the load nor the number of workers changes a match.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from vimp_tui.guest import Guest
from vimp_tui.swarm.coordinator import Coordinator
from vimp_tui.swarm.events import RunEvent
from vimp_tui.swarm.live_status import RunProgress
from vimp_tui.swarm.plan.setup import Setup
from vimp_tui.swarm.result import Result
from vimp_tui.swarm.workers.remote_shard import RemoteShard
from vimp_tui.swarm.workers.rpc import Method, RoomCall, RpcAnswer, RpcCall
from vimp_tui.swarm.workers.shard import Shard, ShardLost, ShardSpec
from vimp_tui.swarm.workers.virtual_rooms import RoomGroup
from vimp_tui.util.virtual_loop import VirtualLoop

# The coordinator learns of an answer this much game time late at most.
ANSWER_WAIT_S = 0.1


class _OpenCall(NamedTuple):
    """A call to a room's shard that has not been answered yet."""

    group: RoomGroup
    answer: asyncio.Future[RpcAnswer]


class FastRun:
    """One run of a plan in game time. It is used as a `Coordinator` is, on a real event loop."""

    def __init__(
        self,
        setup: Setup,
        on_event: Callable[[RunEvent], None],
        make_groups: Callable[[ShardSpec], list[RoomGroup]],
    ) -> None:
        self._loop = VirtualLoop(time.time())
        self._make_groups = make_groups
        self._groups: list[RoomGroup] = []
        self._unopened: list[RoomGroup] = []
        self._numbers = itertools.count()
        self._unsent: defaultdict[RoomGroup, list[RoomCall]] = defaultdict(list)
        self._open_calls: dict[int, _OpenCall] = {}
        with self._loop.as_clock():
            self._coordinator = Coordinator(setup, on_event, self._make_shards)

    async def run(self) -> Result:
        loop = self._loop
        run = loop.create_task(self._coordinator.run())
        try:
            loop.run_until(loop.time())
            while not run.done():
                await self._advance()
            return run.result()
        finally:
            await asyncio.gather(*map(_close, self._groups))
            self._groups.clear()
            self._fail_calls_of_lost_groups()
            loop.cancel_and_close()

    def interrupt(self) -> None:
        self._coordinator.interrupt()

    def progress(self) -> RunProgress:
        with self._loop.as_clock():
            return self._coordinator.progress()

    def result(self) -> Result:
        with self._loop.as_clock():
            return self._coordinator.result()

    def guest(self, index: int) -> Guest | None:
        """At many times real time there is nothing that a person could follow."""
        return None

    def _make_shards(self, spec: ShardSpec) -> list[Shard]:
        self._groups = self._make_groups(spec)
        self._unopened = [*self._groups]
        group_of = {room.name: group for group in self._groups for room in group.spec.rooms}
        return [
            RemoteShard(
                spec.for_rooms({room.name}), _RoomWorker(self, group_of[room.name], room.name)
            )
            for room in spec.rooms
        ]

    def call(
        self, group: RoomGroup, room: str, method: Method, arguments: bytes
    ) -> asyncio.Future[RpcAnswer]:
        """Queues a call to a room's shard. Raises `ConnectionError` if its worker is lost."""
        if group not in self._groups:
            raise ConnectionError("its process has ended")
        call = RpcCall(next(self._numbers), method, arguments)
        self._unsent[group].append((room, call))
        self._open_calls[call.number] = _OpenCall(group, self._loop.create_future())
        return self._open_calls[call.number].answer

    async def _advance(self) -> None:
        """Moves all the clocks on. New calls first get the chance to be answered in no time."""
        loop, until = self._loop, self._loop.time()
        unopened, self._unopened = self._unopened, []
        await asyncio.gather(*(group.open() for group in unopened))
        if not self._unsent:
            until = min(loop.next_timer, until + (ANSWER_WAIT_S if self._open_calls else 1))
        answers = await asyncio.gather(*(self._advance_group(g, until) for g in self._groups))
        await asyncio.sleep(0)  # for signals and the dashboard
        loop.run_until(until)
        for answer in sorted(itertools.chain(*answers), key=lambda each: each.number):
            if not (waiting := self._open_calls.pop(answer.number).answer).done():
                waiting.set_result(answer)
        self._fail_calls_of_lost_groups()
        loop.run_until(until)

    async def _advance_group(self, group: RoomGroup, until: float) -> list[RpcAnswer]:
        try:
            return await group.advance(self._unsent.pop(group, []), until)
        except ShardLost:
            self._groups = [each for each in self._groups if each is not group]
            return []

    def _fail_calls_of_lost_groups(self) -> None:
        for number, (group, answer) in [*self._open_calls.items()]:
            if group not in self._groups:
                del self._open_calls[number]
                self._unsent.pop(group, None)
                if not answer.done():
                    answer.set_exception(ConnectionError("its process has ended"))


class _RoomWorker(NamedTuple):
    """The `Worker` behind the coordinator's shard for one room."""

    run: FastRun
    group: RoomGroup
    room: str

    async def call(self, method: Method, arguments: bytes) -> RpcAnswer:
        return await self.run.call(self.group, self.room, method, arguments)

    async def end(self, kill: bool) -> None:
        """The run ends its groups itself."""


async def _close(group: RoomGroup) -> None:
    with suppress(ShardLost):  # the coordinator has had each room's last report by now
        await group.close()
