"""A cut, damaged or hostile file gives what it can, or one message."""

import random
import tracemalloc
from contextlib import suppress

import msgspec
import pytest
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from tests.capture.released_capture_path import SAMPLE
from vimp_tui import Capture, UsageError
from vimp_tui.capture import CaptureReader, jump_markers, mcap_chunks, mcap_index, writer
from vimp_tui.capture.mcap_index import McapIndex
from vimp_tui.capture.playback_cursor import PlaybackCursor


def rewrite(source, target, change):
    """A copy with valid checksums, in which `change(index, topic, value)` has edited each part."""
    original = McapIndex(source)
    attachments = {
        name: zstandard.compress(original.attachment(name)) for name in writer.ATTACHMENTS
    }
    file = writer.CaptureWriter(target, original.info, attachments)
    for index, entry in enumerate(original.batches):
        parts = {
            topic: change(index, topic, original.part(place, object))
            for topic, place in entry.parts.items()
        }
        packed = {t: v if isinstance(v, bytes) else writer.pack(v) for t, v in parts.items()}
        file.write(writer.RecordBatch(entry.start, entry.end, packed))
    file.close()
    return target


def use_fully(path):
    capture, reader = Capture(path), CaptureReader(path)
    capture.frames()
    [capture.tracks(key) for key in capture.keys[:1]]
    list(capture.events())
    span = reader.find(None)
    for find in (jump_markers.deaths, jump_markers.chat_lines, jump_markers.failed_checks):
        list(find(reader, span, reader.start))
    playback = PlaybackCursor(reader, span)
    for at in (reader.end, (reader.start + reader.end) / 2):
        playback.seek(at)
        playback.switch(1)
        assert playback.guest.look().actors is not None
    playback.close()


def test_a_cut_file_opens_up_to_the_cut(tmp_path):
    data, cut = SAMPLE.read_bytes(), tmp_path / "cut.mcap"
    whole, batches = list(CaptureReader(SAMPLE).records()), McapIndex(SAMPLE).batches
    ends = [each.offset + each.size for each in (b.parts[writer.RECORDS] for b in batches)]
    for size in [ends[0], ends[5] - 1, *random.Random(1).sample(range(ends[0], ends[-1]), 30)]:
        cut.write_bytes(data[:size])
        reader = CaptureReader(cut)
        kept = list(reader.records())
        assert "cut.mcap is cut short; its first" in reader.warning
        assert kept == whole[: len(kept)]
        assert reader.end == batches[sum(end <= size for end in ends) - 1].end


def test_damage_ends_the_capture_there(tmp_path):
    data, batches = bytearray(SAMPLE.read_bytes()), McapIndex(SAMPLE).batches
    data[batches[6].parts[writer.RECORDS].offset + 12] ^= 1
    (tmp_path / "bad.mcap").write_bytes(data)
    capture = Capture(tmp_path / "bad.mcap")
    assert (
        capture.frames("Ann")["at"].max() <= capture.duration == batches[5].end - batches[0].start
    )
    assert "bad.mcap is damaged; its first" in capture.warning


def test_what_is_not_a_capture_gets_one_message(tmp_path, monkeypatch):
    with (tmp_path / "robot.mcap").open("wb") as file:
        other = Writer(file)
        other.start("ros2")
        other.finish()
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "run.scenario.json").write_text('{"version": 1}')
    (tmp_path / "early.mcap").write_bytes(SAMPLE.read_bytes()[:5000])
    monkeypatch.setattr(writer, "VERSION", 2)
    rewrite(SAMPLE, tmp_path / "newer.mcap", lambda index, topic, value: value)
    for name, message in {
        "robot.mcap": "is not a vimp-tui capture",
        "empty.mcap": "is not a vimp-tui capture",
        "run.scenario.json": "is not a vimp-tui capture",
        "early.mcap": "ends before its first second",
        "newer.mcap": "version 2, and this vimp-tui reads up to 1; upgrade",
        "absent.mcap": "cannot read .*No such file",
        ".": "cannot read",
    }.items():
        with pytest.raises(UsageError, match=message):
            Capture(tmp_path / name)


def test_fields_added_by_a_later_release_are_ignored(tmp_path):
    def extend(index, topic, value):
        return [[*record, "new"] for record in value] if topic == writer.RECORDS else value

    later = rewrite(SAMPLE, tmp_path / "later.mcap", extend)
    assert list(CaptureReader(later).records()) == list(CaptureReader(SAMPLE).records())


