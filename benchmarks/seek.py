"""How long a seek takes in a one-hour capture, beside the same in the short one it is made of.

    python benchmarks/seek.py CAPTURE.mcap

The hour is the part of CAPTURE in which all its guests are present, over and over, with the times
and frame numbers moved on. A seek is timed up to the world that the screen would draw.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import msgspec
import zstandard

from vimp_tui.capture import CaptureReader, records, writer
from vimp_tui.capture.mcap_index import McapIndex
from vimp_tui.capture.playback import PlaybackCursor
from vimp_tui.protocol.frames import HEAD

HOUR_MS = 3_600_000
SEEKS = 100


def full_stretches(source, capture_reader):
    """The batches from a recap after the last join to a recap before the first leave."""
    joins, leaves = zip(*map(capture_reader.span, capture_reader.visits.values()), strict=True)
    recaps = [
        index
        for index, batch in enumerate(source.batches)
        if writer.RECAP in batch.parts and max(joins) < batch.start < min(leaves)
    ]
    if len(recaps) < 2:
        raise SystemExit("the capture needs 20 s in which no guest joins or leaves")
    return source.batches[recaps[0] : recaps[-1]]


def moved(record, ms, frames, bodies):
    record.at += ms
    if isinstance(record, records.Head):
        port, version, seq, server_time, flags = HEAD.unpack_from(record.data)
        head = HEAD.pack(port, version, seq + frames, server_time + ms, flags)
        record.data, record.body = head + record.data[HEAD.size :], record.body + bodies
    return record


def make_hour(path, target):
    source = McapIndex(path)
    batches = full_stretches(source, CaptureReader(path))
    length = batches[-1].end - batches[0].start + 0.001
    count = sum(len(source.part(b.parts[writer.BODIES], records.Bodies).bodies) for b in batches)
    attachments = {n: zstandard.compress(source.attachment(n)) for n in writer.ATTACHMENTS}
    file = writer.CaptureWriter(target, source.info, attachments)
    for turn in range(int(HOUR_MS // length) + 1):
        ms = turn * length
        for batch in batches:
            listed = source.part(batch.parts[writer.RECORDS], list[records.Stored])
            bodies = source.part(batch.parts[writer.BODIES], records.Bodies)
            bodies.first += turn * count
            parts = {
                writer.RECORDS: [moved(each, ms, turn * count, turn * count) for each in listed],
                writer.BODIES: bodies,
            }
            if writer.RECAP in batch.parts:
                recap = source.part(batch.parts[writer.RECAP], records.Recap)
                parts[writer.RECAP] = msgspec.structs.replace(recap, at=recap.at + ms)
            packed = {topic: writer.pack(part) for topic, part in parts.items()}
            file.write(writer.RecordBatch(batch.start + ms, batch.end + ms, packed))
    file.close()


def measure(path):
    """Prints the figures, and gives the median seek in ms."""
    began = time.perf_counter()
    capture_reader = CaptureReader(path)
    opening = (time.perf_counter() - began) * 1000
    playback, rng, seeks = (
        PlaybackCursor(capture_reader, capture_reader.find(None)),
        random.Random(1),
        [],
    )
    while len(seeks) < SEEKS:
        at = rng.uniform(playback.start, playback.end)
        began = time.perf_counter()
        playback.seek(at)
        actors = playback.guest.look().actors
        seeks.append((time.perf_counter() - began) * 1000)
        assert not playback.guest.error, playback.guest.error
    print(
        f"{(capture_reader.end - capture_reader.start) / 1000:6.0f} s, "
        f"{len(capture_reader.visits)} guests, {len(actors)} actors,"
        f" {path.stat().st_size / 1e6:.1f} MB: opens in {opening:.0f} ms; {SEEKS} seeks take"
        f" {statistics.median(seeks):.0f} ms (median), {max(seeks):.0f} ms at most"
    )
    return statistics.median(seeks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    path = parser.parse_args().capture
    with tempfile.TemporaryDirectory() as folder:
        hour = Path(folder, "hour.mcap")
        make_hour(path, hour)
        short, long = measure(path), measure(hour)
    print(f"a seek in the hour takes {long / short:.2f} times as long")


if __name__ == "__main__":
    main()
