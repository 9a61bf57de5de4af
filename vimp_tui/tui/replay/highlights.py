"""Finds a capture's kills and rounds, to mark on the time bar and to jump to."""

from collections.abc import Iterator
from itertools import islice

from vimp_tui.capture import read_events
from vimp_tui.capture.jump_markers import Marker
from vimp_tui.capture.reader import CaptureReader, GuestSpan
from vimp_tui.protocol import events
from vimp_tui.tui.match.kills import KillTracker
from vimp_tui.tui.render.palette import ColorRole, hue
from vimp_tui.tui.replay.time_bar import Mark, MarkKind

# So many events take about a millisecond to read.
EVENTS_AT_ONCE = 100

Found = tuple[Mark, str]


def kills(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[Marker]:
    """The kills that the guest learned of, whoever made them."""
    return _markers(reader, span, after, MarkKind.KILL)


def rounds(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[Marker]:
    """The starts of rounds."""
    return _markers(reader, span, after, MarkKind.ROUND)


def marks(reader: CaptureReader) -> Iterator[list[Mark]]:
    """The marks of the whole capture, in small steps. One guest's messages are read at a time."""
    read_until = reader.start - 1
    while later := [s for s in reader.spans.values() if reader.start_and_end(s)[1] > read_until]:
        # Of those who are there first, the one who stays longest.
        first = max(read_until, min(each.joined.at for each in later))
        present = (each for each in later if each.joined.at <= first)
        span = max(present, key=lambda each: reader.start_and_end(each)[1])
        found = _scan(reader, span, read_until)
        read_until = reader.start_and_end(span)[1]
        while step := [*islice(found, EVENTS_AT_ONCE)]:
            yield [mark for each in step for mark, _ in each]


def _markers(
    reader: CaptureReader, span: GuestSpan, after: float, kind: MarkKind
) -> Iterator[Marker]:
    for found in _scan(reader, span, after):
        yield from (Marker(mark.at, span.number, text) for mark, text in found if mark.kind == kind)


def _scan(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[list[Found]]:
    """For each of the guest's events, what it tells of the time after `after`."""
    tracker = keyframe_at = None
    for _, guest, event in read_events(reader, after, only={span.number}, bodies=False):
        if tracker is None:
            tracker, keyframe_at = KillTracker(guest), event.at
        found: list[Found] = []
        # The lines at the time of the first event are the keyframe's, and were said earlier.
        if not isinstance(event, events.ChatLine) or event.at != keyframe_at:
            for at, killer, victim in tracker.take(event):
                color_role = hue(killer.team) if killer.team else ColorRole.TEXT
                text = f"{killer.name} killed {victim.name}" if victim else f"{killer.name}'s kill"
                found.append((Mark(MarkKind.KILL, at, color_role), text))
        if isinstance(event, events.Announced) and event.kind == "round_start":
            found.append((Mark(MarkKind.ROUND, event.at, ColorRole.TEXT), "A round begins"))
        yield found if event.at > after else []
