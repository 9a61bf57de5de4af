"""The shard that runs its bots in this process, on one timer."""

import asyncio
import gc
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module

from vimp_tui.bot import Driver, close_drivers, load_bot
from vimp_tui.checks import CheckResult, Checks, Finding
from vimp_tui.guest import Guest, load_game, now_ms
from vimp_tui.net.beat import Beat
from vimp_tui.net.server import Server, open_server
from vimp_tui.swarm.events import CheckFailed, ShardEvent
from vimp_tui.swarm.impair import BadNetwork
from vimp_tui.swarm.limits import check_limits
from vimp_tui.swarm.member import Member
from vimp_tui.swarm.shard import Batch, MarkKind, ShardSpec
from vimp_tui.swarm.site import Site
from vimp_tui.swarm.tally import Tally
from vimp_tui.swarm.usage import Usage
from vimp_tui.world.game import Game

MIN_RATE = 10
# A PONG waits for the next read, and so does the end of a long message with the frames behind it.
# Reading less often is cheaper still, but those frames would then count as late.
READ_RATE = 20
# A WebRTC handshake and a map cost tens of milliseconds, which a burst would add to every join.
STAGGER_S = 0.025
CHECK_MS = 950
# Ticks that kept step with the host's frames would meet them at one phase for a whole run, and
# every input would wait equally long for its frame. So the timer runs a little slow, and passes
# through all the phases of a frame within two seconds.
DRIFT = 1.02


