"""`BotDriver`, which runs one bot on one guest and records whatever the bot does wrong.

It has no timer and does no I/O: its owner, a swarm or a replay, gives it the time.
"""

import hashlib
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from vimp_tui.bot.act import Act, Command, Value
from vimp_tui.bot.auto_actions import AutoActions
from vimp_tui.bot.base import MAX_RATE, Bot
from vimp_tui.bot.command_sender import CommandSender
from vimp_tui.bot.frame import SHOWN_EVENTS, Frame
from vimp_tui.bot.health import CircuitBreaker, Health, Stopwatch
from vimp_tui.bot.loader import BotFactory
from vimp_tui.bot.script import Script, cancel_script
from vimp_tui.bot.thread_and_task_tracking import BackgroundWork, work_of_module
from vimp_tui.bot.tracebacks import describe, place
from vimp_tui.bot.watchdog import (
    LOAD_POLLS,
    POLL_S,
    TICK_POLLS,
    BotTimeout,
    guarded,
    is_debugger_exit,
    was_in_debugger,
)
from vimp_tui.errors import UsageError
from vimp_tui.guest import Guest, join_team
from vimp_tui.protocol import events
from vimp_tui.util.leaky_bucket import LeakyBucket

MAX_EVENTS = 1024
CUSTOM_EVENTS_PER_S = 50
THREAD_WAIT_S = 1
MIN_DEBUGGED_MS = 1  # no quicker tick has stood in a debugger

_DEBUGGER_QUIT = (
    "in a debugger that was quit or has no terminal; "
    "to give it one, use `swarm --workers 1` or `pytest --pdb`"
)


class BotTick(NamedTuple):
    """The record of one tick. `hash` covers its commands and those of all ticks before it."""

    number: int
    now: float
    seq: int
    hash: int
    commands: Sequence[Command]


class CustomEvent(NamedTuple):
    """A custom event from a bot. One that has `failed` is an assertion, and fails the run."""

    name: str
    value: Value
    text: str
    tick: int
    bot: int
    failed: bool = False


class LeaveRequest(NamedTuple):
    """A bot's request to leave, and to enter again after `back_in` seconds unless that is None."""

    back_in: float | None
    abrupt: bool


