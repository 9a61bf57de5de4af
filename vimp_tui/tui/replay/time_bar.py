"""Draws a timeline as a bar, with marks for its failures, rounds and kills."""

from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from vimp_tui.capture.playback_cursor import PlaybackClock
from vimp_tui.capture.reader import CaptureReader
from vimp_tui.tui.render.cells import BOLD, Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.util.durations import format_clock

MAX_FAILURE_MARKS = 500


class MarkKind(IntEnum):
    """What a mark on the bar stands for. Of two in one cell, the later kind shows."""

    KILL = auto()
    ROUND = auto()
    FAILURE = auto()


# Each kind's character in Unicode and in ASCII.
_SIGNS = {MarkKind.KILL: "×x", MarkKind.ROUND: "┃|", MarkKind.FAILURE: "!!"}


class Mark(NamedTuple):
    """A moment that the bar points out."""

    kind: MarkKind
    at: float
    color_role: int


def failure_marks(reader: CaptureReader) -> list[Mark]:
    failures = reader.failures[:MAX_FAILURE_MARKS]
    return [Mark(MarkKind.FAILURE, each.at, ColorRole.BAD) for each in failures]


class TimeBar:
    """The bar of one timeline. More `marks` may be appended at any time."""

    def __init__(self, timeline: PlaybackClock, marks: Iterable[Mark] = ()) -> None:
        self.marks = [*marks]
        self._timeline = timeline
        self._by_column: tuple[object, dict[int, Mark]] = None, {}

    def draw(self, width: int, painter: Painter) -> Cells:
        timeline, palette = self._timeline, painter.palette
        length = timeline.end - timeline.start

        def column(at: float) -> int:
            return round(min(max(at - timeline.start, 0), length) / (length or 1) * (width - 1))

        if self._by_column[0] != (key := (width, length, len(self.marks))):
            self._by_column = key, {column(mark.at): mark for mark in sorted(self.marks)}
        played, ahead, knob = "=-O" if painter.ascii else "━─●"
        cells = Cells(width, 1, palette[ColorRole.PANEL])
        cells.write(0, 0, ahead * width, palette[ColorRole.DIM])
        cells.write(0, 0, played * column(timeline.position), palette[ColorRole.ACCENT])
        for x, mark in self._by_column[1].items():
            cells.put(x, 0, _SIGNS[mark.kind][painter.ascii], palette[mark.color_role], None, BOLD)
        cells.put(column(timeline.position), 0, knob, palette[ColorRole.ACCENT], None, BOLD)
        return cells


def clip_bar(
    columns: int, painter: Painter, timeline: PlaybackClock, zero: float, marks: Iterable[Mark]
) -> Cells:
    """The bottom line of a clip: the time since `zero`, and the bar."""
    palette = painter.palette
    cells = Cells(columns, 1, palette[ColorRole.PANEL])
    now, end = (format_clock(max(at - zero, 0) / 1000) for at in (timeline.position, timeline.end))
    x = cells.write(0, 0, f" {now:>{len(end)}} ", palette[ColorRole.DIM])
    within = [mark for mark in marks if timeline.start <= mark.at <= timeline.end]
    cells.paste(x, 0, TimeBar(timeline, within).draw(columns - x - 1, painter))
    return cells
