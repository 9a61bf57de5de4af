"""Hands a guest's events to those who listen or wait for them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from vimp_tui.errors import Disconnected
from vimp_tui.protocol.events import Closed, Event

E = TypeVar("E", bound=Event)


class Hub:
    def __init__(self) -> None:
        self.closed: Closed | None = None
        self.error: Exception | None = None  # what ended the guest, unless it left
        self._handlers: dict[type[Event], tuple[Callable[[Any], object], ...]] = {}

    def on(self, kind: type[E], handler: Callable[[E], object]) -> Callable[[], None]:
        """Calls `handler` with each event of `kind`, or with all for `Event`. Gives the undo."""
        kinds: list[type[Event]] = [*Event.__subclasses__()] if kind is Event else [kind]
        for each in kinds:
            self._handlers[each] = (*self._handlers.get(each, ()), handler)

        def undo() -> None:
            for each in kinds:
                self._handlers[each] = tuple(h for h in self._handlers[each] if h is not handler)

        return undo

    async def wait_for(
        self, kind: type[E], when: Callable[[E], object] = bool, *, timeout: float | None = 10
    ) -> E:
        """The next such event. Raises `TimeoutError` after `timeout` s, or what ended the guest."""
        if self.closed:
            raise self.ending
        found: asyncio.Future[E | None] = asyncio.get_running_loop().create_future()

        def settle(event: E | None) -> None:
            if not found.done() and (event is None or when(event)):
                found.set_result(event)

        undos = self.on(kind, settle), self.on(Closed, lambda _: settle(None))
        try:
            async with asyncio.timeout(timeout):
                event = await found
        finally:
            for undo in undos:
                undo()
        if event is None:
            raise self.ending
        return event

    async def until(self, condition: Callable[[], object], *, timeout: float | None = 10) -> None:
        """Waits until `condition` holds, trying it now and after each event."""
        if not condition():
            await self.wait_for(Event, lambda _: condition(), timeout=timeout)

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
    def ending(self) -> Exception:
        """What to raise for those who wait on a guest that has closed."""
        return self.error or Disconnected("the guest has left the room", "left")
