"""The limit on how much a host may send.

A full real room sends about 100 messages and 140 kB a second.
"""

from vimp_tui.errors import ProtocolError
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES

MAX_MESSAGES_PER_S = 1000
MAX_BYTES_PER_S = 4 << 20
# A guest that was paused gets all it missed at once.
BURST_S = 5
_SMALL_BYTES = MAX_BYTES_PER_S // MAX_MESSAGES_PER_S


class Throttle:
    """A rate limiter. Each message costs time by its size, and the debt may not pass a burst."""

    def __init__(self) -> None:
        self._paid_until = float("-inf")

    def admit(self, size: int, now: float) -> None:
        if size > MAX_MESSAGE_BYTES:
            raise ProtocolError(f"the host sent a message over {MAX_MESSAGE_BYTES >> 20} MiB")
        cost = 1000 * size / MAX_BYTES_PER_S if size > _SMALL_BYTES else 1000 / MAX_MESSAGES_PER_S
        if self._paid_until < now:
            self._paid_until = now
        self._paid_until += cost
        if self._paid_until - now > BURST_S * 1000:
            raise ProtocolError(
                f"the host floods: over {MAX_MESSAGES_PER_S} messages "
                f"or {MAX_BYTES_PER_S >> 20} MiB a second"
            )
