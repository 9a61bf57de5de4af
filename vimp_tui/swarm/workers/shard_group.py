"""`ShardGroup`, which addresses all the shards of a run as one."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from vimp_tui.guest import Guest
from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.shard import MarkKind, Shard, ShardLost, ShardReport

T = TypeVar("T")


class ShardGroup:
    """All the shards of a run. When one is lost, `on_lost` is called and the others go on."""

    def __init__(self, shards: list[Shard], on_lost: Callable[[Shard, ShardLost], None]) -> None:
        self._shards = dict(enumerate(shards))
        self._on_lost = on_lost
        self._shard_of = {
            bot.index: key for key, each in enumerate(shards) for bot in each.spec.bots
        }

    async def open(self) -> None:
        await asyncio.gather(*(shard.open() for shard in self._shards.values()))

    async def start(self, bots: list[int]) -> None:
        groups = self._group(bots)
        await self._each(lambda key, shard: shard.start(groups[key]), list(groups))

    async def stop(self, bots: list[int], abrupt: bool) -> None:
        groups = self._group(bots)
        await self._each(lambda key, shard: shard.stop(groups[key], abrupt), list(groups))

    async def stop_to_rejoin(self, bot: int, abrupt: bool) -> bool:
        shard_key = self._shard_of[bot]
        answers = await self._each(
            lambda key, shard: shard.stop_to_rejoin(bot, abrupt), [shard_key]
        )
        return answers.get(shard_key, False)

    async def collect(self) -> dict[int, ShardReport]:
        return await self._each(lambda key, shard: shard.collect(), list(self._shards))

    async def mark(self, kind: MarkKind, rooms: list[str], name: str, message: str) -> None:
        await self._each(lambda key, shard: shard.mark(kind, rooms, name, message), [*self._shards])

    async def leave(self, probe: bool) -> dict[int, ShardReport]:
        return await self._each(lambda key, shard: shard.leave(probe), list(self._shards))

    async def close(self) -> dict[int, ShardReport]:
        return await self._each(lambda key, shard: shard.close(), list(self._shards))

    def guest(self, bot: int) -> Guest | None:
        shard = self._shards.get(self._shard_of.get(bot, -1))
        return shard.guest(bot) if isinstance(shard, LocalShard) else None

    def _group(self, bots: list[int]) -> dict[int, list[int]]:
        groups: dict[int, list[int]] = {}
        for bot in bots:
            groups.setdefault(self._shard_of[bot], []).append(bot)
        return groups

    async def _each(
        self, call: Callable[[int, Shard], Awaitable[T]], keys: list[int]
    ) -> dict[int, T]:
        answers: dict[int, T] = {}

        async def ask(key: int) -> None:
            try:
                if shard := self._shards.get(key):
                    answers[key] = await call(key, shard)
            except ShardLost as error:
                if lost := self._shards.pop(key, None):
                    self._on_lost(lost, error)

        await asyncio.gather(*map(ask, keys))
        return answers
