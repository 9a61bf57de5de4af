"""The host's main loop, which runs only while the room has guests."""

import asyncio

from vimp_tui.practice.game.motion import STEP
from vimp_tui.practice.game.served_files import SCHEMA, PracticePackage
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.practice.host.match import Match
from vimp_tui.practice.host.player import SPECTATORS, MatchPlayer, PlayerConnection, Roster
from vimp_tui.practice.host.scores import ScoreTables
from vimp_tui.practice.host.votes import MatchVotes
from vimp_tui.protocol.messages import HostPort
from vimp_tui.util.monotonic_time import monotonic, steady_time

KICK_IDLE, KICK_LATENCY, KICK_PINGS, ROOM_FULL = 3, 4, 5, 6
FRAME_RATE = 30
MOST_MISSED_PINGS = 5
MOST_LATENCY_MS = 1000
# As in the real engine, time lost beyond this is not made up for.
LONGEST_CATCH_UP = 0.1


class MatchHost:
    """The host steps one match, sends its frames, pings its guests and removes absent ones."""

    def __init__(self, package: PracticePackage, epoch: int = 1) -> None:
        self.package = package
        self.options = package.options
        self.frame_rate: float = FRAME_RATE
        self.epoch = epoch
        self.players = Roster()
        self.connections: set[PlayerConnection] = set()
        self.match = Match(package, self.players)
        self.scores = ScoreTables(self.match)
        self.votes = MatchVotes(self.match)
        self.seq = 0
        self.clock_skew_ms = 0
        self.frozen = False
        self._timer: asyncio.TimerHandle | None = None
        self._simulated_until = self._frame_due = self._ping_due = 0.0

    @property
    def full(self) -> bool:
        return len(self.players.guests()) >= self.options.size

    def server_time(self) -> int:
        return int(steady_time() * 1000) + self.clock_skew_ms

    def admit(self, name: str, model: str) -> MatchPlayer:
        if not self.players.guests():
            self.match.change_map(self.match.map_name)
        player = self.players.add(name, self.match.entry_team, model)
        player.acted_at = monotonic()
        self._wake()
        return player

    def remove(self, player: MatchPlayer) -> None:
        if self.players.get(player.id) is player:
            del self.players[player.id]
            self.match.arena.remove(player.id)
            self.players.send_system_chat("s:6", player.name)

    def freeze(self) -> None:
        self.frozen = True

    def thaw(self) -> None:
        self.frozen = False
        for player in self.players.guests():
            player.dropped_at = monotonic()
        self._wake()

    def advance(self) -> None:
        """Steps the world up to now.

        The loop wakes only to send a frame. Calling this before applying an input gives that
        input the same step as a loop that woke for every one.
        """
        now = monotonic()
        self._simulated_until = max(self._simulated_until, now - LONGEST_CATCH_UP)
        while not self.frozen and self._simulated_until + STEP <= now:
            self._simulated_until += STEP
            self.match.arena.step()

    def watch_next(self, player: MatchPlayer, offset: int) -> None:
        if ids := list(self.match.arena.tanks):
            index = ids.index(player.watched) + offset if player.watched in ids else 0
            player.watched, player.camera_reset = ids[index % len(ids)], True

    def _wake(self) -> None:
        if self._timer is None:
            self._simulated_until = self._frame_due = monotonic()
            self._schedule()

    def _schedule(self) -> None:
        now = monotonic()
        if now - self._frame_due > LONGEST_CATCH_UP:
            self._frame_due = now
        self._frame_due += 1 / self.frame_rate
        self._timer = asyncio.get_running_loop().call_later(self._frame_due - now, self._tick)

    def _tick(self) -> None:
        self._timer = None
        if self.frozen or not self.players.guests():
            return
        self._schedule()
        self.run_frame()

    def run_frame(self) -> None:
        """Steps the world, sends a frame, and does all else that is due."""
        now = monotonic()
        self.advance()
        self.match.arena.settle(min(1 / self.frame_rate, LONGEST_CATCH_UP))
        self._send_frames()
        self.scores.update()
        self.match.update(now)
        self.votes.update(now)
        for player in self.players.guests():
            self._drop_if_absent(player, now)
        if now >= self._ping_due:
            self._ping_due = now + self.options.ping_interval
            for player in self.players.guests():
                self._ping(player, now)

    def _send_frames(self) -> None:
        self.seq += 1
        server_time, tanks = self.server_time(), self.match.arena.tanks
        blocks, has_events = self.match.arena.take_blocks()
        body = write_body(blocks, SCHEMA)
        for player in self.players.ready():
            own = tanks.get(player.id)
            if not own and player.watched not in tanks:
                self.watch_next(player, 0)
            followed = own or (None if player.watched is None else tanks.get(player.watched))
            header = write_header(
                self.seq,
                server_time,
                followed.position if followed else (0, 0),
                player.camera_reset,
                player.shake,
                (own.id, own.input_seq, own.state) if own else None,
            )
            reliable = has_events or player.camera_reset or bool(player.shake)
            player.camera_reset, player.shake = False, ""
            player.send(HostPort.FRAME, header + body, reliable)
            self.match.update_panel(player)

    def _drop_if_absent(self, player: MatchPlayer, now: float) -> None:
        playing = player.ready and player.team != SPECTATORS
        if player.connection is None:
            if now - player.dropped_at >= self.options.hold_time:
                self.remove(player)
        elif playing and now - player.acted_at > self.options.idle_time:
            player.connection.kick(KICK_IDLE)

    def _ping(self, player: MatchPlayer, now: float) -> None:
        if player.connection is None:
            return
        if player.missed_pings >= MOST_MISSED_PINGS:
            player.connection.kick(KICK_PINGS)
        elif (player.latency or 0) > MOST_LATENCY_MS:
            player.connection.kick(KICK_LATENCY)
        else:
            player.ping_id += 1
            player.pinged_at = now
            player.missed_pings += 1
            player.send(HostPort.PING, player.ping_id, reliable=False)
