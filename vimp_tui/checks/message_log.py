"""A bot's last messages, for the findings that name it."""

from collections import deque
from collections.abc import Iterator
from enum import IntEnum

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.messages import GuestPort, HostPort
from vimp_tui.text import sanitize

KEPT = 6
KEPT_ROUTINE = 2
KEPT_CHARACTERS = 160


_ROUTINE_FROM_HOST = frozenset((HostPort.PING, HostPort.PANEL, HostPort.STAT, HostPort.SOUND))
_ROUTINE_FROM_GUEST = frozenset((GuestPort.KEYS, GuestPort.PONG))


class _Recent:
    """The last text messages of one sender. Routine ones are kept apart, or they would fill it."""

    def __init__(self, ports: type[IntEnum], routine_ports: frozenset[int]) -> None:
        self._ports = ports
        self._routine_ports = routine_ports
        self._routine: deque[tuple[float, int | None, str]] = deque(maxlen=KEPT_ROUTINE)
        self._other: deque[tuple[float, int | None, str]] = deque(maxlen=KEPT)

    def keep(self, event: events.Received | events.Sent) -> None:
        if type(text := event.data) is str:
            kept = self._routine if event.port in self._routine_ports else self._other
            kept.append((event.at, event.port, text[: KEPT_CHARACTERS + 1]))

    def lines(self) -> Iterator[tuple[float, str]]:
        """`[6,"hello"]` from a bot becomes `chat "hello"`. An unknown port stays a number."""
        names = {port.value: port.name.lower() for port in self._ports}
        for at, port, text in (*self._other, *self._routine):
            if port in names:
                payload = text.partition(",")[2]
                is_whole = len(text) <= KEPT_CHARACTERS
                payload = payload.removesuffix("]") if is_whole else payload + "…"
                text = f"{names[port]} {payload.strip()}"
            yield at, sanitize(text, KEPT_CHARACTERS).rstrip()


class MessageLog:
    """A log of the last messages between one guest and its host."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self._recent = {
            "host": _Recent(HostPort, _ROUTINE_FROM_HOST),
            "bot ": _Recent(GuestPort, _ROUTINE_FROM_GUEST),
        }
        guest.on(events.Received, self._recent["host"].keep)
        guest.on(events.Sent, self._recent["bot "].keep)

    def last_messages(self) -> list[str]:
        """The last text in both directions and the newest frame, each with its age."""
        lines = [
            (at, sender, text)
            for sender, recent in self._recent.items()
            for at, text in recent.lines()
        ]
        if frame := self.guest.frame:
            lines.append((frame.at, "host", f"frame {frame.seq}, {len(frame.data)} bytes"))
        now = self.guest.closed.at if self.guest.closed else self.guest.clock()
        return [
            f"{(at - now) / 1000:+7.2f} s {sender} {text}"
            for at, sender, text in sorted(lines, key=lambda line: line[0])
        ]
