import random

import numpy as np
import pytest

from tests.capture.helpers import state
from tests.capture.released import SAMPLE
from vimp_tui.capture import CaptureReader, Replayer, markers, playback
from vimp_tui.capture.playback import FRAME_MS, PlaybackCursor, Timeline


@pytest.fixture
def capture_reader(match):
    return CaptureReader(match.path)


def test_a_seek_shows_what_playing_through_shows(monkeypatch):
    capture_reader = CaptureReader(SAMPLE)
    monkeypatch.setattr(playback, "PLAY_THROUGH_MS", -1)
    ann = capture_reader.find("Ann")
    rng = random.Random(1)
    times = sorted(rng.uniform(capture_reader.start + 11_000, ann.left.at) for _ in range(12))
    through, seeking = Replayer(capture_reader, only={0}), PlaybackCursor(capture_reader, ann)
    for at in times:
        through.advance(at)
        seeking.seek(at)
        assert state(seeking.guest) == state(through.guests[0])
        # The two cores have settled on slightly different clocks.
        shown, expected = seeking.guest.look().actors, through.guests[0].look().actors
        assert np.abs(shown.x - expected.x).max() < 10


def test_it_follows_another_guest_once_the_watched_one_has_left(capture_reader):
    cy = capture_reader.find("Cy")
    watching = PlaybackCursor(capture_reader, cy)
    assert watching.position == cy.joined.at
    watching.seek(cy.left.at)
    assert watching.guest.closed.cause == cy.left.cause
    watching.seek(cy.left.at + 200)
    assert watching.guest.name == "Ann"
    assert [watching.switch(1) and watching.guest.name for _ in range(2)] == ["Bob", "Ann"]


def test_moments(capture_reader):
    ann, bob = capture_reader.find("Ann"), capture_reader.find("Bob")
    (death,) = markers.deaths(capture_reader, bob, capture_reader.start)
    assert death.text == "Bob died"
    assert not list(markers.deaths(capture_reader, bob, death.at))
    assert not list(markers.deaths(capture_reader, ann, capture_reader.start))
    lines = list(markers.chat_lines(capture_reader, bob, capture_reader.start))
    (said,) = [line for line in lines if line.text == "Ann: good luck"]
    later = [line for line in lines if line.at > said.at]
    assert list(markers.chat_lines(capture_reader, bob, said.at)) == later
    (failure,) = markers.failed_checks(capture_reader, ann, capture_reader.start)
    assert failure[1:] == (1, "finiteValues: x is NaN")
    assert said.at < death.at < failure.at


def test_the_timeline():
    line = Timeline(1000, 3000)
    line.change_speed(1)
    line.run(250)
    assert line.position == 1500
    line.step(-1)
    line.run(250)
    assert (line.position, line.paused) == (1500 - FRAME_MS, True)
    line.toggle()
    line.change_speed(99)
    line.run(250)
    assert (line.position, line.paused, line.speed) == (3000, True, 16)
    line.toggle()
    assert (line.position, line.paused) == (1000, False)
