"""Sends guests the score tables, or in leaderboard mode the leaderboard."""

from typing import Any

from vimp_tui.practice.host.match import Match
from vimp_tui.practice.host.player import SPECTATORS, MatchPlayer
from vimp_tui.protocol.messages import HostPort

BOARD_SIZE = 10


class ScoreTables:
    """These are the match's score tables, whose changes are sent to the guests.

    Changes are found by comparing tables, so the rules need not report them.
    """

    def __init__(self, match: Match) -> None:
        self.match = match
        self.version = 0
        self._rows: dict[tuple[str, int], list[Any]] = {}
        self._heads: dict[int, list[Any]] = {}
        self._accolades: dict[str, Any] = {}

    def send_table(self, player: MatchPlayer) -> None:
        self.update()
        rows = [[*key, cells] for key, cells in self._rows.items()]
        player.send(HostPort.STAT, [rows, list(self._heads.items()), True])
        player.stat_version = self.version

    def catch_up(self, player: MatchPlayer) -> None:
        """Sends what a guest has missed while it was loading."""
        self.update()
        if self.match.options.leaderboard:
            player.send(HostPort.ACCOLADES, self._accolades)
        elif player.stat_version != self.version:
            self.send_table(player)

    def update(self) -> None:
        rows, heads = self._current_rows(), self._current_heads()
        if rows == self._rows and heads == self._heads:
            return
        changes = [
            [[*key, None] for key in self._rows if key not in rows]
            + [[*key, cells] for key, cells in rows.items() if self._rows.get(key) != cells],
            [[team, cells] for team, cells in heads.items() if self._heads.get(team) != cells],
        ]
        self._rows, self._heads = rows, heads
        self.version += 1
        if not self.match.options.leaderboard:
            self._broadcast(HostPort.STAT, changes)
        elif (accolades := self._current_accolades()) != self._accolades:
            self._accolades = accolades
            self._broadcast(HostPort.ACCOLADES, accolades)

    def _broadcast(self, port: HostPort, payload: Any) -> None:
        for player in self.match.players.ready():
            player.send(port, payload)

    def _current_rows(self) -> dict[tuple[str, int], list[Any]]:
        teams = self.match.package.teams
        return {(str(p.id), teams[p.team]): self._cells(p) for p in self.match.players.values()}

    def _cells(self, player: MatchPlayer) -> list[Any]:
        alive = player.team == SPECTATORS or player.id in self.match.arena.tanks
        latency = player.latency and round(player.latency) if player.model else "BOT"
        return [player.name, "" if alive else "dead", player.score, player.deaths, latency]

    def _current_heads(self) -> dict[int, list[Any]]:
        match = self.match
        sizes = [player.team for player in match.players.values()]
        return {
            number: [sizes.count(team), "", match.wins[team], match.losses[team]]
            for team, number in match.package.teams.items()
        }

    def _current_accolades(self) -> dict[str, Any]:
        """The real boards are global. These rank the room, and only those who have scored."""
        players = self.match.players
        ranked = sorted((p for p in players.values() if p.score), key=lambda p: -p.score)
        places = {player: place for place, player in enumerate(ranked, 1)}
        board = [{"place": places[p], "nick": p.name, "score": p.score} for p in ranked]
        guests = {str(player.id): player for player in players.guests()}
        return {
            "places": {key: {"daily": places.get(p), "monthly": None} for key, p in guests.items()},
            "boards": {"day": board[:BOARD_SIZE], "month": []},
            "self": {
                key: {"day": {"place": places.get(p), "score": p.score}}
                for key, p in guests.items()
            },
        }
