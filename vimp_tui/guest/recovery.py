"""Getting back into a room after a drop or a host change, on engine 0.36."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from vimp_tui.errors import Disconnected, JoinError, VimpError
from vimp_tui.guest.membership import Membership
from vimp_tui.guest.player import Guest
from vimp_tui.protocol import endings, events

RESUME_S = 15
RESUME_PAUSES_S = (0.5, 1, 2)


@dataclass(frozen=True)
class Recovery:
    """`enter` makes one attempt on a new link and gives what it failed with, if anything.

    `lost` says why the last link ended, if it has. Both that and the lobby's news set
    `membership.news`. Only a `person` reports a dead host.
    """

    guest: Guest
    membership: Membership
    enter: Callable[[], Awaitable[Exception | None]]
    hang_up: Callable[[], Awaitable[None]]
    lost: Callable[[], Disconnected | None]
    person: bool

    async def run(self) -> None:
        """Returns once the guest is in the match again, or raises why it cannot be."""
        guest, membership, lost = self.guest, self.membership, self.lost()
        dropped = lost is not None and membership.waiting_until is None
        guest.machine.suspend()
        guest.emit(events.Interrupted(guest.clock(), "dropped" if dropped else "host_change"))
        if dropped and self.person:
            membership.send("host_unreachable", epoch=membership.epoch)
        pauses, deadline = iter(RESUME_PAUSES_S), guest.clock() + RESUME_S * 1000
        while not guest.entered:
            await self.hang_up()
            if guest.closed:
                raise guest.ending
            membership.news.clear()
            guest.machine.suspend()
            if membership.waiting_until is not None:
                if not await self._news_within((membership.waiting_until - guest.clock()) / 1000):
                    raise Disconnected("the room found no new host; pick another", "room_closed")
                pauses, deadline = iter(RESUME_PAUSES_S), guest.clock() + RESUME_S * 1000
            elif guest.clock() > deadline:
                raise lost or endings.by_close_code(None)
            elif not await self._try_entry():
                await self._news_within(next(pauses, 4))

    async def _try_entry(self) -> bool:
        """False if it failed by itself, rather than being overtaken by the lobby's news."""
        membership, outcome = self.membership, await self.enter()
        if isinstance(outcome, JoinError) and outcome.cause == "no_room":
            if membership.waiting_until is None:
                raise Disconnected("the room has closed; pick another", "room_closed")
        elif outcome and not isinstance(outcome, VimpError):
            raise outcome
        if self.lost():
            membership.news.clear()
        return self.guest.entered or membership.news.is_set()

    async def _news_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.membership.news.wait(), seconds)
        return self.membership.news.is_set()
