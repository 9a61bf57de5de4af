"""The values in which a shard reports a room's gameplay to the coordinator."""

from msgspec import Struct

from vimp_tui.swarm.gameplay_result import MapLayout


class Tally(Struct):
    """The sums over some lives of our bots. `damage` is how far the panel's first bar fell."""

    lives: int = 0
    kills: int = 0
    deaths: int = 0
    seconds: float = 0
    hits: int = 0
    damage: float = 0

    def merge(self, other: "Tally") -> None:
        self.lives += other.lives
        self.kills += other.kills
        self.deaths += other.deaths
        self.seconds += other.seconds
        self.hits += other.hits
        self.damage += other.damage


class Round(Struct, frozen=True):
    """A round that has ended.

    `inequality` says how the teams' players differed, and is empty if they did not. A `repeated`
    round went just like an earlier one, and so is no new evidence.
    """

    seconds: float
    winner: str | None
    inequality: str = ""
    repeated: bool = False


class Period(Struct):
    """What happened on one map of a room in one round, or in part of a long one.

    `spawns` goes by team and then by the spawn point's index. `presence`, in seconds, and `deaths`
    go by the cell of the heatmap. `emitted` has how often each metric was emitted, how often with a
    number, and the sum of those.
    """

    map: str
    round: Round | None = None
    kinds: dict[str, Tally] = {}
    spawns: dict[str, dict[int, Tally]] = {}
    presence: dict[int, float] = {}
    deaths: dict[int, int] = {}
    emitted: dict[str, tuple[int, int, float]] = {}

    def add_emitted(self, metric: str, value: float | None) -> None:
        count, numbers, total = self.emitted.get(metric, (0, 0, 0))
        if value is not None:
            numbers, total = numbers + 1, total + value
        self.emitted[metric] = count + 1, numbers, total


class GameplayReport(Struct):
    """The periods that have ended in a room since its last report, and the maps that are new."""

    game: str = ""
    periods: list[Period] = []
    layouts: dict[str, MapLayout] = {}
