"""Reports what happens to one bot of a swarm: in its result, as events, and to the checks."""

import logging
from collections import Counter

from vimp_tui.bot import BotDriver, CustomEvent
from vimp_tui.checks import GuestChecks
from vimp_tui.errors import VimpError
from vimp_tui.guest import Guest
from vimp_tui.swarm.events import BotCustomEvent, BotEnded, BotJoined, BotTrouble, Notice
from vimp_tui.swarm.gameplay.lives import LifeTracker
from vimp_tui.swarm.metrics.emitted import MAX_NAMES, as_number, metric_name
from vimp_tui.swarm.plan.room_and_bot_specs import BotSpec
from vimp_tui.swarm.result import BotResult
from vimp_tui.swarm.workers.room_context import RoomContext
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

MAX_NAME = 40


class BotReporter:
    """The reporter for one bot. `result` is that bot's row in the swarm's roster."""

    def __init__(self, spec: BotSpec, context: RoomContext, driver: BotDriver) -> None:
        self.result = BotResult(spec.index, spec.name, driver.factory.name, context.name)
        self.result.impaired = spec.impaired
        self.lives: LifeTracker | None = None  # of the last guest
        self._kind = context.kind_label(driver.factory.name, spec)
        self._context = context
        self._driver = driver
        self._guest_checks: GuestChecks | None = None  # of the last attempt, if it made a guest
        self._reported: Counter[int] = Counter()  # by an error's index in the bot's health
        driver.on_raised, driver.on_emitted = self._custom_event, self._emitted
        context.samples.emitted.declare(driver.factory)
        self._has_too_many_names = False

    def waiting(self) -> None:
        """The bot waits for its turn to connect."""
        self.result.state, self.result.team_refusal = "waiting", None
        self._guest_checks = None

    def watch(self, guest: Guest) -> None:
        """Passes a new guest's events to what measures them, and its warnings to the user."""
        self.result.name = sanitize(guest.name, MAX_NAME)
        self._guest_checks = self._context.watch(guest)
        self.lives = self._context.gameplay.watch(guest, self._kind)

    def entered(self) -> None:
        self._context.entered()
        self.result.joins += 1
        self.result.state = "watching"

    def joined(self, join_ms: float) -> None:
        """The bot has had its first frame, or has waited for it in vain."""
        context, name = self._context, self.result.name
        log.info("%s joined %s in %.0f ms", name, context.name, join_ms)
        context.emit(BotJoined(context.at, context.name, name, round(join_ms, 1)))

    def left(self, abrupt: bool) -> None:
        how = "left abruptly" if abrupt else "left"
        log.info("%s %s", self.result.name, how)
        self._emit_ended("left", how, entered=True)

    def failed(self, error: VimpError, entered: bool) -> None:
        """The bot could not join, or has dropped out. It may try again."""
        result = self.result
        log.info("%s %s: %s", result.name, "dropped out" if entered else "could not join", error)
        result.state, result.ending = "failed", error.cause
        result.failures += 1
        self._context.samples.counters["drops" if entered else "join_failures"] += 1
        self._emit_ended(error.cause, sanitize(error), entered)

    def lost(self, reason: str) -> None:
        """The plan wants the bot, and it will not play again."""
        if self._guest_checks:
            self._guest_checks.lost(reason)
        else:
            self._context.checks.missing(self.result.name, reason)

    def update_guest(self, guest: Guest) -> None:
        result = self.result
        result.name = sanitize(guest.name, MAX_NAME)  # the host numbers those who share a token
        result.state = "playing" if guest.playing else "watching"
        result.team, result.team_refusal = guest.team, _team_refusal(guest)

    def update_health(self) -> None:
        """Reports what the bot's code has done since the last call."""
        result, health = self.result, self._driver.health
        if health.ticks and not result.ticks:
            self._context.checks.bot_ran()
        result.ticks, result.command_hash = health.ticks, self._driver.hash
        result.dropped_commands = sum(health.dropped.values())
        self._report_new_errors()
        if health.breaker and result.health == "ok":
            result.health = health.breaker
            self._emit_trouble(f"stopped: it {health.breaker}")
            self.lost(f"its code {health.breaker}")

    def _report_new_errors(self) -> None:
        context, result = self._context, self.result
        for index, error in enumerate(self._driver.health.errors):
            new = error.count - self._reported[index]
            if not new:
                continue
            self._reported[index] = error.count
            if error.message not in result.errors:
                self._emit_trouble(error.message)
            result.errors[error.message] = result.errors.get(error.message, 0) + new
            context.samples.counters["bot_errors"] += new
            context.checks.bot_raised(
                result.name,
                error.message,
                assertion=error.assertion,
                count=new,
                traceback=error.traceback,
            )

    def _emitted(self, name: str, value: object) -> None:
        context = self._context
        metric, number = metric_name(name), as_number(value)
        if context.samples.emitted.add(metric, number):
            if self.lives:
                self.lives.emitted(metric, number)
        elif not self._has_too_many_names:
            self._has_too_many_names = True
            text = f"bots emit more than {MAX_NAMES} names; the later ones are not metrics"
            context.emit(Notice(context.at, text))

    def _custom_event(self, event: CustomEvent) -> None:
        context, bot = self._context, self.result.name
        details = event.name, event.value, event.text, event.tick, event.failed
        context.emit(BotCustomEvent(context.at, context.name, bot, *details))
        if event.failed:
            message = f"{bot}, at its tick {event.tick}: {event.text}"
            context.checks.bot_raised(bot, message, assertion=True, value=event.value)

    def _emit_ended(self, cause: str, message: str, entered: bool) -> None:
        context = self._context
        context.emit(BotEnded(context.at, context.name, self.result.name, cause, message, entered))

    def _emit_trouble(self, text: str) -> None:
        context = self._context
        context.emit(BotTrouble(context.at, context.name, self.result.name, text))


def _team_refusal(guest: Guest) -> str | None:
    """A host lets no more players onto a team than the map has spawn points for it."""
    team, map = guest.wanted_team, guest.map
    if guest.playing or team in (None, guest.team) or map is None or team not in map.respawns:
        return None
    stat, points = guest.stat, len(map.respawns[team])
    if sum(stat.team_of(row) == team for row in stat.rows.values()) < points:
        return None
    total = sum(len(each) for each in map.respawns.values())
    return sanitize(f"{team} was full with {points} of the map's {total} spawn points")
