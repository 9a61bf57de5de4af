"""Works out who killed whom, and when the guest itself died, from what any game sends."""

import math
from collections import deque
from typing import NamedTuple

from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.stat import Stat

KILL_CODE = "s:4"
MAX_KEPT = 16
# The messages about one step of the host come within this time of each other.
TOGETHER_MS = 60


class Player(NamedTuple):
    """A player's name, and their team's number, which is 0 in a game with no opposing teams."""

    name: str
    team: int = 0


class Kill(NamedTuple):
    """One kill. The `victim` is None where the game does not tell who it was."""

    at: float
    killer: Player
    victim: Player | None


class KillTracker:
    """The recent kills that one guest has learned of, and the time of its own death.

    A game whose deaths the engine manages reports each kill in the chat. In another game, a kill
    is a rise in the stat table's `kills` column, and its victim is the actor that just vanished.
    """

    def __init__(self, guest: Guest) -> None:
        self.recent: deque[Kill] = deque(maxlen=MAX_KEPT)
        self.died_at: float | None = None  # None again once the guest has a new actor
        self._guest = guest
        self._stat = guest.stat
        self._is_reported = False
        self._was_alive = False

    @property
    def killer(self) -> Player | None:
        """Who killed the guest, if that is known and was somebody else."""
        name, died_at = self._guest.name, math.inf if self.died_at is None else self.died_at
        for kill in reversed(self.recent):
            if kill.victim and kill.victim.name == name and kill.at >= died_at - TOGETHER_MS:
                return None if kill.killer.name == name else kill.killer
        return None

    def take(self, event: events.Event) -> list[Kill]:
        """Gives the kills that the event tells of."""
        kills: list[Kill] = []
        if isinstance(event, events.Frame):
            self._frame(event)
        elif isinstance(event, events.ChatLine):
            kills = self._reported(event)
        elif isinstance(event, events.StatChanged):
            kills = self._counted(event.at)
        elif isinstance(event, events.Loading | events.Interrupted):
            self.died_at, self._was_alive = None, False
        elif isinstance(event, events.KeysetChanged):
            self._was_alive = False
            if event.playing:
                self.died_at = None
        self.recent.extend(kills)
        return kills

    def _frame(self, frame: events.Frame) -> None:
        slot = self._guest.profile.state.alive
        if slot is None or frame is not self._guest.frame:
            return
        alive = bool(frame.player and frame.player.state[slot])
        if alive != self._was_alive:
            self.died_at, self._was_alive = None if alive else frame.at, alive

    def _reported(self, line: events.ChatLine) -> list[Kill]:
        if line.code != KILL_CODE or len(line.params) != 2:
            return []
        if not self._is_reported:  # the table has told of this kill a moment ago
            self._is_reported = True
            self.recent.clear()
        killer, victim = map(self._named, line.params)
        if victim.name == self._guest.name:
            self.died_at = line.at
        return [Kill(line.at, killer, victim)]

    def _counted(self, at: float) -> list[Kill]:
        before, stat = self._stat, self._guest.stat
        self._stat = stat
        if self.died_at is None and self._guest.id in _risen(before, stat, "deaths"):
            self.died_at = at
        if self._is_reported or not (killers := _risen(before, stat, "kills")):
            return []
        vanished, kills = self._vanished(at), []
        for killer in killers[:MAX_KEPT]:
            victims = [stat.rows[id].name for id in vanished - {killer} if id in stat.rows]
            victim = self._named(victims[0]) if len(victims) == 1 else None
            kills.append(Kill(at, self._named(stat.rows[killer].name), victim))
        return kills

    def _vanished(self, at: float) -> set[str]:
        """The actors that the picture, which runs a moment late, has and the newest frame lacks."""
        guest = self._guest
        shown, rows = guest.look(at), guest.view.rows()
        vanished = {actor.id for actor in shown.actors if actor.id not in rows.get(actor.key, {})}
        if guest.id and self.died_at is not None and at - self.died_at <= TOGETHER_MS:
            vanished.add(guest.id)
        return vanished

    def _named(self, name: str) -> Player:
        stat = self._guest.stat
        team = next((row.team for row in stat.rows.values() if row.name == name), 0)
        return Player(name, team if len(stat.config.heads) > 1 else 0)


def _risen(before: Stat, after: Stat, column: str) -> list[str]:
    """The ids of those whose number in a column has gone up."""
    if any(each.is_leaderboard or column not in each.config.columns for each in (before, after)):
        return []
    stayed = (id for id in after.rows if id in before.rows)
    return [id for id in stayed if after.value(id, column) > before.value(id, column)]
