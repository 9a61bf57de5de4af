"""The pacers that move a local match's clock from an event loop, in real or in virtual time.

The clock starts when the first guest is admitted.
"""

import asyncio
import math

from vimp_tui.local.match import LocalMatch
from vimp_tui.util.monotonic_time import monotonic
from vimp_tui.util.virtual_loop import VirtualLoop

# In real time, as in the engine, time lost beyond this is not made up for.
MAX_CATCH_UP_S = 0.1
# Rounding must not put a step that is due exactly now into the future.
_SLACK = 1e-6


class RealTimePacer:
    """A pacer that takes each step when it is due on the running loop."""

    def __init__(self, match: LocalMatch) -> None:
        self._match = match
        self._loop = asyncio.get_running_loop()
        self._zero: float | None = None  # the time of step 0
        self._timer: asyncio.Handle | None = None
        match.on_request = self._wake

    def close(self) -> None:
        self._match.on_request = None
        if self._timer:
            self._timer.cancel()

    def _wake(self) -> None:
        self._timer = self._timer or self._loop.call_soon(self._keep_pace)

    def _keep_pace(self) -> None:
        match, now = self._match, monotonic()
        steps = 0
        if self._zero is not None:
            self._zero += max(now - self._time_of_step(match.steps) - MAX_CATCH_UP_S, 0)
            steps = math.floor((now - self._time_of_step(match.steps)) / match.step_s + _SLACK)
        match.run(steps)
        if self._zero is None and match.ops.participants:
            self._zero = now
        self._timer = None
        if self._zero is not None and match.is_running:
            wait = self._time_of_step(match.steps + 1) - monotonic()
            self._timer = self._loop.call_later(wait, self._keep_pace)

    def _time_of_step(self, step: int) -> float:
        assert self._zero is not None
        return self._zero + step * self._match.step_s


class VirtualPacer:
    """A pacer that takes steps whenever a `VirtualLoop` is idle.

    An exchange with the host is dear, so its owner may let the host run ahead to `horizon`, such
    as the bots' next tick. What a guest sends before then reaches the host at the horizon. No
    other timer has a say, so recording a match does not change it.
    """

    def __init__(self, match: LocalMatch, loop: VirtualLoop) -> None:
        self.horizon = 0.0
        self._match, self._loop = match, loop
        self._zero: float | None = None
        loop.simulations.append(self)

    def close(self) -> None:
        self._loop.simulations.remove(self)

    def prepare(self, until: float) -> float:
        match = self._match
        match.apply_requests()
        if self._zero is None and match.ops.participants:
            self._zero = self._loop.time()
        if self._zero is None:
            return math.inf if match.next_delivery is None else self._loop.time()
        while match.next_delivery is None and match.is_running:
            if (due := self._zero + match.next_tick * match.step_s) > until:
                return due
            match.step_ahead(max(self._step_at(self.horizon) - match.steps, 1))
        step = match.next_delivery
        return math.inf if step is None else self._zero + step * match.step_s

    def deliver(self) -> None:
        self._match.deliver(self._step_at(self._loop.time()))

    def _step_at(self, time: float) -> int:
        if self._zero is None:
            return 0
        return math.floor((time - self._zero) / self._match.step_s + _SLACK)
