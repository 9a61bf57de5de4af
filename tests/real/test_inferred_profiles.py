"""The real games with their profiles switched off, played by bots and from a keyboard."""

import asyncio
import math
import statistics
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from tests.pty_terminal import Terminal
from vimp_tui import Bot, connect, events
from vimp_tui.bot import BotDriver, load_bot
from vimp_tui.guest import Guest, Joiner
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.profile import INFERRED, find_profile
from vimp_tui.world.ray_casting import wall_reach
from vimp_tui.world.view_shared_by_bots import SharedView

pytestmark = pytest.mark.timeout(300)

KILL = "s:4"
GROWN = 20  # the radius of a snake that has 15 crystals
TURNING = 90  # the radius of its tightest circle, with some to spare


@asynccontextmanager
async def bots(target, *names, team=None):
    """Gives their guests, which share one view as in a swarm."""
    async with Joiner.open(target) as joiner, AsyncExitStack() as stack:
        room = await joiner.pick_room()
        game = await joiner.load_game(room, INFERRED)
        view = SharedView(game)
        guests = [
            Guest(game, f"Infer{index}", view=view.new_viewpoint()) for index in range(len(names))
        ]
        drivers = [
            BotDriver(load_bot(name), seed=1, index=index) for index, name in enumerate(names)
        ]
        for guest, driver in zip(guests, drivers, strict=True):
            stack.callback(driver.close)
            driver.attach(guest)
            await stack.enter_async_context(joiner.connection(guest, room))
        await asyncio.gather(*(d.join_team(team, turn=turn) for turn, d in enumerate(drivers)))

        async def tick():
            while True:
                await asyncio.sleep(1 / 30)
                now = now_ms()
                for driver in drivers:
                    driver.tick(now)

        stack.callback(asyncio.create_task(tick()).cancel)
        yield guests
        assert [driver.health.errors for driver in drivers] == [[]] * len(names)


