"""Times a guest's inputs until the host acknowledges them."""

from collections import deque

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events

UNACKNOWLEDGED_MS = 5000
# An input this young may still be on its way when the actor dies.
UNDER_WAY_MS = 250


class AckTimer:
    """A timer of the inputs that one guest sends while it has an actor, acknowledged or not.

    The host acknowledges inputs only while there is an actor. When the actor goes, an input that
    is still waiting counts for as long as the actor was seen to ignore it. Time without an actor
    does not count.
    """

    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._pending: deque[tuple[int, float]] = deque()  # each input's `seq`, and when it left
        self._times: list[float] = []
        self._latest_time = 0.0  # the latest time of an input that was acknowledged
        self._acknowledged = 0
        self._actor_seen_at = 0.0
        guest.on(events.KeysetChanged, lambda _: self.give_up())

    def sent(self, event: events.KeySent | events.AimSent) -> None:
        guest = self._guest
        if guest.playing and guest.frame and guest.frame.player:
            self._acknowledged = guest.frame.player.input_seq
            self._pending.append((event.seq, event.at))

    def frame(self, frame: events.Frame) -> None:
        if not (pending := self._pending) or frame is not self._guest.frame:  # or was overtaken
            return
        if frame.player is None or frame.player.input_seq < self._acknowledged:
            self.give_up()  # the actor has died, or a new one counts from 0
            return
        self._acknowledged, self._actor_seen_at = frame.player.input_seq, frame.at
        while pending and pending[0][0] <= self._acknowledged:
            self._latest_time = frame.at - pending.popleft()[1]
            self._times.append(self._latest_time)

    def give_up(self) -> None:
        """No acknowledgement will come for the inputs that wait."""
        waits = (self._actor_seen_at - sent_at for _, sent_at in self._pending)
        self._times += (wait for wait in waits if wait > max(UNDER_WAY_MS, self._latest_time))
        self._pending.clear()

    def take(self, now: float) -> list[float]:
        """The times since the last call, in milliseconds."""
        while self._pending and now - self._pending[0][1] > UNACKNOWLEDGED_MS:
            self._times.append(now - self._pending.popleft()[1])
        times, self._times = self._times, []
        return times
