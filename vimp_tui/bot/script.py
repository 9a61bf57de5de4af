"""Bots written as a story with `await`. The story is stepped by `tick`, not by asyncio."""

from collections.abc import Callable, Coroutine, Generator, Iterator
from functools import cached_property
from types import coroutine
from typing import Any, NamedTuple

from vimp_tui.bot.act import Act
from vimp_tui.bot.base import Bot
from vimp_tui.bot.frame import Frame, Target
from vimp_tui.errors import UsageError
from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.protocol.events import ChatLine, Event, MapLoaded, VoteOffered
from vimp_tui.text import plain

_NEXT_TICK = object()


class Outcome(NamedTuple):
    """How a wait ended. It is true if the wait got what it was for."""

    reason: str
    value: Any = None

    def __bool__(self) -> bool:
        return self.reason in ("done", "arrived")


class Script(Bot):
    """Override `run`. A `timeout` is in seconds, and a loop of waits always lets ticks pass.

    A script that raises starts again at the next tick; one that returns lets go of its keys.
    """

    _frame: Frame
    _act: Act
    _unread: Iterator[Event]
    _story: Coroutine[Any, None, object] | None = None
    _finished = False

    async def run(self) -> None:
        """The story. It begins with the first tick."""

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
        story, self._story = self._story or self.run(), None
        try:
            waited = story.send(None)
            while waited is not _NEXT_TICK:
                problem = "a script can await only its bot's own waits, such as `sleep`"
                waited = story.throw(UsageError(problem))
        except StopIteration:
            self._finished = True
            act.release_all()
        else:
            self._story = story

    def shutdown(self) -> None:
        if self._story:
            self._story.close()

    def snapshot(self) -> bytes:
        raise UsageError("a script has no snapshot; write the bot with `tick`")

    def restore(self, snapshot: bytes) -> None:
        self.snapshot()

    async def sleep(self, seconds: float) -> Outcome:
        await self._until(lambda: False, seconds)
        return Outcome("done")

    async def wait_for(
        self,
        what: Callable[[Frame], object] | type[Event],
        when: Callable[[Any], object] = bool,
        *,
        timeout: float = 10,
    ) -> Outcome:
        """Waits for a function of the frame to give something true, or for an event of a kind.

        The outcome's `value` is what it gave, or the event. `when` must hold for it too.
        """

        def found() -> object:
            if isinstance(what, type):
                return next(
                    (each for each in self._unread if isinstance(each, what) and when(each)), None
                )
            value = what(self.frame)
            return value if value and when(value) else None

        # Events that came in one tick can be waited for one after the other.
        if isinstance(what, type) and (event := found()):
            return Outcome("done", event)
        return await self._until(found, timeout)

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
        first, deadline, started = self.frame.tick, self.frame.time + timeout, False
        while self.frame.time < deadline:
            if started and any(map(_is_new_map, self.frame.events)):
                return Outcome("map_changed")
            progress = self.act.goto(target, within=within, level=level)
            if progress == "driving":
                started = True
            elif started or progress != "dead":
                if self.frame.tick == first:
                    await _next_tick()
                return Outcome(progress)
            await _next_tick()
        if self.frame.tick == first:
            await _next_tick()
        return Outcome("timeout" if started or self.frame.me else "dead")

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
        line = plain(text).strip()[:MAX_CHAT_LENGTH].strip()
        self.act.say(line)
        if line.startswith("/"):
            return await self.sleep(0)
        return await self.wait_for(
            ChatLine, lambda said: self._is_echo(said, line), timeout=timeout
        )

    async def vote(self, name: str, option: str, *, timeout: float = 10) -> Outcome:
        """Answers the vote once it is offered. One in the game's menu is opened first."""
        if name in self.frame.menu:
            self._offers.pop(name, None)
            self.act.open_vote(name)

        def offered() -> VoteOffered | None:
            vote = self._offers.pop(name, None)
            over = vote and vote.duration and self.frame.world.time > vote.at + vote.duration
            return None if over else vote

        if not (vote := offered() or (await self._until(offered, timeout)).value):
            return Outcome("timeout")
        if option not in vote.options:
            return Outcome("not_offered", vote)
        self.act.vote(name, option)
        return Outcome("done", vote)

    @cached_property
    def _offers(self) -> dict[str, VoteOffered]:
        return {}

    def _is_echo(self, said: ChatLine, line: str) -> bool:
        own = self.frame.stat.rows.get(self.frame.id or "")
        return said.text == line and (own is None or said.name == own.name)

    async def _until(self, found: Callable[[], object], timeout: float) -> Outcome:
        deadline = self.frame.time + timeout
        while True:
            await _next_tick()
            if value := found():
                return Outcome("done", value)
            if not self.frame.time < deadline:
                return Outcome("timeout")


@coroutine
def _next_tick() -> Generator[object, None, None]:
    yield _NEXT_TICK


def _is_new_map(event: Event) -> bool:
    return isinstance(event, MapLoaded) and not event.bare and not event.map.resume
