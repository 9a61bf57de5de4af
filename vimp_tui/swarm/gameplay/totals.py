"""Adds up the periods of all rooms, in memory that does not grow with the length of the run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from msgspec.structs import asdict, replace

from vimp_tui.swarm.gameplay.fairness import confidence_for, judge, win_shares
from vimp_tui.swarm.gameplay.figures import figures_of, sums_of
from vimp_tui.swarm.gameplay.maps import HEATMAP_SIDE, MAX_TEAMS
from vimp_tui.swarm.gameplay.periods import GameplayReport, Period, Tally
from vimp_tui.swarm.gameplay.statistics import Batches
from vimp_tui.swarm.gameplay_result import Gameplay, Lives, MapGameplay, MapLayout, SpawnPoint
from vimp_tui.swarm.metrics.definitions import EMITTED


class GameplayTotals:
    """The gameplay of a run so far, by game and map."""

    def __init__(self) -> None:
        self._maps: dict[tuple[str, str], _MapTotals] = {}

    def add(self, room: str, report: GameplayReport) -> None:
        for name, layout in report.layouts.items():
            self._maps.setdefault((report.game, name), _MapTotals(layout))
        for period in report.periods:
            if totals := self._maps.get((report.game, period.map)):
                totals.add(room, period)

    def build(self, counters: Iterable[str] = ()) -> Gameplay:
        """The run's `counters` include what bots could have emitted, even if they did not."""
        emitted = sorted(name for name in counters if name.startswith(EMITTED))
        played = {key: each for key, each in sorted(self._maps.items()) if each.rooms}
        confidence = confidence_for(
            [len(each.wins) for each in played.values() if any(each.wins.values())]
        )
        maps = [each.build(*key, confidence, emitted) for key, each in played.items()]
        wins: Counter[str] = Counter()
        kinds: defaultdict[str, Tally] = defaultdict(Tally)
        for each in played.values():
            wins.update(each.wins if each.rounds else {})
            for kind, tally in each.kinds.items():
                kinds[kind].merge(tally)
        return Gameplay(
            rounds=sum(each.rounds for each in maps),
            draws=sum(each.draws for each in maps),
            wins=dict(wins),
            kills=sum(tally.kills for tally in kinds.values()),
            deaths=sum(tally.deaths for tally in kinds.values()),
            confidence=round(confidence, 5),
            kinds=_by_kind(kinds),
            maps=maps,
        )


class _MapTotals:
    """The sums for one map, over all the rooms that played it."""

    def __init__(self, layout: MapLayout) -> None:
        self.layout = layout
        self.rooms: defaultdict[str, Batches] = defaultdict(Batches)
        self.rounds = 0
        self.wins = dict.fromkeys(layout.spawns, 0)
        self.kinds: defaultdict[str, Tally] = defaultdict(Tally)
        self._inequalities: Counter[str] = Counter()
        self._spawns: defaultdict[tuple[str, int], Tally] = defaultdict(Tally)
        self._presence = np.zeros(HEATMAP_SIDE**2)
        self._deaths = np.zeros(HEATMAP_SIDE**2, int)

    def add(self, room: str, period: Period) -> None:
        if round := period.round:
            self.rounds += 1
            if round.winner not in self.wins and len(self.wins) >= MAX_TEAMS:
                round = period.round = replace(round, winner=None)  # a host may name any winner
            if round.winner is not None:
                self.wins[round.winner] = self.wins.get(round.winner, 0) + 1
                self._inequalities.update([round.inequality] if round.inequality else [])
        self.rooms[room].add(sums_of(period))
        for kind, tally in period.kinds.items():
            self.kinds[kind].merge(tally)
        for team in period.spawns.keys() & self.layout.spawns:
            for index, tally in period.spawns[team].items():
                self._spawns[team, index].merge(tally)
        for cell, seconds in period.presence.items():
            self._presence[cell] += seconds
        for cell, deaths in period.deaths.items():
            self._deaths[cell] += deaths

    def build(self, game: str, name: str, confidence: float, emitted: list[str]) -> MapGameplay:
        rooms, teams = self.rooms.values(), [*self.wins]
        fairness, favors, reason = judge(
            rooms, [*self.layout.spawns], self._inequalities, confidence
        )
        return MapGameplay(
            name=name,
            game=game,
            rounds=self.rounds,
            draws=self.rounds - sum(self.wins.values()),
            wins=dict(self.wins) if self.rounds else {},
            win_shares=win_shares(rooms, teams, confidence),
            equal_win_shares=win_shares(rooms, teams, confidence, "equal"),
            fairness=fairness,
            favors=favors,
            reason=reason,
            kinds=_by_kind(self.kinds),
            spawn_points=[
                SpawnPoint(**asdict(_lives(tally)), team=team, index=index)
                for (team, index), tally in sorted(self._spawns.items())
            ],
            figures=figures_of(rooms, teams, sorted(self.kinds), emitted),
            layout=self.layout,
            presence=self._presence.round(1).reshape(HEATMAP_SIDE, -1).tolist(),
            death_places=self._deaths.reshape(HEATMAP_SIDE, -1).tolist(),
        )


def _lives(tally: Tally) -> Lives:
    mean = round(tally.seconds / max(tally.lives, 1), 2)
    return Lives(tally.lives, tally.kills, tally.deaths, mean)


def _by_kind(kinds: Mapping[str, Tally]) -> dict[str, Lives]:
    return {kind: _lives(tally) for kind, tally in sorted(kinds.items())}
