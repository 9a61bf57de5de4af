"""An asyncio event loop on which waiting takes no real time."""

import asyncio
import math
import selectors
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar, TypeVarTuple

from vimp_tui.util.monotonic_time import virtual_time

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# Not zero, so that "a minute ago" is a positive time, as it is on a real clock.
START_S = 1000.0


class Simulation(Protocol):
    """Something that makes events of its own as virtual time passes, such as a match."""

    def prepare(self, until: float) -> float:
        """The loop is idle up to `until`. Gives the time of this simulation's next event."""

    def deliver(self) -> None:
        """Hands on the events that are due by now."""


class VirtualLoop(asyncio.SelectorEventLoop):
    """A loop that moves its clock to the next timer whenever nothing is ready to run.

    Its owner calls `run_until`, also from inside another loop. Meanwhile the clocks of
    `monotonic_time` follow it. `began` is the Unix time at its start.
    """

    def __init__(self, began: float) -> None:
        self.simulations: list[Simulation] = []
        self.next_timer = math.inf  # as of the end of the last `run_until`
        self._now = self._limit = START_S
        self._epoch = began - START_S
        super().__init__(_IdleSelector(self._pass_time))

    def time(self) -> float:
        return self._now

    def run_until(self, time: float) -> None:
        """Runs all that is due up to `time`, and leaves the clock there."""
        self._limit = time
        with _outside_running_loop(), self.as_clock():
            self.run_forever()

    @contextmanager
    def as_clock(self) -> Iterator[None]:
        """Within the block, the clocks of `monotonic_time` follow this loop."""
        with virtual_time(self.time, self._epoch):
            yield

    def cancel_and_close(self) -> None:
        """Cancels the tasks that are left, and closes the loop."""
        for task in asyncio.all_tasks(self):
            task.cancel()
        self.run_until(self._now)
        self.close()

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], T], *args: *Ts
    ) -> "asyncio.Future[T]":
        """Calls `func` at once: with a thread, the order of events would depend on the load."""
        outcome: asyncio.Future[T] = self.create_future()
        try:
            outcome.set_result(func(*args))
        except Exception as error:
            outcome.set_exception(error)
        return outcome

    def _pass_time(self, timeout: float | None) -> None:
        self.next_timer = math.inf if timeout is None else self._now + timeout
        until = min(self.next_timer, self._limit)
        due = min([self.next_timer, *(each.prepare(until) for each in self.simulations)])
        if due > self._limit:
            self._now = self._limit
            self.stop()
            return
        self._now = max(self._now, due)
        for simulation in self.simulations:
            self.call_soon(simulation.deliver)


class _IdleSelector(selectors.DefaultSelector):
    """A selector that lets virtual time pass where a real one would sleep."""

    def __init__(self, pass_time: Callable[[float | None], None]) -> None:
        super().__init__()
        self._pass_time = pass_time

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # The loop always watches one socket of its own, which only other threads write to.
        ready = super().select(0) if len(self.get_map()) > 1 else []
        if not ready and timeout != 0:
            self._pass_time(timeout)
        return ready


@contextmanager
def _outside_running_loop() -> Iterator[None]:
    """Lets another loop run inside a task. asyncio has these functions for those who extend it."""
    outer = asyncio._get_running_loop()
    task = asyncio.current_task() if outer else None
    if outer and task:
        asyncio._leave_task(outer, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)
        if outer and task:
            asyncio._enter_task(outer, task)
