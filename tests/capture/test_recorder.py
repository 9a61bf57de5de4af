"""What is recorded in a live room comes back the same, also after a crash."""

import asyncio
import signal
import sys
from collections import Counter

import msgspec
import pytest
import zstandard
from mcap.reader import make_reader

from tests.capture.helpers import frames, recording_session, state
from tests.processes import start
from tests.shared_helpers import ROOT, practice_room
from vimp_tui import UsageError
from vimp_tui.capture import CaptureReader, Recorder, Replayer, read_events, records, writer
from vimp_tui.capture.batching import Batcher
from vimp_tui.protocol import events


def parts(path):
    """Each message of the file, as the mcap library reads it."""
    with path.open("rb") as file:
        for _, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            yield channel.topic, zstandard.decompress(message.data)


def test_every_event_of_every_guest_comes_back_in_order(match):
    def comparable(log):
        kinds = (events.Received, events.Sent, events.Frame, events.ChatLine, events.KeySent)
        return [(number, event) for number, event in log if isinstance(event, kinds)]

    replayed = [(number, event) for number, _, event in read_events(CaptureReader(match.path))]
    assert len(comparable(replayed)) > 600
    assert comparable(replayed) == comparable(match.session.log)


def test_the_file_holds_the_game_and_who_came_and_went(match):
    reader, game = CaptureReader(match.path), match.session.game
    assert reader.warning is None
    assert (reader.game.manifest, reader.game.wasm) == (game.manifest, game.wasm)
    assert reader.game.profile == game.profile
    assert list(reader.maps) == ["yard", "maze", "bridge", "works"]
    assert (reader.info.seed, reader.info.room) == (7, match.session.room.id)
    assert [
        (span.name, span.joined.shared, span.joined.midway, span.left.cause)
        for span in reader.spans.values()
    ] == [
        ("Ann", False, False, "left"),
        ("Bob", True, False, "left"),
        ("Cy", True, False, match.session.connections["Cy"].guest.closed.cause),
    ]
    assert reader.spans[0].joined.about == {"role": "test"}
    (tick,) = [record for record in reader.records() if isinstance(record, records.BotTickRecord)]
    assert (tick.guest, tick.hash) == (1, 2**64 - 1)


def test_no_token_or_resume_key_is_stored(match):
    stored = b"".join(data for _, data in parts(match.path)) + match.path.read_bytes()
    sessions = [each.guest._machine.session for each in match.session.connections.values()]
    assert b"good luck" in stored
    for secret in [*match.session.tokens.values(), *(each.resume_key for each in sessions)]:
        assert secret.encode() not in stored


def test_a_body_is_stored_once_across_a_batch_edge_and_twice_if_it_differs():
    def frame(seq, camera, body):
        return b"\5\5" + seq.to_bytes(4, "big") + bytes(8) + b"\1" + bytes([camera] * 8) + body

    def bodies(batch):
        part = batch.parts.get(writer.BODIES)
        return part and msgspec.msgpack.decode(zstandard.decompress(part))

    batcher = Batcher(records.Keyframe(0, [], []))
    batcher.add_frame(0, 1, "state", frame(1, 0, b"one"))
    batcher.add_frame(1, 2, "state", frame(1, 1, b"one"))
    batcher.add_frame(0, 3, "state", frame(2, 0, b"two"))
    assert bodies(batcher.cut(4)) == [0, [b"one", b"two"]]
    batcher.add_frame(1, 5, "state", frame(2, 1, b"two"))
    assert bodies(batcher.cut(6)) is None
    batcher.add_frame(0, 7, "state", frame(3, 0, b"mine"))
    batcher.add_frame(1, 8, "state", frame(3, 1, b"yours"))
    assert bodies(batcher.cut(9)) == [2, [b"mine", b"yours"]]


@pytest.mark.parametrize("fault", ["differing_frames", "truncate_frames", "bad_version"])
async def test_odd_frames_are_kept_byte_for_byte(room, tmp_path, fault):
    async with recording_session(room.url, tmp_path) as session:
        ann, _ = await session.join("Ann"), await session.join("Bob")
        await room.misbehave(fault)
        await frames(ann, 25)
    reader = CaptureReader(session.recorder.paths[0])
    for number in (0, 1):
        got = [e for _, _, e in read_events(reader, only={number}) if type(e) is events.Received]
        assert got == [e for e in session.wire(number) if type(e) is events.Received]


