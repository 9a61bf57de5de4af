"""The time of an empty `Bot.tick`, with its frame value and containment, over a capture.

python benchmarks/bot_tick_overhead.py [CAPTURE]

The guests share one world, as a swarm's bots do. The peer is one `json.loads` of a stat update.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from vimp_tui import Bot
from vimp_tui.bot import BotDriver, load_bot
from vimp_tui.capture import CaptureReader, Replayer, records

SAMPLE = Path(__file__).parent.parent / "recordings/practice-v1.mcap"
STAT = json.dumps([14, [[[str(id), 1, [f"Bot{id}", "", 0, 0, 5]] for id in range(8)], []]])


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1e6 * (time.perf_counter() - start)


def main(capture):
    drivers, ticks, peer = {}, [], []

    def attach(joined, guest):
        drivers[joined.guest] = BotDriver(load_bot(Bot))
        drivers[joined.guest].attach(guest)

    player = Replayer(CaptureReader(capture), on_join=attach)
    for record in player.play():
        driver = drivers.get(record.guest)
        if isinstance(record, records.FrameRecord) and driver.guest.entered:
            driver.guest.look(record.at)
            ticks.append(timed(driver.step, record.at))
            peer.append(timed(json.loads, STAT))
    p50, p99 = np.percentile(ticks, [50, 99])
    ratio = p50 / np.median(peer)
    print(f"{len(ticks)} ticks: p50 {p50:.0f} µs, p99 {p99:.0f} µs, {ratio:.1f} times the peer")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SAMPLE)