class BotDriver:
    """The driver of one bot: it makes the bot, ticks it, and sends its commands.

    It raises `UsageError` if the bot cannot be made. Later errors of the bot go to `health`.
    Without `timed` the bot has no time budget, so that a replay does not depend on the machine.
    """

    def __init__(
        self, factory: BotFactory, *, seed: int = 0, index: int = 0, timed: bool = True
    ) -> None:
        self.factory = factory
        self.seed = seed
        self.index = index
        self.health = Health()
        self.guest: Guest | None = None
        self.on_tick: Callable[[BotTick], object] | None = None
        self.on_raised: Callable[[CustomEvent], object] | None = None
        # Gets the name and value of every `act.emit`, also beyond the quota of `on_raised`.
        self.on_emitted: Callable[[str, Value], object] | None = None
        self.on_leave: Callable[[LeaveRequest], object] | None = None
        self._background = BackgroundWork()
        self._module_background = work_of_module(factory.kind.__module__)
        try:
            self.bot: Bot = guarded(
                LOAD_POLLS, self._background.context.run, factory.make, seed, index
            )
            self.rate = _checked_rate(self.bot)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # `sys.exit()` and `pytest.fail()` too
            raise UsageError(f"the bot {factory.name} cannot start: {describe(error)}") from error
        self._budget = self.bot.budget if timed else math.inf
        self._breaker = CircuitBreaker(self.health, f"the bot {factory.name} {index + 1}")
        self._auto_actions = AutoActions(self.bot)
        self._custom_events = LeakyBucket(CUSTOM_EVENTS_PER_S, CUSTOM_EVENTS_PER_S)
        self._events: deque[events.Event] = deque(maxlen=MAX_EVENTS)
        self._unsubscribes: list[Callable[[], None]] = []
        self._act: Act | None = None
        self._hash = 0
        self._due = -math.inf
        self._first_tick_at = self._last_tick_at = 0.0
        self._has_failed = self._closed = False

    @property
    def first_exception(self) -> BaseException | None:
        """The bot's first error with its traceback, for a debugger."""
        return self._breaker.first_exception

    @property
    def hash(self) -> str:
        """The hash of all the bot's commands so far, and the ticks that gave them."""
        return f"{self._hash:016x}"

    def attach(self, guest: Guest) -> None:
        """Gives the bot its guest, before that enters; and a new one whenever it comes back."""
        self._detach()
        self.guest = guest
        self._sender = CommandSender(guest, self.health)
        self._unsubscribes = [guest.on(kind, self._events.append) for kind in SHOWN_EVENTS]

    async def join_team(self, team: str | None = None, turn: int | None = None) -> str | None:
        """Joins the bot's own team, else `team`, else that of its `turn`. None if it watches."""
        assert self.guest
        if not self.bot.plays:
            return None
        return await join_team(self.guest, team if self.bot.team is None else self.bot.team, turn)

    def tick(self, now: float) -> None:
        """Ticks the bot if that is due. Call it at the bot's `rate`, or faster."""
        period = 1000 / self.rate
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
            commands = self._run_tick(guest, frame, now)
        if self.guest is guest:
            self._auto_actions.run(guest, frame, commands)

    def close(self) -> None:
        """Ends the bot. Its guest is the owner's to close."""
        close_drivers([self])

    def _shut_down(self) -> None:
        """The bot may still use its last `act`, but only `emit` and `fail` have an effect."""
        self._detach()
        if self._closed:
            return
        self._closed = True
        if act := self._act:
            act.commands, act.is_open = [], True
        if isinstance(self.bot, Script):
            self._call(self._last_tick_at, cancel_script, self.bot)
        self._call(self._last_tick_at, self.bot.shutdown)
        if act:
            act.is_open = False
            self._emit_to_owner(act.commands, self.health.ticks - 1, self._last_tick_at)

    def _collect_background_errors(self, now: float) -> None:
        for background in self._background, self._module_background:
            for error in background.take_errors():
                self._breaker.add_error(error, now)

    def _detach(self) -> None:
        for unsubscribe in self._unsubscribes:
            unsubscribe()
        self.guest, self._unsubscribes = None, []
        self._events.clear()

    def _frame(self, guest: Guest, now: float) -> Frame:
        if not self.health.ticks:
            self._first_tick_at = self._last_tick_at = now
        happened: Sequence[events.Event] = ()
        if self._events:
            happened = tuple(self._events)
            self._events.clear()
        seconds, dt = (now - self._first_tick_at) / 1000, (now - self._last_tick_at) / 1000
        self._last_tick_at = now
        return Frame(guest, guest.look(now), self.health.ticks, seconds, dt, happened)

    def _run_tick(self, guest: Guest, frame: Frame, now: float) -> Sequence[Command]:
        act = self._act = Act(frame, guest, self.bot._path_follower, 1 / self.rate)
        stopwatch = Stopwatch(exact=self._breaker.is_near_budget(self._budget))
        returned = self._call(now, self.bot.tick, frame, act)
        ms = stopwatch.read()
        if ms > MIN_DEBUGGED_MS and was_in_debugger():
            ms = 0
        self._breaker.add_time(ms, self._budget, now)
        act.is_open = False
        if returned and self.bot.rate != self.rate:
            returned = self._call(now, self._follow_rate)
        if self._background.has_errors or self._module_background.has_errors:
            self._collect_background_errors(now)
        self.health.ticks += 1
        commands = act.commands if returned else []
        if commands:
            text = f"{self._hash} {frame.tick} {commands}".encode()
            self._hash = int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())
        if self.on_tick and guest.frame:
            self.on_tick(BotTick(frame.tick, now, guest.frame.seq, self._hash, commands))
        if act.excess:
            self.health.drop("commands", act.excess)
        if commands or (returned and self._sender.tapped):
            self._sender.send(commands, now)
            self._emit_to_owner(commands, frame.tick, now)
        if not returned:  # the tick is lost, but not a failure that it had found
            self._emit_to_owner(
                [each for each in act.commands if each[0] == "fail"], frame.tick, now
            )
        if self.health.breaker:
            guest.release_all()
        return commands

    def _follow_rate(self) -> None:
        self.rate = _checked_rate(self.bot)

    def _call(self, now: float, method: Callable[..., object], *arguments: Any) -> bool:
        try:
            guarded(TICK_POLLS, self._background.context.run, method, *arguments)
        except BotTimeout as error:
            where = f", at {place(error)}" if place(error) else ""
            self._breaker.open(f"did not return in {TICK_POLLS * POLL_S:g} s{where}")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # `sys.exit()` and `pytest.fail()` too
            if is_debugger_exit(error):
                self._breaker.open(f"ended at {place(error)}, {_DEBUGGER_QUIT}")
            else:
                self._breaker.add_error(error, now)
        else:
            return True
        return False

    def _emit_to_owner(self, commands: Sequence[Command], tick: int, now: float) -> None:
        for command in commands:
            match command:
                case "emit", name, value, text:
                    if self.on_emitted:
                        self.on_emitted(name, value)
                    self._emit(CustomEvent(name, value, text, tick, self.index), now)
                case "fail", value, text:
                    self._emit(CustomEvent("assertion", value, text, tick, self.index, True), now)
                case "leave", back_in, abrupt if self.guest:
                    self._detach()
                    if self.on_leave:
                        self.on_leave(LeaveRequest(back_in, abrupt))

    def _emit(self, event: CustomEvent, now: float) -> None:
        """The first failure passes whatever the quota, since the verdict depends on it."""
        if self._custom_events.try_add(now) or (event.failed and not self._has_failed):
            self._has_failed |= event.failed
            if self.on_raised:
                self.on_raised(event)
        else:
            self.health.drop("events")


def close_drivers(drivers: Collection[BotDriver]) -> None:
    """Ends the bots, and gives their threads `THREAD_WAIT_S` in all to end too."""
    for driver in drivers:
        driver._shut_down()
    deadline = time.monotonic() + THREAD_WAIT_S
    for driver in drivers:
        driver._background.finish(deadline)
        driver._collect_background_errors(driver._last_tick_at)


def _checked_rate(bot: Bot) -> float:
    """The bot's own code may have set it, which the check of its options does not see."""
    if not 0 < bot.rate <= MAX_RATE:
        raise UsageError(f"`rate` must be above 0 and at most {MAX_RATE}, not {bot.rate}")
    return bot.rate
