"""The `Guest` class: one player's state, view and commands. It does no I/O of its own."""

import logging
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Protocol

from vimp_tui.errors import UsageError, VimpError, unknown_name
from vimp_tui.guest.emitter import EventEmitter
from vimp_tui.lobby.token_claims import read_claims
from vimp_tui.protocol import events
from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.form import Answer, Answers, Form
from vimp_tui.protocol.frames import Rejected
from vimp_tui.protocol.link_interface import Channel, Link
from vimp_tui.protocol.maps import MapData
from vimp_tui.protocol.messages import GuestPort
from vimp_tui.protocol.panel import Panel
from vimp_tui.protocol.required_capabilities import unknown_capabilities
from vimp_tui.protocol.stat import Stat
from vimp_tui.protocol.state_machine import EntryStage, GuestProtocol
from vimp_tui.protocol.votes import HOST_VOTE, TEAM_VOTE
from vimp_tui.text import sanitize
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.entities import Entity
from vimp_tui.world.events_to_world import View, Viewpoint
from vimp_tui.world.infer.check_profile import profile_errors
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.own_actor import own_actor
from vimp_tui.world.profile import Profile
from vimp_tui.world.state import World

log = logging.getLogger(__name__)

AIM_PRESSED, AIM_DOUBLE = 1, 2  # the bits of an aim's flags


class HostVoting(Protocol):
    """The lobby's side of a vote for another host, which the host itself knows nothing of."""

    def take_command(self, line: str) -> bool:
        """Acts on a typed chat line if it is the lobby's command. Gives whether it was."""

    def answer_host_vote(self, agree: bool) -> None: ...


class Guest(EventEmitter):
    """One player in a room: what it knows of the match, its events, and the commands it can give.

    Commands do nothing while the guest is not in the match, and send only what was offered.
    `answers` fill the entry form, beside `name` and the host's defaults. With None, the form
    waits for `submit`. A `passive` guest sends nothing, and is fed by `receive` and `replay`.
    """

    def __init__(
        self,
        game: Game,
        name: str = "Guest",
        *,
        token: str | None = None,
        answers: Mapping[str, Answer] | None = {},
        view: Viewpoint | None = None,
        clock: Callable[[], float] = now_ms,
        passive: bool = False,
    ) -> None:
        super().__init__()
        self.game = game
        self.view = view or View(game)
        self.clock = clock
        self.link: Link | None = None
        self._machine = GuestProtocol(
            sanitize((token and read_claims(token).nick) or name), token, passive
        )
        self.answers = answers
        self.wanted_team: str | None = None  # answers the team vote after each map change
        self.lobby: HostVoting | None = None  # set while it is connected through a lobby
        self._flushing = False
        if not passive:
            self.on(events.FormOffered, self._fill_form)
            self.on(events.VoteOffered, self._rejoin)
            self.on(events.Configured, self._check_game)
            self.on(events.Warned, lambda event: _log_once(event.text, event.detail))
            self.on(events.Entered, lambda _: log.info("%s is in the match", self.name))

    def __repr__(self) -> str:
        if self.closed:
            state = f"closed: {self.closed.cause}"
        elif self.entered:
            state = "playing" if self.playing else "watching"
        else:
            state = "entering"
        team = f", team {self.team!r}" if self.team else ""
        return f"<Guest {self.name!r} in {self.game.id}{team}, {state}>"

    # What the guest knows

    @property
    def name(self) -> str:
        row = self.stat.rows.get(self.id or "")
        return row.name if row else self._machine.name

    @property
    def id(self) -> str | None:
        """The id of the own actor and stat row."""
        return self._machine.id

    @property
    def team(self) -> str | None:
        return self.stat.team_of(self.stat.rows.get(self.id or ""))

    @property
    def config(self) -> Config:
        return self._machine.config

    @property
    def profile(self) -> Profile:
        return self.view.profile

    @property
    def panel(self) -> Panel:
        return self._machine.panel

    @property
    def stat(self) -> Stat:
        return self._machine.stat

    @property
    def map(self) -> MapData | None:
        """The map as the host sent it."""
        return self._machine.map

    @property
    def teams(self) -> tuple[str, ...]:
        """The host's teams, the spectators' too, once it has listed them."""
        return self.offered(TEAM_VOTE)

    @property
    def vote_menu(self) -> dict[str, str]:
        """The votes that `open_vote` can start, with their titles."""
        return self._machine.votes.menu

    def offered(self, vote: str) -> tuple[str, ...]:
        """The options that the host last offered for a vote."""
        return self._machine.votes.offered(vote)

    def check_vote(self, name: str, option: str) -> None:
        """Raises `UsageError` unless the host has offered this option for this vote."""
        self._machine.votes.ballot(name, option)

    @property
    def form(self) -> Form | None:
        """The entry form, once the host has sent it."""
        return self._machine.form

    @property
    def submitted(self) -> Answers:
        """The answers that were sent in the entry form, without the token."""
        return self._machine.outbox.answers

    @property
    def token(self) -> str | None:
        """The lobby's token that the guest enters with. It must never be shown or stored."""
        return self._machine.token

    @property
    def has_token(self) -> bool:
        return bool(self.token)

    @property
    def can_resume(self) -> bool:
        """Whether the host has promised to keep the guest's place after a drop."""
        return self._machine.session is not None

    @property
    def warnings(self) -> tuple[str, ...]:
        """The text of each `Warned` so far."""
        return tuple(self._machine.warnings)

    @property
    def stage(self) -> EntryStage:
        """How far the entry has come."""
        return self._machine.stage

    @property
    def frame(self) -> events.Frame | None:
        """The newest frame."""
        return self._machine.frame

    @property
    def entered(self) -> bool:
        """In the match: not before entry, during a map load or a resume, or after the end."""
        return self._machine.stage == EntryStage.ENTERED and not self.closed

    @property
    def playing(self) -> bool:
        """Has the player's keys rather than the spectator's."""
        return self._machine.playing

    @property
    def actions(self) -> tuple[str, ...]:
        """What can be pressed now."""
        return self.config.actions[self.playing]

    @property
    def held(self) -> tuple[str, ...]:
        return tuple(self._machine.outbox.held)

    def look(self, now: float | None = None) -> World:
        """The world as it is shown now. If the core fails, the guest ends and the world stands."""
        now = self.clock() if now is None else now
        try:
            return self.view.look(now)
        except VimpError as error:
            self.end(error)
            return World(now, {}, Profile(1))

    def me(self, world: World) -> Entity | None:
        """The own actor, while there is a living one."""
        if not self.playing or not self.frame or not self.frame.player:
            return None
        return own_actor(world, self.frame, predicted=self.view.core is not None)

    # Commands

    def press(self, action: str) -> None:
        """Holds a key until `release`, or acts once if the game's key is a trigger."""
        outbox = self._machine.outbox
        if not self._can_press(action) or action in outbox.held:
            return
        if (steering := self.profile.steering) and action == steering.respawn:
            self.release_all()  # the host forgets them, and would not be told again
        if self.config.is_held(action) and self.playing:
            outbox.held[action] = None
        outbox.key(action, True, self.clock())
        self.flush()

    def release(self, action: str) -> None:
        outbox = self._machine.outbox
        self._machine.release_after_resume(action)
        if self._can_press(action) and action in outbox.held:
            del outbox.held[action]
            outbox.key(action, False, self.clock())
            self.flush()

    def release_all(self) -> None:
        self._machine.release_after_resume()
        for action in self.held:
            self.release(action)

    def keep_alive(self) -> None:
        """Keeps the host from kicking an idle player, by letting go of a key that is not down."""
        loose = [action for action in self.actions if action not in self._machine.outbox.held]
        if loose and self.entered:
            self._machine.outbox.key(loose[0], False, self.clock())
            self.flush()

    def aim(self, x: float, y: float, *, pressed: bool = True, double: bool = False) -> None:
        """Points at a place in the world, in a game that has a pointer."""
        if self.entered and self.config.takes_aim(self.playing):
            flags = 0
            if pressed:
                flags = AIM_PRESSED | AIM_DOUBLE if double else AIM_PRESSED
            self._machine.outbox.aim(x, y, flags, self.clock())
            self.flush()

    def say(self, text: str) -> None:
        line = sanitize(text).strip()[:MAX_CHAT_LENGTH]
        if not line or self.closed:
            return
        if not (self.lobby and self.lobby.take_command(line)):
            self._send(GuestPort.CHAT, line)

    def vote(self, name: str, option: str) -> None:
        """Answers a vote with one of the options that the host has offered for it."""
        if name == HOST_VOTE and not self.closed:
            if option.lower() not in ("yes", "no"):
                raise UsageError(unknown_name("answer", option, ("Yes", "No")))
            if self.lobby:
                self.lobby.answer_host_vote(option.lower() == "yes")
        elif self.entered:
            self._send(GuestPort.VOTE, self._machine.votes.ballot(name, option))
        if name == TEAM_VOTE and self.wanted_team and option in self.teams:
            self.wanted_team = option

    def open_vote(self, name: str) -> None:
        """Starts one of `vote_menu`; a `VoteOffered` follows."""
        if self.entered:
            now = self.clock()
            self._machine.show_vote(self._machine.votes.start(name, now), now)
            self.flush()

    def ask_for(self, name: str) -> None:
        """Asks for the list of `teams` or `maps`; a `Listed` follows."""
        if name not in ("teams", "maps"):
            raise UsageError(unknown_name("list", name, ("teams", "maps")))
        self._send(GuestPort.VOTE, name)

    def submit(self, answers: Mapping[str, Answer]) -> None:
        """Sends the entry form, which may be tried again after a `FormRefused`."""
        if self._machine.form and self._machine.stage == EntryStage.FORM:
            self.answers = answers
            self._machine.submit(self._machine.form.fill(self._machine.name, answers), self.clock())
            self.flush()

    # For a connection or a capture's replay

    def receive(self, data: str | bytes, channel: Channel = "meta") -> None:
        """Takes one message from the host. What goes wrong ends the guest, and is not raised."""
        if self.closed:
            return
        try:
            self._machine.receive(data, channel, self.clock())
        except Exception as error:
            self.flush()
            self.end(error)
        else:
            self.flush()

    def replay(self, text: str, channel: Channel = "meta") -> None:
        """Takes one message that this guest once sent."""
        self._machine.outbox.replay(text, channel, self.clock())
        self.flush()

    def emit(self, event: events.Event) -> None:
        """Adds an event that did not come over the link."""
        if not self.closed:
            self._machine.events.append(event)
            self.flush()

    def suspend(self) -> None:
        """Takes the guest out of the match because its link is gone, until it enters again."""
        self._machine.suspend()

    def resume(self) -> None:
        """Asks for the guest's old place, if it `can_resume`, as the first message on a link."""
        if session := self._machine.session:
            self._machine.resume(session, self.clock())
            self.flush()

    def forget_place(self) -> None:
        """Makes the guest enter afresh on its next link, rather than resume."""
        self._machine.session = None

    def announce_leave(self) -> None:
        """Tells the host that the guest is leaving, so that it keeps no place for it."""
        if self.stage >= EntryStage.LOADING and not self.closed:
            self._machine.outbox.send(GuestPort.LEAVE, None, self.clock())
            self.flush()

    def end(self, error: Exception | None = None) -> None:
        """Ends the guest, for the reason given or because it has left."""
        if self.closed:
            return
        if error is None:
            cause, message = "left", "left the room"
        elif isinstance(error, VimpError):
            cause, message = error.cause, sanitize(error)
        else:
            cause, message = "bug", sanitize(f"{type(error).__name__}: {error}")
        log.info("%s ended: %s", self.name, message, exc_info=error if cause == "bug" else None)
        self.error = error
        self.closed = events.Closed(self.clock(), cause, message)
        self._machine.events.clear()
        self._machine.events.append(self.closed)
        self.flush()
        self.view.close()

    def _can_press(self, action: str) -> bool:
        if not self.entered:
            return False
        known = self.config.actions
        if action not in known[False] and action not in known[True]:
            raise UsageError(unknown_name("action", action, [*known[True], *known[False]]))
        return action in known[self.playing]

    def _send(self, port: GuestPort, payload: object) -> None:
        if self.entered:
            self._machine.outbox.send(port, payload, self.clock())
            self.flush()

    def flush(self) -> None:
        """Sends what is due and delivers the events, in order also when a handler adds more."""
        pending, queue = self._machine.outbox.messages, self._machine.events
        while pending:
            text, channel = pending.popleft()
            if self.link:
                self.link.send(text, channel)
        if self._flushing:
            return
        self._flushing = True
        try:
            while queue:
                event = queue.popleft()
                if event is self.closed:
                    self._deliver_closed(self.closed)
                    continue
                try:
                    if (kind := type(event)) is not events.Received:
                        self._show(event)
                    for handler in self._handlers.get(kind, ()):
                        handler(event)
                except Exception as error:
                    self._listener_failed(error)
        finally:
            self._flushing = False

    def _deliver_closed(self, event: events.Closed) -> None:
        """Every listener gets it, whatever the others raise, since the waits end by it."""
        for handler in self._handlers.get(events.Closed, ()):
            try:
                handler(event)
            except Exception as error:
                self._listener_failed(error)

    def _listener_failed(self, error: Exception) -> None:
        """Ends the guest. If it has ended, a fault in code still outranks a kick or a leave."""
        if not self.closed:
            self.end(error)
            return
        log.info("a listener of %s failed after the end", self.name, exc_info=error)
        if not isinstance(error, VimpError) and isinstance(self.error, VimpError | None):
            self.error = error

    def _show(self, event: events.Event) -> None:
        try:
            self.view.apply(event)
        except Rejected as error:
            self._machine.bad_frame(str(error), error.data, event.at)

    def _check_game(self, event: events.Configured) -> None:
        if names := unknown_capabilities(self.game.manifest):
            self._machine.warn(
                f"{self.game.id} requires {names}, which this vimp-tui does not know; "
                "the server runs the game, but parts of it may be missing here",
                event.at,
            )
        for line in profile_errors(self.game.profile, event.config):
            self._machine.warn(line, event.at)

    def _fill_form(self, event: events.FormOffered) -> None:
        if self.answers is not None:
            self.submit(self.answers)

    def _rejoin(self, vote: events.VoteOffered) -> None:
        team = self.wanted_team
        if vote.name == TEAM_VOTE and vote.from_host and team and team in vote.options:
            self.vote(TEAM_VOTE, team)


@lru_cache(maxsize=256)
def _log_once(text: str, detail: str) -> None:
    """The guests of a swarm all meet the same things."""
    log.warning("%s", f"{text} ({detail})" if detail else text)
