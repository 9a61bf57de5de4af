"""Tracks whether each room had bots in it, and whether they had actors.

A room that nobody was in cannot be measured, so its silence must not count as a pass.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vimp_tui.swarm.result import BotResult

# A lone bot that leaves and comes back, or a stage that starts from none, needs a few seconds.
MAX_EMPTY_S = 5
MAX_EMPTY_SHARE = 1 / 3
# Bots are looked at once a second, so a share of less time than this means nothing.
MIN_JUDGED_S = 2.5
# The dead wait for the next round, so bots in a healthy fight have an actor about half the time.
MIN_ACTOR_SHARE = 0.1


@dataclass
class _RoomTimes:
    """The seconds that one room spent in each state. The last two are summed over its bots."""

    wanted: float = 0
    empty: float = 0
    empty_now: float = 0
    longest_empty: float = 0
    playing: float = 0
    with_actor: float = 0


class RoomOccupancy:
    """A record of how much of the time each room had the bots that the plan wanted there."""

    def __init__(self) -> None:
        self._rooms: defaultdict[str, _RoomTimes] = defaultdict(_RoomTimes)

    def add(self, seconds: float, wanted: Iterable[BotResult]) -> None:
        """Takes the state of the `wanted` bots as that of the last `seconds`."""
        occupied: dict[str, bool] = {}
        for bot in wanted:
            if not (bot.joins or bot.failures):
                continue  # still on its way in, which `join_ms` judges
            occupied[bot.room] = occupied.get(bot.room, False) or bot.is_in_room
            if bot.plays:
                room = self._rooms[bot.room]
                room.playing += seconds
                room.with_actor += seconds if bot.state == "playing" else 0
        for name, is_occupied in occupied.items():
            room = self._rooms[name]
            room.wanted += seconds
            if is_occupied:
                room.empty_now = 0
            else:
                room.empty += seconds
                room.empty_now += seconds
                room.longest_empty = max(room.longest_empty, room.empty_now)

    def missing_evidence(self) -> str | None:
        """Why the run says too little about some room, if it does."""
        judged = {name: room for name, room in self._rooms.items() if room.wanted >= MIN_JUDGED_S}
        for name, room in judged.items():
            if room.longest_empty > MAX_EMPTY_S or room.empty > room.wanted * MAX_EMPTY_SHARE:
                return (
                    f"{name} stood empty for {room.empty:.0f} of {room.wanted:.0f} s; "
                    "keep some bot in it for the whole run"
                )
        for name, room in judged.items():
            if room.with_actor < room.playing * MIN_ACTOR_SHARE:
                share = room.with_actor / room.playing
                return (
                    f"the bots in {name} had an actor for only {share:.0%} of their time; one that "
                    "joins late waits for the next round, so run for longer or with less churn"
                )
        return None
