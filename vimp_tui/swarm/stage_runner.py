"""Takes a swarm through the stages of its plan."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from typing import Any

from vimp_tui.swarm.plan.format import Plan, Stage
from vimp_tui.swarm.workers.shard_group import ShardGroup
from vimp_tui.text import counted
from vimp_tui.util.monotonic_time import monotonic

# The time that a call to start a bot needs to reach its shard.
START_S = 0.1


def describe_stage(stage: Stage) -> str:
    text = counted(stage.bots, "bot")
    if stage.ramp:
        text += f" over {stage.ramp:g} s"
    if stage.hold:
        text += f", for {stage.hold:g} s" if stage.ramp else f" for {stage.hold:g} s"
    if stage.churn:
        text += f", replacing {stage.churn:g} a minute"
    if stage.abrupt:
        text += ", leaving abruptly"
    return text


class StageRunner:
    """The timetable of a run, which starts and stops bots as the plan's stages ask.

    The bots that should be in a room are always those with an index below `wanted`. `on_entered`
    is called whenever a group of bots has finished joining.
    """

    def __init__(
        self,
        plan: Plan,
        shard_group: ShardGroup,
        has_failed: Callable[[int], bool],
        on_entered: Callable[[], None],
    ) -> None:
        self.wanted = 0
        self._shard_group, self._has_failed = shard_group, has_failed
        self._on_entered = on_entered
        self._rng = random.Random(f"{plan.seed} churn")
        self._seconds_after_step = sum(stage.seconds for stage in plan.stages)
        self._step_ends_at = 0.0

    @property
    def remaining(self) -> float:
        return self._seconds_after_step + max(self._step_ends_at - monotonic(), 0)

    def expect(self, seconds: float) -> None:
        """Sets `remaining`, for stages that are not the plan's."""
        self._seconds_after_step = seconds

    def _begin_step(self, seconds: float) -> None:
        """A step is one ramp or one hold."""
        self._seconds_after_step = max(self._seconds_after_step - seconds, 0)
        self._step_ends_at = monotonic() + seconds

    async def ramp(self, stage: Stage) -> None:
        seconds = stage.ramp
        self._begin_step(seconds)
        steps = abs(stage.bots - self.wanted) if seconds else 1
        direction = 1 if stage.bots > self.wanted else -1
        async with asyncio.TaskGroup() as moves:
            for left in range(steps, 0, -1):
                due = self._step_ends_at - seconds * left / steps
                await asyncio.sleep(due - monotonic())
                moves.create_task(self._move(stage.bots - direction * (left - 1), stage.abrupt))
            await asyncio.sleep(self._step_ends_at - monotonic())

    def _move(self, wanted: int, abrupt: bool) -> Coroutine[Any, Any, None]:
        before, self.wanted = self.wanted, wanted
        if wanted > before:
            return self._start(list(range(before, wanted)))
        return self._shard_group.stop(list(range(wanted, before)), abrupt)

    async def _start(self, bots: list[int]) -> None:
        await self._shard_group.start(bots)
        self._on_entered()

    async def hold(self, stage: Stage) -> None:
        self._begin_step(stage.hold)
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
            at = monotonic()
            while stage.churn and self.wanted:
                at += self._rng.expovariate(stage.churn / 60)
                if at >= self._step_ends_at:
                    break
                await asyncio.sleep(at - monotonic())
                bot = self._rng.randrange(self.wanted)
                if is_free(bot):
                    leaving[bot] = tasks.create_task(replace(bot))
            await asyncio.sleep(self._step_ends_at - monotonic())
            await asyncio.gather(*leaving.values())
            await asyncio.sleep(START_S if stage.churn else 0)
            for join in joining.values():
                join.cancel()  # the bot still joins, but the stage does not wait for its turn
