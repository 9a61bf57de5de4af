"""How well the shipped bots play, on servers that you run and that nobody else is in.

    python benchmarks/skill.py hunter URL...    kills, against a wander that fires at random
    python benchmarks/skill.py forager URL...   what it eats, against a wander
    python benchmarks/skill.py goto URL...      the share of random points that are reached in time

The servers are used at once. Seeds are dealt out over them; `goto` drives each server's own map.
"""

import argparse
import asyncio
import heapq
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import NamedTuple

import numpy as np

from vimp_tui import Script, events
from vimp_tui.bot import BotDriver, BotFactory, load_bot
from vimp_tui.guest import Guest, Joiner
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.ray_casting import Point, body_reach
from vimp_tui.world.terrain import Terrain
from vimp_tui.world.view_shared_by_bots import SharedView

KILLED = "s:4"
RASTER = 3  # world units between the nodes on which ways are measured
OCTILE_EXCESS = 1.0824  # the most by which a way in eight directions is longer than the true one


async def play(
    url: str,
    factories: list[BotFactory],
    seed: int,
    seconds: float,
    watch: Callable[[Guest, BotDriver], object] = lambda guest, driver: None,
    done: Callable[[list[BotDriver]], bool] = lambda drivers: False,
) -> list[BotDriver]:
    """Runs the bots as a swarm does: one view, one timer, and teams dealt out in turn."""
    drivers = [
        BotDriver(factory, seed=seed, index=index) for index, factory in enumerate(factories)
    ]
    async with Joiner.open(url) as joiner, AsyncExitStack() as stack:
        room = await joiner.pick_room(None)
        game = await joiner.load_game(room)
        view = SharedView(game)
        for driver in drivers:
            guest = await joiner.make_guest(
                game, f"{driver.factory.name}{driver.index}", view=view.new_viewpoint()
            )
            driver.attach(guest)
            watch(guest, driver)
            await stack.enter_async_context(joiner.connection(guest, room))
        await asyncio.gather(*(driver.join_team(turn=driver.index) for driver in drivers))
        period, due, end = 1000 / max(d.rate for d in drivers), now_ms(), now_ms() + 1000 * seconds
        while (now := now_ms()) < end and not done(drivers):
            for driver in drivers:
                driver.tick(now)
            due = max(due + period, now)
            await asyncio.sleep((due - now_ms()) / 1000)
    for driver in drivers:
        if driver.guest and driver.guest.error:
            raise driver.guest.error
        assert not driver.health.errors and not driver.health.breaker, driver.health
    return drivers


async def kills(url: str, seed: int, seconds: float) -> tuple[float, float]:
    """One hunter's kills and one wander's, by the host's own chat lines."""
    counts: Counter[int] = Counter()

    def watch(guest: Guest, driver: BotDriver) -> None:
        def count(line: events.ChatLine) -> None:
            counts[driver.index] += (
                line.code == KILLED and line.params[0] == guest.name != line.params[1]
            )

        guest.on(events.ChatLine, count)

    await play(url, [load_bot("hunter"), load_bot("wander", {"shots": 2})], seed, seconds, watch)
    return counts[0], counts[1]


async def meals(url: str, seed: int, seconds: float, cell: str = "eaten") -> tuple[float, float]:
    """What one forager and one wander eat in one arena, by the host's count on their panels."""
    drivers = await play(url, [load_bot("forager"), load_bot("wander")], seed, seconds)
    forager, wander = (float(each.guest.panel.get(cell, 0)) for each in drivers if each.guest)
    return forager, wander


class Ruler:
    """Measures ways round walls by itself, so that `goto` is not judged by its own planner."""

    def __init__(self, terrain: Terrain, radius: float, start: Point) -> None:
        y, x = np.mgrid[: terrain.height : RASTER, : terrain.width : RASTER]
        room = ~terrain.blocked(x, y)
        for angle, share in itertools.product(np.linspace(0, math.tau, 17), (0.5, 1)):
            room &= ~terrain.blocked(
                x + share * radius * math.cos(angle), y + share * radius * math.sin(angle)
            )
        self._room = room
        reached = np.zeros_like(room)
        reached[round(start[1] / RASTER), round(start[0] / RASTER)] = True
        count = 0
        while count < (count := reached.sum()):
            for shift, axis in itertools.product((1, -1), (0, 1)):
                reached |= np.roll(reached, shift, axis) & room
        self.reachable: list[Point] = list(
            zip(x[reached].tolist(), y[reached].tolist(), strict=True)
        )

    def length(self, start: Point, end: Point) -> float:
        """No more than the shortest way's length."""
        first, last = ((round(y / RASTER), round(x / RASTER)) for x, y in (end, start))
        costs, queue = {first: 0.0}, [(0.0, 0.0, first)]
        while queue:
            _, cost, node = heapq.heappop(queue)
            if math.dist(node, last) < 3:  # the hull may have stood against a wall
                return max(-cost * RASTER / OCTILE_EXCESS, math.dist(start, end))
            for step in itertools.product((-1, 0, 1), repeat=2):
                near, total = (node[0] + step[0], node[1] + step[1]), math.hypot(*step) - cost
                if self._room[near] and total < costs.get(near, math.inf) - 1e-9:
                    costs[near] = total
                    short, long = sorted((abs(near[0] - last[0]), abs(near[1] - last[1])))
                    heapq.heappush(queue, (round(total + long + 0.4142 * short, 2), -total, near))
        return math.dist(start, end)


