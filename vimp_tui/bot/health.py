"""What a bot has done wrong, and when that is enough to stop it."""

import sys
import time
import traceback
from collections import deque
from pathlib import Path

import msgspec

from vimp_tui.text import plain

MAX_RAISES = 5
RAISES_MS = 5000
WINDOW_MS = 1000
MAX_OVERRUNS = 3
MAX_DISTINCT_ERRORS = 20

_PACKAGE = Path(__file__).parent.parent
_OURS = tuple(str(_PACKAGE / name) for name in ("bot", "guest", "protocol", "world"))


class BotError(msgspec.Struct):
    """One distinct traceback."""

    message: str  # with file and line
    traceback: list[str]
    count: int = 1
    assertion: bool = False  # true for an `AssertionError`


class Health(msgspec.Struct):
    ticks: int = 0
    busy_ms: float = 0
    errors: list[BotError] = []
    dropped: dict[str, int] = {}  # by quota: `commands`, `chat`, `messages` or `events`
    breaker: str | None = None  # why it opened

    @property
    def state(self) -> str:
        """`ok`, `throttled`, `errors` or `stopped`."""
        if self.breaker:
            return "stopped"
        return "errors" if self.errors else "throttled" if self.dropped else "ok"

    def drop(self, quota: str, count: int = 1) -> None:
        self.dropped[quota] = self.dropped.get(quota, 0) + count


class Breaker:
    """Keeps a bot's `health`, and opens by giving it a reason."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._known: dict[tuple[str, ...], BotError] = {}
        self._raised_at: deque[float] = deque(maxlen=MAX_RAISES)
        self._window_ends = float("-inf")
        self._spent = 0.0
        self._overruns = 0

    def open(self, reason: str) -> None:
        self._health.breaker = self._health.breaker or reason

    def is_near(self, budget: float) -> bool:
        """Whether the bot takes enough of its budget to be worth timing exactly."""
        return self._overruns > 0 or self._spent > budget / 4

    def raised(self, error: BaseException, now: float) -> None:
        places = [f"{each.filename}:{each.lineno} in {each.name}" for each in _stack(error)]
        key = (type(error).__name__, *places)
        if key in self._known:
            self._known[key].count += 1
        elif len(self._known) < MAX_DISTINCT_ERRORS:
            lines = [plain(each) for each in places[-20:]]
            assertion = isinstance(error, AssertionError)
            self._known[key] = BotError(describe(error), lines, assertion=assertion)
            self._health.errors.append(self._known[key])
        self._raised_at.append(now)
        if len(self._raised_at) == MAX_RAISES and now - self._raised_at[0] <= RAISES_MS:
            self.open(f"raised {MAX_RAISES} times in {RAISES_MS // 1000} s: {describe(error)}")

    def spent(self, ms: float, budget: float, now: float) -> None:
        """A window starts with a tick, so one slow tick is one overrun however long it takes."""
        if now >= self._window_ends:
            if self._spent <= budget:
                self._overruns = 0
            self._window_ends, self._spent = now + WINDOW_MS, 0
        self._health.busy_ms += ms
        self._overruns += self._spent <= budget < self._spent + ms
        self._spent += ms
        if self._overruns >= MAX_OVERRUNS:
            self.open(f"took over {budget:g} ms of each second, {MAX_OVERRUNS} seconds running")


class Stopwatch:
    """The ms that a bot takes.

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


class Quota:
    """A bucket of `burst` that refills at `per_second`, by the tick's clock."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._cost = 1000 / per_second
        self._credit = self._cost * (burst - 1)
        self._paid_until = float("-inf")

    def take(self, now: float, count: int = 1) -> bool:
        if self._paid_until - now > self._credit:
            return False
        self._paid_until = max(self._paid_until, now) + self._cost * count
        return True


def describe(error: BaseException) -> str:
    """One line: where in the author's code, and what."""
    what = traceback.format_exception_only(error)[-1].strip().removeprefix("vimp_tui.errors.")
    return plain(f"{place(error)}: {what}")


def place(error: BaseException) -> str:
    """The last line that ran in the file where the author's code begins."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}"
    stack = _stack(error)
    theirs = [each for each in stack if not each.filename.startswith(_OURS)] or stack
    last = [each for each in theirs if each.filename == theirs[0].filename][-1]
    return f"{last.filename}:{last.lineno}"


def _stack(error: BaseException) -> traceback.StackSummary:
    return traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )
