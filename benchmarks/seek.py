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
from vimp_tui.capture.playback_cursor import PlaybackCursor
from vimp_tui.protocol.frames import HEAD

HOUR_MS = 3_600_000
SEEKS = 100


def steady_batches(source, reader):
    """The batches from a keyframe after the last join to a keyframe before the first leave."""
    joins, leaves = zip(*map(reader.start_and_end, reader.spans.values()), strict=True)
    keyframes = [
        index
        for index, batch in enumerate(source.batches)
        if writer.KEYFRAME in batch.parts and max(joins) < batch.start < min(leaves)
    ]
    if len(keyframes) < 2:
        raise SystemExit("the capture needs 20 s in which no guest joins or leaves")
    return source.batches[keyframes[0] : keyframes[-1]]


def moved(record, ms, frames, bodies):
    record.at += ms
    if isinstance(record, records.StoredFrame):
        port, version, seq, server_time, flags = HEAD.unpack_from(record.data)
        head = HEAD.pack(port, version, seq + frames, server_time + ms, flags)
        record.data, record.body = head + record.data[HEAD.size :], record.body + bodies
    return record


def make_hour(path, target):
    source = McapIndex(path)
    batches = steady_batches(source, CaptureReader(path))
    length = batches[-1].end - batches[0].start + 0.001
    count = sum(
        len(source.part(b.parts[writer.BODIES], records.FrameBodies).bodies) for b in batches
    )
    attachments = {n: zstandard.compress(source.attachment(n)) for n in writer.ATTACHMENTS}
    file = writer.CaptureWriter(target, source.info, attachments)
    for turn in range(int(HOUR_MS // length) + 1):
        ms = turn * length
        for batch in batches:
            listed = source.part(batch.parts[writer.RECORDS], list[records.StoredRecord])
            bodies = source.part(batch.parts[writer.BODIES], records.FrameBodies)
            bodies.first += turn * count
            parts = {
                writer.RECORDS: [moved(each, ms, turn * count, turn * count) for each in listed],
                writer.BODIES: bodies,
            }
            if writer.KEYFRAME in batch.parts:
                keyframe = source.part(batch.parts[writer.KEYFRAME], records.Keyframe)
                parts[writer.KEYFRAME] = msgspec.structs.replace(keyframe, at=keyframe.at + ms)
            packed = {topic: writer.pack(part) for topic, part in parts.items()}
            file.write(writer.RecordBatch(batch.start + ms, batch.end + ms, packed))
    file.close()


def measure(path):
    """Prints the figures, and gives the median seek in ms."""
    began = time.perf_counter()
    reader = CaptureReader(path)
    opening = (time.perf_counter() - began) * 1000
    playback, rng, seeks = (
        PlaybackCursor(reader, reader.find(None)),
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
        f"{(reader.end - reader.start) / 1000:6.0f} s, "
        f"{len(reader.spans)} guests, {len(actors)} actors,"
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
