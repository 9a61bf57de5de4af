"""Runs `vimp-tui swarm`, with its default metrics and checks, and measures it from outside."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

FULL_RATE = 29.5
LIGHT_BOT = Path(__file__).with_name("light_bot.py")


class Cost(NamedTuple):
    """Of a run's second half. All but the last are named as the Node peer prints them."""

    cpu_us_per_frame: float
    cpu_percent_per_bot: float
    frames_per_bot_s: float
    frame_bytes: float
    rss_mib: float
    own_lag_ms: float = 0


def family(process):
    return [process, *process.children(recursive=True)]


def cpu_seconds(process):
    return sum(sum(each.cpu_times()[:2]) for each in family(process))


def joined(events):
    return events.read_text().count('"event":"joined"') if events.exists() else 0


def swarm(target, bots, seconds, *options):
    with tempfile.TemporaryDirectory() as folder:
        events, result = Path(folder, "events.jsonl"), Path(folder, "result.json")
        options = [str(option).replace("TEMP", folder) for option in options]
        command = [sys.executable, "-m", "vimp_tui", "swarm", target, "-n", str(bots)]
        command += [
            "--bot",
            LIGHT_BOT,
            "--for",
            f"{seconds + 3}s",
            "--json",
            result,
            "--events",
            events,
        ]
        with psutil.Popen(
            command + options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            while joined(events) < bots:
                if run.poll() is not None:
                    sys.exit(f"not all {bots} bots joined: run the swarm by hand to see why")
                time.sleep(0.2)
            time.sleep(seconds / 2)
            skip, before, began = (
                len(events.read_text().splitlines()),
                cpu_seconds(run),
                time.time(),
            )
            time.sleep(seconds / 2)
            share = (cpu_seconds(run) - before) / (time.time() - began) / bots
            rss = sum(each.memory_info().rss for each in family(run)) / 2**20
            lines = events.read_text().splitlines()[skip:]
    if any('"event":"ended"' in line for line in lines):
        sys.exit("bots left while they were measured: run the swarm by hand to see why")
    samples = [event["values"] for event in map(json.loads, lines) if event["event"] == "sample"]
    rate = statistics.mean(each.get("frame_rate", 0) * each["bots"] / bots for each in samples)
    size = statistics.mean(each.get("traffic", 0) for each in samples) * 1000 / bots / rate
    lag = max(each.get("own_lag_max", 0) for each in samples)
    return Cost(1e6 * share / rate, 100 * share, rate, size, rss, lag)


def spread(values, form=".2f"):
    """The median, with the least and the most."""
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def show(name, cost):
    short = "" if cost.frames_per_bot_s >= FULL_RATE else f"  UNDER {FULL_RATE} FRAMES/S"
    print(
        f"  {name:<12}{cost.cpu_us_per_frame:6.0f} µs/frame, {cost.frames_per_bot_s:.1f} frames/s,"
        f" {cost.frame_bytes:.0f} B, {cost.rss_mib:.0f} MiB, lag {cost.own_lag_ms:.0f} ms{short}",
        flush=True,
    )
