"""A guest's time in a room: getting in, watching the link, getting back in, and leaving."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Self

from aiohttp import WSCloseCode

from vimp_tui.errors import CoreError, Disconnected, JoinError, ProtocolError, UsageError, VimpError
from vimp_tui.guest.manners import Manners
from vimp_tui.guest.membership import Membership
from vimp_tui.guest.player import Guest
from vimp_tui.net.server import Room, Server
from vimp_tui.net.token import read_claims
from vimp_tui.net.websocket import SocketLink
from vimp_tui.protocol import endings, events
from vimp_tui.protocol.form import NAME_RULE, Refusal
from vimp_tui.protocol.link import Channel, Link
from vimp_tui.protocol.machine import Stage
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES, GuestPort

ENTRY_S = 15
SILENCE_S = 10
# A place that can be resumed is held for only 20 s, so its link is given up sooner.
RESUMABLE_SILENCE_S = 3
RESUME_S = 15
RESUME_PAUSES_S = (0.5, 1, 2)
LEAVE_WAIT_S = 1.5
WATCH_S = 0.5


class Connection:
    """`async with Connection(...)` enters the room, and leaves it politely.

    `source` is the local address to connect from, and `wrap` puts something between the guest and
    each link. `person` reports a dead host to the lobby, which bots must not: enough reports
    depose a live one. `timings` has the clock at each phase of joining.
    """

    def __init__(
        self,
        guest: Guest,
        server: Server,
        room: Room,
        *,
        source: str | None = None,
        wrap: Callable[[Link], Link] | None = None,
        silence: float = SILENCE_S,
        person: bool = False,
    ) -> None:
        self.guest = guest
        self.server = server
        self.room = room
        self.timings: dict[str, float] = {}
        self._source = source
        self._wrap = wrap
        self._silence = silence
        self._person = person
        self._by_hand = guest.answers is None  # a person fills the form in, and takes their time
        self._membership = None if server.dedicated else Membership(guest, server, room, source)
        self._manners = Manners(guest)
        self._heard = False
        self._lost: Disconnected | None = None
        self._wake = self._membership.news if self._membership else asyncio.Event()
        self._watcher: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        guest.on(events.FormRefused, self._refused)
        guest.on(events.Closed, self._closed)
        for phase, kind in _PHASES.items():
            self._time(phase, kind)

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def open(self) -> None:
        """Returns once the guest is in the match. Raises `JoinError` or `UsageError`."""
        self.timings["start"] = self.guest.clock()
        try:
            await self._enter_first()
        except BaseException as error:
            if isinstance(error, Disconnected) and not isinstance(error, CoreError):
                error = JoinError(str(error), error.cause)
            self.guest.end(error if isinstance(error, Exception) else None)
            await self.close()
            raise error from None
        self._by_hand = False
        self._watcher = asyncio.create_task(self._watch())

    async def close(self, abrupt: bool = False) -> None:
        """Leaves. An `abrupt` guest goes at once, with no goodbye; that can kill a 0.14 host."""
        guest = self.guest
        try:
            if not abrupt and not guest.closed:
                with contextlib.suppress(TimeoutError, VimpError):
                    await guest.until(self._manners.can_leave, timeout=LEAVE_WAIT_S)
                self._say_goodbye()
        finally:
            guest.end()
            self._closed()
            assert self._closing
            await asyncio.shield(self._closing)

    # The link's receiver

    def receive(self, data: str | bytes, channel: Channel) -> None:
        self._heard = True
        self.guest.receive(data, channel)

    def link_closed(self, code: int | None) -> None:
        self._lost = endings.by_close_code(code)
        if code == WSCloseCode.MESSAGE_TOO_BIG:
            self._lost = ProtocolError(
                f"the host sent a message over {MAX_MESSAGE_BYTES >> 20} MiB"
            )
        self._wake.set()
        if not self._can_return():
            self.guest.end(self._lost)

    # Getting in

    async def _enter_first(self) -> None:
        guest, failure = self.guest, await self._enter_until_woken()
        if guest.closed:
            raise guest.ending
        if not guest.entered:
            if failure and not self._can_return():
                raise failure
            await self._return()

    async def _enter_until_woken(self) -> Exception | None:
        """Gives what the entry failed with, unless trouble or the lobby's news overtook it."""
        entry = asyncio.create_task(self._enter())
        woken = asyncio.create_task(self._wake.wait())
        try:
            await asyncio.wait((entry, woken), return_when=asyncio.FIRST_COMPLETED)
        finally:
            entry.cancel()
            woken.cancel()
            (outcome,) = await asyncio.gather(entry, return_exceptions=True)
        return outcome if isinstance(outcome, Exception) else None

    async def _enter(self) -> None:
        guest, machine = self.guest, self.guest.machine
        session = machine.session
        link = await self._dial(resume=session is not None)
        self.timings.setdefault("link", guest.clock())
        self._lost = None
        guest.link = self._wrap(link) if self._wrap else link
        guest.link.start(self)
        if session:
            machine.resume(session, guest.clock())
            guest.flush()

        def gave_up() -> bool:
            return bool(self._lost or (session and not machine.session))

        if not session:
            await self._reach(lambda: machine.stage == Stage.FORM or guest.entered, "its form")
            if self._by_hand:
                await guest.until(lambda: machine.stage > Stage.FORM, timeout=None)
        await self._reach(lambda: guest.entered or gave_up(), "the map")
        if not guest.entered:
            raise self._lost or Disconnected("the host would not resume our place")

    async def _reach(self, condition: Callable[[], bool], what: str) -> None:
        try:
            await self.guest.until(condition, timeout=ENTRY_S)
        except TimeoutError:
            raise JoinError(
                f"the host did not send {what} within {ENTRY_S} s; try again", "timeout"
            ) from None

    async def _dial(self, resume: bool) -> Link:
        server, membership = self.server, self._membership
        if membership is None:
            return SocketLink(await server.http.socket(server.socket_path, self._source))
        from vimp_tui.net.webrtc import Dial  # aiortc takes a third of a second to import

        signaling = await membership.signaling()
        self.timings.setdefault("signaling", self.guest.clock())
        dial = Dial(signaling, self.room.id, membership.id, membership.epoch)
        local = self._source or ("127.0.0.1" if server.loopback else None)
        ice_servers = [] if server.loopback else signaling.ice_servers
        dial.reached = lambda phase: self.timings.setdefault(phase, self.guest.clock())
        link = await dial.open(ice_servers, [local] if local else [], resume)
        membership.epoch = max(membership.epoch, dial.epoch)
        return link

    def _time(self, phase: str, kind: type[events.Event]) -> None:
        def note(event: events.Event) -> None:
            self.timings[phase] = event.at
            undo()

        undo = self.guest.on(kind, note)

    def _refused(self, event: events.FormRefused) -> None:
        """A person with the form in front of them may try again, but not with another token."""
        if not self._by_hand or any(each.name == "token" for each in event.refusals):
            self.guest.end(_explain(event.refusals[0], self.guest))

    # Staying in

    async def _watch(self) -> None:
        try:
            while True:
                await self._until_trouble()
                await self._return()
        except Exception as error:
            self.guest.end(error)

    async def _until_trouble(self) -> None:
        loop = asyncio.get_running_loop()
        timer: asyncio.Handle

        # Silent rounds are counted, not timed, so that a pause of our own is not the host's.
        def listen(silent: float) -> None:
            nonlocal timer
            if self._heard:
                self._heard, silent = False, 0
            # A new host may be still for some seconds before its first frame.
            resumable = self.guest.machine.session and self.guest.entered and self.guest.frame
            if silent >= (min(RESUMABLE_SILENCE_S, self._silence) if resumable else self._silence):
                message = f"the host has sent nothing for {silent:g} s; join again"
                self._lost = Disconnected(message, "silent")
                self._wake.set()
            else:  # on a beat that all guests share, since waking the loop is most of the cost
                beat = round(loop.time() / WATCH_S + 1) * WATCH_S
                timer = loop.call_at(beat, listen, silent + WATCH_S)

        timer = loop.call_soon(listen, 0)
        try:
            await self._wake.wait()
        finally:
            timer.cancel()

    def _can_return(self) -> bool:
        membership = self._membership
        return bool(membership and membership.epoch and (self._watcher or membership.moved))

    async def _return(self) -> None:
        """Gets back into the room after a drop or a host change, on engine 0.36."""
        guest, membership, lost = self.guest, self._membership, self._lost
        if not membership or not self._can_return():
            raise lost or endings.by_close_code(None)
        dropped = lost is not None and membership.waiting_until is None
        guest.machine.suspend()
        guest.emit(events.Interrupted(guest.clock(), "dropped" if dropped else "host_change"))
        if dropped and self._person:
            membership.send("host_unreachable", epoch=membership.epoch)
        pauses, deadline = iter(RESUME_PAUSES_S), guest.clock() + RESUME_S * 1000
        while not guest.entered:
            await self._hang_up()
            if guest.closed:
                raise guest.ending
            self._wake.clear()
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
        outcome = await self._enter_until_woken()
        if isinstance(outcome, JoinError) and outcome.cause == "no_room":
            if self._membership and self._membership.waiting_until is None:
                raise Disconnected("the room has closed; pick another", "room_closed")
        elif outcome and not isinstance(outcome, VimpError):
            raise outcome
        if self._lost:
            self._wake.clear()
        return self.guest.entered or self._wake.is_set()

    async def _news_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), seconds)
        return self._wake.is_set()

    # Getting out

    def _say_goodbye(self) -> None:
        guest = self.guest
        if guest.machine.stage >= Stage.LOADING and not guest.closed:
            guest.machine.outbox.send(GuestPort.LEAVE, None, guest.clock())
            guest.flush()
        if self._membership:
            self._membership.send("leave_room")

    def _closed(self, event: events.Closed | None = None) -> None:
        self._closing = self._closing or asyncio.create_task(self._shut())
        self._wake.set()

    async def _shut(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])
        await self._hang_up()
        if self._membership:
            await self._membership.close()

    async def _hang_up(self) -> None:
        link, self.guest.link = self.guest.link, None
        if link:
            await link.close()


_PHASES: dict[str, type[events.Event]] = {
    "config": events.Configured,
    "admitted": events.Admitted,
    "map": events.MapLoaded,
    "entered": events.Entered,
    "frame": events.Frame,
}


def _explain(refusal: Refusal, guest: Guest) -> VimpError:
    token = guest.machine.token
    if refusal.name == "name":
        name = guest.machine.outbox.answers.get("name")
        return UsageError(f"the host refused the name {name!r}; {NAME_RULE}", "name")
    if refusal.name != "token":
        return UsageError(f"the host refused the form: {refusal.name} is {refusal.error}", "form")
    if token is None:
        problem = "this lobby needs a token"
    else:
        problem = (
            "the token has expired" if read_claims(token).expired else "the token is not valid"
        )
    return JoinError(f"{problem}; run `vimp-tui login`, or pass --token or --dev-login", "token")
