"""The guest's state machine: messages and the time go in, events and messages come out."""

from collections import deque
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from vimp_tui.errors import ProtocolError
from vimp_tui.protocol import close_reasons, events, messages
from vimp_tui.protocol.chat import Said, fill, read_chat
from vimp_tui.protocol.config import Config, read_config
from vimp_tui.protocol.form import Form, Refusal
from vimp_tui.protocol.frames import FrameError, read_header
from vimp_tui.protocol.incoming_rate_limit import Throttle
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.protocol.maps import MapData, read_map
from vimp_tui.protocol.messages import GuestPort, HostPort, UnknownShape
from vimp_tui.protocol.outbox import BLANK, Outbox
from vimp_tui.protocol.panel import Panel, read_panel
from vimp_tui.protocol.stat import Accolades, Stat, StatUpdate
from vimp_tui.protocol.votes import Options, Question, Votes
from vimp_tui.text import sanitize

MAX_BAD_FRAMES = 30
MAX_WARNINGS = 32

_ANNOUNCEMENTS: dict[int, Literal["winner", "round_start", "game_over", "other"]] = {
    0: "winner",
    1: "round_start",
    2: "game_over",
}


class EntryStage(IntEnum):
    """The steps of a guest's entry, in order. A map change goes back to `LOADING`."""

    NEW = 0
    CONFIGURED = 1
    FORM = 2
    LOADING = 3
    ENTERED = 4


class Session(msgspec.Struct, frozen=True, rename="camel"):
    """The key with which a guest resumes its place after a drop, on engine 0.36."""

    resume_key: str
    game_id: str | int

    def __repr__(self) -> str:
        return f"Session(resume_key={BLANK}, game_id={self.game_id!r})"


class _Inform(msgspec.Struct, frozen=True, array_like=True):
    """The payload of an announcement or a technical notice."""

    code: int
    params: list[Any] | None = None


class _FirstShot(msgspec.Struct, frozen=True, array_like=True):
    """The payload that holds a new map's first rows."""

    rows: dict[str, Any]


class _Misc(msgspec.Struct, frozen=True):
    """The payload of a named setting, such as the guest's new name."""

    key: str = ""
    value: Any = None


class _ResumeResult(msgspec.Struct, frozen=True):
    """The host's answer to a request to resume."""

    ok: bool
    reason: str = ""


class GuestProtocol:
    """The protocol state of one guest.

    After each call, take its `events` and `outbox.messages`. What ends the guest is raised.
    """

    def __init__(self, name: str, token: str | None = None, passive: bool = False) -> None:
        self.events: deque[events.Event] = deque()
        self.outbox = Outbox(self.events, passive)
        self.name = name
        self.token = token
        self.session: Session | None = None
        self.warnings: list[str] = []
        self._throttle = Throttle()
        self._bad_frames = 0
        self._start(Config({}))

    def _start(self, config: Config) -> None:
        self.stage = EntryStage.NEW
        self.config = config
        self.votes = Votes(config.modules.vote.params)
        self.stat = Stat(config.modules.stat.params)
        self.panel = Panel.empty(config.modules.panel)
        self._stat_missed = False
        self.form: Form | None = None
        self.map: MapData | None = None
        self.frame: events.Frame | None = None
        self.id: str | None = None
        self.playing = False
        self.outbox.held.clear()
        self._held_before_resume: list[str] = []

    def receive(self, data: str | bytes, channel: Channel, now: float) -> None:
        self._throttle.admit(len(data), now)
        if isinstance(data, bytes):
            self.events.append(events.Received(now, channel, data))
            return self._frame(data, now)
        if self.token and self.token in data:
            data = data.replace(self.token, BLANK)
        try:
            port, payload = messages.decode(data)
        except ProtocolError:
            self.events.append(events.Received(now, channel, data))
            raise
        if port == HostPort.SESSION:
            data = messages.encode(port, {"resumeKey": BLANK, "gameId": self.id or ""})
        self.events.append(events.Received(now, channel, data, port))
        if port == HostPort.CONSOLE:  # for a browser's developer tools
            return None
        if (rule := _RULES.get(port)) is None:
            return self._skip(f"messages on port {port}", "", now)
        if port in _SKIPPABLE:
            return self._read_or_skip(port, payload, now)
        what = _NAMES[port]
        if self.stage < rule.needs:
            raise ProtocolError(f"the host sent a {what} out of order")
        parsed = payload if rule.kind is msgspec.Raw else messages.parse(payload, rule.kind, what)
        return rule.handle(self, parsed, now)

    def warn(self, text: str, now: float, detail: str = "") -> None:
        """Reports something that the guest plays on without, once for each text."""
        if text not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(text)
            self.events.append(events.Warned(now, text, sanitize(detail)))

    def submit(self, answers: dict[str, Any], now: float) -> None:
        self.outbox.send(GuestPort.FORM, answers, now, token=self.token)

    def resume(self, session: Session, now: float) -> None:
        """The first message on a new link, in place of the entry."""
        request = {"v": 1, "gameId": session.game_id}
        self.outbox.send(
            GuestPort.RESUME, request, now, resumeKey=session.resume_key, token=self.token
        )

    def suspend(self) -> None:
        """The link is gone: nothing can be sent until the guest has entered again."""
        self.stage = min(self.stage, EntryStage.LOADING)
        self._held_before_resume += self.outbox.held
        self.outbox.held.clear()

    def release_after_resume(self, action: str | None = None) -> None:
        """Keeps a resume from pressing again a key, or any key, that was held before the drop."""
        kept = [each for each in self._held_before_resume if action not in (None, each)]
        self._held_before_resume = kept

    def show_vote(self, vote: events.VoteOffered | str, now: float) -> None:
        if isinstance(vote, str):
            self.outbox.send(GuestPort.VOTE, vote, now)
        else:
            self.events.append(vote)

    def bad_frame(self, reason: str, data: bytes, now: float) -> None:
        """One bad frame is dropped, as in a browser. More bad ones than good end the guest."""
        self.events.append(events.BadFrame(now, reason, data))
        self._bad_frames += 2
        if self._bad_frames >= MAX_BAD_FRAMES:
            raise ProtocolError(f"the host keeps sending frames that cannot be read: {reason}")

    def _read_or_skip(self, port: int, payload: msgspec.Raw, now: float) -> None:
        rule, what = _RULES[port], _NAMES[port]
        try:
            parsed = messages.parse(payload, rule.kind, what)
        except UnknownShape as error:
            if port == HostPort.STAT:
                self._forget_stat(now)
            return self._skip(f"{what}s", str(error.__cause__), now)
        if self.stage >= rule.needs:
            return rule.handle(self, parsed, now)
        if self.stage == EntryStage.NEW:  # any engine begins with the configuration
            raise ProtocolError(f"the host sent a {what} out of order")
        return self._skip(f"{what}s", "one came before the guest was admitted", now)

    def _skip(self, what: str, detail: str, now: float) -> None:
        text = f"the host sends {what} that this vimp-tui does not understand; they are skipped"
        self.warn(sanitize(text), now, detail)

    def _set_id(self, id: str | None) -> None:
        if id != self.id:
            self.id = id
            self.stat = self.stat.seen_by(id)

    def _frame(self, data: bytes, now: float) -> None:
        if self.stage < EntryStage.LOADING:
            raise ProtocolError("the host sent a frame out of order")
        try:
            frame = read_header(data, now)
        except FrameError as error:
            return self.bad_frame(str(error), data, now)
        if self._bad_frames:
            self._bad_frames -= 1
        if self.frame is None or frame.seq > self.frame.seq:
            self.frame = frame
            if frame.player:
                self._set_id(str(frame.player.id))
        return self.events.append(frame)

    def _config(self, payload: msgspec.Raw, now: float) -> None:
        self._start(read_config(payload))
        self.session = None
        self.stage = EntryStage.CONFIGURED
        self.events.append(events.Configured(now, self.config))
        self.outbox.send(GuestPort.CONFIG_READY, None, now)

    def _form(self, form: Form, now: float) -> None:
        self.stage = EntryStage.FORM
        self.form = form
        self.events.append(events.FormOffered(now, form))

    def _form_result(self, refusals: list[Refusal] | None, now: float) -> None:
        if refusals:
            clean = [
                Refusal(sanitize(each.name, 40), sanitize(each.error, 80)) for each in refusals
            ]
            self.events.append(events.FormRefused(now, clean))
            return
        self.stage = EntryStage.LOADING
        self.name = str(self.outbox.answers.get("name", self.name))
        self.events.append(events.Admitted(now, self.outbox.answers))
        self.outbox.send(GuestPort.MODULES_READY, None, now)

    def _map(self, payload: msgspec.Raw, now: float) -> None:
        self.map = read_map(payload)
        bare = self.stage == EntryStage.ENTERED and not self.map.resume
        if self.stat.is_leaderboard or not self.stat.config.bodies:
            teams = [*self.map.respawns]
            only_team = teams[0] if len(teams) == 1 else None
            self.stat = msgspec.structs.replace(self.stat, only_team=only_team)
        self.events.append(events.MapLoaded(now, self.map, bare))
        if not self.map.resume:
            self.outbox.send(GuestPort.MAP_READY, None, now)

    def _first_shot(self, shot: _FirstShot, now: float) -> None:
        if self.map is None:
            raise ProtocolError("the host sent the first shot before a map")
        self.stage = EntryStage.ENTERED
        self.events.append(events.FirstShot(now, shot.rows))
        if not self.map.resume:
            self._held_before_resume.clear()
            self.outbox.send(GuestPort.FIRST_SHOT_READY, None, now)
        self.events.append(events.Entered(now))

    def _sound(self, name: str, now: float) -> None:
        self.events.append(events.Sound(now, sanitize(name, 40)))

    def _game_inform(self, inform: _Inform | None, now: float) -> None:
        if inform is None:
            return
        kind = _ANNOUNCEMENTS.get(inform.code, "other")
        params = tuple(sanitize(param, 80) for param in (inform.params or [])[:16])
        template = dict(enumerate(self.config.game_inform.texts)).get(inform.code, kind)
        self.events.append(events.Announced(now, kind, fill(template, params), params))

    def _tech_inform(self, inform: _Inform | None, now: float) -> None:
        if inform is None:
            return
        if reason := close_reasons.by_tech_code(inform.code):
            raise reason
        if inform.code != close_reasons.LOADING:
            self._skip("tech inform messages", f"code {inform.code}", now)
        elif self.stage >= EntryStage.LOADING:
            self.stage = EntryStage.LOADING
            self.events.append(events.Loading(now))

    def _misc(self, misc: _Misc, now: float) -> None:
        if misc.key == "localstorageNameReplace":
            self.name = sanitize(misc.value, 40)
            self.stat = self.stat.seen_by(self.id, self.name)

    def _ping(self, id: int, now: float) -> None:
        self.outbox.send(GuestPort.PONG, id, now)
        self.events.append(events.Pinged(now, id))

    def _clear(self, keys: list[str] | None, now: float) -> None:
        self.events.append(events.Cleared(now, keys))

    def _panel(self, items: list[str], now: float) -> None:
        changes = read_panel(items, self.config.modules.panel)
        self.panel = self.panel.updated(changes)
        self.events.append(events.PanelChanged(now, items, changes))

    def _stat(self, update: StatUpdate, now: float) -> None:
        if self._stat_missed and not update.full:
            return
        self._stat_missed = False
        self.stat = self.stat.updated(update)
        self.id = self.id or self._own_row()
        self.stat = self.stat.seen_by(self.id)
        self.events.append(events.StatChanged(now))

    def _forget_stat(self, now: float) -> None:
        """A table that has missed an update is wrong, so it stays empty until a whole one comes."""
        if not self._stat_missed:
            self._stat_missed = True
            self.stat = msgspec.structs.replace(self.stat, rows={}, heads={}, roster={})
            self.events.append(events.StatChanged(now))

    def _own_row(self) -> str | None:
        """A spectator is never told its id. A name that was taken gets `#1`, `#2`… added."""
        ours = [
            (len(row.name), row.name, id)
            for id, row in self.stat.participants.items()
            if row.name == self.name or row.name.rpartition("#")[0] == self.name
        ]
        return max(ours)[2] if ours else None

    def _accolades(self, accolades: Accolades, now: float) -> None:
        self.stat = msgspec.structs.replace(self.stat, accolades=accolades)
        self.events.append(events.StatChanged(now))

    def _chat(self, payload: Said | str, now: float) -> None:
        self.events.append(read_chat(payload, self.config.modules.chat.params, now))

    def _vote(self, payload: Question | list[str], now: float) -> None:
        if not isinstance(payload, Question):
            self._list(payload, now)
        elif (vote := self.votes.asked(payload, now)) is not None:
            self.show_vote(vote, now)
        else:
            self._skip("vote messages", f"the game has no template for {payload.name!r}", now)

    def _list(self, options: list[str], now: float) -> None:
        # The answer does not say which request it is for, and the host drops requests during a
        # map load, so their order cannot be trusted. The names in it can.
        teams = {*self.stat.config.bodies.values(), *(self.map.respawns if self.map else ())}
        are_teams = any(option in teams for option in options)
        if are_teams or self.outbox.open_requests:
            self.outbox.open_requests = max(self.outbox.open_requests - 1, 0)
            self.events.extend(self.votes.listed(options, are_teams, now))
        else:  # taken for maps, its words could be sent back, and a wrong map kills a host
            self._skip("vote messages", "a list that was not asked for", now)

    def _keyset(self, index: int, now: float) -> None:
        self.playing = index == 1
        self.events.append(events.KeysetChanged(now, self.playing))
        if not self.playing:
            self.outbox.held.clear()
        for action in self.outbox.held:  # a new actor holds no keys
            self.outbox.key(action, True, now)

    def _session(self, session: Session, now: float) -> None:
        self.session = session
        self._set_id(str(session.game_id) or self.id)
        held, self._held_before_resume = self._held_before_resume, []
        for action in held if self.playing else ():
            self.outbox.held[action] = None
            self.outbox.key(action, True, now)

    def _resume_result(self, result: _ResumeResult, now: float) -> None:
        if result.ok:
            self.stage = EntryStage.LOADING
            self.frame = None  # a new host's `seq` need not follow the old one's
            self.events.append(events.Resumed(now))
        else:
            self.session = None
            self.events.append(events.ResumeRefused(now, sanitize(result.reason, 40)))


