"""A bot's health: its errors, its time budget, and the circuit breaker that stops it."""

import logging
import sys
import time
from collections import deque

import msgspec

from vimp_tui.bot.tracebacks import describe, traceback_lines

log = logging.getLogger(__name__)

MAX_RAISES = 5
RAISES_MS = 5000
WINDOW_MS = 1000
MAX_OVERRUNS = 3
MAX_DISTINCT_ERRORS = 20  # of assertions, and as many of other errors


class BotError(msgspec.Struct):
    """An error that a bot raised, counted each time that it came from the same place."""

    message: str  # with file and line
    traceback: list[str]
    count: int = 1
    assertion: bool = False  # true for an `AssertionError`


class Health(msgspec.Struct):
    """The record of how a bot's code has behaved so far."""

    ticks: int = 0
    errors: list[BotError] = []
    dropped: dict[str, int] = {}  # by quota: `commands`, `chat`, `messages` or `events`
    breaker: str | None = None  # why it opened

    def drop(self, quota: str, count: int = 1) -> None:
        self.dropped[quota] = self.dropped.get(quota, 0) + count


class CircuitBreaker:
    """A circuit breaker for one bot.

    It records errors and time in `health`. When there is too much of either it opens, and the bot
    gets no more ticks.
    """

    def __init__(self, health: Health, name: str) -> None:
        self.first_exception: BaseException | None = None
        self._health = health
        self._name = name
        self._known: dict[tuple[object, ...], BotError] = {}
        self._raised_at: deque[float] = deque(maxlen=MAX_RAISES)
        self._window_ends = float("-inf")
        self._spent = 0.0
        self._overruns = 0

    def open(self, reason: str) -> None:
        if not self._health.breaker:
            log.info("%s is stopped: it %s", self._name, reason)
            self._health.breaker = reason

    def is_near_budget(self, budget: float) -> bool:
        """Whether the bot takes enough of its budget to be worth timing exactly."""
        return self._overruns > 0 or self._spent > budget / 4

    def add_error(self, error: BaseException, now: float) -> None:
        self._record(error)
        self._raised_at.append(now)
        if len(self._raised_at) == MAX_RAISES and now - self._raised_at[0] <= RAISES_MS:
            self.open(f"raised {MAX_RAISES} times in {RAISES_MS // 1000} s: {describe(error)}")

    def add_time(self, ms: float, budget: float, now: float) -> None:
        """A window starts with a tick, so one slow tick is one overrun however long it takes."""
        if now >= self._window_ends:
            if self._spent <= budget:
                self._overruns = 0
            self._window_ends, self._spent = now + WINDOW_MS, 0
        if self._spent <= budget < self._spent + ms:
            self._overruns += 1
        self._spent += ms
        if self._overruns >= MAX_OVERRUNS:
            self.open(f"took over {budget:g} ms of each second, {MAX_OVERRUNS} seconds running")

    def _record(self, error: BaseException) -> None:
        if self.first_exception is None:
            self.first_exception = error
        lines, assertion = traceback_lines(error), isinstance(error, AssertionError)
        key = (type(error), *lines)
        if key in self._known:
            self._known[key].count += 1
        elif sum(each.assertion == assertion for each in self._health.errors) < MAX_DISTINCT_ERRORS:
            known = self._known[key] = BotError(describe(error), lines, assertion=assertion)
            self._health.errors.append(known)
            log.info("%s raised at %s", self._name, known.message)
            log.debug("the traceback of %s:\n  %s", self._name, "\n  ".join(lines))


class Stopwatch:
    """A timer for one tick, in milliseconds.

    An `exact` one leaves out time that the system gave to other programs. It asks the system for
    that, which costs more than an empty tick.
    """

    def __init__(self, exact: bool) -> None:
        self._usage = _usage() if exact else None
        self._started = time.perf_counter()

    def read(self) -> float:
        seconds = time.perf_counter() - self._started
        if seconds > 0.001 and self._usage and (usage := _usage()):
            (cpu_before, waits_before), (cpu, waits) = self._usage, usage
            if waits == waits_before:
                seconds = min(seconds, cpu - cpu_before)
        return seconds * 1000


if sys.platform == "linux":
    import resource

    def _usage() -> tuple[float, int] | None:
        """This thread's CPU seconds, and how often it has chosen to wait."""
        return time.thread_time(), resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

else:

    def _usage() -> tuple[float, int] | None:
        return None
