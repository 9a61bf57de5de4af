"""Measures `vimp-tui play` from outside, through a pty, in a full room of a real game.

    python -m benchmarks.terminal 127.0.0.1:3000 --team team1 --bots 7

Give it an empty dedicated server on this machine; it fills the room with the game's own bots. The
peer is the same app with every picture sent through Textual's compositor.
"""

import argparse
import asyncio
import contextlib
import random
import sys
import time
from collections import defaultdict

import numpy as np
import psutil

from tests.pty_terminal import Terminal
from vimp_tui.lobby.target import is_loopback, parse_target

OURS = (sys.executable, "-m", "vimp_tui")
PEER = (
    sys.executable,
    "-c",
    "from vimp_tui.tui.terminal import textual_internals; "
    "textual_internals.can_write = lambda app: False; "
    "from vimp_tui.cli import main; main()",
)
# With these, the picture has sextants and true colours, which cost the most.
KITTY = {"TERM": "xterm-kitty", "COLORTERM": "truecolor"}
LARGE, SMALL = (200, 50), (120, 40)
SYNC_QUERY, SYNC_ANSWER, PICTURE_END = b"\x1b[?2026$p", "\x1b[?2026;2$y", b"\x1b[?2026l"
ONLY_KEYS = b"\x1b[?2026h\x1b[0m\x1b[%d;"  # a write that begins in the last line


class Player(Terminal):
    """A terminal with synchronized output, whose marks tell where each picture ends."""

    def __init__(self, options, *more, size=LARGE, command=OURS):
        arguments = "play", options.target, "--name", "Bench", "--team", options.team, *more
        super().__init__(
            *arguments, size=size, env=KITTY, kitty=True, command=command, emulate=False
        )
        self.reads = []
        self.on_output = self._note
        self._options = options

    def _note(self, data):
        self.reads.append((time.perf_counter(), len(self.output)))
        if SYNC_QUERY in data:
            self.send(SYNC_ANSWER)

    async def seen(self, mark, since=0):
        """When the read came that completed `mark`."""
        await self.until(lambda: self.output.find(mark, since) >= 0)
        end = self.output.find(mark, since) + len(mark)
        return next(at for at, total in self.reads if total >= end)

    async def settle(self):
        await self.seen(b"help")
        await asyncio.sleep(1)
        self.send(f"c/bot {self._options.bots}\r")
        await asyncio.sleep(2)

    async def drive(self, seconds):
        """Never stands still. Gives the bytes and the pictures of each second, and the CPU."""
        process, rng = psutil.Process(self.process.pid), random.Random(1)
        started, cpu, rows = time.perf_counter(), sum(process.cpu_times()[:2]), []
        for second in range(seconds):
            since = len(self.output)
            # A picture that equals the last is not written, so the gun swings too, and a tank
            # backs away from any wall. A game ignores the keys that it does not have.
            for half, gun in ((0.5, "k"), (1, "l")):
                keys = "rj" + gun + "wwws"[second % 4] + rng.choice("aad")
                for key in keys:
                    self.press(key)
                await asyncio.sleep(started + second + half - time.perf_counter())
                for key in keys:
                    self.release(key)
            only_keys = self.output.count(ONLY_KEYS % self.screen.lines, since)
            pictures = self.output.count(PICTURE_END, since) - only_keys
            rows.append((len(self.output) - since, pictures))
        share = (sum(process.cpu_times()[:2]) - cpu) / (time.perf_counter() - started)
        return *np.array(rows).T, share

    async def key_times(self, count):
        """From a turn key's press or release to the picture that shows it in the line of keys."""
        rng, times, mark = random.Random(2), [], b"a"
        for index in range(count):
            await asyncio.sleep(rng.uniform(0.01, 0.03))
            since, sent = len(self.output), time.perf_counter()
            (self.release if index % 2 else self.press)("a")
            with contextlib.suppress(TimeoutError):  # a dead tank has no keys
                async with asyncio.timeout(1):
                    while (found := self._footer_after(mark, since)) is None:
                        await asyncio.sleep(0.005)
                    times.append((await self.seen(PICTURE_END, found) - sent) * 1000)
                    continue
            break
        return times

    def _footer_after(self, mark, since):
        line = self.output.find(b"\x1b[%d;" % LARGE[1], since)
        found = self.output.find(mark, line) if line >= 0 else -1
        return found if found >= 0 else None


async def large(options, command):
    async with Player(options, command=command) as player:
        await player.settle()
        times = await player.key_times(options.keys)
        sizes, pictures, share = await player.drive(options.seconds)
    return {
        "pictures a second, mean": pictures.mean(),
        "pictures a second, median": np.median(pictures),
        "% of a CPU": 100 * share,
        "KB/s": sizes.mean() / 1000,
        "keys timed": len(times),
        "key to output, median ms": np.median(times),
        "key to output, p95 ms": np.percentile(times, 95),
    }


async def low_bandwidth(options, command):
    async with Player(options, "--low-bandwidth", size=SMALL, command=command) as player:
        await player.settle()
        sizes, pictures, _ = await player.drive(options.seconds)
    return {
        "low bandwidth KB/s, mean": sizes.mean() / 1000,
        "low bandwidth KB/s, worst second": sizes.max() / 1000,
        "low bandwidth pictures a second": pictures.mean(),
    }


async def start(options):
    started = time.perf_counter()
    async with Player(options) as player:
        first, match = [await player.seen(mark) - started for mark in (b"vimp-tui", b"help")]
    return {"to the first paint, s": first, "to the first picture of the match, s": match}


async def main(options):
    ours = defaultdict(list)
    for _ in range(options.runs):
        figures = [await large(options, OURS), await low_bandwidth(options, OURS)]
        for each in figures + [await start(options) for _ in range(options.starts)]:
            for name, value in each.items():
                ours[name].append(value)
    peer = await large(options, PEER)
    print(f"{'':38}" + "".join(f"{name:>8}" for name in ("median", "least", "most", "peer")))
    for name, values in ours.items():
        row = np.median(values), min(values), max(values), *([peer[name]] if name in peer else [])
        print(f"{name:38}" + "".join(f"{value:8.2f}" for value in row))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target")
    parser.add_argument("--team", required=True)
    parser.add_argument("--bots", type=int, required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--keys", type=int, default=120)
    parser.add_argument("--starts", type=int, default=3, help="in each run")
    options = parser.parse_args()
    if not is_loopback(parse_target(options.target).origin.host):
        parser.error("the server must be on this machine")
    asyncio.run(main(options))
