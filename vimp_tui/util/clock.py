"""A wall clock that does not jump when the system's time is set."""

import time

_EPOCH = time.time() - time.monotonic()


def steady_time() -> float:
    """Unix seconds, counted from the system's time when this process started."""
    return _EPOCH + time.monotonic()
