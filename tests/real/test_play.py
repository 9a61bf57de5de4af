"""A player who has only the terminal: reads the picture, and presses keys."""

import asyncio
import cmath
import contextlib
import math
import re
import shutil
import uuid

import pytest

from tests.pty_terminal import Terminal
from tests.shared_helpers import COMMAND

COLUMNS, LINES = 100, 30
ARROWS = "→↘↓↙←↖↑↗"
OWN, ENEMY, AIM, ON_TARGET = "ffffff", "00afff", "bcbcbc", "ff0000"
TANK_TURN, SNAKE_TURN = 2.1, 3.4  # radians a second
PATIENCE_S = 150

VISITOR = """
from vimp_tui import Bot

class Visitor(Bot):
    def tick(self, frame, act):
        if frame.me and (enemy := frame.enemies.nearest()):
            act.goto(enemy, within=120 if frame.sees(enemy) else None)
"""

pytestmark = pytest.mark.timeout(300)


@pytest.fixture(params=["dedicated", "lobby"])
def way_in(request, dedicated, lobby_room):
    def arguments(game):
        if request.param == "dedicated":
            return [dedicated(game)]
        room = lobby_room(game)
        login = "--dev-login", room["dev_login"], "--ca", room["ca"]
        return [room["target"], "--room", room["room"], *login]

    return arguments


def is_own(cell):
    """The middle of the player's tank in ASCII, or the head of their snake."""
    return cell.data == "@" or (cell.data in ARROWS and cell.bg == OWN)


class Seat(Terminal):
    """With the kitty protocol, or inside tmux, which reports no releases."""

    def __init__(self, kind, *arguments):
        self.in_tmux = kind == "tmux"
        command, env = COMMAND, {}
        if self.in_tmux:
            if not shutil.which("tmux"):
                pytest.skip("tmux is not installed")
            tmux = "tmux", "-L", uuid.uuid4().hex, "-f", "/dev/null", "-u"
            command = *tmux, "set", "-g", "status", "off", ";", "new", *COMMAND
            env = {"TERM": "screen-256color"}
        arguments = "play", *arguments, "--name", "Pilot", "--low-bandwidth"
        size = COLUMNS, LINES
        super().__init__(*arguments, size=size, command=command, env=env, kitty=not self.in_tmux)

    async def __aexit__(self, *exception):
        print(self.text)  # pytest shows it if the test has failed
        self.send("\x11")
        with contextlib.suppress(TimeoutError):
            await self.finished()
        await super().__aexit__(*exception)

    def cells(self, wanted):
        """The map's cells that are `wanted`, each after its place as x + y·i, in columns."""
        assert self.text
        return [
            (complex(x, 2 * y), cell)
            for y in range(1, LINES - 1)
            for x, cell in self.screen.buffer[y].items()
            if wanted(cell)
        ]

    def bearings(self, wanted):
        """The angles from the own actor to the cells that are `wanted`, nearest first."""
        offsets = [at - own for own, _ in self.cells(is_own)[:1] for at, _ in self.cells(wanted)]
        return [cmath.phase(offset) for offset in sorted(offsets, key=abs)]

    async def turn(self, angle, rate, keys="ad"):
        key = keys[angle > 0]
        if self.in_tmux:
            self.send(key.upper() if abs(angle) > 0.7 else key)
        else:
            self.press(key)
            await asyncio.sleep(min(max(abs(angle) / rate * 0.7, 0.025), 0.4))
            self.release(key)

    def tap(self, key):
        self.send(key) if self.in_tmux else (self.press(key), self.release(key))


@contextlib.asynccontextmanager
async def visitor(arguments, folder):
    """An unarmed enemy that comes to where the player is."""
    (bot := folder / "visitor.py").write_text(VISITOR)
    options = "-n", "1", "--name", "Visitor", "--team", "team2", "--bot", bot, "--for", "280s"
    quiet = {"stdout": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.DEVNULL}
    swarm = await asyncio.create_subprocess_exec(*COMMAND, "swarm", *arguments, *options, **quiet)
    try:
        yield
    finally:
        swarm.terminate()
        await swarm.wait()


@pytest.mark.parametrize("kind", ["kitty", "tmux"])
async def test_a_tank_is_driven_and_scores_a_kill(way_in, kind, tmp_path):
    arguments, options = way_in("tanks"), ("--team", "team1", "--renderer", "ascii")
    async with Seat(kind, *arguments, *options) as seat, visitor(arguments, tmp_path):
        await seat.until("j fire", timeout=PATIENCE_S)
        seat.send("\x1bOQ")  # no radar over the map
        await asyncio.sleep(1)
        before = seat.text.splitlines()[2:-6]
        seat.send("w") if seat.in_tmux else seat.press("w")
        await asyncio.sleep(0.4)
        seat.send("s") if seat.in_tmux else seat.release("w")
        await seat.until(lambda: seat.text.splitlines()[2:-6] != before)
        async with asyncio.timeout(PATIENCE_S):
            while not re.search(r"Pilot\S* killed Visitor", seat.text):
                enemy = seat.bearings(lambda cell: cell.data == "X" and cell.fg == ENEMY)
                gun = seat.bearings(lambda cell: cell.data in "'." and cell.fg == AIM)
                if seat.bearings(lambda cell: cell.data != " " and cell.fg == ON_TARGET):
                    seat.tap("j")
                elif enemy:
                    if not gun:  # an enemy in the next cell hides the line of fire
                        seat.tap("j")
                    off = math.remainder(enemy[0] - gun[-1], math.tau) if gun else 1
                    await seat.turn(off, TANK_TURN, "kl" if abs(off) < 0.25 else "ad")
                    if abs(off) >= 0.25:
                        seat.tap("u")  # the gun back to the middle
                await asyncio.sleep(0.4)


@pytest.mark.parametrize("kind", ["kitty", "tmux"])
async def test_a_snake_is_steered_and_eats(way_in, kind):
    async with Seat(kind, *way_in("snakes"), "--team", "players") as seat:
        await seat.until("w boost", timeout=PATIENCE_S)
        headings = set()
        async with asyncio.timeout(PATIENCE_S):
            while len(headings) < 4 or not re.search("eaten [1-9]", seat.text):
                crystals = seat.bearings(lambda cell: cell.data in ("•", "◆", "■"))
                arrow = next((cell.data for _, cell in seat.cells(is_own)), None)
                if "to respawn" in seat.text:
                    seat.tap("r")
                elif arrow:
                    headings.add(arrow)
                    heading = ARROWS.index(arrow) * math.tau / 8
                    off = math.remainder(crystals[0] - heading, math.tau) if crystals else 1
                    if abs(off) > 0.4:
                        await seat.turn(off, SNAKE_TURN)
                await asyncio.sleep(0.15)