def cells_visited(guest, side):
    visited = set()

    def note(frame):
        if frame.player and frame.camera:
            visited.add((frame.camera[0] // side, frame.camera[1] // side))

    guest.on(events.Frame, note)
    return visited


@pytest.mark.parametrize(("game", "side"), [("tanks", 60), ("snakes", 250)])
async def test_wander_gets_about(dedicated, game, side):
    async with bots(dedicated(game), "wander") as (guest,):
        visited = cells_visited(guest, side)
        await guest.until(lambda: len(visited) >= 20, timeout=180)
        learned, known = guest.profile.state, find_profile(game).state
        for name in ("x", "y", "angle", "cos", "sin"):
            assert getattr(learned, name) == getattr(known, name)


async def test_hunter_kills_a_tank(dedicated):
    async with bots(dedicated("tanks"), "hunter", "wander") as (hunter, prey):
        await hunter.wait_for(
            events.ChatLine,
            lambda line: line.code == KILL and line.params == (hunter.name, prey.name),
            timeout=240,
        )


async def test_hunter_runs_down_another_snake(dedicated):
    """The gap alone would not tell: after each crash one of them starts again far away."""
    async with bots(dedicated("snakes"), "hunter", "wander") as (hunter, prey):
        gaps, offs = [], []
        while len(gaps) < 300:
            await asyncio.sleep(0.1)
            actors = hunter.look().actors
            if (own := actors.get(hunter.id)) and (other := actors.get(prey.id)):
                gaps.append(own.distance_to(other.x, other.y))
                offs.append(abs(bearing(own, own.angle, other)))
        assert statistics.median(offs) < 0.5  # a snake that ignored the other would have 1.6
        assert min(gaps) < 200


async def test_forager_grows_as_a_snake(dedicated):
    async with bots(dedicated("snakes"), "forager") as (forager,):
        await forager.until(lambda: (forager.panel.get("crystals") or 0) >= 15, timeout=240)


@pytest.mark.parametrize(("game", "team"), [("tanks", "team1"), ("snakes", "players")])
async def test_a_person_steers_with_true_releases(dedicated, game, team):
    options = "--name", "InferHand", "--team", team, "--profile", "infer"
    async with (
        connect(dedicated(game), name="InferEye", team="spectators") as watcher,
        Terminal("play", dedicated(game), *options, kitty=True) as terminal,
    ):

        def actor():
            return next(iter(watcher.look().actors), None)

        start = await terminal.until(actor)
        await terminal.until("help")
        terminal.press("w")
        terminal.press("d")
        await terminal.until(lambda: (now := actor()) and math.cos(now.angle - start.angle) < 0)
        await terminal.until(lambda: (now := actor()) and now.distance_to(start.x, start.y) > 30)
        terminal.release("d")
        terminal.release("w")
        angles = []

        def steady():
            angles.append((now := actor()) and now.angle)
            return len(angles) > 10 and len(set(angles[-10:])) == 1

        await terminal.until(steady)


def bearing(actor, heading, goal):
    return math.remainder(math.atan2(goal.y - actor.y, goal.x - actor.x) - heading, math.tau)


class Visitor(Bot):
    """Unarmed. A tank that only wanders may stay behind walls for the whole test."""

    def tick(self, frame, act):
        if frame.me and (enemy := frame.enemies.nearest()):
            act.goto(enemy, within=100 if frame.sees(enemy) else None)


async def test_a_person_kills_a_tank_without_releases(dedicated):
    """The test looks through another guest's eyes, and taps five times a second."""
    options = "--name", "InferHand", "--team", "team1", "--profile", "infer"
    async with (
        bots(dedicated("tanks"), Visitor, team="team2") as (prey,),
        Terminal("play", dedicated("tanks"), *options, emulate=False) as terminal,
    ):
        kill = asyncio.ensure_future(
            prey.wait_for(events.ChatLine, lambda line: line.code == KILL, timeout=240)
        )
        turned_away = False
        while not kill.done():
            await asyncio.sleep(0.2)
            world = prey.look()
            own, goal = world.actors[world.actors.team == 1].nearest(), world.actors.get(prey.id)
            if own and goal:
                hull, gun = bearing(own, own.angle, goal), bearing(own, own.gun, goal)
                turned_away |= abs(hull) > 2  # so that no kill comes without aiming
                in_sight = wall_reach(world.terrain, (own.x, own.y), (goal.x, goal.y)) == 1
                if not turned_away:
                    terminal.send("DA"[hull > 0])
                elif abs(hull) > 0.6:
                    terminal.send("AD"[hull > 0])
                elif abs(gun) > 0.2:
                    terminal.send("u" + "ad"[hull > 0])
                else:
                    fire = in_sight and abs(gun) < 0.1  # 200 shells last only 40 s
                    terminal.send("kl"[gun > 0] * (abs(gun) > 0.03) + "j" * fire)
        assert kill.result().params == ("InferHand", prey.name)


def within_reach(snake, pickups):
    """The nearest outside both tightest circles: a snake would orbit one inside them for ever."""
    across = -TURNING * math.sin(snake.angle), TURNING * math.cos(snake.angle)
    for side in (1, -1):
        centre = snake.x + side * across[0], snake.y + side * across[1]
        pickups = pickups[pickups.seen_from(*centre).distances() > TURNING - snake.radius]
    return pickups.seen_from(snake.x, snake.y).nearest()


@pytest.mark.parametrize("by", ["keys", "mouse"])
async def test_a_person_steers_a_snake_to_food_without_releases(dedicated, by):
    options = "--name", "InferHand", "--team", "players", "--profile", "infer"
    async with (
        connect(dedicated("snakes"), name="InferEye", team="spectators") as watcher,
        Terminal("play", dedicated("snakes"), *options, size=(81, 25), emulate=False) as terminal,
        asyncio.timeout(240),
    ):
        while not (own := watcher.look().actors.nearest()) or own.radius < GROWN:
            food = own and within_reach(own, watcher.look().pickups)
            if not food:
                terminal.send("r")
            elif by == "mouse":
                way = bearing(own, 0, food)
                column, row = 41 + round(20 * math.cos(way)), 13 + round(10 * math.sin(way))
                terminal.send(f"\x1b[<0;{column};{row}m\x1b[<0;{column};{row}M")
            elif abs(off := bearing(own, own.angle, food)) > 0.2:
                terminal.send("ADad"[(off > 0) + 2 * (abs(off) < 0.7)])
            await asyncio.sleep(0.35)
