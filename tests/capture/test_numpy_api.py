"""`Capture` gives what the guests really got, as arrays."""

import numpy as np
import pytest

from vimp_tui import Capture, UsageError, events
from vimp_tui.capture import numpy_api
from vimp_tui.protocol.frames import read_body


@pytest.fixture
def capture(match):
    return Capture(str(match.path))


def lived(match, number):
    return [e for each, e in match.session.log if each == number and type(e) is events.Frame]


def test_it_says_what_it_holds(capture):
    assert (capture.game, capture.seed, capture.warning, capture.dropped) == (
        *("practice", 7, None, {}),
    )
    assert [guest.name for guest in capture.guests] == ["Ann", "Bob", "Cy"]
    assert all(0 <= guest.joined < guest.left <= capture.duration for guest in capture.guests)
    assert [failure[1:] for failure in capture.failures] == [("finiteValues", "x is NaN", 1)]
    assert capture.keys == ["m1", "w1", "w1e", "p1", "c1"]


def test_frames_are_those_the_guest_got(match, capture):
    got, frames = lived(match, 1), capture.frames("Bob")
    assert frames["seq"].tolist() == [frame.seq for frame in got]
    assert frames["bytes"].tolist() == [len(frame.data) for frame in got]
    assert np.diff(frames["at"]) == pytest.approx(np.diff([frame.at for frame in got]), abs=1e-5)
    alive = frames["player"] >= 0
    assert frames["state"][alive].tolist() == [[*f.player.state] for f in got if f.player]
    assert not alive.all()
    assert np.isnan(frames["state"][~alive]).all()


def test_a_part_is_the_same_as_in_the_whole(capture):
    whole = capture.frames(0)
    start, end = whole["at"][70], whole["at"][100]
    assert capture.frames(0, start=start, end=end).tobytes() == whole[70:101].tobytes()


def test_a_track_has_each_frame_once_with_the_games_fields(match, capture):
    ann = match.session.connections["Ann"].guest
    rows = {f.seq: read_body(f, ann.config.snapshot)[0].get("m1", {}) for f in lived(match, 0)}
    track = capture.tracks("m1")[ann.id]
    assert len(set(track["seq"])) == len(track)
    seen = track[np.isin(track["seq"], list(rows)) & ~track["gone"]]
    assert seen["x"].tolist() == [rows[seq][ann.id][0] for seq in seen["seq"]]
    assert np.ptp(seen["x"]) > 50
    assert len(capture.tracks("w1")[""]) == 1


def test_events_are_timed_from_the_start(capture):
    (line,) = [e for e in capture.events("Bob") if type(e) is events.ChatLine and e.name]
    assert (line.name, line.text) == ("Ann", "good luck")
    assert 0 < line.at < capture.failures[0].at


def test_a_wrong_name_gets_the_nearest(capture):
    with pytest.raises(UsageError, match="did you mean 'Ann'"):
        capture.frames("Anne")
    with pytest.raises(UsageError, match="choose from m1, w1"):
        capture.tracks("tanks")


def test_arrays_are_bounded(capture, monkeypatch):
    monkeypatch.setattr(numpy_api, "MAX_ARRAY_BYTES", 2000)
    for read in (capture.frames, lambda: capture.tracks("m1")):
        with pytest.raises(UsageError, match="read it in parts"):
            read()
