"""The checks that a guest gets the next round, its team and an actor in time."""

from vimp_tui.checks.definitions import Check
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.protocol import events

# The engine waits 5 s between rounds, and we see its clock only once a second.
RESTART_MS = 8000
PATIENCE_MS = 6000
# The stat row that names a team comes a frame or two after the round that the team change began.
STAT_LAG_MS = 500
MAX_TICK_MS = 1500


class RoundChecks:
    """The checks on one guest's rounds and spawns.

    They count the host's time, from the frames that reached this guest, and leave stalls out.
    """

    def __init__(self, message_log: MessageLog, findings: RoomFindings) -> None:
        self._message_log = message_log
        self._guest = guest = message_log.guest
        self._findings = findings
        self._server_time: float | None = None
        self._waits: dict[str, float] = {}  # for a `round`, `team` or `spawn`: how long so far
        self._team: str | None = None
        self._spawned = False  # since the round began, or the guest was last off a team
        self._round_at = -float("inf")
        self._spawn_is_due = False  # whether a round has begun with the guest on a team
        guest.on(events.Announced, self._announced)
        guest.on(events.KeysetChanged, self._keyset)
        guest.on(events.StatChanged, self._stat)
        guest.on(events.Cleared, self._cleared)
        guest.on(events.Entered, self._entered)

    def tick(self) -> None:
        guest = self._guest
        if not guest.entered or not guest.frame:
            return
        before, self._server_time = self._server_time, guest.frame.server_time
        passed = min(max(self._server_time - (before or self._server_time), 0), MAX_TICK_MS)
        if self._overdue("round", "round" in self._waits, passed, RESTART_MS):
            message = f"no round began within {RESTART_MS // 1000} s of the last one's end"
            self._findings.add(Check.roundLifecycle, message, self._message_log)
        if self._overdue("team", self._is_waiting_for_team(), passed, PATIENCE_MS):
            message = f"{guest.name} asked for {guest.wanted_team} and is still in {guest.team}"
            self._findings.add(
                Check.botsPlaying,
                message,
                self._message_log,
                value=guest.team,
                cause="never got its team",
            )
        if self._overdue("spawn", self._is_waiting_for_actor(), passed, PATIENCE_MS):
            why = "a round began" if self._spawn_is_due else "this game's players respawn at will"
            message = f"{guest.name} is on team {self._team!r} but never spawned, though {why}"
            self._findings.add(
                Check.playersSpawn,
                message,
                self._message_log,
                value=self._team,
                cause="never spawned",
            )

    def _overdue(self, what: str, waiting: bool, passed: float, limit: float) -> bool:
        """True once for each wait, as it passes the limit."""
        if not waiting:
            self._waits.pop(what, None)
            return False
        before = self._waits.get(what, 0)
        self._waits[what] = before + passed
        return before < limit <= before + passed

    def _is_waiting_for_team(self) -> bool:
        guest = self._guest
        is_spectator = guest.team is not None and self._team is None and not guest.playing
        return is_spectator and self._is_playing_team(guest.wanted_team)

    def _is_waiting_for_actor(self) -> bool:
        """A late player waits for the next round, unless the dead of this game need not."""
        if self._team is None or self._spawned or self._guest.playing:
            return False
        steering = self._guest.profile.steering
        return self._spawn_is_due or bool(steering and steering.respawn)

    def _is_playing_team(self, team: str | None) -> bool:
        map = self._guest.map
        return map is not None and team in map.respawns

    def _announced(self, event: events.Announced) -> None:
        if event.kind == "round_start":
            self._waits.pop("round", None)
            self._round_at = event.at
            self._spawned = self._guest.playing
            self._spawn_is_due = self._team is not None
        elif event.kind != "other":
            self._findings.checked[Check.roundLifecycle] += 1
            self._waits.setdefault("round", 0)
            if event.kind == "winner" and event.params:
                self._check_winner(event.params[0])

    def _check_winner(self, winner: str) -> None:
        stat_teams = self._guest.stat.config.bodies.values()
        if not self._is_playing_team(winner) and winner not in stat_teams:
            message = f"the round was won by {winner!r}, which is not a team"
            self._findings.add(
                Check.roundLifecycle,
                message,
                self._message_log,
                value=winner,
                cause="the winner is not a team",
            )

    def _keyset(self, event: events.KeysetChanged) -> None:
        if event.playing:
            self._findings.checked[Check.playersSpawn] += 1
            self._spawned = True

    def _stat(self, event: events.StatChanged) -> None:
        team = self._guest.team
        team = team if self._is_playing_team(team) else None
        if team != self._team:
            self._team = team
            self._spawned = self._guest.playing
            self._spawn_is_due = event.at - self._round_at < STAT_LAG_MS

    def _cleared(self, event: events.Cleared) -> None:
        self._waits.pop("round", None)

    def _entered(self, event: events.Entered) -> None:
        """A guest that was loading a map or resuming may have missed a round's start."""
        self._waits.clear()
        self._round_at = -float("inf")
        self._spawn_is_due = False