class _Rule(NamedTuple):
    """The earliest stage at which a port's message may come, its type, and its handler."""

    needs: EntryStage
    kind: Any
    handle: Callable[[GuestProtocol, Any, float], None]


_Texts = Annotated[list[str], msgspec.Meta(max_length=1024)]
_Refusals = Annotated[list[Refusal], msgspec.Meta(max_length=64)]

_RULES: dict[int, _Rule] = {
    HostPort.CONFIG: _Rule(EntryStage.NEW, msgspec.Raw, GuestProtocol._config),
    HostPort.FORM: _Rule(EntryStage.CONFIGURED, Form, GuestProtocol._form),
    HostPort.FORM_RESULT: _Rule(EntryStage.FORM, _Refusals | None, GuestProtocol._form_result),
    HostPort.MAP: _Rule(EntryStage.LOADING, msgspec.Raw, GuestProtocol._map),
    HostPort.FIRST_SHOT: _Rule(EntryStage.LOADING, _FirstShot, GuestProtocol._first_shot),
    HostPort.SOUND: _Rule(EntryStage.FORM, str, GuestProtocol._sound),
    HostPort.GAME_INFORM: _Rule(EntryStage.FORM, _Inform | None, GuestProtocol._game_inform),
    HostPort.TECH_INFORM: _Rule(EntryStage.NEW, _Inform | None, GuestProtocol._tech_inform),
    HostPort.MISC: _Rule(EntryStage.NEW, _Misc, GuestProtocol._misc),
    HostPort.PING: _Rule(EntryStage.NEW, int, GuestProtocol._ping),
    HostPort.CLEAR: _Rule(EntryStage.FORM, _Texts | None, GuestProtocol._clear),
    HostPort.PANEL: _Rule(EntryStage.FORM, _Texts, GuestProtocol._panel),
    HostPort.STAT: _Rule(EntryStage.FORM, StatUpdate, GuestProtocol._stat),
    HostPort.CHAT: _Rule(EntryStage.FORM, Said | str, GuestProtocol._chat),
    HostPort.VOTE: _Rule(EntryStage.FORM, Question | Options, GuestProtocol._vote),
    HostPort.KEYSET: _Rule(EntryStage.FORM, int, GuestProtocol._keyset),
    HostPort.ACCOLADES: _Rule(EntryStage.FORM, Accolades, GuestProtocol._accolades),
    HostPort.SESSION: _Rule(EntryStage.LOADING, Session, GuestProtocol._session),
    HostPort.RESUME_RESULT: _Rule(EntryStage.LOADING, _ResumeResult, GuestProtocol._resume_result),
}
# A guest can play without these, so one that a newer engine has reshaped or moved is skipped.
_SKIPPABLE = frozenset(
    (
        *(HostPort.SOUND, HostPort.GAME_INFORM, HostPort.TECH_INFORM, HostPort.MISC),
        *(HostPort.PANEL, HostPort.STAT, HostPort.CHAT, HostPort.VOTE),
        *(HostPort.ACCOLADES, HostPort.SESSION),
    )
)
_NAMES: dict[int, str] = {
    port: f"{port.name.lower().replace('_', ' ')} message" for port in HostPort
}
