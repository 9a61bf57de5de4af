"""Cost and memory of many WebRTC bots in one process, against a host that replays a capture.

    python benchmarks/capacity.py CAPTURE --modules DIR --bots 30 300 --room-size 30

DIR has `node-datachannel` and `ws` installed. The capture gives the game and the size of frames.
"""

import argparse
import base64
import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from measure_swarm import FULL_RATE, show, spread, swarm

from vimp_tui.capture import CaptureReader, read_events
from vimp_tui.protocol import events
from vimp_tui.protocol.messages import decode

MAX_LAG_MS = 100  # past it the swarm's own timings mean little


def script(capture):
    """What the first guest got while it had an actor, on the first map."""
    capture_reader = CaptureReader(capture)
    texts, frames, channel = {}, [], "meta"
    for _, guest, event in read_events(capture_reader, only={min(capture_reader.spans)}):
        if isinstance(event, events.Received):
            channel = event.channel
            if isinstance(event.data, str):
                texts.setdefault(decode(event.data)[0], event.data)
        elif isinstance(event, events.Frame) and event.player and not event.reset:
            data = base64.b64encode(event.data).decode()
            frames.append({"data": data, "bodyAt": event.body_at, "reliable": channel == "meta"})
            teams = list(guest.stat.config.bodies.values())
        elif isinstance(event, events.Loading) and frames:
            break
    if not frames:
        sys.exit(f"the first guest of {capture} never had an actor; record one that plays")
    core = base64.b64encode(capture_reader.game.wasm).decode()
    return {
        "manifest": capture_reader.game.manifest,
        "core": core,
        "texts": texts,
        "frames": frames,
        "teams": teams,
    }


@contextmanager
def replay_host(options, file, rooms):
    program = Path(__file__).with_name("replay_host.mjs")
    command = ["node", program, options.modules, file, str(rooms), str(options.room_size)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as host:
        yield host.stdout.readline().strip()


def main(options):
    costs = {bots: [] for bots in options.bots}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "script.json")
        file.write_text(json.dumps(script(options.capture)))
        for _ in range(options.runs):
            for bots, runs in costs.items():
                rooms = -(-bots // options.room_size)
                extra = [f"--room=room{index}" for index in range(rooms)]
                with replay_host(options, file, rooms) as url:
                    runs.append(
                        swarm(
                            url,
                            bots,
                            options.seconds,
                            "--workers",
                            1,
                            "--cores",
                            options.cores,
                            *extra,
                        )
                    )
                show(f"{bots} bots", runs[-1])
    few, *others = options.bots
    for many in others:
        pairs = list(zip(costs[many], costs[few], strict=True))
        ratios = [a.cpu_us_per_frame / b.cpu_us_per_frame for a, b in pairs]
        memory = [(a.rss_mib - b.rss_mib) / (many - few) for a, b in pairs]
        print(f"{many} against {few}: cost {spread(ratios)}, MiB a further bot {spread(memory)}")
    held = [
        bots
        for bots, runs in costs.items()
        if all(c.frames_per_bot_s >= FULL_RATE and c.own_lag_ms < MAX_LAG_MS for c in runs)
    ]
    print(f"most bots at full rate and under {MAX_LAG_MS} ms of lag: {max(held, default=0)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("capture", type=Path)
    parser.add_argument("--modules", required=True)
    parser.add_argument("--bots", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--room-size", type=int, default=30)
    parser.add_argument("--cores", choices=["shared", "each"], default="shared")
    parser.add_argument("--seconds", type=int, default=16)
    parser.add_argument("--runs", type=int, default=3)
    main(parser.parse_args())
