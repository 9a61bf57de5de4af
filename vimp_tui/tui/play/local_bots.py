"""The bots that play beside a person in a match that we host."""

import asyncio
from collections.abc import Sequence
from typing import Self

from vimp_tui.bot import BotDriver, LeaveRequest, close_drivers, load_bot
from vimp_tui.errors import VimpError
from vimp_tui.guest import Connection, Joiner
from vimp_tui.guest.teams import playing_teams
from vimp_tui.lobby.client import Room
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.play.options import PlayOptions
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.view_shared_by_bots import SharedView


class LocalBots:
    """A group of bots, one for each of `sources`.

    They are in the room during `async with`, and play from `start` on. `problems` has a line for
    each thing that has gone wrong with one.
    """

    def __init__(
        self, joiner: Joiner, room: Room, sources: Sequence[str], seed: int, options: PlayOptions
    ) -> None:
        self.problems: list[str] = []
        self._joiner, self._room, self._profile = joiner, room, options.profile
        factories = {source: load_bot(source) for source in sources}
        self._drivers = [
            BotDriver(factories[source], seed=seed, index=index)
            for index, source in enumerate(sources)
        ]
        self._connections: dict[BotDriver, Connection] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._first_turn = 0

    async def __aenter__(self) -> Self:
        try:
            if self._drivers:
                self._game = await self._joiner.load_game(self._room, self._profile)
                self._view = SharedView(self._game)
            for driver in self._drivers:
                await self._enter(driver)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        close_drivers(self._drivers)
        for connection in self._connections.values():
            await connection.close(abrupt=True)

    async def start(self, match_log: MatchLog) -> None:
        """Deals the bots out over the teams, beginning with the one after the person's."""
        person = match_log.guest
        teams = playing_teams(person, person.teams)
        if person.wanted_team in teams:
            self._first_turn = teams.index(person.wanted_team) + 1
        for driver in self._drivers:
            await driver.join_team(turn=self._first_turn + driver.index)
        self._tasks = [asyncio.create_task(self._run(driver)) for driver in self._drivers]

    def report(self, match_log: MatchLog) -> None:
        """Puts new problems in the chat. Raises a fault of our own."""
        lines = []
        for driver, task in zip(self._drivers, self._tasks, strict=True):
            health, bot = driver.health, f"the bot {driver.factory.name}"
            lines += [f"{bot} raised at {error.message}" for error in health.errors]
            if health.breaker:
                lines.append(f"{bot} was stopped: it {health.breaker}")
            try:
                if task.done():
                    task.result()
            except VimpError as error:
                lines.append(f"{bot} is out: {error}")
        for line in lines:
            if line not in self.problems:
                self.problems.append(line)
                match_log.notify(line)

    async def _enter(self, driver: BotDriver) -> None:
        name, view = f"Bot{driver.index + 1}", self._view.new_viewpoint()
        guest = await self._joiner.make_guest(self._game, name, view=view)
        driver.attach(guest)
        self._connections[driver] = self._joiner.connection(guest, self._room)
        await self._connections[driver].open()

    async def _run(self, driver: BotDriver) -> None:
        requests: list[LeaveRequest] = []
        driver.on_leave = requests.append
        period_s = 1 / driver.rate
        # Each bot has its own moment, or together they would delay a picture.
        await asyncio.sleep(period_s * driver.index / len(self._drivers))
        while True:
            connection = self._connections[driver]
            if connection.guest.closed:
                raise connection.guest.close_error
            driver.tick(began := now_ms())
            if requests:
                request = requests.pop()
                await connection.close(request.abrupt)
                if request.back_in is None:
                    return
                await asyncio.sleep(request.back_in)
                await self._enter(driver)
                await driver.join_team(turn=self._first_turn + driver.index)
            await asyncio.sleep(max(period_s - (now_ms() - began) / 1000, 0))
