"""What `swarm --fast` costs, beside the stock `vimp-sim` replaying the same match.

    python benchmarks/local_match.py GAME [--scaffold FOLDER] [--rows ROW...] [--minutes 8]

GAME is a built game's folder, and `vimp-sim` needs Node 22 or later. The rows are:

    wander, hunter  The CPU time of a swarm of that bot, with default checks, and of `vimp-sim`.
    soak            The CPU time and memory of a long swarm of `wander`, part by part.
    hit             The time of a pytest test in FOLDER, a game as `create-vimp-game` makes it.

Each CPU time is that of a whole command, from its start, with all its threads and processes.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import psutil
from measure_swarm import cpu_seconds, family, spread

ROWS = ("wander", "hunter", "soak", "hit")
SOAK_PARTS = 12
HIT_TESTS = """
import pytest

@pytest.mark.parametrize("number", range(11))
def test_a_hit_costs_25(vimp_match, number):
    ann, bob = vimp_match.join("Ann", team="team1"), vimp_match.join("Bob", team="team2")
    vimp_match.run(1)
    ann.press("fire")
    vimp_match.run(1)
    assert bob.panel["hp"] == 75
"""


def timed(command, folder):
    """Runs the command, and gives its CPU seconds and what it printed."""
    before = os.times()
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    after = os.times()
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{(run.stdout + run.stderr)[-2000:]}")
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, run.stdout


def swarm_command(options, bot, seconds):
    command = [sys.executable, "-m", "vimp_tui", "swarm", options.game, "--fast", "--quiet"]
    command += ["--bot", bot, "-n", str(options.bots), "--seed", str(options.seed)]
    return [*command, "--for", f"{seconds:g}s"]


def commands_given(result):
    return [bot["command_hash"] for bot in json.loads(result)["roster"]]


def compare(options, bot, folder):
    """A recorded run gives the scenario. Its bots' commands show that it is the same match."""
    seconds = options.minutes * 60
    swarm = [*swarm_command(options, bot, seconds), "--set", "mapTime=1h", "--json", "-"]
    recording, recorded = timed([*swarm, "--record", bot], folder)
    (scenario,) = Path(folder, bot).glob("*.scenario.json")
    runner = [options.game / "node_modules/.bin/vimp-sim", "--game", options.game, "--no-write"]
    ours, theirs = [], []
    for _ in range(options.runs):
        cpu, result = timed(swarm, folder)
        if commands_given(result) != commands_given(recorded):
            sys.exit(f"two swarms of {bot} with one seed played different matches")
        ours.append(cpu)
        theirs.append(timed([*runner, "--scenario", scenario], folder)[0])
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    our_cpu, their_cpu = statistics.median(ours), statistics.median(theirs)
    print(
        f"{bot}: {spread(ratios)} of vimp-sim's CPU time; {our_cpu:.1f} s against {their_cpu:.1f} s"
        f", or {seconds / our_cpu:.0f} times real time; {recording / their_cpu:.2f} with --record"
    )


def soak(options, folder):
    """The parts begin at the first sample, so the start-up is in none of them."""
    part_s = options.hours * 3600 / SOAK_PARTS
    command = [*swarm_command(options, "wander", part_s * SOAK_PARTS + 5), "--events", "-"]
    costs, memories, due, before = [], [], None, 0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE) as run:
        for event in map(json.loads, run.stdout):
            if event["event"] != "sample" or event["at"] < (due or 0):
                continue
            cpu = cpu_seconds(run)
            if due is not None:
                sizes = [each.memory_info().rss / 2**20 for each in family(run)]
                costs.append(cpu - before)
                memories.append(sum(sizes))
                print(
                    f"  to minute {event['at'] / 60:3.0f}: {costs[-1]:5.1f} s of CPU, "
                    f"{sizes[0]:.0f} MiB in Python, {sum(sizes[1:]):.0f} MiB in Node"
                )
            due, before = event["at"] + part_s, cpu
    if run.returncode or len(costs) < SOAK_PARTS:
        sys.exit(f"the soak ended with code {run.returncode}: run the swarm by hand to see why")
    print(
        f"soak: the last {part_s / 60:g} minutes cost {costs[-1] / costs[0]:.2f} of the first; "
        f"memory went from {memories[0]:.0f} to {memories[-1]:.0f} MiB"
    )


def hit(options, folder):
    """The times are wall time, as pytest reports it, with each test's set-up and tear-down."""
    Path(folder, "test_hit.py").write_text(HIT_TESTS)
    pytest = [sys.executable, "-m", "pytest", "test_hit.py", "--vimp-game", options.scaffold]
    timed([*pytest, "--junit-xml", "hit.xml"], folder)
    cases = ElementTree.parse(Path(folder, "hit.xml")).iter("testcase")
    first, *later = (float(case.get("time")) for case in cases)
    print(f"hit: {spread(later)} s for each test after the first, which took {first:.2f} s")


def game_folder(text):
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("game", type=game_folder)
    parser.add_argument("--scaffold", type=game_folder, help="the game for the row hit")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--minutes", type=float, default=8, help="game time of each comparison")
    parser.add_argument("--hours", type=float, default=2, help="game time of the soak")
    parser.add_argument("--runs", type=int, default=3, help="pairs in each comparison")
    parser.add_argument("--bots", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not 0 < options.minutes < 60:
        parser.error("--minutes must be under 60, since vimp-sim stops at the first map change")
    sys.stdout.reconfigure(line_buffering=True)
    for row in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            if row == "soak":
                soak(options, folder)
            elif row != "hit":
                compare(options, row, folder)
            elif options.scaffold:
                hit(options, folder)
            else:
                print("hit: not measured, since it needs --scaffold")


if __name__ == "__main__":
    main()
