"""How closely `vimp-sim` replays matches of random input that were recorded from running servers.

    python benchmarks/fidelity.py record DIR/tank 127.0.0.1:4101 127.0.0.1:4102
    python benchmarks/fidelity.py record DIR/four 127.0.0.1:4101 --guests 4
    python benchmarks/fidelity.py record DIR/lossy https://localhost:3002 --room ID --ca FILE \\
        --dev-login http://localhost:3010 --delay 50 --loss 0.05
    python benchmarks/fidelity.py measure DIR/tank --game ../vimp-tanks --length 8

The rooms must be otherwise empty. Each target plays one match at a time.
"""

import argparse
import asyncio
import math
import random
import statistics
import time
from contextlib import AsyncExitStack
from pathlib import Path

from vimp_tui.capture import CaptureReader, Recorder
from vimp_tui.guest import Joiner, join_team
from vimp_tui.lobby.target import is_loopback, parse_target
from vimp_tui.scenario.export.builder import ScenarioBuilder
from vimp_tui.scenario.export.replay_comparison import EXACT
from vimp_tui.scenario.export.split_capture import CaptureSplitter
from vimp_tui.scenario.sim.vimp_sim import VimpSim
from vimp_tui.swarm.impairment import ImpairedLink
from vimp_tui.world.view_shared_by_bots import SharedView

INPUTS_PER_SECOND = 7


async def play(guest, rng, seconds):
    """Presses and releases any of the game's keys but `respawn`, and aims where the game can."""
    steering, data = guest.profile.steering, guest.map
    keys = [name for name in guest.config.prediction.player_keys if name != steering.respawn]
    keys += [steering.forward] * 2 if steering.forward else []
    radius = len(data.map) * data.step * data.scale / 2
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        await asyncio.sleep(rng.expovariate(INPUTS_PER_SECOND))
        key = rng.choice(keys)
        if (
            guest.profile.arena == "disc"
            and math.dist(guest.frame.camera, [radius] * 2) > radius / 2
        ):
            # A snake that has crashed into the rim stands still, which is too easy to replay.
            guest.release_all()
            guest.aim(radius + rng.uniform(-300, 300), radius + rng.uniform(-300, 300))
        elif key not in guest.held:
            guest.press(key)
        elif key != steering.forward or rng.random() < 0.3:
            guest.release(key)
        else:
            guest.press(rng.choice(keys))


async def record_match(target, seed, options):
    def impair(link):
        return ImpairedLink(link, options.delay / 1000, 0, options.loss, random.Random(seed))

    async with (
        Joiner.open(target, ca=options.ca, dev_login=options.dev_login) as joiner,
        AsyncExitStack() as stack,
    ):
        room = await joiner.pick_room(options.room)
        game = await joiner.load_game(room)
        recorder = await Recorder.of(joiner.server, room, game, options.folder / f"seed-{seed}")
        await stack.enter_async_context(recorder)
        view, guests = SharedView(game), []
        for index in range(options.guests):
            name = f"Fit{game.id[:6]}{index}"
            guests.append(guest := await joiner.make_guest(game, name, view=view.new_viewpoint()))
            recorder.watch(guest)
            wrap = impair if options.delay or options.loss else None
            await stack.enter_async_context(joiner.connection(guest, room, wrap=wrap))
        await asyncio.gather(*(join_team(each, turn=turn) for turn, each in enumerate(guests)))
        for guest in guests:
            await guest.until(lambda guest=guest: guest.frame and guest.frame.player)
        await asyncio.sleep(0.2)
        rngs = [random.Random(f"{seed}:{index}") for index in range(len(guests))]
        await asyncio.gather(*map(play, guests, rngs, [options.seconds] * len(guests)))


async def record(options):
    seeds = iter(range(options.first_seed, options.first_seed + options.seeds))

    async def use(target):
        assert is_loopback(parse_target(target).origin.host), f"{target} is not on this machine"
        for seed in seeds:
            await record_match(target, seed, options)

    await asyncio.gather(*map(use, options.targets))


def seconds_within(comparison, length):
    """From the first frame with an actor until some guest is first more than `length` off."""
    ticks = [*comparison.errors]
    off = next((tick for tick in ticks if comparison.errors[tick] > length), ticks[-1])
    return (off - ticks[0]) * comparison.step_ms / 1000


def measure_match(capture, runner, options):
    reader = CaptureReader(capture)
    reader.game.module  # noqa: B018 (compiling is not the fit's time)
    started = time.process_time()
    (segment,) = CaptureSplitter(reader).segments
    builder = ScenarioBuilder(segment, options.room_seed)
    builder.fit()
    share = (time.process_time() - started) / ((reader.end - reader.start) / 1000)
    started, runs, replays = time.process_time(), runner.runs, []
    builder.repair(runner, replays.append)
    fitted = replays[0]
    inputs = sum(bool(op.number) for op in segment.ops) / len(segment.participants)
    return {
        "inputs/s": inputs / ((reader.end - reader.start) / 1000),
        "unpredicted": 1 - builder.fitted.matched / builder.fitted.compared,
        "fit/match": share,
        "fit median": fitted.median,
        "fit largest": fitted.largest,
        "fit s within": seconds_within(fitted, options.length),
        "median": builder.replay.median,
        "largest": builder.replay.largest,
        "s within": seconds_within(builder.replay, options.length),
        "runs": runner.runs - runs,
        "repair cpu": time.process_time() - started,
    }


def measure(options):
    runner, rows = VimpSim(options.game), []
    for capture in sorted(options.folder.rglob("*.mcap")):
        rows.append(row := measure_match(capture, runner, options))
        if len(rows) == 1:
            print(f"{'':8}", *(f"{name:>12}" for name in row))
        print(f"{capture.parent.name:8}", *(f"{value:12.3f}" for value in row.values()), flush=True)
    medians = (statistics.median(row[name] for row in rows) for name in rows[0])
    print(f"{'median':8}", *(f"{value:12.3f}" for value in medians))
    for name, label in ("fit largest", "the fit alone"), ("largest", "--game"):
        exact = sum(row[name] <= EXACT for row in rows)
        print(f"within {EXACT} units for the whole run, with {label}: {exact} of {len(rows)}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recording, measuring = commands.add_parser("record"), commands.add_parser("measure")
    for command in recording, measuring:
        command.add_argument("folder", type=Path)
    recording.add_argument("targets", nargs="+")
    for name in "--room", "--ca", "--dev-login":
        recording.add_argument(name)
    for name, default in ("--guests", 1), ("--seeds", 10), ("--first-seed", 1), ("--seconds", 20):
        recording.add_argument(name, type=int, default=default)
    recording.add_argument("--delay", type=float, default=0, help="ms in each direction")
    recording.add_argument("--loss", type=float, default=0, help="in each direction, 0 to 1")
    measuring.add_argument("--game", type=Path, required=True)
    measuring.add_argument("--length", type=float, required=True, help="a body's, in world units")
    measuring.add_argument("--room-seed", type=int)
    options = parser.parse_args()
    asyncio.run(record(options)) if options.command == "record" else measure(options)


if __name__ == "__main__":
    main()
