"""The `gameplay` of a run's result. Fields may be added, never changed."""

from typing import Literal

from msgspec import Struct

Fairness = Literal["unfair", "fair", "undecided", "not_judged"]


class Estimate(Struct, frozen=True):
    """A figure with its standard `error`, which has so many degrees of `freedom`.

    `count` is the number of things that it was computed from, such as rounds or deaths.
    """

    value: float
    error: float
    freedom: int
    count: int


class WinShare(Struct, frozen=True):
    """A team's wins, their `share` of the rounds that had a winner, and its confidence interval."""

    wins: int
    share: float
    low: float
    high: float


class Lives(Struct, frozen=True):
    """The lives of one kind of bot, or those that began at one spawn point."""

    lives: int
    kills: int
    deaths: int
    mean_seconds_alive: float


class SpawnPoint(Lives, frozen=True):
    """A spawn point that our bots used. `index` is its place in the team's list in the map."""

    team: str
    index: int


class MapLayout(Struct, frozen=True):
    """What a picture of a map needs, in world units. In the rows of `walls`, `#` is a wall."""

    width: float
    height: float
    disc: bool
    walls: list[str]
    spawns: dict[str, list[tuple[float, float]]]


class MapGameplay(Struct, kw_only=True):
    """The gameplay on one map, in all rooms. `presence` and `death_places` are grids over it."""

    name: str
    game: str
    rounds: int
    draws: int
    wins: dict[str, int]
    win_shares: dict[str, WinShare]
    equal_win_shares: dict[str, WinShare] = {}
    fairness: Fairness
    favors: str | None
    reason: str
    kinds: dict[str, Lives]
    spawn_points: list[SpawnPoint]
    figures: dict[str, Estimate]
    layout: MapLayout
    presence: list[list[float]]
    death_places: list[list[int]]


class Gameplay(Struct, kw_only=True):
    """The gameplay of a run. Kills and deaths are those of our bots."""

    rounds: int
    draws: int
    wins: dict[str, int]
    kills: int
    deaths: int
    confidence: float
    kinds: dict[str, Lives]
    maps: list[MapGameplay]
