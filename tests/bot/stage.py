"""Two places to run a bot: a live room, and a bench whose clock the test turns."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

from tests.support import practice_room
from vimp_tui import events
from vimp_tui.bot import Driver, load_bot
from vimp_tui.guest import Connection, Guest, join_team, load_game, now_ms
from vimp_tui.net.server import open_server
from vimp_tui.world.game import Game
from vimp_tui.world.shared import SharedView

PATIENCE_S = 90


class Match:
    def __init__(self, drivers):
        self.drivers = drivers
        self.driver = drivers[0]
        self.bot = drivers[0].bot
        self.guest = drivers[0].guest

    async def until(self, condition):
        """Ticks the bots until `condition` holds. None of them may have raised."""
        async with asyncio.timeout(PATIENCE_S):
            while not condition():
                await asyncio.sleep(1 / 30)
                now = now_ms()
                for driver in self.drivers:
                    driver.tick(now)
                    assert not driver.health.errors


@asynccontextmanager
async def match(url, *bots, profile=None):
    """Each bot is a name, a class or a recipe. They share a view, and are called Bot0, Bot1…"""
    recipes = [bot if isinstance(bot, tuple) else load_bot(bot) for bot in bots]
    drivers = [Driver(each, seed=1, index=at, timed=False) for at, each in enumerate(recipes)]
    async with open_server(url) as server, AsyncExitStack() as stack:
        room = await server.room(None)
        game = await load_game(server, room.game, profile)
        view = SharedView(game)
        for driver in drivers:
            driver.attach(Guest(game, f"Bot{driver.index}", view=view.seat()))
            await stack.enter_async_context(Connection(driver.guest, server, room))
        await asyncio.gather(*(driver.join_team(turn=driver.index) for driver in drivers))
        for driver in drivers:
            await driver.guest.until(
                lambda d=driver: d.guest.playing or not d.bot.plays, timeout=30
            )
        yield Match(drivers)


async def record_entry():
    """The practice game, and what a guest hears until it has a tank."""
    async with practice_room(opponents=0, seed=1) as practice, open_server(practice.url) as server:
        room = await server.room(None)
        game = await load_game(server, room.game)
        guest, heard = Guest(game, "Ann"), []
        guest.on(events.Received, heard.append)
        async with Connection(guest, server, room):
            await join_team(guest, "team1")
            await guest.until(lambda: guest.me(guest.look()) and guest.team == "team1", timeout=30)
            return game, list(heard)


class Bench:
    """It is the guest's link, too: `sent` has the keys as `down:fire`, and the rest as payloads."""

    def __init__(self, game, heard, bot, options=None, seed=0, index=0, profile=None):
        if profile:
            game, module = Game(game.manifest, game.wasm, profile), game.module
            game.module = module
        self.now = heard[0].at
        self.sent, self.raised, self.left, self.ticks = [], [], [], []
        self.driver = Driver(load_bot(bot, options), seed=seed, index=index)
        self.driver.on_raised, self.driver.on_leave = self.raised.append, self.left.append
        self.driver.on_tick = self.ticks.append
        self.bot, self.health = self.driver.bot, self.driver.health
        self.guest = Guest(game, "Ann", view=SharedView(game).seat(), clock=lambda: self.now)
        self.driver.attach(self.guest)
        for message in heard:
            self.now = message.at
            self.guest.receive(message.data, message.channel)
        self.guest.link = self

    def send(self, text, channel):
        payload = json.loads(text)[1]
        is_key = isinstance(payload, str) and payload.split(":")[0].isdigit()
        self.sent.append(payload.split(":", 1)[1] if is_key else payload)

    def hear(self, port, payload):
        self.guest.receive(json.dumps([port, payload]))

    def tick(self, count=1, ms=100):
        """Gives what those ticks sent."""
        before = len(self.sent)
        for _ in range(count):
            self.now += ms
            self.driver.tick(self.now)
        return self.sent[before:]