class LocalShard:
    def __init__(self, spec: ShardSpec) -> None:
        self.spec = spec
        self._checks = Checks(spec.plan.known_faults, spec.plan.strict_checks, self._found)
        self._events: list[ShardEvent] = []
        self._sites: dict[str, Site] = {}
        self._members: dict[int, Member] = {}
        self._stack = AsyncExitStack()
        self._beat = Beat(now_ms)
        self._stack.callback(self._beat.close)
        self._usage = Usage()
        self._timer: asyncio.TimerHandle | None = None
        self._left = False
        self._lags: list[float] = []
        self._due = self._checked_at = self._next_dial = 0.0
        self._last_lag = self._lingering_lag = 0.0

    async def open(self) -> None:
        spec = self.spec
        check_limits(spec)
        if network := BadNetwork.of(spec.plan.impair):
            network.check()
        recipes = [load_bot(kind.source, kind.options) for kind in spec.kinds]
        drivers = [Driver(recipes[b.kind], seed=spec.plan.seed, index=b.index) for b in spec.bots]
        await self._open_sites()
        for bot, driver in zip(spec.bots, drivers, strict=True):
            site, team = self._sites[bot.room], spec.kinds[bot.kind].team
            self._members[bot.index] = Member(bot, site, driver, team, self._stagger, self._beat)
        if not all(room.dedicated for room in spec.rooms):
            import_module("vimp_tui.net.webrtc")  # or the first join would be charged for it
        gc.freeze()  # a collection that walks all our libraries is a pause of 50 ms
        self._period = DRIFT * 1000 / max([MIN_RATE, *(driver.rate for driver in drivers)])
        self._due = self._checked_at = now_ms()
        self._tick()

    async def start(self, bots: list[int]) -> None:
        members = sorted((self._members[index] for index in bots), key=lambda m: m.site.name)
        await asyncio.gather(*(member.start() for member in members))

    async def stop(self, bots: list[int], abrupt: bool) -> None:
        await asyncio.gather(*(self._members[index].stop(abrupt) for index in bots))

    async def stop_to_rejoin(self, bot: int, abrupt: bool) -> bool:
        return await self._members[bot].stop_to_rejoin(abrupt)

    async def collect(self) -> Batch:
        self._fold()
        return self._batch(self._checks.results())

    async def mark(self, kind: MarkKind, rooms: list[str], name: str, message: str) -> None:
        for site in self._sites.values():
            if site.name in rooms:
                site.mark(kind, name, message)

    async def leave(self) -> Batch:
        if not self._left:
            self._left = True
            await self.stop(list(self._members), abrupt=False)
            if self._timer:
                self._timer.cancel()
            began = now_ms()
            close_drivers([member.driver for member in self._members.values()])
            self._due += now_ms() - began  # no guest is left, so a slow `shutdown` is no lag
            self._fold()
        return self._batch(self._checks.finish())

    async def close(self) -> Batch:
        async with self._stack:
            batch = await self.leave()
        batch.events += self._events
        return batch

    def guest(self, index: int) -> Guest | None:
        return member.guest if (member := self._members.get(index)) else None

    async def _open_sites(self) -> None:
        spec, plan = self.spec, self.spec.plan
        servers: dict[str, Server] = {}
        games: dict[tuple[str, str], Game] = {}
        for room in spec.rooms:
            if room.target not in servers:
                opening = open_server(room.target, ca=plan.ca, insecure=plan.insecure)
                servers[room.target] = await self._stack.enter_async_context(opening)
            server, key = servers[room.target], (room.target, room.room.game)
            if key not in games:
                games[key] = await load_game(server, room.room.game, spec.profile)
            site = Site(spec, room, server, games[key], self._checks, self._events.append)
            self._sites[room.name] = site
            await site.record()
            if site.recorder:
                self._stack.push_async_callback(site.recorder.close)

    def _tick(self) -> None:
        now, due = now_ms(), self._due
        self._due = due + self._period if now - due < self._period else now + self._period
        later, wait = asyncio.get_running_loop().call_later, (self._due - now) / 1000
        self._timer = later(wait, self._tick)
        if self._beat.sockets:
            reads = math.ceil(round(self._period / DRIFT * READ_RATE / 1000, 6))
            for number in range(1, reads):
                later(wait * number / reads, self._beat.pulse)
        self._beat.pulse(self._ticks())
        if now - self._checked_at >= CHECK_MS:
            self._checked_at = now
            self._checks.tick()
        self._lags.append(now_ms() - due)  # frames have waited for the bots too

    def _ticks(self) -> Iterator[Callable[[], None]]:
        """All at one moment, which comes after the links are read, so that a room has one world."""
        now = now_ms()
        for member in self._members.values():
            if member.ticking:
                yield partial(member.tick, now)

    async def _stagger(self) -> None:
        now = time.monotonic()
        self._next_dial = max(self._next_dial + STAGGER_S, now)
        await asyncio.sleep(self._next_dial - now)

    def _found(self, finding: Finding) -> None:
        site = self._sites[finding.room]
        self._events.append(CheckFailed(site.at, finding))
        if finding.fails and site.recorder:
            site.recorder.mark(finding.check, finding.message)

    def _fold(self) -> None:
        self._beat.pulse()
        now = now_ms()
        if self._timer and now > self._due + self._period:
            self._lags.append(now - self._due)  # after a pause, this may run before the timer
        for member in self._members.values():
            member.fold(now)

    def _batch(self, checks: list[CheckResult]) -> Batch:
        own = Tally()
        own.add("own_lag_ms", self._lags)
        self._lags.clear()
        # What piled up in a pause is read in the next second, and what was lost is sent later.
        lag = own.peak("own_lag_ms")
        self._lingering_lag = max(lag, self._last_lag, self._lingering_lag / 2)
        self._last_lag = lag
        events = self._events.copy()
        self._events.clear()
        cpu, memory = self._usage.read() or (0, 0)
        sites = self._sites.values()
        return Batch(
            rooms=[site.collect() for site in sites],
            own=own,
            lag=self._lingering_lag,
            cpu=cpu,
            memory=memory,
            events=events,
            roster=[member.row for member in self._members.values()],
            checks=checks,
            captures=[str(path) for site in sites if site.recorder for path in site.recorder.paths],
        )
