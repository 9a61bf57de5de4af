"""Counts a room's rounds, once however many of our bots hear them announced.

Each bot counts the rounds that it has seen begin. Only one that is as far as the room's own count
can begin or end a round, so the first to hear an announcement acts on it, and the others do not.
"""

from collections import deque
from functools import partial

from vimp_tui.protocol import events
from vimp_tui.swarm.gameplay.lives import Life, LifeTracker
from vimp_tui.swarm.gameplay.maps import MAX_NAME
from vimp_tui.swarm.gameplay.period_writer import PeriodWriter
from vimp_tui.swarm.gameplay.periods import Round
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.text import sanitize

# A round whose time runs out is not announced, and the engine allows none under 10 s. A shorter one
# with no announced end was restarted, as when the first players pick their teams.
SHORTEST_TIMED_OUT_MS = 9500
LATE_SPAWN_MS = 1000
REMEMBERED_ROUNDS = 256
# Two bots have fired at once if it was in one tick, and a death this soon after may be its result.
SAME_TICK_MS, SHOT_TO_DEATH_MS = 8, 250

NO_TEAM_WON = "the winner was none of the map's teams"
OTHER_PLAYERS = "there were players who are not our bots"
CHANGED_PLAYERS = "bots came or went in mid-round"
DEAD_HEAT = "bots fired at once, which the first to have joined wins"
UNEQUAL_SIZES = "the teams differed in size"
UNEQUAL_KINDS = "the teams had different kinds of bots"
UNEQUAL_ORDER = "the kinds of bots took their teams' spawn points in a different order"


class RoundCounter:
    """The counter of one room's rounds."""

    def __init__(self, writer: PeriodWriter, samples: RoomSamples) -> None:
        self._writer, self._samples = writer, samples
        self._number = 0
        self._numbers: dict[LifeTracker, int] = {}  # of the bots that are in the match
        self._began_at: float | None = None  # None between rounds, and if the start was missed
        self._lost_a_player = self._had_dead_heat = False
        self._outcomes: deque[int] = deque(maxlen=REMEMBERED_ROUNDS)

    def watch(self, bot: LifeTracker) -> None:
        guest = bot.guest
        bot.on_death = partial(self._died, bot)
        guest.on(events.Entered, partial(self._entered, bot))
        guest.on(events.Announced, partial(self._announced, bot))
        guest.on(events.Loading, partial(self._loading, bot))
        for kind in events.Interrupted, events.Resumed, events.Closed:
            guest.on(kind, partial(self._gone, bot))

    def _entered(self, bot: LifeTracker, event: events.Entered) -> None:
        self._numbers[bot] = self._number

    def _loading(self, bot: LifeTracker, event: events.Loading) -> None:
        if self._numbers.pop(bot, None) == self._number:
            self._began_at = None  # a map change has cut the round short

    def _gone(self, bot: LifeTracker, event: events.Event) -> None:
        if self._numbers.pop(bot, None) is not None and bot.first_life:
            self._lost_a_player = True
        if self._number not in self._numbers.values():
            self._began_at = None  # nobody is left who has seen the round begin

    def _died(self, bot: LifeTracker, life: Life) -> None:
        """Notes a death that the victim's own shot would have avenged, but for the host's order."""
        fired_at, died_at = life.fired_at, life.died_at
        if fired_at is None or died_at is None or died_at - fired_at > SHOT_TO_DEATH_MS:
            return
        for other in self._numbers:
            rival = other.first_life
            if rival and rival.fired_at is not None and other.guest.team != bot.guest.team:
                would_die = (rival.health or 0) <= min(life.health or 0, other.last_hit)
                self._had_dead_heat |= would_die and abs(rival.fired_at - fired_at) < SAME_TICK_MS

    def _announced(self, bot: LifeTracker, event: events.Announced) -> None:
        if bot not in self._numbers:
            return
        is_first_to_hear = self._numbers[bot] == self._number
        if event.kind == "round_start":
            self._numbers[bot] += 1
            if is_first_to_hear:
                self._begin(bot, event.at)
        elif event.kind in ("winner", "game_over") and is_first_to_hear:
            winner = event.params[0] if event.kind == "winner" and event.params else None
            self._end(bot, event.at, winner or None)

    def _begin(self, bot: LifeTracker, now: float) -> None:
        if self._began_at is not None and now - self._began_at >= SHORTEST_TIMED_OUT_MS:
            self._end(bot, now, None)
        self._writer.close_periods()
        self._number += 1
        self._began_at = now
        self._lost_a_player = self._had_dead_heat = False

    def _end(self, bot: LifeTracker, now: float, winner: str | None) -> None:
        began_at, self._began_at = self._began_at, None
        if began_at is None or bot.map is None:
            return
        ms = max(now - began_at, 0)
        self._samples.counters["rounds"] += 1
        self._samples.values["round_ms"].append(ms)
        outcome = self._outcome(bot.map, winner, ms)
        repeated = outcome in self._outcomes
        if not repeated:
            self._outcomes.append(outcome)
        inequality = self._inequality(bot, winner, began_at) if winner else ""
        self._writer.add_round(bot.map, Round(ms / 1000, winner, inequality, repeated))

    def _outcome(self, map: str, winner: str | None, ms: float) -> int:
        """A hash of how a round went, down to the bots' shots and where they were at its end."""
        frames = (bot.guest.frame for bot in self._numbers)
        places = sorted(f"{f.camera[0]:.0f} {f.camera[1]:.0f}" for f in frames if f and f.camera)
        shots = sorted(bot.first_life.shots_hash for bot in self._numbers if bot.first_life)
        return hash((map, winner, round(ms / 100), *places, *shots))

    def _inequality(self, witness: LifeTracker, winner: str, began_at: float) -> str:
        """What, besides the map, made the teams unequal in the round that has just ended."""
        if self._lost_a_player:
            return CHANGED_PLAYERS
        guest = witness.guest
        teams = guest.map.respawns if guest.map else {}
        if winner not in teams:
            return NO_TEAM_WON
        lineups: dict[str, list[tuple[int, str]]] = {team: [] for team in teams}
        ours = {bot.guest.id: bot for bot in self._numbers}
        changed = False
        for id, row in guest.stat.rows.items():
            if (team := guest.stat.team_of(row)) is None or team not in teams:
                continue
            if id not in ours:
                return OTHER_PLAYERS
            if life := ours[id].first_life:
                has_moved = life.spawn is not None and life.spawn[0] != sanitize(team, MAX_NAME)
                changed |= has_moved or life.began_at > began_at + LATE_SPAWN_MS
                lineups[team].append((life.spawn[1] if life.spawn else 0, ours[id].kind))
        orders = {tuple(kind for _, kind in sorted(lineup)) for lineup in lineups.values()}
        if changed:
            return CHANGED_PLAYERS
        if len({len(order) for order in orders}) > 1 or () in orders:
            return UNEQUAL_SIZES
        if len({tuple(sorted(order)) for order in orders}) > 1:
            return UNEQUAL_KINDS
        if len(orders) > 1:
            return UNEQUAL_ORDER
        return DEAD_HEAT if self._had_dead_heat else ""
