"""The clocks that events are timed by. Neither jumps when the system's time is set."""

import time

_EPOCH = time.time() - time.monotonic()


def now_ms() -> float:
    """Milliseconds from an arbitrary moment, as in a guest's events."""
    return time.perf_counter() * 1000


def steady_time() -> float:
    """Unix seconds, counted from the system's time when this process started."""
    return _EPOCH + time.monotonic()
