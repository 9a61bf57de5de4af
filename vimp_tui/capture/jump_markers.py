"""Finds the moments of a capture that a viewer jumps to."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from vimp_tui.capture.reader import CaptureReader, GuestSpan
from vimp_tui.capture.records import ROOM
from vimp_tui.capture.replayer import read_events
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.world.infer import complete


class Marker(NamedTuple):
    """A moment to jump to, with the number of the guest to watch and a line to show."""

    at: float
    guest: int
    text: str


def deaths(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[Marker]:
    """When the guest lost its actor, other than to a map change."""
    slot, alive = None, False
    for _, guest, event in _events(reader, span, after):
        if isinstance(event, events.Configured):
            slot = complete(guest.game.profile, event.config).state.alive
        elif isinstance(event, events.Loading | events.Interrupted):
            alive = False
        elif isinstance(event, events.Frame) and event is guest.frame:
            was_alive = alive
            alive = bool(event.player and (slot is None or event.player.state[slot]))
            if was_alive and not alive and event.at > after:
                yield Marker(event.at, span.number, f"{span.name} died")


def chat_lines(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[Marker]:
    """The lines that the guest saw, from players and from the game."""
    # The lines at the time of the first event are the keyframe's, and were said earlier.
    keyframe_at = math.inf
    for _, _, event in _events(reader, span, after):
        keyframe_at = min(keyframe_at, event.at)
        if isinstance(event, events.ChatLine) and event.at > max(after, keyframe_at):
            text = f"{event.name}: {event.text}" if event.name else event.text
            yield Marker(event.at, span.number, text)


def failed_checks(reader: CaptureReader, span: GuestSpan, after: float) -> Iterator[Marker]:
    """The failures of any guest. One that is about the whole room is shown through this one."""
    for failure in reader.failures:
        if failure.at > after:
            guest = span.number if failure.guest == ROOM else failure.guest
            yield Marker(failure.at, guest, f"{failure.name}: {failure.message}")


def _events(
    reader: CaptureReader, span: GuestSpan, after: float
) -> Iterator[tuple[int, Guest, events.Event]]:
    # A second early, to know whether the guest was alive.
    for each in read_events(reader, after - 1000, only={span.number}, bodies=False):
        if isinstance(each[2], events.Closed):
            return
        yield each
