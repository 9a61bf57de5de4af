"""A bot's last messages, for the findings that name it."""

from collections import deque

from vimp_tui.guest.player import Guest
from vimp_tui.protocol import events
from vimp_tui.text import plain

KEPT_RECEIVED = 12
KEPT_SENT = 6
KEPT_CHARACTERS = 160


class Witness:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        # Apart, so that a stream of keys does not push out what the host said.
        self._received: deque[tuple[float, str]] = deque(maxlen=KEPT_RECEIVED)
        self._sent: deque[events.Sent] = deque(maxlen=KEPT_SENT)
        guest.on(events.Received, self._keep)
        guest.on(events.Sent, self._sent.append)

    def _keep(self, event: events.Received) -> None:
        if type(event.data) is str:
            self._received.append((event.at, event.data[: KEPT_CHARACTERS + 1]))

    @property
    def seq(self) -> int | None:
        return self.guest.frame.seq if self.guest.frame else None

    def last_messages(self) -> list[str]:
        """The last text in both directions and the newest frame, each with its age."""
        lines = [(at, "host", text) for at, text in self._received]
        lines += [(event.at, "bot ", event.data) for event in self._sent]
        if frame := self.guest.frame:
            lines.append((frame.at, "host", f"frame {frame.seq}, {len(frame.data)} bytes"))
        now = self.guest.clock()
        return [
            f"{(at - now) / 1000:+7.2f} s {sender} {plain(text, KEPT_CHARACTERS)}"
            for at, sender, text in sorted(lines, key=lambda line: line[0])
        ]
