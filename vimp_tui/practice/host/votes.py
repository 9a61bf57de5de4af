"""Handles the guests' choice of a team, and their votes on the next map."""

from collections import Counter
from dataclasses import dataclass, field

from vimp_tui.practice.host.match import Match
from vimp_tui.practice.host.player import MatchPlayer
from vimp_tui.protocol.messages import HostPort
from vimp_tui.util.monotonic_time import monotonic

MAP_CHANGE_DELAY = 2


@dataclass
class Poll:
    """A poll is one open vote on the next map."""

    name: str
    maps: dict[str, str | None]  # the map that each answer stands for
    ends: float
    answers: dict[MatchPlayer, str] = field(default_factory=dict)


class MatchVotes:
    """This handles a match's vote messages: it changes teams, and opens and counts polls."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self.players = match.players
        self._poll: Poll | None = None
        self._next_map: tuple[str, float] | None = None

    def receive(self, player: MatchPlayer, payload: object) -> None:
        """Anything that was not offered is ignored."""
        package = self.match.package
        match payload:
            case "teams":
                player.send(HostPort.VOTE, list(package.teams))
            case "maps":
                player.send(HostPort.VOTE, self._other_maps())
            case ["teamChange", str(team)] if team in package.teams:
                self.match.change_team(player, team)
            case ["mapChange", str(name)] if name in package.maps:
                self._suggest(player, name)
            case [name, str(answer)] if self._poll and name == self._poll.name:
                if answer in self._poll.maps:
                    self._poll.answers[player] = answer
                    player.send_system_chat("v:2")

    def update(self, now: float) -> None:
        if self._next_map:
            name, due = self._next_map
            if now >= due:
                self._next_map = None
                self.match.change_map(name)
        elif self._poll:
            if now >= self._poll.ends:
                self._count(self._poll, now)
        elif now >= self.match.map_ends:
            maps = self._other_maps()
            self._open("mapChangeBySystem", {name: name for name in maps}, {"values": maps})

    def _other_maps(self) -> list[str]:
        return [name for name in self.match.package.maps if name != self.match.map_name]

    def _suggest(self, player: MatchPlayer, name: str) -> None:
        if self._poll or self._next_map:
            player.send_system_chat("v:3")
        elif len(self.players.guests()) == 1:
            self.match.change_map(name)
        else:
            player.send_system_chat("v:0")
            question = {"params": [player.name, name]}
            self._open("mapChangeByUser", {"No": None, "Yes": name}, question, player)

    def _open(
        self,
        name: str,
        maps: dict[str, str | None],
        question: dict[str, list[str]],
        proposer: MatchPlayer | None = None,
    ) -> None:
        self._poll = Poll(name, maps, monotonic() + self.match.options.vote_time)
        for player in self.players.ready():
            if player is proposer:
                self._poll.answers[player] = "Yes"
            else:
                player.send(HostPort.VOTE, {"name": name, **question})

    def _count(self, poll: Poll, now: float) -> None:
        self._poll = None
        counts = Counter(poll.answers.values())
        chosen = poll.maps[max(poll.maps, key=lambda answer: counts[answer])] if counts else None
        if chosen:
            self._next_map = chosen, now + MAP_CHANGE_DELAY
            self.players.send_system_chat("v:4")
            self.players.send_system_chat("m:1", chosen)
            return
        self.players.send_system_chat("v:5")
        if poll.name == "mapChangeBySystem":
            self.match.map_ends = now + self.match.options.map_time
            self.players.send_system_chat("m:0", self.match.map_name)
