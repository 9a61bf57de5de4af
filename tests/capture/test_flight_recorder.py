"""The flight recorder keeps the recent past within its limits, and writes it for a failure."""

import asyncio

import pytest

from tests.capture.helpers import frames, recording_session, state
from vimp_tui import Capture
from vimp_tui.capture import (
    CaptureReader,
    FlightRecorder,
    Recorder,
    flight_recorder,
    read_events,
    records,
)
from vimp_tui.capture.playback_cursor import PlaybackCursor
from vimp_tui.protocol import events
from vimp_tui.protocol.frames import read_header


@pytest.fixture(autouse=True)
def _short_memory(monkeypatch):
    monkeypatch.setattr(flight_recorder, "AFTERMATH_S", 0.05)
    monkeypatch.setattr(flight_recorder, "ENDED_GUEST_BATCHES", 2)


async def test_nothing_is_written_without_a_failed_check(room, tmp_path):
    async with recording_session(room.url, tmp_path, FlightRecorder) as session:
        await frames(await session.join("Ann"), 5)
    assert not list(tmp_path.iterdir())


async def test_it_keeps_inputs_since_the_spawn_and_counts_the_rest(room, tmp_path):
    async with recording_session(
        room.url, tmp_path, FlightRecorder, batch_s=0.02, seconds=0.5
    ) as session:
        ann = await session.join("Ann")
        await frames(ann, 30)
        await asyncio.gather(ann.wait_for(events.KeysetChanged), room.misbehave("new_round"))
        await frames(ann, 5)
        ann.press("left")
        await frames(ann, 60)
        now, lived = ann.clock(), state(ann)
        path = session.recorder.mark("finiteValues", "x is NaN", 0)
    reader = CaptureReader(path)
    spawn = max(e.at for _, e in session.log if type(e) is events.KeysetChanged and e.playing)
    assert reader.start <= spawn < reader.bodies_from
    kept = [e for _, _, e in read_events(reader) if e.at >= spawn]
    assert [e.action for e in kept if type(e) is events.KeySent] == ["left"]
    lived_frames = [e for _, e in session.log if type(e) is events.Frame]
    assert [e.player for e in kept if type(e) is events.Frame] == [
        e.player for e in lived_frames if e.at >= spawn
    ]
    stored = [record for record in reader.records() if isinstance(record, records.FrameRecord)]
    dropped = Capture(path).dropped
    assert dropped["frames"] == len(lived_frames) - len(stored) > 0
    bodiless = [each for each in stored if len(each.data) == read_header(each.data).body_at]
    assert dropped["frame_bodies"] == len(bodiless) > 0
    playback = PlaybackCursor(reader, reader.find("Ann"))
    playback.seek(now)
    assert state(playback.guest) == lived


async def test_memory_and_files_are_bounded(room, tmp_path):
    limits = {"batch_s": 0.02, "max_bytes": 40_000, "max_files": 2}
    async with recording_session(room.url, tmp_path, FlightRecorder, **limits) as session:
        ann = await session.join("Ann")
        paths = []
        for _ in range(8):
            await frames(ann, 15)
            assert session.recorder.size <= 40_000
            paths += session.recorder.mark("a", "first"), session.recorder.mark("b", "second")
    assert paths[0] == paths[1] != paths[2] == paths[3]
    assert paths[-1] is None
    assert sorted(tmp_path.iterdir()) == sorted({paths[0], paths[2]})
    assert [failure.check for failure in Capture(paths[0]).failures][:2] == ["a", "b"]


async def test_the_user_hears_once_that_failures_are_not_saved(room, tmp_path):
    errors = []
    async with recording_session(
        room.url, tmp_path, FlightRecorder, max_files=0, on_error=errors.append
    ) as session:
        session.recorder.mark("a", "first")
        session.recorder.mark("b", "second")
    assert errors == ["a and later failures have no capture: the limit is 0 captures of a room"]


@pytest.mark.parametrize("kind", [FlightRecorder, Recorder])
async def test_a_threshold_that_holds_after_all_leaves_no_capture_of_its_own(room, tmp_path, kind):
    async with recording_session(room.url, tmp_path, kind) as session:
        ann = await session.join("Ann")
        session.recorder.mark_provisional("recovers", "so far")
        await frames(ann, 10)
        broke_at = ann.clock()
        session.recorder.mark_provisional("stays", "so far")
        await frames(ann, 30)
        session.recorder.withdraw("recovers")
    assert [*tmp_path.iterdir()] == session.recorder.paths and len(session.recorder.paths) == 1
    failure = CaptureReader(session.recorder.paths[0]).failures[-1]
    assert failure.name == "stays" and 0 <= failure.at - broke_at < 500
