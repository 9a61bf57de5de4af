"""The queue of a guest's outgoing messages."""

import math
from collections import deque
from typing import Any

from vimp_tui.errors import ProtocolError, UsageError
from vimp_tui.protocol import events, messages
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.protocol.messages import GuestPort

BLANK = "[hidden]"
MAX_AIM = 1e9

_Input = events.KeySent | events.AimSent


class Outbox:
    """A queue that encodes messages, numbers inputs and keeps secrets out of the events.

    A `passive` outbox sends nothing, and is fed by `replay`.
    """

    def __init__(self, queue: deque[events.Event], passive: bool) -> None:
        self.messages: deque[tuple[str, Channel]] = deque()
        self.held: dict[str, None] = {}  # in the order pressed, so that replays agree
        self.answers: dict[str, Any] = {}
        self.open_requests = 0  # for lists of teams or maps; a host may drop some unanswered
        self._events = queue
        self._passive = passive
        self._seq = 0

    def send(self, port: GuestPort, payload: Any, now: float, **secrets: str | None) -> None:
        """`secrets` join the payload on the wire alone."""
        if self._passive:
            return
        channel: Channel = "state" if port == GuestPort.PONG else "meta"
        text = shown = messages.encode(port, payload)
        if given := {key: value for key, value in secrets.items() if value}:
            text = messages.encode(port, payload | given)
            shown = messages.encode(port, payload | dict.fromkeys(given, BLANK))
        self.messages.append((text, channel))
        self._events.append(events.Sent(now, channel, shown, port))
        self._note(port, payload, now)

    def key(self, action: str, down: bool, now: float) -> None:
        seq, kind = self._seq + 1, "down" if down else "up"
        self._send_input(f"{seq}:{kind}:{action}", events.KeySent(now, seq, action, down))

    def aim(self, x: float, y: float, flags: int, now: float) -> None:
        if not math.hypot(x, y) <= MAX_AIM:
            raise UsageError(f"cannot aim at ({x}, {y}): it is not a point of the world")
        aim = events.AimSent(now, self._seq + 1, round(float(x), 2), round(float(y), 2), flags & 3)
        self._send_input(f"{aim.seq}:aim:{x:.2f}:{y:.2f}:{aim.flags}", aim)

    def replay(self, text: str, channel: Channel, now: float) -> None:
        """Takes a message as if it had just been sent."""
        port, payload = messages.decode(text)
        self._events.append(events.Sent(now, channel, text, port))
        try:
            parsed: Any = messages.parse(payload, Any, "message")
            if port == GuestPort.KEYS:
                self._note_input(_read_input(parsed, now))
            else:
                self._note(port, parsed, now)
        except (AttributeError, TypeError, ValueError, IndexError) as error:
            raise ProtocolError(f"no guest of ours sends {text[:40]!r}") from error

    def _send_input(self, payload: str, event: _Input) -> None:
        if not self._passive:
            self.send(GuestPort.KEYS, payload, event.at)
            self._note_input(event)

    def _note_input(self, event: _Input) -> None:
        self._seq = event.seq
        self._events.append(event)

    def _note(self, port: int, payload: Any, now: float) -> None:
        if port == GuestPort.FORM:
            self.answers = {key: value for key, value in payload.items() if key != "token"}
        elif port == GuestPort.CHAT:
            self._events.append(events.ChatSent(now, str(payload)))
        elif port == GuestPort.VOTE and isinstance(payload, str):
            self.open_requests += 1
        elif port == GuestPort.VOTE:
            name, option = payload
            self._events.append(events.VoteSent(now, str(name), str(option)))


def _read_input(payload: str, now: float) -> _Input:
    """The input in a recorded message, such as `7:down:fire` or `8:aim:1.00:2.00:1`."""
    seq, kind, *rest = payload.split(":")
    if kind == "aim":
        x, y, flags = rest
        return events.AimSent(now, int(seq), float(x), float(y), int(flags))
    return events.KeySent(now, int(seq), rest[0], kind == "down")
