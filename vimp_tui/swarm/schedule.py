"""Takes a swarm through the stages of its plan."""

import asyncio
import random
import time
from collections.abc import Callable, Coroutine
from typing import Any

from vimp_tui.swarm.plan.format import Plan, Stage
from vimp_tui.swarm.workers.shard_group import ShardGroup
from vimp_tui.util.durations import parse_duration

# Time for an order to start to reach its shard.
START_S = 0.1


def describe(stage: Stage) -> str:
    ramp, hold = parse_duration(stage.ramp), parse_duration(stage.hold)
    text = "1 bot" if stage.bots == 1 else f"{stage.bots} bots"
    if ramp:
        text += f" over {ramp:g} s"
    if hold:
        text += f", for {hold:g} s" if ramp else f" for {hold:g} s"
    if stage.churn:
        text += f", replacing {stage.churn:g} a minute"
    if stage.abrupt:
        text += ", leaving abruptly"
    return text


class Schedule:
    """The bots that are `wanted` are always the first so many.

    `on_stage` is told as each stage begins, and `on_entered` whenever a batch of bots is in.
    """

    def __init__(
        self,
        plan: Plan,
        shard_group: ShardGroup,
        has_failed: Callable[[int], bool],
        on_stage: Callable[[int, Stage], None],
        on_entered: Callable[[], None],
    ) -> None:
        self.wanted = 0
        self._stages = plan.stages
        self._shard_group, self._has_failed = shard_group, has_failed
        self._on_stage, self._on_entered = on_stage, on_entered
        self._rng = random.Random(f"{plan.seed} churn")
        self._later = sum(stage.seconds for stage in plan.stages)
        self._until = 0.0

    @property
    def remaining(self) -> float:
        return self._later + max(self._until - time.monotonic(), 0)

    async def run(self) -> None:
        for number, stage in enumerate(self._stages, 1):
            self._on_stage(number, stage)
            await self._ramp(stage)
            await self._hold(stage)

    def _spend(self, seconds: float) -> None:
        self._later = max(self._later - seconds, 0)
        self._until = time.monotonic() + seconds

    async def _ramp(self, stage: Stage) -> None:
        seconds = parse_duration(stage.ramp)
        self._spend(seconds)
        steps = abs(stage.bots - self.wanted) if seconds else 1
        direction = 1 if stage.bots > self.wanted else -1
        async with asyncio.TaskGroup() as moves:
            for left in range(steps, 0, -1):
                await asyncio.sleep(self._until - seconds * left / steps - time.monotonic())
                moves.create_task(self._move(stage.bots - direction * (left - 1), stage.abrupt))
            await asyncio.sleep(self._until - time.monotonic())

    def _move(self, wanted: int, abrupt: bool) -> Coroutine[Any, Any, None]:
        before, self.wanted = self.wanted, wanted
        if wanted > before:
            return self._start(list(range(before, wanted)))
        return self._shard_group.stop(list(range(wanted, before)), abrupt)

    async def _start(self, bots: list[int]) -> None:
        await self._shard_group.start(bots)
        self._on_entered()

    async def _hold(self, stage: Stage) -> None:
        self._spend(parse_duration(stage.hold))
        leaving: dict[int, asyncio.Task[None]] = {}
        joining: dict[int, asyncio.Task[None]] = {}

        async def replace(bot: int) -> None:
            if await self._shard_group.stop_to_rejoin(bot, stage.abrupt):
                joining[bot] = tasks.create_task(self._shard_group.start([bot]))
            del leaving[bot]

        def is_free(bot: int) -> bool:
            # Leaving at any instant includes the middle of a join.
            settled = stage.abrupt or bot not in joining or joining[bot].done()
            return settled and bot not in leaving and not self._has_failed(bot)

        async with asyncio.TaskGroup() as tasks:
            at = time.monotonic()
            while stage.churn and self.wanted:
                if (at := at + self._rng.expovariate(stage.churn / 60)) >= self._until:
                    break
                await asyncio.sleep(at - time.monotonic())
                if is_free(bot := self._rng.randrange(self.wanted)):
                    leaving[bot] = tasks.create_task(replace(bot))
            await asyncio.sleep(self._until - time.monotonic())
            await asyncio.gather(*leaving.values())
            await asyncio.sleep(START_S if stage.churn else 0)
            for join in joining.values():
                join.cancel()  # the bot still joins, but the stage does not wait for its turn
