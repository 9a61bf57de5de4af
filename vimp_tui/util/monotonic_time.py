"""The clocks that events are timed by: the machine's, or a virtual one in its place.

None of them jumps when the system's time is set.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_epoch = time.time() - time.monotonic()
_virtual: Callable[[], float] | None = None
_stopped_s = 0.0


def monotonic() -> float:
    """Seconds from an arbitrary moment."""
    return _virtual() if _virtual else time.monotonic() - _stopped_s


def now_ms() -> float:
    """Milliseconds from an arbitrary moment, as in a guest's events."""
    return (_virtual() if _virtual else time.perf_counter() - _stopped_s) * 1000


def steady_time() -> float:
    """Unix seconds, counted from the system's time when this process started."""
    return _epoch + monotonic()


@contextmanager
def virtual_time(seconds: Callable[[], float], epoch: float) -> Iterator[None]:
    """Within the block, these clocks read `seconds`. `epoch` is the Unix time at its zero."""
    global _virtual, _epoch
    before = _virtual, _epoch
    _virtual, _epoch = seconds, epoch
    try:
        yield
    finally:
        _virtual, _epoch = before


@contextmanager
def clocks_stopped() -> Iterator[None]:
    """Leaves the time of a block, which must not await, out of the machine's clocks for good.

    It is for work of our own that halts a local match and all its guests, so that the pause shows
    in nobody's measurements.
    """
    global _stopped_s
    began = time.monotonic()
    try:
        yield
    finally:
        if not _virtual:
            _stopped_s += time.monotonic() - began
