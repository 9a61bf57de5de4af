"""Interrupts a call into a bot that does not return.

On the main thread a signal does it, which also ends a `time.sleep`. Elsewhere, and on Windows,
only running Python code can be interrupted.
"""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

POLL_S = 0.25
# Polls are counted, not timed, so that a pause of the whole process is not the bot's.
TICK_POLLS = 4
LOAD_POLLS = 120

# Unlike SIGALRM, which test runners use for their timeouts, nobody else wants this one.
_SIGNAL = getattr(signal, "SIGVTALRM", None)


class Hung(BaseException):
    """Not an `Exception`, so that a bot's own `except Exception` lets it pass."""


class _Call:
    __slots__ = ("polls_left",)

    def __init__(self, polls: int) -> None:
        self.polls_left = polls


class _Watchdog:
    def __init__(self) -> None:
        self.call: _Call | None = None
        self._thread = threading.current_thread()
        self._signal = _SIGNAL if self._thread is threading.main_thread() else None
        if self._signal:
            signal.signal(self._signal, self._interrupted)
        threading.Thread(target=self._watch, name="bot watchdog", daemon=True).start()

    def _watch(self) -> None:
        while self._thread.is_alive():
            time.sleep(POLL_S)
            if call := self.call:
                call.polls_left -= 1
                if call.polls_left < 0:
                    self._interrupt()

    def _interrupt(self) -> None:
        ident = self._thread.ident or 0
        if self._signal:
            signal.pthread_kill(ident, self._signal)
        else:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(ident), ctypes.py_object(Hung)
            )

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if not self.call or self.call.polls_left >= 0:
            return  # it returned just in time
        if self.call.polls_left < -1:
            # A bare `except:` swallowed the first one. Raise again from inside that handler.
            while frame and frame.f_code is not guarded.__code__:
                frame.f_trace, frame = _raise_at_next_line, frame.f_back
            sys.settrace(lambda *_: None)
        raise Hung


def _raise_at_next_line(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "line":
        raise Hung  # which also ends the tracing
    return _raise_at_next_line


_local = threading.local()


def guarded(polls: int, function: Callable[..., T], *arguments: Any) -> T:
    """Calls `function`, and raises `Hung` in it once it has run for `polls` times `POLL_S`."""
    try:
        watchdog: _Watchdog = _local.watchdog
    except AttributeError:
        watchdog = _local.watchdog = _Watchdog()
    outer = watchdog.call
    try:
        call = watchdog.call = _Call(polls)
        result = function(*arguments)
    finally:
        watchdog.call = outer
    if call.polls_left < 0:
        raise Hung  # it caught the interruption, and then returned
    return result
