"""Holds the rules of a match: teams, rounds, spawns, kills and map changes."""

import itertools
import math
import random
from collections import Counter

from vimp_tui.practice.game import opponent
from vimp_tui.practice.game.arena import Arena
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.game.opponent import Opponent
from vimp_tui.practice.game.served_files import SETTINGS, PracticePackage
from vimp_tui.practice.host.player import SPECTATORS, MatchPlayer, Roster
from vimp_tui.protocol.close_reasons import LOADING
from vimp_tui.protocol.messages import HostPort
from vimp_tui.util.monotonic_time import monotonic

ROUND_WON, ROUND_STARTED = 0, 1
ROUND_KEYS = ["m1", "w1", "w1e", "p1"]


class Match:
    """A match is a series of rounds. It decides who has a tank, and when a round starts."""

    def __init__(self, package: PracticePackage, players: Roster) -> None:
        self.package = package
        self.options = package.options
        self.players = players
        self.rng = random.Random(self.options.seed)
        # Never reused, so that a late frame of one round cannot remove a pickup of the next.
        self._pickup_ids = itertools.count(1000)
        self.teams = [team for team in package.teams if team != SPECTATORS]
        self.opponent_count = self.options.opponents
        self.change_map(self.options.map)

    def update(self, now: float) -> None:
        for brain in self.brains:
            if brain.tank.health:
                brain.think(self.arena)
        if self.round_is_over(now):
            self.start_round()
        for player in self.players.values():
            if player.respawn_at and now >= player.respawn_at:
                self.spawn(player)

    def round_is_over(self, now: float) -> bool:
        return self.options.spectators and now >= self.round_ends

    def change_map(self, name: str) -> None:
        self.map_name = name
        self.map_ends = monotonic() + self.options.map_time
        self.wins: Counter[str] = Counter()
        self.losses: Counter[str] = Counter()
        guests = self.players.guests()
        for player in self.players.values():
            player.score = player.deaths = 0
        for player in guests:
            player.team = self.entry_team
            # One that has not asked for a map yet gets the new one when it does.
            if player.map_name:
                self.show_spectator_keys(player)
                player.send(HostPort.CLEAR)
                self.send_map(player)
        self.start_round()

    @property
    def entry_team(self) -> str:
        return SPECTATORS if self.options.spectators else self.teams[0]

    @property
    def map_data(self) -> dict[str, object]:
        return self.package.maps[self.map_name]

    def send_map(self, player: MatchPlayer) -> None:
        player.ready, player.map_name, player.respawn_at = False, self.map_name, None
        player.send(HostPort.TECH_INFORM, [LOADING])
        player.send(HostPort.MAP, self.map_data)

    def start_round(self) -> None:
        self.decided = False
        self.round_ends = monotonic() + self.options.round_time
        self.arena = Arena(
            self.map_data, self.rng, not self.options.spectators, self._on_hit, self._pickup_ids
        )
        self.brains: list[Opponent] = []
        self._spawned: Counter[str] = Counter()
        for player in self.players.ready():
            player.send(HostPort.CLEAR, ROUND_KEYS)
            if not self.spawn(player):
                self.show_spectator_keys(player)
            player.send(HostPort.SOUND, "roundStart")
            player.send(HostPort.GAME_INFORM, [ROUND_STARTED])
        self._spawn_opponents()

    def end_round(self, winner: str, loser: str) -> None:
        self.decided = True
        self.round_ends = monotonic() + self.options.round_pause
        self.wins[winner] += 1
        self.losses[loser] += 1
        for player in self.players.ready():
            player.send(HostPort.SOUND, "defeat" if player.team == loser else "victory")
            player.send(HostPort.GAME_INFORM, [ROUND_WON, [winner]])

    def change_team(self, player: MatchPlayer, team: str) -> None:
        """Unlike in the real games, a guest never waits for the next round to get its tank."""
        if team == player.team:
            player.send_system_chat("s:1", team)
            return
        alone = all(p is player or p.team == SPECTATORS for p in self.players.guests())
        player.team = team
        self.arena.remove(player.id)
        if alone:
            self.start_round()
        elif not self.spawn(player):
            self.show_spectator_keys(player)
        if team == SPECTATORS:
            player.send_system_chat("s:3")
        else:
            player.send_system_chat("s:2", team)

    def spawn(self, player: MatchPlayer) -> bool:
        if player.team == SPECTATORS:
            return False
        team = self.package.teams[player.team]
        if player.model:
            tank = Tank(player.id, team, SETTINGS["prediction"]["models"][player.model])
        else:
            tank = Tank(player.id, team, opponent.MODEL, opponent.DAMAGE)
        data = self.package.maps[self.map_name]
        points = data["respawns"][player.team]
        x, y, degrees = points[self._spawned[player.team] % len(points)]
        tank.place(x * data["scale"], y * data["scale"], math.radians(degrees))
        self._spawned[player.team] += 1
        self.arena.tanks[player.id] = tank
        if not player.model:
            self.brains = [*(brain for brain in self.brains if brain.tank.health), Opponent(tank)]
        player.respawn_at = None
        self.show_player_keys(player)
        return True

    def kill(self, victim: MatchPlayer, killer: MatchPlayer) -> None:
        self.arena.tanks[victim.id].health = 0
        self.arena.remove(victim.id, explode=True)
        victim.deaths += 1
        victim.watched = killer.id
        self.show_spectator_keys(victim)
        victim.send(HostPort.SOUND, "gameOver")
        if killer is not victim:
            killer.score += 1
            killer.send(HostPort.SOUND, "frag")
        self.players.send_system_chat("s:4", killer.name, victim.name)
        team = self.package.teams[victim.team]
        if not self.options.spectators:
            victim.respawn_at = monotonic() + self.options.round_pause
        elif not self.decided and all(tank.team != team for tank in self.arena.tanks.values()):
            self.end_round(next(team for team in self.teams if team != victim.team), victim.team)

    def show_spectator_keys(self, player: MatchPlayer) -> None:
        player.panel, player.camera_reset = {"t": self._seconds_left()}, True
        player.send(HostPort.PANEL, [f"t:{player.panel['t']}", "h", "w1", "p"])
        player.send(HostPort.KEYSET, 0)

    def show_player_keys(self, player: MatchPlayer) -> None:
        player.panel, player.camera_reset = {}, True
        self.update_panel(player)
        player.send(HostPort.KEYSET, 1)

    def update_panel(self, player: MatchPlayer) -> None:
        cells: dict[str, object] = {"t": self._seconds_left()}
        if tank := self.arena.tanks.get(player.id):
            cells |= {"h": tank.health, "w1": tank.ammo, "p": tank.pickups, "wa": "w1"}
        if cells != player.panel:
            changed = [f"{k}:{value}" for k, value in cells.items() if player.panel.get(k) != value]
            player.panel = cells
            player.send(HostPort.PANEL, changed)

    def _seconds_left(self) -> int:
        ends = self.round_ends if self.options.spectators else self.map_ends
        return max(0, math.ceil(ends - monotonic()))

    def _spawn_opponents(self) -> None:
        """They join the team with fewer guests."""
        sizes = Counter(player.team for player in self.players.guests())
        team = min(reversed(self.teams), key=lambda team: sizes[team])
        for player in self.players.opponents()[self.opponent_count :]:
            del self.players[player.id]
        for number in range(len(self.players.opponents()), self.opponent_count):
            self.players.add(f"Drone{number + 1}", team)
        for player in self.players.opponents():
            player.team = team
            self.spawn(player)

    def _on_hit(self, shooter: Tank, target: Tank) -> None:
        victim, killer = self.players.get(target.id), self.players.get(shooter.id)
        if victim and killer:
            victim.shake = "20:200"
            if not target.health:
                self.kill(victim, killer)
