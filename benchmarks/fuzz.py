"""How soon the fuzzer finds planted faults, beside purely random input in the same run.

    python benchmarks/fuzz.py KEY.json FOLDER [--for 180] [--only NAME...]

FOLDER holds built games with faults of your own planting. KEY.json lists them by folder name:
{"01": [{"kind": "crash", "match": "reading 'score'"}]}. A fault counts as found when a confirmed
finding of that kind has a message or a check that `match` finds. A search stops when all are found.

The peer has the same workers, actions, command names and arguments, and the same shrinking. But
each of its matches has every action on at one rate, with no edges, bots, heap samples or steering.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import tempfile
from pathlib import Path
from random import Random

from vimp_tui.checks import CHECK_NAMES
from vimp_tui.fuzz import kinds, workers
from vimp_tui.fuzz.chat_lines import SORTS
from vimp_tui.fuzz.jobs import FuzzSpec, FuzzWorker, MatchReport
from vimp_tui.fuzz.recipes import Recipe, Steering
from vimp_tui.fuzz.result import FuzzFinding
from vimp_tui.fuzz.search import Search, SearchOptions
from vimp_tui.swarm.workers.worker_server import run_worker

AS_WORKER = "VIMP_TUI_RANDOM_WORKER"
MAINS = {"fuzz": workers.MAIN, "random": Path(__file__).stem}


class RandomWorker(FuzzWorker):
    async def search(
        self, style: str, turn: int, seed: int, steering: Steering, seconds_left: float
    ) -> MatchReport:
        rng, facts = Random(seed), self.facts
        recipe = Recipe(seed, rng.choice(facts.maps), rng.randint(1, 4), facts.size, 30)
        recipe.rates = dict.fromkeys([*kinds.PLAIN, *facts.commands], 1)
        recipe.argument_sorts = [*SORTS]
        return self.play(recipe, Steering(), seconds_left)


async def search(game, faults, seconds, seed):
    """For each fault, its finding or None."""
    found = [None] * len(faults)

    def on_event(event):
        if isinstance(event, FuzzFinding):
            text = f"{event.check} {event.message}"
            for index, fault in enumerate(faults):
                if fault["kind"] == event.kind and re.search(fault["match"], text):
                    found[index] = found[index] or event
            if all(found):
                run.interrupt()

    spec = FuzzSpec(str(game.resolve()))
    with tempfile.TemporaryDirectory() as folder:
        options = SearchOptions(spec, game.name, seconds, seed, Path(folder), (), CHECK_NAMES)
        run = Search(options, on_event)
        async with workers.fuzz_workers(spec, None, None) as started:
            await run.run(started)
    return found


def describe(finding):
    return f"{finding.found_after:5.1f} s, {finding.ops:3} ops" if finding else "not found"


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("key", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--for", dest="seconds", type=float, default=180)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--input", nargs="+", choices=MAINS, default=[*MAINS])
    arguments = parser.parse_args()
    paths = str(Path(__file__).parent), os.environ.get("PYTHONPATH")
    os.environ |= {AS_WORKER: "1", "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    results = {name: [] for name in arguments.input}
    for game, faults in json.loads(arguments.key.read_text()).items():
        if arguments.only and game not in arguments.only:
            continue
        for name, findings in results.items():
            workers.MAIN = MAINS[name]
            found = await search(arguments.folder / game, faults, arguments.seconds, arguments.seed)
            findings += found
            for fault, finding in zip(faults, found, strict=True):
                print(f"{game:6} {fault['kind']:15} {name:7} {describe(finding)}", flush=True)
    for name, findings in results.items():
        line = f"{name}: {sum(map(bool, findings))} of {len(findings)} found"
        if hits := [each for each in findings if each]:
            seconds = statistics.median(each.found_after for each in hits)
            line += f"; median {seconds:.1f} s, {statistics.median(e.ops for e in hits):g} ops"
        print(line)


if __name__ == "__main__":
    if os.environ.get(AS_WORKER):
        run_worker(FuzzSpec, RandomWorker)
    else:
        asyncio.run(main())