class Trip(NamedTuple):
    start: Point
    end: Point
    turn: float  # the seconds that it takes to face `end` from the start
    reason: str
    seconds: float


class Tourist(Script):
    points: int = 10

    def init(self) -> None:
        self.trips: list[Trip] = []
        self.ruler: Ruler | None = None

    async def run(self) -> None:
        while len(self.trips) < self.points:
            await self.sleep(1)  # each trip starts at rest
            frame = self.frame
            if not (me := frame.me) or not self.ruler:
                continue
            end = self.rng().choice(self.ruler.reachable)
            if body_reach(frame.bodies, end, (end[0] + 1e4, end[1])) == 0:
                continue
            bearing = math.atan2(end[1] - me.y, end[0] - me.x)
            turn = abs(math.remainder(bearing - me.angle, math.tau)) / frame.steering.turn_rate
            outcome = await self.goto(*end)
            self.trips.append(
                Trip(frame.position, end, turn, outcome.reason, self.frame.time - frame.time)
            )


async def trips(url: str, seed: int, points: int, bots: int) -> list[tuple[Trip, float]]:
    """Each trip, with the time that its way takes at top speed."""
    factories = [load_bot(Tourist, {"points": math.ceil(points / bots)})] * bots
    measuring: list[asyncio.Task[Ruler]] = []

    def done(drivers: list[BotDriver]) -> bool:
        frame = drivers[0].health.ticks and drivers[0].bot.frame
        if not measuring and frame and frame.me:
            work = asyncio.to_thread(Ruler, frame.map, frame.me.radius, frame.position)
            measuring.append(asyncio.create_task(work))
        for driver in drivers if measuring and measuring[0].done() else ():
            driver.bot.ruler = measuring[0].result()
        return all(len(driver.bot.trips) == driver.bot.points for driver in drivers)

    drivers = await play(url, factories, seed, 60 + 31 * points / bots, done=done)
    ruler, speed = drivers[0].bot.ruler, drivers[0].bot.frame.steering.speed
    made = [trip for driver in drivers for trip in driver.bot.trips]
    lengths = await asyncio.to_thread(lambda: [ruler.length(t.start, t.end) for t in made])
    return [(trip, length / speed) for trip, length in zip(made, lengths, strict=True)]


def in_time(made: list[tuple[Trip, float]], turning: bool) -> int:
    return sum(
        trip.reason == "arrived" and trip.seconds <= 3 * (drive + turning * trip.turn)
        for trip, drive in made
    )


async def on_server(
    url: str, seeds: range, arguments: argparse.Namespace
) -> list[tuple[float, float]]:
    if arguments.what == "goto":
        made = []
        for seed in range(1, arguments.seeds + 1):
            made += await trips(url, seed, arguments.points, arguments.bots)
        ratio = statistics.median(trip.seconds / drive for trip, drive in made)
        print(
            f"{url}: {dict(Counter(trip.reason for trip, _ in made))}; of {len(made)}, in 3 times "
            f"the way at top speed {in_time(made, False)}, with the first turn counted "
            f"{in_time(made, True)}; median {ratio:.2f} times"
        )
        return []
    scores = []
    for seed in seeds:
        scores.append(
            await {"hunter": kills, "forager": meals}[arguments.what](url, seed, arguments.seconds)
        )
        print(f"{url} seed {seed}: {arguments.what} {scores[-1][0]:g}, wander {scores[-1][1]:g}")
    return scores


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("hunter", "forager", "goto"))
    parser.add_argument("urls", nargs="+", metavar="URL")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=120, help="of each match")
    parser.add_argument("--points", type=int, default=40, help="for each seed and map")
    parser.add_argument("--bots", type=int, default=4, help="that drive on one map at once")
    arguments = parser.parse_args()
    urls, last = arguments.urls, arguments.seeds + 1
    runs = (
        on_server(url, range(at + 1, last, len(urls)), arguments) for at, url in enumerate(urls)
    )
    if scores := [score for each in await asyncio.gather(*runs) for score in each]:
        ours, theirs = map(sum, zip(*scores, strict=True))
        print(f"in all: {arguments.what} {ours:g}, wander {theirs:g}")


if __name__ == "__main__":
    asyncio.run(main())
