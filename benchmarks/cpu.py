"""CPU per frame of our swarm, as a ratio to a peer that plays in the same room, in turn.

    python benchmarks/cpu.py
    python benchmarks/cpu.py --lobby https://localhost:3002 --auth http://localhost:3010 \\
        --peer PEER_DIR --game snakes --bots 31

The peer is `swarm.mjs` in PEER_DIR, and the lobby must list just one room of the game. With no
lobby the room is the practice room, and with no peer the baseline is stock aiortc with a core for
each bot. `--tab` compares one bot with one Chromium tab, the peer's `tab.mjs`, instead.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from unittest import mock

from measure_swarm import FULL_RATE, Cost, show, spread, swarm

from vimp_tui.lobby.client import open_server
from vimp_tui.lobby.target import is_loopback, parse_target
from vimp_tui.practice import practice_room

TAB_START_S = 8
WAYS = {"shared": [], "each": ["--cores", "each"], "recording": ["--record", "TEMP/captures"]}


def node(options, *arguments):
    team = {"TEAM": options.team} if options.team else {}
    done = subprocess.run(
        ["node", *map(str, arguments)],
        cwd=options.peer,
        env=os.environ | team,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def ours(options, room, *extra):
    access = ["--insecure", "--dev-login", options.auth, "--room", room.id]
    return swarm(options.lobby, options.bots, options.seconds, *access, *extra)


def baseline(options, room):
    if options.tab:
        with ThreadPoolExecutor() as pool:  # the tab watches the same bots
            longer = argparse.Namespace(
                **vars(options) | {"seconds": options.seconds + TAB_START_S}
            )
            pool.submit(ours, longer, room)
            printed = node(options, "tab.mjs", "guest", options.game, "Tab", options.seconds)
        percent = printed["cpu_percent"]
        return Cost(percent * 1e4 / 30, percent, 30, 0, printed["pss_mib"])
    if options.peer:
        arguments = options.lobby, options.auth, options.game, options.bots, options.seconds
        printed = node(options, "swarm.mjs", *arguments)
        return Cost(*(printed[name] for name in Cost._fields[:-1]))
    with mock.patch.dict(os.environ, VIMP_SHORT_PATH="0"):
        return ours(options, room, *WAYS["each"])


async def emptied(options):
    """The game's one room, once the last run's guests are out of it."""
    async with open_server(options.lobby, insecure=True) as server, asyncio.timeout(90):
        while True:
            rooms = [room for room in await server.rooms() if room.game == options.game]
            if len(rooms) != 1:
                sys.exit(f"the lobby lists {len(rooms)} rooms of {options.game}; it must list one")
            if rooms[0].players <= 1:  # a tab's host is one
                return rooms[0]
            await asyncio.sleep(0.5)


async def compare(options):
    costs = {name: [] for name in (*options.ways, "baseline")}
    for turn in range(options.runs):
        print(f"run {turn + 1}")
        for name, runs in costs.items():
            room = await emptied(options)
            run = (baseline,) if name == "baseline" else (ours, *WAYS[name])
            runs.append(await asyncio.to_thread(run[0], options, room, *run[1:]))
            show(name, runs[-1])

    def ratio(name, other):
        pairs = zip(costs[name], costs[other], strict=True)
        ratios = [a.cpu_us_per_frame / b.cpu_us_per_frame for a, b in pairs]
        print(f"{name} / {other}: {spread(ratios, '.3f')}")

    for name in options.ways:
        ratio(name, "shared" if name == "recording" and "shared" in costs else "baseline")
    return all(cost.frames_per_bot_s >= FULL_RATE for runs in costs.values() for cost in runs)


async def main(options):
    async with AsyncExitStack() as stack:
        if options.lobby is None:
            room = await stack.enter_async_context(practice_room(opponents=0, require_token=True))
            options.lobby = options.auth = room.url
        if not all(
            is_loopback(parse_target(url).origin.host) for url in (options.lobby, options.auth)
        ):
            sys.exit("the lobby and its auth service must be on this machine")
        return await compare(options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lobby")
    parser.add_argument("--auth", default="http://localhost:3010")
    parser.add_argument("--peer", help="a folder with swarm.mjs and tab.mjs, after npm install")
    parser.add_argument("--tab", action="store_true")
    parser.add_argument("--game", default="practice")
    parser.add_argument("--team", help="the peer's team, in a game that has no team1 and team2")
    parser.add_argument("--bots", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=16)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    sys.exit(
        0 if asyncio.run(main(parser.parse_args())) else f"a run was under {FULL_RATE} frames/s"
    )
