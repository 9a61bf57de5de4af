"""Seeking, following guests, and the moments to jump to."""

import random
from itertools import takewhile

import numpy as np
import pytest

from tests.capture.helpers import state
from tests.capture.released_capture_path import SAMPLE
from vimp_tui.capture import CaptureReader, Replayer, jump_markers, playback_cursor
from vimp_tui.capture.playback_cursor import FRAME_MS, PlaybackClock, PlaybackCursor


@pytest.fixture
def reader(match):
    return CaptureReader(match.path)


def test_a_seek_shows_what_playing_through_shows(monkeypatch):
    reader = CaptureReader(SAMPLE)
    monkeypatch.setattr(playback_cursor, "PLAY_THROUGH_MS", -1)
    ann = reader.find("Ann")
    rng = random.Random(1)
    times = sorted(rng.uniform(reader.start + 11_000, ann.left.at) for _ in range(12))
    through, seeking = Replayer(reader, only={0}), PlaybackCursor(reader, ann)
    pictures = iter(np.arange(reader.start + 10_000, reader.end, FRAME_MS / 2).tolist())
    for at in times:
        for picture in takewhile(at.__gt__, pictures):  # a viewer looks at each
            through.advance(picture)
            through.guests[0].look()
        through.advance(at)
        seeking.seek(at)
        assert state(seeking.guest) == state(through.guests[0])
        # The two cores have settled on slightly different clocks.
        shown, expected = seeking.guest.look(), through.guests[0].look()
        assert np.abs(shown.actors.x - expected.actors.x).max() < 3
        assert shown.shots.age == pytest.approx(expected.shots.age, abs=100)


def test_it_follows_another_guest_once_the_watched_one_has_left(reader):
    cy = reader.find("Cy")
    watching = PlaybackCursor(reader, cy)
    assert watching.position == cy.joined.at
    watching.seek(cy.left.at)
    assert watching.guest.closed.cause == cy.left.cause
    watching.seek(cy.left.at + 200)
    assert watching.guest.name == "Ann"
    assert [watching.switch(1) and watching.guest.name for _ in range(2)] == ["Bob", "Ann"]


def test_markers_are_deaths_chat_lines_and_failed_checks(reader):
    ann, bob = reader.find("Ann"), reader.find("Bob")
    (death,) = jump_markers.deaths(reader, bob, reader.start)
    assert death.text == "Bob died"
    assert not list(jump_markers.deaths(reader, bob, death.at))
    assert not list(jump_markers.deaths(reader, ann, reader.start))
    lines = list(jump_markers.chat_lines(reader, bob, reader.start))
    (said,) = [line for line in lines if line.text == "Ann: good luck"]
    later = [line for line in lines if line.at > said.at]
    assert list(jump_markers.chat_lines(reader, bob, said.at)) == later
    (failure,) = jump_markers.failed_checks(reader, ann, reader.start)
    assert failure[1:] == (1, "finiteValues: x is NaN")
    assert said.at < death.at < failure.at


def test_the_clock_runs_steps_and_pauses_at_the_end():
    line = PlaybackClock(1000, 3000)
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
