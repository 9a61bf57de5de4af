"""What one guest is owed in time: the next round, its team, and an actor."""

from vimp_tui.checks.findings import RoomFindings
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.protocol import events

# The engine waits 5 s between rounds, and we see its clock only once a second.
RESTART_MS = 8000
PATIENCE_MS = 6000
# The stat row that names a team comes a frame or two after the round that the team change began.
STAT_LAG_MS = 500
MAX_TICK_MS = 1500


class RoundChecks:
    """Time here is the host's, in the frames that reached this guest, with stalls left out."""

    def __init__(self, witness: MessageLog, ledger: RoomFindings) -> None:
        self._witness = witness
        self._guest = guest = witness.guest
        self._ledger = ledger
        self._server_time: float | None = None
        self._waits: dict[str, float] = {}  # for a `round`, `team` or `spawn`: how long so far
        self._team: str | None = None
        self._spawned = False  # since the round began, or the guest was last off a team
        self._round_at = -float("inf")
        self._due = False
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
            self._ledger.add("roundLifecycle", message, self._witness)
        if self._overdue("team", self._is_left_out(), passed, PATIENCE_MS):
            message = f"{guest.name} asked for {guest.wanted_team} and is still in {guest.team}"
            self._ledger.add("botsPlaying", message, self._witness, value=guest.team)
        if self._overdue("spawn", self._is_owed_actor(), passed, PATIENCE_MS):
            why = "a round began" if self._due else "this game's players respawn at will"
            message = f"{guest.name} is on team {self._team!r} but never spawned, though {why}"
            self._ledger.add("playersSpawn", message, self._witness, value=self._team)

    def _overdue(self, what: str, waiting: bool, passed: float, limit: float) -> bool:
        """True once for each wait, as it passes the limit."""
        if not waiting:
            self._waits.pop(what, None)
            return False
        before = self._waits.get(what, 0)
        self._waits[what] = before + passed
        return before < limit <= before + passed

    def _is_left_out(self) -> bool:
        guest = self._guest
        on_the_bench = guest.team is not None and self._team is None and not guest.playing
        return on_the_bench and self._plays(guest.wanted_team)

    def _is_owed_actor(self) -> bool:
        """A late player waits for the next round, unless the dead of this game need not."""
        if self._team is None or self._spawned or self._guest.playing:
            return False
        steering = self._guest.profile.steering
        return self._due or bool(steering and steering.respawn)

    def _plays(self, team: str | None) -> bool:
        map = self._guest.map
        return map is not None and team in map.respawns

    def _announced(self, event: events.Announced) -> None:
        if event.kind == "round_start":
            self._waits.pop("round", None)
            self._round_at = event.at
            self._spawned = self._guest.playing
            self._due = self._team is not None
        elif event.kind != "other":
            self._ledger.checked["roundLifecycle"] += 1
            self._waits.setdefault("round", 0)
            for winner in event.params[:1] if event.kind == "winner" else ():
                if (
                    not self._plays(winner)
                    and winner not in self._guest.stat.config.bodies.values()
                ):
                    message = f"the round was won by {winner!r}, which is not a team"
                    self._ledger.add("roundLifecycle", message, self._witness, value=winner)

    def _keyset(self, event: events.KeysetChanged) -> None:
        if event.playing:
            self._ledger.checked["playersSpawn"] += 1
            self._spawned = True

    def _stat(self, event: events.StatChanged) -> None:
        team = self._guest.team
        team = team if self._plays(team) else None
        if team != self._team:
            self._team = team
            self._spawned = self._guest.playing
            self._due = event.at - self._round_at < STAT_LAG_MS

    def _cleared(self, event: events.Cleared) -> None:
        self._waits.pop("round", None)

    def _entered(self, event: events.Entered) -> None:
        """A guest that was loading a map or resuming may have missed a round's start."""
        self._waits.clear()
        self._round_at = -float("inf")
        self._due = False
