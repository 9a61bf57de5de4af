"""Sorts a capture's events into stretches."""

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
# The causes with which guests end when their host goes away without a word.
HOST_LOST = "lost", "silent", "unreachable"
# A join or vote that the host has not answered with an actor by then did not bring one.
SPAWN_MS = 2000


@dataclass
class _Seat:
    """A guest while it is in one stretch."""

    segment: Segment
    track: Participant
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
    """`cut_at` is how many seconds were read, if the deadline or a limit came first."""

    def __init__(
        self,
        reader: CaptureReader,
        deadline: float = math.inf,
        progress: Callable[[float], object] = id,
    ) -> None:
        self.cut_at: float | None = None
        self._reader = reader
        self._segments: list[Segment] = []
        self._seats: dict[int, _Seat] = {}
        self._ours: set[str] = set()
        for count, (number, guest, event) in enumerate(read_events(reader, bodies=False)):
            self._take(number, guest, event)
            if count % 1024 < 1023:
                continue
            progress((event.at - reader.start) / max(reader.end - reader.start, 1))
            ops = sum(len(track.acts) for each in self._segments for track in each.tracks)
            if count > MAX_EVENTS or ops > MAX_OPS or time.thread_time() > deadline:
                self.cut_at = (event.at - reader.start) / 1000
                break
        self.segments = [each for each in self._segments if each.tracks]
        for segment in self.segments:
            segment.times = dict(sorted(segment.times.items()))
            segment.others -= self._ours
            for track in segment.tracks:
                _acknowledge(track)

    def _take(self, number: int, guest: Guest, event: events.Event) -> None:
        seat = self._seats.get(number)
        if isinstance(event, events.MapLoaded) and not event.bare:
            self._load(number, guest, event)
        elif isinstance(event, events.Closed) and self._segments:
            self._segments[-1].died |= event.cause in HOST_LOST
        if seat is None:
            return
        match event:
            case events.Frame():
                self._frame(seat, guest, event)
            case events.KeySent(action=name, down=down):
                _input(seat, guest, event, op="key", action="down" if down else "up", name=name)
            case events.AimSent():
                _input(seat, guest, event, op="aim", x=event.x, y=event.y, flags=event.flags)
            case events.ChatSent() if seat.entered:
                _act(seat, event.at, "chat", text=event.text)
            case events.VoteSent() if seat.entered:
                act = _act(seat, event.at, "vote", data=[event.name, event.option])
                if event.name == TEAM_VOTE:
                    seat.asked = act
            case events.Entered():
                seat.entered = True
            case events.KeysetChanged(playing=True):
                seat.lives += 1
                seat.spawning = True
            case events.PanelChanged() if (left := _seconds_left(guest, event)) is not None:
                seat.time_up = left <= 1
            case events.Announced():
                seat.decided = event.kind in ("winner", "game_over")
            case events.Cleared(keys=list()):
                seat.restarted, seat.timed = True, seat.time_up and not seat.decided
            case events.StatChanged():
                self._ours.add(guest.name)
                _note_players(seat.segment, guest)
            case events.HostChanged():
                seat.host_changed = True
            case events.Configured() | events.Closed() if not seat.host_changed:
                del self._seats[number]
                if getattr(event, "cause", None) not in HOST_LOST:
                    _act(seat, event.at, op="leave")

    def _load(self, number: int, guest: Guest, event: events.MapLoaded) -> None:
        seat, name = self._seats.get(number), map_name(event.map, self._reader.maps)
        newest = self._segments[-1] if self._segments else None
        stays = seat is not None and seat.segment is newest
        again = seat and not seat.host_changed and (event.map.resume or not seat.entered)
        if newest and stays and again and name == newest.map_name:
            return
        if newest is None or stays or name != newest.map_name:
            newest = Segment(self._reader.game, guest.config, event.map, name)
            self._segments.append(newest)
        model: Any = guest.submitted.get("model")
        track = Participant(f"p{len(newest.tracks) + 1}", guest.name, model)
        newest.tracks.append(track)
        seat = self._seats[number] = _Seat(newest, track)
        seat.asked = _act(seat, event.at, op="join")

    def _frame(self, seat: _Seat, guest: Guest, frame: events.Frame) -> None:
        segment, track = seat.segment, seat.track
        if seat.host_changed or not abs(frame.server_time) < 1e15:
            return
        segment.times[frame.seq] = frame.server_time
        if segment.offset is None or frame.server_time - frame.at > segment.offset:
            segment.offset = frame.server_time - frame.at
        segment.died = False  # whoever was lost, the host is still here
        if not seat.introduced:
            _introduce(seat, guest, frame)
        if frame.player:
            track.states.add(frame.seq, frame.player)
        # A spawn resets the camera, which makes its frame keep its place among the messages.
        if seat.spawning and frame.player and frame.reset:
            asked = seat.asked if seat.asked and frame.at - seat.asked.sent < SPAWN_MS else None
            track.spawns.append(ActorSpawn(frame.seq, asked))
            seat.spawning, seat.asked = False, None
        if seat.restarted and frame.reset:
            if not segment.rounds or frame.seq > segment.rounds[-1].seq:
                segment.rounds.append(RoundStart(frame.seq, seat.timed))
            seat.restarted = False


def _introduce(seat: _Seat, guest: Guest, frame: events.Frame) -> None:
    """By its first frame the host has told a guest its id and final name, and any old team."""
    seat.introduced = True
    track = seat.track
    track.name = guest.name
    track.game_id = int(guest.id) if guest.id and guest.id.isdecimal() else None
    if guest.team in seat.segment.map.respawns and all(act.kind != "vote" for act in track.acts):
        track.acts[0].op["team"] = guest.team
    if frame.player and not frame.reset:
        seat.segment.midway = True
        seat.spawning = False


def _act(seat: _Seat, at: float, op: str, **fields: Any) -> TimedOp:
    entry: Op = {"op": op, "who": seat.track.who, **fields}
    seat.track.acts.append(act := TimedOp(entry, at))
    return act


def _input(seat: _Seat, guest: Guest, event: events.KeySent | events.AimSent, **op: Any) -> None:
    act = _act(seat, event.at, **op)
    act.number, act.life = event.seq, seat.lives if guest.playing else 0


def _seconds_left(guest: Guest, event: events.PanelChanged) -> float | None:
    clocks = (each.name for each in guest.config.modules.panel.fields if each.type == "time")
    values = (event.changes.get(name) for name in clocks)
    return next((value for value in values if isinstance(value, int | float)), None)


def _note_players(segment: Segment, guest: Guest) -> None:
    if len(segment.others) < MAX_OTHERS + len(segment.tracks):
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


def _acknowledge(track: Participant) -> None:
    """Finds each input's first frame. One that no actor received is never acknowledged."""
    inputs = [act for act in track.acts if act.number]
    lives = {act.number: act.life for act in inputs}
    waiting = 0
    for seq, player in track.states.items():
        while waiting < len(inputs) and (act := inputs[waiting]).number <= player.input_seq:
            if act.life and act.life == lives.get(player.input_seq):
                act.seen = seq
            waiting += 1
