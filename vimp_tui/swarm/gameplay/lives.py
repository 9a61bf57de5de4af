"""Follows one bot's lives: where each began, its kills, the hits that it took, and how it ended.

Only a bot's own messages are used, so nothing is counted twice, and no frame's body is read.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.swarm.gameplay.maps import MapNames, MapPlaces
from vimp_tui.swarm.gameplay.period_writer import PeriodWriter
from vimp_tui.swarm.gameplay.periods import Tally
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.world.infer import is_disc

SAMPLE_MS = 700
GOLDEN_RATIO = 1.618034  # its multiples spread evenly between whole numbers
# A map change takes a player's keys just as a death does, and says so only in the next message.
CONFIRM_DEATH_MS = 250
# A frame of the last life may overtake the message that begins the next one.
FIND_SPAWN_MS = 200
# Reading the world is costly, and a bot whose panel shows health is seldom dead.
LOOK_MS, LOOK_MS_WITH_HEALTH = 1000, 10_000
WORLD_LAG_MS = 300  # how far the world may be behind the newest frame
TEAM_CHANGE_MS = 2000
KILL_CODE = "s:4"
KILLS = "kills"  # the panel's cell or stat column of a game that does not announce its kills
MAX_NUMBER = 1e9  # in a host's panel or stat


@dataclass
class Life:
    """The time from a spawn until the actor dies or is taken away. Times are the guest's, in ms."""

    map: str
    spawn: tuple[str, int] | None
    began_at: float
    counted_until: float
    health: float | None
    seconds: float = 0
    round_is_over: bool = False
    was_in_world: bool = False
    died_at: float | None = None  # until the death is confirmed
    last_frame: events.Frame | None = None
    fired_at: float | None = None
    shots_hash: int = 0  # of the times between its shots


