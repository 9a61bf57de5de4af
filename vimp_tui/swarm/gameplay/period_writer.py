"""`PeriodWriter`, in which all the bots of a room note what happens to them."""

from vimp_tui.swarm.gameplay.periods import GameplayReport, Period, Round, Tally
from vimp_tui.swarm.gameplay_result import MapLayout

# A game with no rounds, or with long ones, is cut into periods of this length.
PERIOD_MS = 15_000
MAX_MAPS = 64


class PeriodWriter:
    """The open periods of a room. There are two while its bots change to another map."""

    def __init__(self, game: str) -> None:
        self._report = GameplayReport(game)
        self._open: dict[str, Period] = {}  # by map
        self._opened_at: float | None = None
        self._maps: set[str] = set()

    def knows(self, map: str) -> bool:
        return map in self._maps

    @property
    def is_full(self) -> bool:
        return len(self._maps) >= MAX_MAPS

    def add_map(self, name: str, layout: MapLayout) -> None:
        self._maps.add(name)
        self._report.layouts[name] = layout

    def period(self, map: str) -> Period:
        if map not in self._open:
            self._open[map] = Period(map)
        return self._open[map]

    def add_tally(self, map: str, kind: str, spawn: tuple[str, int] | None, tally: Tally) -> None:
        period = self.period(map)
        period.kinds.setdefault(kind, Tally()).merge(tally)
        if spawn:
            team, index = spawn
            period.spawns.setdefault(team, {}).setdefault(index, Tally()).merge(tally)

    def add_round(self, map: str, round: Round) -> None:
        self.period(map).round = round

    def close_periods(self) -> None:
        self._report.periods += self._open.values()
        self._open, self._opened_at = {}, None

    def take(self, now: float) -> GameplayReport:
        if self._opened_at is None:
            self._opened_at = now
        elif now - self._opened_at >= PERIOD_MS:
            self.close_periods()
        report, self._report = self._report, GameplayReport(self._report.game)
        return report