@pytest.mark.parametrize("topic", [writer.RECORDS, writer.BODIES, writer.INDEX, writer.KEYFRAME])
def test_a_bomb_takes_little_memory(tmp_path, topic):
    count = 3_000_000
    many = b"\xdd" + count.to_bytes(4, "big") + b"\xc4\0" * count
    nested = b"\x91\x96\0\0\0\xa0\xc2\x81\xa0\xdd" + count.to_bytes(4, "big") + b"\x90" * count
    for bomb in (bytes(80 << 20), b"\x92\0" + many, b"\x93\0" + many + b"\x90", nested):
        packed = zstandard.compress(bomb, 1)
        path = rewrite(
            SAMPLE, tmp_path / "bomb.mcap", lambda i, t, v, p=packed: p if t == topic else v
        )
        tracemalloc.start()
        with suppress(UsageError):
            Capture(path).frames()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20 << 20


@pytest.mark.parametrize("seed", range(4))
def test_flipped_bytes_never_crash_the_reader(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "flipped.mcap"
    places = [place for batch in McapIndex(SAMPLE).batches for place in batch.parts.values()]
    for _ in range(10):
        data = bytearray(SAMPLE.read_bytes())
        # Most bytes are under a checksum; aim at those that are not.
        data[rng.choice([rng.randrange(500), rng.choice(places).offset - rng.randrange(32)])] ^= (
            1 << rng.randrange(8)
        )
        path.write_bytes(data)
        with suppress(UsageError):
            use_fully(path)


ODD = [None, True, -1, 0, 1, 5, 2**63, 1e14, float("nan"), "", "\x1b[2J", "[3,{}]", b"", [], {}]


def mutate(rng, value):
    if isinstance(value, list) and value and rng.random() < 0.9:
        index = rng.randrange(len(value))
        changed = (
            [mutate(rng, value[index])]
            if rng.random() < 0.85
            else [value[index]] * rng.choice([0, 2])
        )
        return value[:index] + changed + value[index + 1 :]
    if isinstance(value, bytes | str) and value and rng.random() < 0.6:
        return value[: rng.randrange(len(value))]
    return rng.choice(ODD)


@pytest.mark.parametrize("seed", range(4))
def test_odd_records_never_crash_the_reader(tmp_path, seed):
    rng = random.Random(seed)

    def change(index, topic, value):
        odds = 0.06 if topic in (writer.RECORDS, writer.BODIES) else 0.2
        return (
            msgspec.Raw(msgspec.msgpack.encode(mutate(rng, value)))
            if rng.random() < odds
            else value
        )

    for _ in range(10):
        with suppress(UsageError):
            use_fully(rewrite(SAMPLE, tmp_path / "odd.mcap", change))


def saved_again(target, profile=writer.PROFILE, **options):
    """The sample as the mcap library saves it, with all that is no message at the end."""
    with SAMPLE.open("rb") as source, target.open("wb") as file:
        reader, copy = make_reader(source), Writer(file, **options)
        copy.start(profile)
        channels = {topic: copy.register_channel(topic, "", 0) for topic in writer.TOPICS[::-1]}
        for _, channel, each in reader.iter_messages():
            place = channels[channel.topic]
            copy.add_message(place, each.log_time, each.data, each.publish_time, each.sequence)
        for each in reader.iter_attachments():
            copy.add_attachment(0, each.log_time, each.name, each.media_type, each.data)
        for each in reader.iter_metadata():
            copy.add_metadata(each.name, each.metadata)
        copy.finish()
    return target


@pytest.mark.parametrize("compression", CompressionType)
@pytest.mark.parametrize(("chunk_size", "profile"), [(1, writer.PROFILE), (1 << 20, "")])
def test_a_capture_saved_again_with_chunks_opens(tmp_path, compression, chunk_size, profile):
    path = tmp_path / "chunked.mcap"
    reader = CaptureReader(
        saved_again(path, profile, compression=compression, chunk_size=chunk_size)
    )
    assert list(reader.records()) == list(CaptureReader(SAMPLE).records())
    assert (reader.warning, reader.game.id) == (None, CaptureReader(SAMPLE).game.id)


def test_chunks_that_unpack_to_too_much_are_refused(tmp_path, monkeypatch):
    path = saved_again(tmp_path / "chunked.mcap")
    monkeypatch.setattr(mcap_index, "MAX_EXPANSION", 0.01)
    with pytest.raises(UsageError, match="chunks that unpack to over"):
        CaptureReader(path)
    monkeypatch.setattr(mcap_chunks, "MAX_CHUNK_BYTES", 1000)
    with pytest.raises(UsageError, match="a chunk that is over the limit"):
        CaptureReader(path)
