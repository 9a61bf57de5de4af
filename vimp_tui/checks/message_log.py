"""A bot's last messages, for the findings that name it."""

from collections import deque

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.messages import GuestPort, HostPort
from vimp_tui.text import sanitize

KEPT = 6
KEPT_ROUTINE = 2
KEPT_CHARACTERS = 160


def _openings(*ports: int) -> tuple[str, ...]:
    return tuple(f"[{port:d}," for port in ports)


_FROM_HOST = _openings(HostPort.PING, HostPort.PANEL, HostPort.STAT, HostPort.SOUND)
_FROM_GUEST = _openings(GuestPort.KEYS, GuestPort.PONG)
_PORT_NAMES = {
    sender: {f"[{port:d}": port.name.lower() for port in ports}
    for sender, ports in (("host", HostPort), ("bot ", GuestPort))
}


class _Recent:
    """One direction. What is routine is kept apart, or it would push out all the rest."""

    def __init__(self, routine: tuple[str, ...]) -> None:
        self._openings = routine
        self.routine: deque[tuple[float, str]] = deque(maxlen=KEPT_ROUTINE)
        self.other: deque[tuple[float, str]] = deque(maxlen=KEPT)

    def keep(self, event: events.Received | events.Sent) -> None:
        if type(text := event.data) is str:
            kept = self.routine if text.startswith(self._openings) else self.other
            kept.append((event.at, text[: KEPT_CHARACTERS + 1]))


class MessageLog:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self._recent = {"host": _Recent(_FROM_HOST), "bot ": _Recent(_FROM_GUEST)}
        guest.on(events.Received, self._recent["host"].keep)
        guest.on(events.Sent, self._recent["bot "].keep)

    @property
    def seq(self) -> int | None:
        return self.guest.frame.seq if self.guest.frame else None

    def last_messages(self) -> list[str]:
        """The last text in both directions and the newest frame, each with its age."""
        lines = [
            (at, sender, text)
            for sender, recent in self._recent.items()
            for at, text in (*recent.other, *recent.routine)
        ]
        if frame := self.guest.frame:
            lines.append((frame.at, "host", f"frame {frame.seq}, {len(frame.data)} bytes"))
        now = self.guest.closed.at if self.guest.closed else self.guest.clock()
        return [
            f"{(at - now) / 1000:+7.2f} s {sender} {_with_port_name(sender, text)}"
            for at, sender, text in sorted(lines, key=lambda line: line[0])
        ]


def _with_port_name(sender: str, text: str) -> str:
    """`[6,"hello"]` from a bot becomes `chat "hello"`. A message on an unknown port stays as is."""
    opening, _, payload = text.partition(",")
    if name := _PORT_NAMES[sender].get(opening.removesuffix("]")):
        is_whole = len(text) <= KEPT_CHARACTERS
        payload = payload.removesuffix("]") if is_whole else payload + "…"
        text = f"{name} {payload.strip()}"
    return sanitize(text, KEPT_CHARACTERS).rstrip()
