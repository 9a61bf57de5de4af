"""Joins a bot to a guest. It has no timer and does no I/O: its owner gives it the time."""

import hashlib
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from vimp_tui.bot.act import Act, Command, Value
from vimp_tui.bot.base import Bot
from vimp_tui.bot.frame import Frame
from vimp_tui.bot.health import Breaker, Health, Quota, Stopwatch, describe, place
from vimp_tui.bot.loader import Recipe
from vimp_tui.bot.manners import Manners
from vimp_tui.bot.sender import Sender
from vimp_tui.bot.watchdog import LOAD_POLLS, POLL_S, TICK_POLLS, Hung, guarded
from vimp_tui.errors import UsageError
from vimp_tui.guest import Guest, join_team
from vimp_tui.protocol import events

MAX_EVENTS = 1024
RAISED_PER_S = 50

_SHOWN = (
    events.Entered,
    events.MapLoaded,
    events.KeysetChanged,
    events.PanelChanged,
    events.StatChanged,
    events.ChatLine,
    events.VoteOffered,
    events.Announced,
    events.Sound,
)


class Tick(NamedTuple):
    """One call of a bot. `hash` covers its commands and those of all ticks before it."""

    number: int
    now: float
    seq: int
    hash: int
    commands: Sequence[Command]


class Raised(NamedTuple):
    """A custom event. One that has `failed` is an assertion, and fails the run."""

    name: str
    value: Value
    text: str
    tick: int
    bot: int
    failed: bool = False


class Leave(NamedTuple):
    """A bot's wish to leave, and to enter again after `back_in` seconds unless that is None."""

    back_in: float | None
    abrupt: bool


class Driver:
    """Raises `UsageError` if the bot cannot be made. Nothing that it does later is raised.

    Without `timed` the bot has no time budget, so that a replay does not depend on the machine.
    """

    def __init__(
        self, recipe: Recipe, *, seed: int = 0, index: int = 0, timed: bool = True
    ) -> None:
        self.recipe = recipe
        self.seed = seed
        self.index = index
        self.health = Health()
        self.guest: Guest | None = None
        self.on_tick: Callable[[Tick], object] | None = None
        self.on_raised: Callable[[Raised], object] | None = None
        self.on_leave: Callable[[Leave], object] | None = None
        try:
            self.bot: Bot = guarded(LOAD_POLLS, recipe.make, seed, index)
        except (Exception, SystemExit, Hung) as error:
            raise UsageError(f"the bot {recipe.name} cannot start: {describe(error)}") from error
        self._budget = self.bot.budget if timed else math.inf
        self._breaker = Breaker(self.health)
        self._manners = Manners(self.bot)
        self._raised = Quota(RAISED_PER_S, RAISED_PER_S)
        self._events: deque[events.Event] = deque(maxlen=MAX_EVENTS)
        self._undos: list[Callable[[], None]] = []
        self._hash = 0
        self._due = -math.inf
        self._first = self._last = math.nan
        self._failed = self._closed = False

    @property
    def rate(self) -> float:
        return self.bot.rate

    @property
    def hash(self) -> str:
        """Of all the bot's commands so far, and the ticks that gave them."""
        return f"{self._hash:016x}"

    def attach(self, guest: Guest) -> None:
        """Gives the bot its guest, before that enters; and a new one whenever it comes back."""
        self._detach()
        self.guest = guest
        self._sender = Sender(guest, self.health)
        self._undos = [guest.on(kind, self._events.append) for kind in _SHOWN]

    async def join_team(self, team: str | None = None, turn: int | None = None) -> str | None:
        """Joins the bot's own team, else `team`, else that of its `turn`. None if it watches."""
        assert self.guest
        if not self.bot.plays:
            return None
        return await join_team(self.guest, self.bot.team or team, turn)

    def tick(self, now: float) -> None:
        """Ticks the bot if that is due. Call it at the bot's `rate`, or faster."""
        period = 1000 / self.bot.rate
        if now >= self._due - period / 2:
            self._due = max(self._due + period, now + period * 0.75)
            self.step(now)

    def step(self, now: float) -> None:
        """Ticks the bot, if its guest is in the match."""
        guest, health = self.guest, self.health
        if guest is None or not guest.entered or guest.frame is None:
            return
        frame = self._frame(guest, now)
        commands: Sequence[Command] = ()
        if not health.breaker:
            commands = self._think(guest, frame, now)
        if self.guest is guest:
            self._manners.mind(guest, frame, commands)

    def close(self) -> None:
        """Ends the bot. Its guest is the owner's to close."""
        self._detach()
        if not self._closed:
            self._closed = True
            self._call(self._last, self.bot.shutdown)

    def _detach(self) -> None:
        for undo in self._undos:
            undo()
        self.guest, self._undos = None, []
        self._events.clear()

    def _frame(self, guest: Guest, now: float) -> Frame:
        if not self.health.ticks:
            self._first = self._last = now
        happened: Sequence[events.Event] = ()
        if self._events:
            happened = tuple(self._events)
            self._events.clear()
        time, dt = (now - self._first) / 1000, (now - self._last) / 1000
        self._last = now
        return Frame(guest, guest.look(now), self.health.ticks, time, dt, happened)

    def _think(self, guest: Guest, frame: Frame, now: float) -> Sequence[Command]:
        act = Act(self.bot, frame, guest)
        stopwatch = Stopwatch(exact=self._breaker.is_near(self._budget))
        returned = self._call(now, self.bot.tick, frame, act)
        self._breaker.spent(stopwatch.read(), self._budget, now)
        self.health.ticks += 1
        commands = act.commands if returned else []
        if commands:
            text = f"{self._hash} {frame.tick} {commands}".encode()
            self._hash = int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())
        if self.on_tick and guest.frame:
            self.on_tick(Tick(frame.tick, now, guest.frame.seq, self._hash, commands))
        if act.excess:
            self.health.drop("commands", act.excess)
        if commands or (returned and self._sender.tapped):
            self._sender.send(commands, now)
            self._tell_owner(commands, frame.tick, now)
        if self.health.breaker:
            guest.release_all()
        return commands

    def _call(self, now: float, method: Callable[..., object], *arguments: Any) -> bool:
        try:
            guarded(TICK_POLLS, method, *arguments)
        except Hung as error:
            self._breaker.open(f"did not return in {TICK_POLLS * POLL_S:g} s, at {place(error)}")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # `sys.exit()` and `pytest.fail()` too
            self._breaker.raised(error, now)
        else:
            return True
        return False

    def _tell_owner(self, commands: Sequence[Command], tick: int, now: float) -> None:
        for command in commands:
            match command:
                case "emit", name, value, text:
                    self._raise(Raised(name, value, text, tick, self.index), now)
                case "fail", value, text:
                    self._raise(Raised("assertion", value, text, tick, self.index, True), now)
                case "leave", back_in, abrupt if self.guest:
                    self._detach()
                    if self.on_leave:
                        self.on_leave(Leave(back_in, abrupt))

    def _raise(self, raised: Raised, now: float) -> None:
        """The first failure passes whatever the quota, since the verdict hangs on it."""
        if self._raised.take(now) or (raised.failed and not self._failed):
            self._failed |= raised.failed
            if self.on_raised:
                self.on_raised(raised)
        else:
            self.health.drop("events")