class LifeTracker:
    """The tracker of one guest's lives. `first_life` is its first since the round began."""

    def __init__(
        self, guest: Guest, kind: str, names: MapNames, writer: PeriodWriter, samples: RoomSamples
    ) -> None:
        self.guest, self.kind = guest, kind
        self.map: str | None = None
        self.first_life: Life | None = None
        self.last_hit = math.inf  # the damage of the last hit that it survived
        self.on_death: Callable[[Life], None] = lambda life: None
        self._names, self._writer, self._samples = names, writer, samples
        self._places: MapPlaces | None = None
        self._life: Life | None = None
        self._last_life: Life | None = None
        self._alive_slot: int | None = None  # of the player block, if it tells
        self._health_cell: str | None = None
        self._fire_key: str | None = None
        self._kills: _KillCounter | None = None
        self._due = self._look_due = 0.0
        self._has_actor_since: float | None = None
        self._changes_team_until = 0.0
        self._is_missing_from_world = False
        self._deaths_take_keys = False
        guest.on(events.Configured, self._configured)
        guest.on(events.MapLoaded, self._map_loaded)
        guest.on(events.Frame, self._frame)
        guest.on(events.KeysetChanged, self._keyset)
        guest.on(events.PanelChanged, self._panel)
        guest.on(events.ChatLine, self._chat)
        guest.on(events.KeySent, self._key)
        guest.on(events.VoteSent, self._vote)
        guest.on(events.Announced, self._announced)
        guest.on(events.Cleared, self._cleared)
        for kind_of_end in events.Interrupted, events.Resumed, events.Closed:
            guest.on(kind_of_end, lambda event: self._end_life(event.at))

    def look(self, now: float) -> None:
        """Finds the deaths of a game that shows them only in its world. Call it after a tick."""
        if now < self._look_due or self._deaths_take_keys or self._alive_slot is not None:
            return
        guest, life = self.guest, self._life
        steering = guest.profile.steering
        if not (steering and steering.respawn):  # with that key, a death may last only one tick
            every = LOOK_MS_WITH_HEALTH if life and life.health and life.was_in_world else LOOK_MS
            self._look_due = now - now % every + every  # the room's bots look at one world together
        if not life and not self._is_missing_from_world:
            return
        if guest.me(guest.look(now)):
            self._is_missing_from_world = False
            if life:
                life.was_in_world = True
        elif life and life.was_in_world:
            self._is_missing_from_world = True
            self._suspect_death(life, now)

    def emitted(self, metric: str, value: float | None) -> None:
        if self.map is not None:
            self._writer.period(self.map).add_emitted(metric, value)

    def _configured(self, event: events.Configured) -> None:
        self._end_life(event.at)
        bars = (each.name for each in event.config.modules.panel.fields if each.type == "bar")
        self._health_cell = next(bars, None)
        steering = self.guest.profile.steering
        self._fire_key = steering.fire if steering else None
        in_panel = KILLS in self.guest.panel.names
        in_stat = KILLS in self.guest.stat.config.columns and not self.guest.stat.is_leaderboard
        if in_stat and not in_panel and not self._kills:
            self.guest.on(events.StatChanged, self._stat)
        self._kills = _KillCounter() if in_panel or in_stat else None

    def _map_loaded(self, event: events.MapLoaded) -> None:
        self._places = places = MapPlaces(event.map)
        if event.bare:
            return
        name = self._names.name_of(event.map)
        if not self._writer.knows(name) and not self._writer.is_full:
            self._writer.add_map(name, places.layout(is_disc(self.guest.profile, event.map)))
        self.map = name if self._writer.knows(name) else None

    def _frame(self, frame: events.Frame) -> None:
        """Runs for each frame of each bot, so the usual case returns at once."""
        life, player = self._life, frame.player
        has_actor = player and (self._alive_slot is None or player.state[self._alive_slot])
        if life is None:
            if has_actor:
                self._begin_life(frame)
        elif life.died_at is not None:
            if frame.at - life.died_at >= CONFIRM_DEATH_MS:
                self._end_life(frame.at)
        elif has_actor:
            life.last_frame = frame
            if frame.at >= self._due:
                self._count_time(life, frame.at)
        elif player and life.last_frame and frame.seq > life.last_frame.seq:
            self._suspect_death(life, frame.at)
            self._end_life(frame.at)

    def _begin_life(self, frame: events.Frame) -> None:
        guest, places = self.guest, self._places
        self._alive_slot = guest.profile.state.alive
        if (
            not (guest.playing and guest.entered and places and self.map)
            or frame is not guest.frame
        ):
            return
        if self._is_missing_from_world or self._is_marked_dead(frame):
            return
        if self._has_actor_since is None:
            self._has_actor_since = frame.at
        place = self._place(frame)
        spawn = places.spawn_at(*place) if place else None
        if spawn is None and frame.at - self._has_actor_since < FIND_SPAWN_MS:
            return
        began, self._has_actor_since = self._has_actor_since, None
        health = self._health(guest.panel.get(self._health_cell or ""))
        life = self._life = self._last_life = Life(self.map, spawn, began, began, health)
        life.last_frame = frame
        self.first_life = self.first_life or life
        # Or a path that every life takes would be sampled at the same few places.
        self._due = began + SAMPLE_MS * (frame.seq * GOLDEN_RATIO % 1)
        self._add(life, Tally(lives=1))

    def _is_marked_dead(self, frame: events.Frame) -> bool:
        slot = self._alive_slot
        return frame.player is not None and slot is not None and not frame.player.state[slot]

    def _count_time(self, life: Life, now: float) -> None:
        self._due = now + SAMPLE_MS
        seconds, life.counted_until = (now - life.counted_until) / 1000, now
        if life.round_is_over or seconds <= 0:
            return
        life.seconds += seconds
        self._add(life, Tally(seconds=seconds))
        if (cell := self._cell(life)) is not None:
            presence = self._writer.period(life.map).presence
            presence[cell] = presence.get(cell, 0) + seconds

    def _suspect_death(self, life: Life, now: float) -> None:
        if life.died_at is None:
            life.died_at = now
            self.on_death(life)

    def _end_life(self, now: float) -> None:
        life, self._life, self._has_actor_since = self._life, None, None
        if life is None:
            return
        self._count_time(life, now if life.died_at is None else life.died_at)
        self._samples.values["alive_ms"].append(life.seconds * 1000)
        if life.died_at is None:
            return
        self._samples.counters["deaths"] += 1
        self._add(life, Tally(deaths=1))
        self._set_health(life, 0)
        if (cell := self._cell(life)) is not None:
            deaths = self._writer.period(life.map).deaths
            deaths[cell] = deaths.get(cell, 0) + 1

    def _keyset(self, event: events.KeysetChanged) -> None:
        self._is_missing_from_world = False
        if event.playing or event.at < self._changes_team_until:
            self._end_life(event.at)
        elif self._life:
            self._suspect_death(self._life, event.at)

    def _cleared(self, event: events.Cleared) -> None:
        life = self._life
        if life and (event.keys is None or self._is_missing_from_world):
            life.died_at = None  # the actor was taken away
        self._end_life(event.at)
        self.first_life = None

    def _key(self, event: events.KeySent) -> None:
        if event.action == self._fire_key and event.down and (life := self._life):
            since = 0 if life.fired_at is None else event.at - life.fired_at
            life.fired_at, life.shots_hash = event.at, hash((life.shots_hash, round(since)))

    def _vote(self, event: events.VoteSent) -> None:
        if self._life and event.name == TEAM_VOTE and event.option != self.guest.team:
            self._changes_team_until = event.at + TEAM_CHANGE_MS

    def _announced(self, event: events.Announced) -> None:
        if not (life := self._life) or event.kind not in ("winner", "game_over"):
            return
        if life.died_at is None:
            self._count_time(life, event.at)
            life.round_is_over = True
        else:
            self._end_life(event.at)  # which confirms the death, should a map change follow

    def _panel(self, event: events.PanelChanged) -> None:
        changes = event.changes
        health = self._health(changes.get(self._health_cell or ""))
        if health == 0:  # that hit is counted at the death, which the world may be about to show
            self._look_due = event.at + WORLD_LAG_MS
        elif self._life and health:
            self.last_hit = self._set_health(self._life, health) or self.last_hit
        if self._kills and isinstance(total := changes.get(KILLS), float):
            self._add_kills(self._kills.new_kills(total))

    def _stat(self, event: events.StatChanged) -> None:
        stat = self.guest.stat
        if self._kills and KILLS in stat.config.columns and not stat.is_leaderboard:
            self._add_kills(self._kills.new_kills(stat.value(self.guest.id or "", KILLS)))

    def _chat(self, line: events.ChatLine) -> None:
        if line.code != KILL_CODE or len(line.params) != 2:
            return
        killer, victim = line.params
        name = self.guest.name
        self._deaths_take_keys |= victim == name and not self.guest.playing
        if killer == name != victim and not self._kills:
            self._add_kills(1)

    def _add_kills(self, kills: int) -> None:
        if kills and self._last_life:  # the news may come after the killer's own death
            self._samples.counters["kills"] += kills
            self._add(self._last_life, Tally(kills=kills))

    def _set_health(self, life: Life, health: float) -> float:
        """Gives the damage, which is 0 unless the health has fallen."""
        damage, life.health = max((life.health or 0) - health, 0), health
        if damage:
            self._add(life, Tally(hits=1, damage=damage))
        return damage

    @staticmethod
    def _health(cell: object) -> float | None:
        return min(max(cell, 0), MAX_NUMBER) if isinstance(cell, float) else None

    def _add(self, life: Life, tally: Tally) -> None:
        self._writer.add_tally(life.map, self.kind, life.spawn, tally)

    def _place(self, frame: events.Frame) -> tuple[float, float] | None:
        slots = self.guest.profile.state
        if frame.player and slots.x is not None and slots.y is not None:
            return frame.player.state[slots.x], frame.player.state[slots.y]
        return frame.camera  # a player's camera is on its actor

    def _cell(self, life: Life) -> int | None:
        place = self._place(life.last_frame) if life.last_frame else None
        return self._places.cell_at(*place) if self._places and place else None


class _KillCounter:
    """A reader of a running total of kills, which a new round shows as 0 until the next kill."""

    MAX_AT_ONCE = 255

    def __init__(self) -> None:
        self._shown = self._total = 0.0

    def new_kills(self, shown: float) -> int:
        shown = min(max(shown, 0), MAX_NUMBER)
        before, self._shown = self._shown, shown
        if shown <= before:
            return 0
        if before == 0 and shown >= self._total > 1:
            before = self._total  # the game has kept its total through the round's start
        self._total = shown
        return int(min(shown - before, self.MAX_AT_ONCE))
