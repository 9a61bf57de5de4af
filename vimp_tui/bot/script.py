"""`Script`, a bot that is written as one coroutine with `await`.

The coroutine is stepped by `tick`, not by asyncio, so it replays as any other bot does.
"""

import logging
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from types import coroutine
from typing import Any, TypeVar

from vimp_tui.bot.act import Act
from vimp_tui.bot.base import Bot
from vimp_tui.bot.frame import (
    MAP_PATIENCE_S,
    SHOWN_EVENTS,
    Frame,
    Target,
    check_vote_name,
    is_cleared,
    point_of,
)
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.protocol.events import ChatLine, Event, MapLoaded, VoteOffered
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

T = TypeVar("T")

_NEXT_TICK = object()


@dataclass(frozen=True)
class Outcome:
    """The result of a script's wait. It is true if the wait got what it was for."""

    reason: str
    value: Any = None
    awaited: str = field(default="", compare=False)  # in words, if the wait did not get it

    def __repr__(self) -> str:
        details = [f"waited {self.awaited}"] if self.awaited else []
        if self.value is not None:
            details.append(repr(self.value))
        if not details:
            return f"<Outcome {self.reason}>"
        return f"<Outcome {self.reason}: {'; '.join(details)}>"

    def __bool__(self) -> bool:
        return self.reason in ("done", "arrived")


class Script(Bot):
    """A bot whose behavior is one coroutine: override `run`.

    A `timeout` is in seconds, and a loop of waits always lets ticks pass.
    A script that raises starts again at the next tick; one that returns lets go of its keys.
    """

    _frame: Frame
    _act: Act
    _unread: Iterator[Event]
    _coroutine: Coroutine[Any, None, object] | None = None
    _finished = False

    async def run(self) -> None:
        """What the bot does. It begins with the first tick."""

    @property
    def frame(self) -> Frame:
        """This tick's frame."""
        return self._frame

    @property
    def act(self) -> Act:
        """This tick's commands, for those that need no waiting."""
        return self._act

    def tick(self, frame: Frame, act: Act) -> None:
        if self._finished:
            return
        self._frame, self._act, self._unread = frame, act, iter(frame.events)
        for event in frame.events:
            if isinstance(event, VoteOffered):
                self._offers[event.name] = event
        running, self._coroutine = self._coroutine or self.run(), None
        try:
            waited = running.send(None)
            while waited is not _NEXT_TICK:
                problem = "a script can await only its bot's own waits, such as `sleep`"
                waited = running.throw(UsageError(problem))
        except StopIteration:
            self._finished = True
            act.release_all()
        else:
            self._coroutine = running

    def snapshot(self) -> bytes:
        raise UsageError("a script has no snapshot; write the bot with `tick`")

    def restore(self, snapshot: bytes) -> None:
        self.snapshot()

    async def sleep(self, seconds: float) -> Outcome:
        await self._until(lambda: None, seconds)
        return Outcome("done")

    async def wait_for(
        self,
        what: Callable[[Frame], object] | type[Event],
        when: Callable[[Any], object] | None = None,
        *,
        timeout: float = 10,
    ) -> Outcome:
        """Waits for a function of the frame to give something true, or for an event of a kind.

        The outcome's `value` is what it gave, or the event. With `when`, that decides instead, also
        for a value of 0 or an empty one; it is not asked about None or False.
        """
        if isinstance(what, type) and not any(issubclass(kind, what) for kind in SHOWN_EVENTS):
            shown = [kind.__name__ for kind in SHOWN_EVENTS]
            raise UsageError(
                f"a bot is not shown that: {unknown_name('event', what.__name__, shown)}"
            )
        accepts = when or bool

        def found() -> object:
            if isinstance(what, type):
                matching = (each for each in self._unread if isinstance(each, what))
                return next(filter(accepts, matching), None)
            value = what(self.frame)
            return value if value is not None and value is not False and accepts(value) else None

        # Events that came in one tick can be waited for one after the other.
        if isinstance(what, type) and (event := found()):
            return Outcome("done", event)
        if (value := await self._until(found, timeout)) is not None:
            return Outcome("done", value)
        awaited = f"a {what.__name__} event" if isinstance(what, type) else _name_of(what)
        if when:
            awaited += f" that satisfies {_name_of(when)}"
        return _failed(self, "timeout", f"{timeout:g} s for {awaited}")

    async def goto(
        self,
        x: float | Target,
        y: float | None = None,
        *,
        within: float | None = None,
        level: int | None = None,
        timeout: float = 30,
    ) -> Outcome:
        """Drives to `x, y`, or to a point or where an entity is. It first waits to be alive."""
        target: Any = x if y is None else (x, y)
        first, began = self.frame.tick, self.frame.time
        reason = await _drive(self, target, within, level, began + timeout)
        if self.frame.tick == first:
            await _next_tick()
        if reason == "arrived":
            return Outcome(reason)
        x, y = point_of(target)
        return _failed(self, reason, f"{self.frame.time - began:.3g} s to arrive at ({x:g}, {y:g})")

    async def hold(self, action: str | None, seconds: float) -> Outcome:
        """Holds a key for that long. A trigger, such as a gun's, acts in each tick."""
        deadline = self.frame.time + seconds
        self.act.tap(action)
        await _next_tick()
        while self.frame.time < deadline:
            self.act.tap(action)
            await _next_tick()
        return Outcome("done")

    async def say(self, text: str, *, timeout: float = 5) -> Outcome:
        """Says a line, and waits to see it in the chat. A `/command` has no echo to wait for."""
        line = sanitize(text).strip()[:MAX_CHAT_LENGTH].strip()
        self.act.say(line)
        if not line or line.startswith("/"):
            return await self.sleep(0)

        def echo() -> ChatLine | None:
            said = (each for each in self._unread if isinstance(each, ChatLine))
            return next((each for each in said if self._is_echo(each, line)), None)

        if said := await self._until(echo, timeout):
            return Outcome("done", said)
        return _failed(self, "timeout", f"{timeout:g} s for {line!r} to show in the chat")

    async def vote(self, name: str, option: str, *, timeout: float = 10) -> Outcome:
        """Answers the vote once it is offered. One in the game's menu is opened first."""
        check_vote_name(self.frame, name)
        if name in self.frame.menu:
            self._offers.pop(name, None)
            self.act.open_vote(name)

        def offered() -> VoteOffered | None:
            vote = self._offers.pop(name, None)
            if vote is None or vote.duration is None:
                return vote
            return None if self.frame.world.time > vote.at + vote.duration else vote

        if not (vote := offered() or await self._until(offered, timeout)):
            return _failed(self, "timeout", f"{timeout:g} s for the vote {name!r} to be offered")
        if option not in vote.options:
            return _failed(self, "not_offered", f"for {option!r} in the vote {name!r}", vote)
        self.act.vote(name, option)
        return Outcome("done", vote)

    @cached_property
    def _offers(self) -> dict[str, VoteOffered]:
        return {}

    def _is_echo(self, said: ChatLine, line: str) -> bool:
        own = self.frame.stat.rows.get(self.frame.id or "")
        return said.text == line and (own is None or said.name == own.name)

    async def _until(self, found: Callable[[], T | None], timeout: float) -> T | None:
        """The first value of `found` that is not None, or None at the timeout."""
        deadline = self.frame.time + timeout
        while True:
            await _next_tick()
            if (value := found()) is not None or not self.frame.time < deadline:
                return value


