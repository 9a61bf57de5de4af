"""Keeps a viewer's place in a capture: the time, the speed, and the guest that is watched."""

from collections.abc import Callable

from vimp_tui.capture.reader import CLOCK_SLACK_MS, CaptureReader, GuestSpan
from vimp_tui.capture.records import JoinRecord
from vimp_tui.capture.replayer import Replayer
from vimp_tui.errors import UsageError
from vimp_tui.guest import Guest
from vimp_tui.world.events_to_world import View
from vimp_tui.world.frame_row_store import EFFECT_MS

SPEEDS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)
FRAME_MS = 1000 / 30
# A core shows the world 100 ms late, and needs some frames to settle on the host's clock.
RUN_UP_MS = 1000
# Playing through is quicker than starting from a keyframe, up to about half the time between two.
PLAY_THROUGH_MS = 5000
# A shot fades from when it is first looked at, so a jump ends with looks this long before its end.
LAST_LOOKS_MS = range(EFFECT_MS + 100, 0, -100)


class PlaybackClock:
    """A clock that can pause, seek and change speed. `position` is in milliseconds."""

    def __init__(self, start: float, end: float) -> None:
        self.start = self.position = start
        self.end = end
        self.speed: float = 1
        self.paused = False

    def seek(self, at: float) -> None:
        self.position = min(max(at, self.start), self.end)

    def run(self, elapsed: float) -> None:
        """Moves on by `elapsed` ms of real time, and pauses at the end."""
        if not self.paused:
            self.seek(self.position + elapsed * self.speed)
            self.paused = self.position >= self.end

    def toggle(self) -> None:
        if self.paused and self.position >= self.end:
            self.seek(self.start)
        self.paused = not self.paused

    def step(self, frames: int) -> None:
        self.paused = True
        self.seek(self.position + frames * FRAME_MS)

    def change_speed(self, steps: int) -> None:
        index = SPEEDS.index(self.speed) + steps
        self.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]


class PlaybackCursor(PlaybackClock):
    """A playback clock that also keeps a `guest` at its position, with a core of its own.

    It follows one guest, and another when that one is not in the room. A jump makes a new `guest`,
    which `on_guest` gets before its first message.
    """

    def __init__(
        self,
        reader: CaptureReader,
        span: GuestSpan,
        on_guest: Callable[[Guest], object] = lambda guest: None,
    ) -> None:
        times = [reader.start_and_end(each) for each in reader.spans.values()]
        end = max(left for _, left in times)
        super().__init__(min(max(reader.bodies_from + CLOCK_SLACK_MS, min(times)[0]), end), end)
        self.reader = reader
        self.span = span
        self._on_guest = on_guest
        self._replayer: Replayer | None = None
        self._guest: Guest | None = None
        self.watch(span, self.start)

    @property
    def guest(self) -> Guest:
        if self._guest is None:
            raise UsageError(f"{self.reader.path} is damaged: {self.span.name} is missing from it")
        return self._guest

    def seek(self, at: float) -> None:
        at = min(max(at, self.start), self.end)
        self.watch(self._nearest(at), at)

    def watch(self, span: GuestSpan, at: float) -> None:
        """Shows a guest at a time, or as near to it as the guest was there."""
        joined, left = self.reader.start_and_end(span)
        if left < self.start:  # in the part of a flight recording that cannot be shown
            span = self._nearest(at)
            joined, left = self.reader.start_and_end(span)
        at = max(min(at, left), joined, self.start)
        ahead = at - self.position
        if not self._replayer or span is not self.span or not 0 <= ahead <= PLAY_THROUGH_MS:
            self.close()
            self._guest = None
            self.position = max(at - RUN_UP_MS, self.reader.bodies_from)
            self._replayer = Replayer(
                self.reader,
                self.position,
                only={span.number},
                view=lambda: View(self.reader.game),
                on_join=self._joined,
            )
        for early in LAST_LOOKS_MS:
            if at - early > self.position:
                self._replayer.advance(at - early)
                if self._guest:
                    self._guest.look()
        self.span, self.position = span, at
        self._replayer.advance(at)
        self.end = min(self.end, self.reader.end)  # it is earlier once damage has been met

    def switch(self, steps: int) -> bool:
        """To the next of the guests that are there now. False if there is no other."""
        present = self.present()
        if len(present) < 2 or self.span not in present:
            return False
        self.watch(present[(present.index(self.span) + steps) % len(present)], self.position)
        return True

    def present(self) -> list[GuestSpan]:
        return [
            each for each in self.reader.spans.values() if self._distance(each, self.position) == 0
        ]

    def close(self) -> None:
        if self._replayer:
            self._replayer.close()

    def _joined(self, joined: JoinRecord, guest: Guest) -> None:
        self._guest = guest
        self._on_guest(guest)

    def _nearest(self, at: float) -> GuestSpan:
        """With nobody there at that time, the next guest in the direction of the move."""
        if self._distance(self.span, at) == 0:
            return self.span
        direction = 1 if at >= self.position else -1

        def rank(span: GuestSpan) -> tuple[bool, float, bool]:
            distance = self._distance(span, at) * direction
            return distance < 0, abs(distance), span.name != self.span.name

        shown = (
            each
            for each in self.reader.spans.values()
            if self.reader.start_and_end(each)[1] >= self.start
        )
        return min(shown, key=rank, default=self.span)

    def _distance(self, span: GuestSpan, at: float) -> float:
        """How long after `at` the guest comes; negative if it has left."""
        joined, left = self.reader.start_and_end(span)
        return max(joined - at, 0) + min(left - at, 0)
