"""One player of a `Match`: its guest, its link and its bot, from joining until it has left."""

import logging
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from vimp_tui.bot import BotDriver, BotTick, CustomEvent, LeaveRequest
from vimp_tui.capture import BaseRecorder
from vimp_tui.errors import VimpError
from vimp_tui.guest import Guest
from vimp_tui.guest.connection import LEAVE_WAIT_S
from vimp_tui.guest.form_refusals import explain
from vimp_tui.guest.safe_leave import LeaveGuard
from vimp_tui.guest.teams import choose_team
from vimp_tui.local.match import LocalMatch
from vimp_tui.protocol import close_reasons, events
from vimp_tui.protocol.form import Answer
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.world.events_to_world import View, Viewpoint
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

log = logging.getLogger(__name__)

# The host drops a request that meets a map load, so the one for its teams is repeated.
ASK_AGAIN_MS = 1000


class Entry(NamedTuple):
    """What a player enters with. With no `team`, it takes the smallest."""

    name: str
    team: str | None
    answers: Mapping[str, Answer]


class Player:
    """A player, which has a new guest each time that its bot leaves and comes back.

    What goes wrong is added to `errors`, for the match to raise. `bots_view` is the view that
    players who join with a bot share, as in a swarm. The others predict, as a person does.
    """

    guest: Guest
    view: View

    def __init__(
        self,
        entry: Entry,
        match: LocalMatch,
        game: Game,
        recorder: BaseRecorder,
        errors: deque[BaseException],
        bots_view: SharedView,
    ) -> None:
        self.entry = entry
        self.driver: BotDriver | None = None
        self.asked_team: str | None = None
        self.has_chosen = False  # a team, or to watch
        self._match, self._game, self._recorder = match, game, recorder
        self._errors, self._bots_view = errors, bots_view
        self._leave: LeaveRequest | None = None
        self._leave_by = self._ask_at = 0.0
        self._back_at: float | None = None

    @property
    def is_settled(self) -> bool:
        """Whether it has had a frame, and is on its team if the stat tables can show that."""
        guest, team = self.guest, self.asked_team
        if not (self.has_chosen and guest.frame):
            return False
        return team not in guest.stat.config.bodies.values() or guest.team == team

    def enter(self, driver: BotDriver | None) -> None:
        """Connects a new guest. The entry takes no game time."""
        match, (name, _, answers) = self._match, self.entry
        self.view = self._bots_view.view if driver else View(self._game)
        view: Viewpoint = self._bots_view.new_viewpoint() if driver else self.view
        guest = self.guest = Guest(self._game, name, answers=answers, view=view, clock=match.now_ms)
        self.has_chosen, self._ask_at, self._leave, self._back_at = False, 0, None, None
        self._leave_guard = LeaveGuard(guest)
        if driver:
            about = {"bot": driver.factory.source, "options": dict(driver.factory.options)}
            self._recorder.watch(guest, seed=driver.seed, index=driver.index, **about)
            driver.on_tick = self._record_tick
            self.attach(driver)
        else:
            self._recorder.watch(guest)
        link = guest.link = match.connect()
        guest.on(events.FormRefused, lambda event: guest.end(explain(event.refusals[0], guest)))
        guest.on(events.Closed, lambda _: link.disconnect())
        guest.on(events.Closed, self._note_error)
        link.start(self)
        match.run()

    def attach(self, driver: BotDriver) -> None:
        self.driver = driver
        driver.on_leave, driver.on_raised = self.begin_leaving, self._note_assertion
        driver.attach(self.guest)

    def end_bot(self) -> None:
        """Calls the bot's `shutdown`, and lets go of its keys."""
        if driver := self.driver:
            self.driver = self._back_at = None
            driver.close()
            self.guest.release_all()
            if error := self._error_of(driver):
                self._errors.append(error)

    def begin_leaving(self, request: LeaveRequest) -> None:
        self._leave, self._leave_by = request, self._match.now_ms() + LEAVE_WAIT_S * 1000
        self._leave_if_safe()

    def update(self) -> None:
        """Does what is due. Call it after each frame's worth of steps."""
        now = self._match.now_ms()
        if self._back_at is not None and now >= self._back_at:
            self.enter(self.driver)
        if self._leave:
            self._leave_if_safe()
        elif not self.has_chosen:
            self.choose_team()
        elif driver := self.driver:
            driver.tick(now)
            if driver.first_exception or driver.health.breaker:
                self.end_bot()

    def choose_team(self) -> None:
        guest, now = self.guest, self._match.now_ms()
        bot = self.driver.bot if self.driver else None
        if not guest.entered:
            return
        if guest.teams:
            self.has_chosen = True
            if bot is None or bot.plays or self.entry.team:
                team = self.entry.team or (bot.team if bot else None)
                self.asked_team = choose_team(guest, guest.teams, team)
        elif now >= self._ask_at:
            self._ask_at = now + ASK_AGAIN_MS
            guest.ask_for("teams")

    # The link's receiver

    def receive(self, data: str | bytes, channel: Channel) -> None:
        self.guest.receive(data, channel)

    def link_closed(self, code: int | None) -> None:
        self.guest.end(self._match.crash or close_reasons.by_close_code(code))

    def _leave_if_safe(self) -> None:
        request, now = self._leave, self._match.now_ms()
        if request and (request.abrupt or now >= self._leave_by or self._leave_guard.can_leave()):
            self._leave = None
            self.guest.end()
            if request.back_in is not None:
                self._back_at = now + request.back_in * 1000

    def _record_tick(self, tick: BotTick) -> None:
        self._recorder.tick(self.guest, tick.now, tick.seq, tick.hash)

    def _note_error(self, event: events.Closed) -> None:
        """A crash ends every guest, and the match raises it by itself."""
        if (error := self.guest.error) and error is not self._match.crash:
            error.add_note(f"It ended the guest {self._who_and_when()}.")
            self._errors.append(error)

    def _note_assertion(self, event: CustomEvent) -> None:
        if event.failed:
            self._errors.append(
                AssertionError(f"{event.text} (from the bot of {self._who_and_when()})")
            )

    def _error_of(self, driver: BotDriver) -> BaseException | None:
        whose = f"bot {driver.factory.name} of {self._who_and_when()}"
        if error := driver.first_exception:
            error.add_note(f"It came from the {whose}.")
            return error
        if reason := driver.health.breaker:
            return VimpError(f"the {whose} {reason}", "bot")
        return None

    def _who_and_when(self) -> str:
        return f"{self.entry.name}, {self._match.now_ms() / 1000:.2f} s into the match"
