"""recordings/practice-v1.mcap was written by the first release. It must never be made again."""

from collections import Counter

import pytest

from tests.capture.released_capture_path import SAMPLE
from vimp_tui import Capture
from vimp_tui.capture import CaptureReader
from vimp_tui.capture.playback_cursor import PlaybackCursor


def test_a_capture_of_version_1_opens_whole():
    capture = Capture(SAMPLE)
    assert (capture.game, capture.seed, round(capture.duration)) == ("practice", 7, 14381)
    assert [(guest.name, round(guest.joined, -1), guest.cause) for guest in capture.guests] == [
        ("Ann", 30, "left"),
        ("Bob", 760, "left"),
        ("Cy", 960, "kick_latency"),
    ]
    assert [(round(at), *rest) for at, *rest in capture.failures] == [
        (9464, "finiteValues", "x is NaN", 1)
    ]
    assert sum(len(capture.frames(name)) for name in ("Ann", "Bob", "Cy")) == 1037
    assert set(capture.tracks("m1")) == {"0", "1", "2"}
    assert capture.warning is None


def test_every_kind_of_record_of_version_1_is_read():
    reader = CaptureReader(SAMPLE)
    assert Counter(type(record).__name__ for record in reader.records()) == {
        **{"JoinRecord": 3, "LeaveRecord": 3, "ReceivedRecord": 189, "SentRecord": 209},
        **{"FrameRecord": 1037, "LobbyEventRecord": 4, "BotTickRecord": 1, "FailureRecord": 1},
    }
    assert list(reader.maps) == ["yard", "maze", "bridge"]
    assert [span.joined.shared for span in reader.spans.values()] == [False, True, True]


def test_it_plays_from_its_keyframe_and_across_a_host_change():
    reader = CaptureReader(SAMPLE)
    playback = PlaybackCursor(reader, reader.find("Ann"))
    playback.seek(reader.end - 500)
    guest = playback.guest
    assert (guest.error, guest.team) == (None, "team1")
    assert guest.me(guest.look()).x == pytest.approx(
        Capture(SAMPLE).frames()["state"][-15, 0], abs=30
    )
