"""Splits a capture's events into segments, one for each map and host."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vimp_tui.capture.reader import CaptureReader
from vimp_tui.capture.replayer import read_events
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.maps import MapData
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.export.segment import ActorSpawn, Participant, RoundStart, Segment, TimedOp
from vimp_tui.scenario.format import Op

# These bound the memory: a frame is two events and takes 42 bytes, and an op about 1 KB.
MAX_EVENTS = 3_000_000
MAX_OPS = 250_000
MAX_OTHERS = 64
EVENTS_PER_CHECK = 1024  # of the limits and the deadline
# The causes with which guests end when their host goes away without a word.
HOST_LOST = "lost", "silent", "unreachable"
# A join or vote that the host has not answered with an actor by then did not bring one.
SPAWN_MS = 2000


@dataclass
class _Presence:
    """What is known of a guest while it is in one segment."""

    segment: Segment
    participant: Participant
    lives: int = 0
    entered: bool = False
    introduced: bool = False
    host_changed: bool = False
    asked: TimedOp | None = None  # its newest join or team vote
    spawning: bool = False
    time_up: bool = False  # the round's clock has run down
    decided: bool = False  # the round has a winner
    restarted: bool = False  # a round has begun, and its first frame is yet to come
    timed: bool = False  # and it began because the time was up


class CaptureSplitter:
    """A pass over a capture that makes its `segments`.

    `cut_at` is how many seconds were read, if the deadline or a limit came first.
    """

    def __init__(
        self,
        reader: CaptureReader,
        deadline: float = math.inf,
        progress: Callable[[float], object] = lambda _: None,
    ) -> None:
        self.cut_at: float | None = None
        self._reader = reader
        self._segments: list[Segment] = []
        self._presences: dict[int, _Presence] = {}
        self._ours: set[str] = set()
        for count, (number, guest, event) in enumerate(read_events(reader, bodies=False)):
            self._take(number, guest, event)
            if (count + 1) % EVENTS_PER_CHECK:
                continue
            progress((event.at - reader.start) / max(reader.end - reader.start, 1))
            ops = sum(
                len(participant.ops) for each in self._segments for participant in each.participants
            )
            if count > MAX_EVENTS or ops > MAX_OPS or time.thread_time() > deadline:
                self.cut_at = (event.at - reader.start) / 1000
                break
        self.segments = [each for each in self._segments if each.participants]
        for segment in self.segments:
            segment.times = dict(sorted(segment.times.items()))
            segment.others -= self._ours
            for participant in segment.participants:
                _acknowledge(participant)

    def _take(self, number: int, guest: Guest, event: events.Event) -> None:
        presence = self._presences.get(number)
        if isinstance(event, events.MapLoaded) and not event.bare:
            self._load(number, guest, event)
        elif isinstance(event, events.Closed) and self._segments:
            self._segments[-1].host_died |= event.cause in HOST_LOST
        if presence is None:
            return
        match event:
            case events.Frame():
                self._frame(presence, guest, event)
            case events.KeySent(action=name, down=down):
                _add_input(
                    presence, guest, event, kind="key", action="down" if down else "up", name=name
                )
            case events.AimSent():
                _add_input(
                    presence, guest, event, kind="aim", x=event.x, y=event.y, flags=event.flags
                )
            case events.ChatSent() if presence.entered:
                _add_op(presence, event.at, "chat", text=event.text)
            case events.VoteSent() if presence.entered:
                op = _add_op(presence, event.at, "vote", data=[event.name, event.option])
                if event.name == TEAM_VOTE:
                    presence.asked = op
            case events.Entered():
                presence.entered = True
            case events.KeysetChanged(playing=True):
                presence.lives += 1
                presence.spawning = True
            case events.PanelChanged() if (left := _seconds_left(guest, event)) is not None:
                presence.time_up = left <= 1
            case events.Announced():
                presence.decided = event.kind in ("winner", "game_over")
            case events.Cleared(keys=list()):
                presence.restarted, presence.timed = True, presence.time_up and not presence.decided
            case events.StatChanged():
                self._ours.add(guest.name)
                _note_players(presence.segment, guest)
            case events.HostChanged():
                presence.host_changed = True
            case events.Configured() | events.Closed() if not presence.host_changed:
                del self._presences[number]
                if getattr(event, "cause", None) not in HOST_LOST:
                    _add_op(presence, event.at, kind="leave")

    def _load(self, number: int, guest: Guest, event: events.MapLoaded) -> None:
        presence, name = self._presences.get(number), map_name(event.map, self._reader.maps)
        newest = self._segments[-1] if self._segments else None
        stays = presence is not None and presence.segment is newest
        again = (
            presence and not presence.host_changed and (event.map.resume or not presence.entered)
        )
        if newest and stays and again and name == newest.map_name:
            return
        if newest is None or stays or name != newest.map_name:
            newest = Segment(self._reader.game, guest.config, event.map, name)
            self._segments.append(newest)
        model: Any = guest.submitted.get("model")
        participant = Participant(f"p{len(newest.participants) + 1}", guest.name, model)
        newest.participants.append(participant)
        presence = self._presences[number] = _Presence(newest, participant)
        presence.asked = _add_op(presence, event.at, kind="join")

    def _frame(self, presence: _Presence, guest: Guest, frame: events.Frame) -> None:
        segment, participant = presence.segment, presence.participant
        if presence.host_changed or not abs(frame.server_time) < 1e15:
            return
        segment.times[frame.seq] = frame.server_time
        if segment.offset is None or frame.server_time - frame.at > segment.offset:
            segment.offset = frame.server_time - frame.at
        segment.host_died = False  # whoever was lost, the host is still here
        if not presence.introduced:
            _introduce(presence, guest, frame)
        if frame.player:
            participant.states.add(frame.seq, frame.player)
        # A spawn resets the camera, which makes its frame keep its place among the messages.
        if presence.spawning and frame.player and frame.reset:
            asked = (
                presence.asked
                if presence.asked and frame.at - presence.asked.sent_at < SPAWN_MS
                else None
            )
            participant.spawns.append(ActorSpawn(frame.seq, asked))
            presence.spawning, presence.asked = False, None
        if presence.restarted and frame.reset:
            if not segment.rounds or frame.seq > segment.rounds[-1].seq:
                segment.rounds.append(RoundStart(frame.seq, presence.timed))
            presence.restarted = False


def _introduce(presence: _Presence, guest: Guest, frame: events.Frame) -> None:
    """By its first frame the host has told a guest its id and final name, and any old team."""
    presence.introduced = True
    participant = presence.participant
    participant.name = guest.name
    participant.game_id = int(guest.id) if guest.id and guest.id.isdecimal() else None
    if guest.team in presence.segment.map.respawns and all(
        op.kind != "vote" for op in participant.ops
    ):
        participant.ops[0].fields["team"] = guest.team
    if frame.player and not frame.reset:
        presence.segment.midway = True
        presence.spawning = False


def _add_op(presence: _Presence, at: float, kind: str, **fields: Any) -> TimedOp:
    entry: Op = {"op": kind, "who": presence.participant.who, **fields}
    presence.participant.ops.append(op := TimedOp(entry, at))
    return op


def _add_input(
    presence: _Presence, guest: Guest, event: events.KeySent | events.AimSent, **fields: Any
) -> None:
    op = _add_op(presence, event.at, **fields)
    op.number, op.life = event.seq, presence.lives if guest.playing else 0


def _seconds_left(guest: Guest, event: events.PanelChanged) -> float | None:
    clocks = (each.name for each in guest.config.modules.panel.fields if each.type == "time")
    values = (event.changes.get(name) for name in clocks)
    return next((value for value in values if isinstance(value, int | float)), None)


def _note_players(segment: Segment, guest: Guest) -> None:
    if len(segment.others) < MAX_OTHERS + len(segment.participants):
        stat = guest.stat
        rows = stat.participants.values()
        playing = (row for row in rows if stat.team_of(row) in segment.map.respawns)
        segment.others.update(row.name for row in playing if row.name)


def map_name(data: MapData, served: dict[str, dict[str, Any]]) -> str | None:
    """MAP_DATA has no name. A game with one map may have resized it."""

    def matches(name: str) -> int:
        return sum(value == data.raw.get(key) for key, value in served[name].items())

    alike = [name for name in served if len(served) == 1 or served[name].get("map") == data.map]
    return max(alike, key=matches, default=None)


def _acknowledge(participant: Participant) -> None:
    """Finds each input's first frame. One that no actor received is never acknowledged."""
    inputs = [op for op in participant.ops if op.number]
    lives = {op.number: op.life for op in inputs}
    waiting = 0
    for seq, player in participant.states.items():
        while waiting < len(inputs) and (op := inputs[waiting]).number <= player.input_seq:
            if op.life and op.life == lives.get(player.input_seq):
                op.acked_by = seq
            waiting += 1