def cancel_script(script: Script) -> None:
    """Ends `run` where it waits, so that its `finally` blocks run."""
    running, script._coroutine = script._coroutine, None
    with suppress(GeneratorExit, StopIteration):
        while running:  # a wait in a `finally` block is ended in the same way
            running.throw(GeneratorExit)


async def _drive(
    script: Script, target: Target, within: float | None, level: int | None, deadline: float
) -> str:
    started = False
    while script.frame.time < deadline:
        if started and _new_map(script.frame):
            return "map_changed"
        progress = script.act.goto(target, within=within, level=level)
        if progress == "driving":
            started = True
        elif progress == "dead" and started and is_cleared(script.frame):
            patience = min(MAP_PATIENCE_S, deadline - script.frame.time)
            new_map = await script._until(lambda: _new_map(script.frame), patience)
            return "map_changed" if new_map else "dead"
        elif started or progress != "dead":
            return progress
        await _next_tick()
    return "timeout" if started or script.frame.me else "dead"


def _failed(script: Script, reason: str, awaited: str, value: object = None) -> Outcome:
    outcome = Outcome(reason, value, awaited)
    log.debug("%r, tick %d: %r", script, script.frame.tick, outcome)
    return outcome


@coroutine
def _next_tick() -> Generator[object, None, None]:
    yield _NEXT_TICK


def _name_of(function: Callable[..., object]) -> str:
    code = getattr(function, "__code__", None)
    if code is None:
        return repr(function)
    return f"{code.co_name} at {code.co_filename}:{code.co_firstlineno}"


def _new_map(frame: Frame) -> MapLoaded | None:
    loads = (event for event in frame.events if isinstance(event, MapLoaded))
    return next((event for event in loads if not event.bare and not event.map.resume), None)
