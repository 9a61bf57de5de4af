"""The event emitter that hands a guest's events to its listeners and to those who await them."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from vimp_tui.errors import Disconnected, UsageError
from vimp_tui.protocol.events import Closed, Event

E = TypeVar("E", bound=Event)


class EventEmitter:
    """The base class of `Guest` that keeps its listeners and implements its waits."""

    def __init__(self) -> None:
        self.closed: Closed | None = None
        self.error: Exception | None = None  # the very exception that ended the guest, if any
        self._handlers: dict[type[Event], tuple[Callable[[Any], object], ...]] = {}

    def on(self, kind: type[E], handler: Callable[[E], object]) -> Callable[[], None]:
        """Calls `handler` with each event of `kind`, or with all for `Event`. Gives the undo."""
        if not (isinstance(kind, type) and issubclass(kind, Event)):
            raise UsageError(f"{kind!r} is not a kind of event; use a class from vimp_tui.events")
        if inspect.iscoroutinefunction(handler):
            raise UsageError("a listener cannot be async; use `async for` over `events()` instead")
        kinds: list[type[Event]] = [*Event.__subclasses__()] if kind is Event else [kind]
        entry = partial(handler)  # a new object, so that the undo removes this addition alone
        for each in kinds:
            self._handlers[each] = (*self._handlers.get(each, ()), entry)

        def undo() -> None:
            for each in kinds:
                self._handlers[each] = tuple(h for h in self._handlers[each] if h is not entry)

        return undo

    async def wait_for(
        self, kind: type[E], when: Callable[[E], object] = bool, *, timeout: float | None = 10
    ) -> E:
        """The next such event. Raises `TimeoutError` after `timeout` s, or what ended the guest."""
        event = await self._next(kind, when, timeout)
        if event is None:
            accepted = "" if when is bool else f" that satisfies {describe_function(when)}"
            raise TimeoutError(f"{self!r} got no {kind.__name__}{accepted} within {timeout:g} s")
        return event

    async def until(self, condition: Callable[[], object], *, timeout: float | None = 10) -> None:
        """Waits until `condition` holds, trying it now and after each event."""
        if not condition() and await self._next(Event, lambda _: condition(), timeout) is None:
            raise TimeoutError(
                f"{describe_function(condition)} did not hold within {timeout:g} s for {self!r}"
            )

    async def events(self, kind: type[E]) -> AsyncIterator[E]:
        """Each such event from the first iteration on. Raises what ended the guest, if anything."""
        queue: asyncio.Queue[E | None] = asyncio.Queue()
        undos = self.on(kind, queue.put_nowait), self.on(Closed, lambda _: queue.put_nowait(None))
        try:
            while not (self.closed and queue.empty()) and (event := await queue.get()):
                yield event
        finally:
            for undo in undos:
                undo()
        if self.error:
            raise self.error

    @property
    def close_error(self) -> Exception:
        """What to raise for those who wait on a guest that has closed."""
        return self.error or Disconnected("the guest has left the room", "left")

    async def _next(
        self, kind: type[E], when: Callable[[E], object], timeout: float | None
    ) -> E | None:
        """None if the time runs out. An exception in `when` is raised here, not in the guest."""
        if self.closed:
            raise self.close_error
        outcome: asyncio.Future[E | Exception | None] = asyncio.get_running_loop().create_future()

        def try_event(event: E) -> None:
            try:
                if not outcome.done() and when(event):
                    outcome.set_result(event)
            except Exception as error:
                outcome.set_result(error)

        def give_up(event: Closed) -> None:
            if not outcome.done():
                outcome.set_result(None)

        undos = self.on(kind, try_event), self.on(Closed, give_up)
        try:
            async with asyncio.timeout(timeout):
                found = await outcome
        except TimeoutError:
            return None
        finally:
            for undo in undos:
                undo()
        if found is None:
            raise self.close_error
        if isinstance(found, Exception):
            raise found
        return found


def describe_function(function: Callable[..., object]) -> str:
    """A function's name and place, such as `<lambda> (test_shop.py:12)`."""
    if code := getattr(function, "__code__", None):
        return f"{code.co_name} ({Path(code.co_filename).name}:{code.co_firstlineno})"
    return repr(function)
