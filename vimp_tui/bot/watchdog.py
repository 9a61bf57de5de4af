"""A watchdog that interrupts a call into a bot if it does not return.

On the main thread a signal does it, which also ends a `time.sleep`. Elsewhere, and on Windows,
only running Python code can be interrupted. A call that stands in a debugger is left alone.
"""

import ctypes
import gc
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

POLL_S = 0.25
# Polls are counted, not timed, so that a pause of the whole process is not the bot's.
TICK_POLLS = 4
LOAD_POLLS = 120
MIN_SHARE = 0.1  # of a poll, so that a loop is interrupted on the busiest machine too

# Unlike SIGALRM, which test runners use for their timeouts, nobody else wants this one.
_SIGNAL = getattr(signal, "SIGVTALRM", None)

# The modules and packages in which a debugger starts up, or waits for a person.
_DEBUGGERS = frozenset(
    {"bdb", "pdb", "ipdb", "pudb", "debugpy", "pydevd", "_pydevd_bundle", "_pytest.debugging"}
)

_collector_lock = threading.Lock()  # each thread that runs bots has its own watchdog


class BotTimeout(BaseException):
    """The interruption of a bot. It is no `Exception`, so that `except Exception` lets it pass."""


class _Call:
    """One running call into a bot, and the polls that it has left."""

    __slots__ = ("polls", "polls_left", "queued_s")

    def __init__(self, polls: int) -> None:
        self.polls = polls
        self.polls_left: float = polls
        self.queued_s: float | None = None  # `_queued_seconds` at the last poll


class _Watchdog:
    """The watchdog of one thread. It polls from a thread of its own."""

    def __init__(self) -> None:
        self.call: _Call | None = None
        self.saw_debugger = False
        self._is_debugged = False  # whether any call has stood in a debugger
        self._thread = threading.current_thread()
        self._signal = _SIGNAL if self._thread is threading.main_thread() else None
        if self._signal:
            signal.signal(self._signal, self._interrupted)
        threading.Thread(target=self._watch, name="bot watchdog", daemon=True).start()

    def _watch(self) -> None:
        while self._thread.is_alive():
            time.sleep(POLL_S)
            self.poll()

    def poll(self) -> None:
        if not (call := self.call):
            return
        # A poll lands in an ordinary, short call by chance, and leaves its stack alone.
        is_long = call.polls_left < call.polls
        if (is_long or self._is_debugged) and _stands_in_debugger(self._thread):
            self.saw_debugger = self._is_debugged = True
            call.polls_left = call.polls
            return
        # The part of this poll that the thread spent waiting for a CPU is not the bot's.
        before, call.queued_s = call.queued_s, _queued_seconds(self._thread)
        queued = 0 if before is None else call.queued_s - before
        call.polls_left -= max(1 - queued / POLL_S, MIN_SHARE)
        if call.polls_left < 0:
            self._interrupt()

    def _interrupt(self) -> None:
        if self._signal:
            signal.pthread_kill(self._thread.ident or 0, self._signal)
        else:
            raise_in_thread(self._thread, BotTimeout)

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if not self.call or self.call.polls_left >= 0:
            return  # it returned just in time
        if self.call.polls_left < -1:
            # A bare `except:` swallowed the first one. Raise again from inside that handler.
            while frame and frame.f_code is not guarded.__code__:
                frame.f_trace, frame = _raise_at_next_line, frame.f_back
            sys.settrace(lambda *_: None)
        raise BotTimeout


def _raise_at_next_line(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "line":
        raise BotTimeout  # which also ends the tracing
    return _raise_at_next_line


def _queued_seconds(thread: threading.Thread) -> float:
    """How long the thread has waited for a CPU in all. Only Linux says; elsewhere it is 0."""
    try:
        stats = Path(f"/proc/self/task/{thread.native_id}/schedstat").read_bytes()
    except OSError:
        return 0
    return int(stats.split()[1]) / 1e9


def raise_in_thread(thread: threading.Thread, kind: type[BaseException]) -> None:
    """Raises `kind` in `thread` as soon as that runs Python code."""
    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(kind))


def is_debugger_exit(error: BaseException) -> bool:
    """Whether `error` is how a debugger quits."""
    return any(_is_debugger(frame) for frame, _ in traceback.walk_tb(error.__traceback__))


def _stands_in_debugger(thread: threading.Thread) -> bool:
    """Looks only inside the guarded call, since a debugger may be running the whole program."""
    with _collector_paused():
        frame = sys._current_frames().get(thread.ident or 0)
        while frame and frame.f_code is not guarded.__code__:
            if _is_debugger(frame):
                return True
            frame = frame.f_back
    return False


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Makes it safe to read the frames of a running thread.

    `sys._current_frames` and `f_back` allocate frame objects, which in Python 3.11 can start a
    garbage collection. If a finalizer then releases the GIL, the other thread returns from the
    function whose frame is half read, and the interpreter corrupts its memory.
    """
    with _collector_lock:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


def _is_debugger(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module in _DEBUGGERS or module.partition(".")[0] in _DEBUGGERS


class _PerThread(threading.local):
    """The holder of each thread's watchdog, which is made at that thread's first call."""

    watchdog: _Watchdog | None = None


_local = _PerThread()


def _watchdog() -> _Watchdog:
    _local.watchdog = _local.watchdog or _Watchdog()
    return _local.watchdog


def was_in_debugger() -> bool:
    """Whether a call on this thread has stood in a debugger since this was last asked."""
    watchdog = _watchdog()
    seen, watchdog.saw_debugger = watchdog.saw_debugger, False
    return seen


def guarded(polls: int, function: Callable[..., T], *arguments: Any) -> T:
    """Calls `function`, and raises `BotTimeout` in it after `polls` times `POLL_S`."""
    watchdog = _local.watchdog or _watchdog()  # which saves a call in each tick
    outer = watchdog.call
    try:
        call = watchdog.call = _Call(polls)
        result = function(*arguments)
    finally:
        watchdog.call = outer
    if call.polls_left < 0:
        raise BotTimeout  # it caught the interruption, and then returned
    return result