async def test_a_host_change_and_the_lobbys_events_are_replayed(room, tmp_path):
    async with recording_session(room.url, tmp_path) as session:
        ann = await session.join("Ann")
        ann.say("/changehost")
        await ann.wait_for(events.ChatLine, lambda line: (line.code or "").startswith("v:"))
        await room.misbehave("migrate")
        await ann.until(lambda: any(type(e) is events.Resumed for _, e in session.log), timeout=60)
        await frames(ann, 5)
    kinds = (events.HostChanged, events.Interrupted, events.Resumed, events.ChatLine)
    lived = [event for _, event in session.log if isinstance(event, kinds)]
    replayed = [
        e
        for _, _, e in read_events(CaptureReader(session.recorder.paths[0]))
        if isinstance(e, kinds)
    ]
    assert replayed == lived
    assert Counter(map(type, lived))[events.HostChanged] == 1


async def test_a_recording_begun_in_mid_match_shows_the_same_state(tmp_path):
    async with (
        practice_room(opponents=0, seed=1, leaderboard=True) as room,
        recording_session(room.url, tmp_path, start=False) as session,
    ):
        ann = await session.join("Ann")
        ann.press("left")
        await frames(ann, 15)
        assert not list(tmp_path.iterdir())
        session.recorder.start()
        await frames(ann, 15)
        now, lived = ann.clock(), state(ann)
        session.recorder.stop()
    replayer = Replayer(CaptureReader(session.recorder.paths[0]))
    replayer.advance(now)
    assert state(replayer.guests[0]) == lived
    assert lived["ids"]["p1"]
    assert replayer.reader.spans[0].joined.midway


async def test_no_recording_overwrites_another_or_leaves_its_folder(match, tmp_path):
    recorders = [Recorder(tmp_path, match.session.game, room="../../\x1b[2J con") for _ in range(3)]
    for recorder in recorders * 2:
        recorder.start()
        recorder.stop()
    paths = [path for recorder in recorders for path in recorder.paths]
    assert sorted(paths) == sorted(tmp_path.iterdir())
    assert len(set(paths)) == 6
    assert all("-practice-2J-con" in path.name for path in paths)


async def test_a_folder_that_cannot_be_made_is_one_message(match, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match=r"cannot record to .*file"):
        Recorder(tmp_path / "file", match.session.game).start()


RUN = """
import asyncio, pathlib, resource, sys, time
from tests.capture.helpers import frames, recording_session

async def main(url, folder, room_left):
    async with recording_session(url, pathlib.Path(folder), batch_s=1, on_error=print) as session:
        ann = await session.join("Ann")
        if room_left:
            session.recorder.end_batch()
            size = session.recorder.paths[0].stat().st_size + room_left
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        while session.recorder.recording:
            await frames(ann, 1)
            print("frame", ann.frame.at, flush=True)
        await frames(ann, 5)
        print("still playing")

asyncio.run(main(*sys.argv[1:3], int(sys.argv[3])))
"""


async def run_in_own_process(room, folder, room_left=0):
    command = sys.executable, "-c", RUN, room.url, str(folder), str(room_left)
    return await start(*command, cwd=ROOT, stdout=asyncio.subprocess.PIPE)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
async def test_a_killed_run_loses_at_most_two_seconds(room, tmp_path):
    process = await run_in_own_process(room, tmp_path)
    for _ in range(85):
        last = float((await process.stdout.readline()).split()[1])
    process.send_signal(signal.SIGKILL)
    await process.communicate()
    reader = CaptureReader(next(tmp_path.iterdir()))
    assert "is cut short" in reader.warning
    assert max(r.at for r in reader.records() if isinstance(r, records.FrameRecord)) > last - 2000


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
async def test_a_full_disk_stops_the_recording_and_not_the_run(room, tmp_path):
    process = await run_in_own_process(room, tmp_path, room_left=100)
    said = (await process.communicate())[0].decode()
    assert process.returncode == 0
    assert said.count("the recording stopped: cannot write to") == 1
    assert said.endswith("still playing\n")
    reader = CaptureReader(next(tmp_path.iterdir()))
    assert "is cut short" in reader.warning
    assert any(isinstance(record, records.ReceivedRecord) for record in reader.records())
