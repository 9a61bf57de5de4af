"""Two places to run a bot, both with no network and with a clock that the test moves.

A `Match` is the practice game's host with its guests. A `Bench` is one guest with no host, which
hears only what the test tells it.
"""

import asyncio
import heapq
import itertools
import json
from functools import cache
from types import SimpleNamespace
from unittest import mock

from vimp_tui import events
from vimp_tui.bot import BotDriver, BotFactory, load_bot
from vimp_tui.core import CoreModule
from vimp_tui.guest import Guest
from vimp_tui.practice.game.served_files import PracticePackage
from vimp_tui.practice.host import connection, host
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.options import Options
from vimp_tui.util.monotonic_time import virtual_time
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

PATIENCE_S = 90
LATENCY_S = 0.002

_compiled = cache(CoreModule)


class Clock:
    """A stand-in for the event loop's timers, as the host uses them."""

    def __init__(self):
        self.now = 1000.0
        self._timers = []
        self._order = itertools.count()

    def get_running_loop(self):
        return self

    def call_later(self, seconds, function, *arguments):
        calls = [lambda: function(*arguments)]
        heapq.heappush(self._timers, (self.now + max(seconds, 0), next(self._order), calls))
        return SimpleNamespace(cancel=calls.clear)

    def advance(self, seconds):
        end = self.now + seconds
        while self._timers and self._timers[0][0] <= end:
            self.now, _, calls = heapq.heappop(self._timers)
            for call in calls:
                call()
        self.now = end


class Match:
    """Each bot is a name, a class or a `BotFactory`. They share a view, and are called Bot0, Bot1…

    `received` is what the host got, as (name, text). `patches` is an `ExitStack` that undoes
    the replacement of the host's clock.
    """

    def __init__(self, patches, *bots, profile=None, **options):
        self.clock, self.received, self.kicked, self.heard = Clock(), [], [], []
        patches.enter_context(virtual_time(lambda: self.clock.now, 0))
        for module in host, connection:
            patches.enter_context(mock.patch.object(module, "asyncio", self.clock))
        package = PracticePackage(Options(**{"opponents": 0, "seed": 1} | options))
        self.host = MatchHost(package)
        self.game = Game(package.manifest, package.core, profile)
        self.game.module = _compiled(package.core)
        view = SharedView(self.game)
        factories = [bot if isinstance(bot, BotFactory) else load_bot(bot) for bot in bots]
        self.drivers = [
            BotDriver(each, seed=1, index=at, timed=False) for at, each in enumerate(factories)
        ]
        self.driver, self.bot = self.drivers[0], self.drivers[0].bot
        for driver in self.drivers:
            self._enter(driver, view)
        self.guest = self.driver.guest
        for driver in self.drivers:
            asyncio.run(driver.join_team(turn=driver.index))
        self.wait(lambda: all(each.guest.playing or not each.bot.plays for each in self.drivers))

    def tank(self, name="Bot0"):
        """The host's own record of it."""
        return self.host.match.arena.tanks[self.player(name).id]

    def player(self, name="Bot0"):
        return next(each for each in self.host.players.guests() if each.name == name)

    def until(self, condition):
        """Ticks the bots until `condition` holds. None of them may have raised."""
        self.wait(condition, self.drivers)

    def wait(self, condition, drivers=()):
        deadline = self.clock.now + PATIENCE_S
        while not condition():
            assert self.clock.now < deadline, f"not so in {PATIENCE_S} s of play"
            self.step(drivers)

    def play(self, seconds):
        for _ in range(round(seconds * 30)):
            self.step(self.drivers)

    def step(self, drivers):
        self.clock.advance(1 / 30)
        for driver in drivers:
            driver.tick(self.clock.now * 1000)
            assert (driver.health.errors, driver.health.breaker) == ([], None)

    def _enter(self, driver, view):
        name, later = f"Bot{driver.index}", self.clock.call_later
        guest = Guest(
            self.game, name, view=view.new_viewpoint(), clock=lambda: self.clock.now * 1000
        )

        def to_guest(data, reliable):
            later(LATENCY_S, guest.receive, data, "meta")

        def to_host(text, channel):
            self.received.append((name, text))
            later(LATENCY_S, host_end.receive, text)

        link = SimpleNamespace(send=to_guest, close=lambda code: self.kicked.append(name))
        host_end = GuestConnection(self.host, link, resumable=False)
        guest.link = SimpleNamespace(send=to_host)
        if driver.index == 0:
            guest.on(events.Received, self.heard.append)
        driver.attach(guest)
        host_end.begin()
        self.wait(lambda: guest.entered)
        guest.ask_for("teams")
        self.wait(lambda: guest.teams)


class Bench:
    """One bot on a guest that has heard an entry, and has no host.

    It is the guest's link, too: `sent` has the keys as `down:fire`, and the rest as payloads.
    """

    def __init__(self, game, heard, bot, options=None, seed=0, index=0, profile=None):
        if profile:
            game, module = Game(game.manifest, game.wasm, profile), game.module
            game.module = module
        self.now = heard[0].at
        self.sent, self.raised, self.left, self.ticks = [], [], [], []
        self.driver = BotDriver(load_bot(bot, options), seed=seed, index=index)
        self.driver.on_raised, self.driver.on_leave = self.raised.append, self.left.append
        self.driver.on_tick = self.ticks.append
        self.bot, self.health = self.driver.bot, self.driver.health
        self.guest = Guest(
            game, "Bot0", view=SharedView(game).new_viewpoint(), clock=lambda: self.now
        )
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
