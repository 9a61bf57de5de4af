"""Lets a command decide for a while what Ctrl-C, SIGTERM and SIGHUP do."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Each ends a command as Ctrl-C does. Windows has no SIGHUP.
ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
INTERRUPTED = 130  # the exit code after one of them


@contextmanager
def on_signals(handle: Callable[[], object]) -> Iterator[None]:
    """Calls `handle` at each ending signal, between two bytecodes. `nohup` is respected."""
    before = {
        number: signal.signal(number, lambda *_: handle())
        for number in ENDING_SIGNALS
        if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
