"""Captures of the real games."""

import random

import pytest

from tests.capture.helpers import frames, recording_session, state
from vimp_tui import Capture
from vimp_tui.capture import CaptureReader, read_events
from vimp_tui.capture.playback_cursor import PlaybackCursor
from vimp_tui.protocol import events


@pytest.mark.parametrize(("game", "key"), [("tanks", "m1"), ("snakes", "s1")])
async def test_a_match_comes_back_whole_and_a_seek_shows_what_was_seen(
    dedicated, tmp_path, game, key
):
    rng, seen = random.Random(1), []
    async with recording_session(dedicated(game), tmp_path, batch_s=0.2) as session:
        ann = await session.join("Ann")
        await session.join("Bob", shared=True)
        for _ in range(30):
            ann.release_all()
            ann.press(rng.choice(ann.actions))
            await frames(ann, 10)
            seen.append((ann.clock(), state(ann)))
    (path,) = session.recorder.paths
    capture_reader = CaptureReader(path)
    wire = events.Received | events.Sent
    for number in (0, 1):
        replayed = [
            e for _, _, e in read_events(capture_reader, only={number}) if isinstance(e, wire)
        ]
        assert replayed == session.wire(number)
    playback = PlaybackCursor(capture_reader, capture_reader.find("Ann"))
    for at, lived in reversed(seen):
        playback.seek(at)
        shown = state(playback.guest)
        # A core that has just started shows the world a few ms earlier or later than the live one.
        for kind, ids in lived.pop("ids").items():
            assert len(set(ids) ^ set(shown["ids"][kind])) <= 2
        assert {name: shown[name] for name in lived} == lived
    assert len(Capture(path).tracks(key)[ann.id]) > 30
    assert capture_reader.maps
