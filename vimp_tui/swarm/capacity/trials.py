"""Runs the trials of a capacity search, each as a stage of one run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from vimp_tui.checks import failed_checks
from vimp_tui.swarm.capacity.breakdown import find_breakdown, own_failure, refusal
from vimp_tui.swarm.capacity.search import Breakdown, CapacitySearch
from vimp_tui.swarm.plan.format import Stage
from vimp_tui.swarm.result import BotResult
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.swarm.stage_runner import StageRunner
from vimp_tui.util.durations import Duration

log = logging.getLogger(__name__)

# The time that a host gets to free the places of those who left, or to give newcomers an actor.
ANSWER_S = 1
# A trial would measure too light a load if more than this share of its bots began with no actor.
MAX_DEAD_SHARE = 1 / 4


class CapacityTrials:
    """The timetable of a capacity search. `template` is the plan's stage, with the most bots.

    Bots stay connected from trial to trial where they can, since a server limits connections.
    `sample` brings `builder` up to date, and `settle_s` is the warm-up of each trial.
    """

    def __init__(
        self,
        template: Stage,
        runner: StageRunner,
        builder: ResultBuilder,
        sample: Callable[[], Awaitable[None]],
        settle_s: float,
    ) -> None:
        self.search = CapacitySearch(template.bots)
        self._template, self._runner, self._builder = template, runner, builder
        self._sample, self._settle_s = sample, settle_s

    async def run(self) -> None:
        while (bots := self.search.next_bots()) is not None:
            breakdown = await self._try(replace(self._template, bots=bots))
            log.info("with %d bots: %s", bots, breakdown or "held")
            if not any(bot.joins for bot in self._builder.bots):
                return
            self.search.add(bots, breakdown)
            if own_failure(self._bots()):
                return  # those bots would be missing from later trials too
            failed = failed_checks(self._builder.check_results())
            if failed and failed[0].definition.means_server_died:
                return

    async def _try(self, stage: Stage) -> Breakdown | None:
        runner = self._runner
        # Bots without a place leave too, so that they try again.
        unplaced = [bot.index for bot in self._bots() if bot.state == "failed" or bot.team_refusal]
        await self._shrink(min([stage.bots, *unplaced]))
        await self._sample()
        self._builder.begin_stage(stage)
        runner.expect(stage.seconds)
        stayed = runner.wanted
        await self._grow(stage)
        if stayed and not self._is_refused() and self._needs_new_round(stayed):
            await self._shrink(0)  # an empty room begins a round for those who enter
            await self._grow(stage)
        if not self._is_refused():
            await asyncio.sleep(self._settle_s)
            await self._sample()
            self._builder.begin_hold()
            await runner.hold(stage)
            await self._sample()
        result, bots = self._builder.stages.end(), self._bots()
        if refused := refusal(bots):
            result.refusal = refused.evidence
        return own_failure(bots) or refused or find_breakdown(result, bots)

    async def _shrink(self, bots: int) -> None:
        if bots < self._runner.wanted:
            await self._runner.ramp(Stage(bots))
            await asyncio.sleep(ANSWER_S)

    async def _grow(self, stage: Stage) -> None:
        """Adds one bot at a time to each room, and stops at the first that is turned away.

        Engine 0.14 admits too many guests if they connect at once, which would hide a room's size.
        """
        runner = self._runner
        rooms = {bot.index: bot.room for bot in self._builder.bots}
        ramp_per_bot = stage.ramp / max(stage.bots - runner.wanted, 1)
        while runner.wanted < stage.bots:
            end, entering = runner.wanted, set[str | None]()
            while end < stage.bots and rooms.get(end) not in entering:
                entering.add(rooms.get(end))
                end += 1
            await runner.ramp(Stage(end, ramp=Duration(ramp_per_bot * len(entering))))
            await self._sample()
            if self._is_refused():
                break
        await asyncio.sleep(ANSWER_S)
        await self._sample()

    def _bots(self) -> list[BotResult]:
        return [bot for bot in self._builder.bots if bot.index < self._runner.wanted]

    def _is_refused(self) -> bool:
        bots = self._bots()
        return refusal(bots) is not None or not any(bot.is_in_room for bot in bots)

    def _needs_new_round(self, first_newcomer: int) -> bool:
        """In a game of rounds, the dead and the late have no actor, and so cost the host less."""
        players = [bot for bot in self._bots() if bot.plays]
        dead = [bot.index for bot in players if bot.state == "watching"]
        return len(dead) > len(players) * MAX_DEAD_SHARE or max(dead, default=-1) >= first_newcomer
