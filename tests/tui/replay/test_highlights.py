"""A capture's kills and rounds, and their marks on the time bar."""

from tests.capture.released_capture_path import SAMPLE
from tests.tui.cells_text import text_of
from vimp_tui import events
from vimp_tui.capture import CaptureReader, read_events
from vimp_tui.capture.playback_cursor import PlaybackClock
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for
from vimp_tui.tui.replay import highlights
from vimp_tui.tui.replay.time_bar import Mark, MarkKind, TimeBar


def test_each_kill_is_marked_once_and_a_keyframes_old_lines_are_no_kills():
    reader = CaptureReader(SAMPLE)
    lines = (
        each for *_, each in read_events(reader, only={0}) if isinstance(each, events.ChatLine)
    )
    reported = [line.at for line in lines if line.code == "s:4"]
    marks = [mark for step in highlights.marks(reader) for mark in step]
    assert [mark.at for mark in marks if mark.kind == MarkKind.KILL] == reported != []
    assert any(mark.kind == MarkKind.ROUND for mark in marks)
    assert not [*highlights.kills(reader, reader.find("Ann"), reported[-1])]


def test_the_weightier_mark_shows_where_two_meet():
    kinds = (MarkKind.FAILURE, 9), (MarkKind.KILL, 9), (MarkKind.KILL, 3)
    bar = TimeBar(PlaybackClock(0, 10), [Mark(kind, at, 0) for kind, at in kinds])
    painter = Painter(palette_for(0), "ascii")
    assert text_of(bar.draw(11, painter)) == "O--x-----!-"
    bar.marks.append(Mark(MarkKind.ROUND, 5, 0))
    assert text_of(bar.draw(11, painter)) == "O--x-|---!-"
