"""A room whose host is the test, with gameplay measured as in a swarm."""

import json

import msgspec

from tests.checks.fake_room import TEAMS, FakeRoom, guest_without_view
from vimp_tui.protocol import frames
from vimp_tui.swarm.gameplay.maps import MapNames
from vimp_tui.swarm.gameplay.periods import GameplayReport
from vimp_tui.swarm.gameplay.room import RoomGameplay
from vimp_tui.swarm.gameplay.totals import GameplayTotals
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples

MAP = {
    "map": [[0] * 48] * 48,
    "step": 10,
    "respawns": {"team1": [[55, 55, 0], [55, 205, 0]], "team2": [[405, 55, 0], [405, 205, 0]]},
}


def built(room_gameplay, now):
    """The result, after a trip through the encoding that a worker uses."""
    sent = msgspec.msgpack.encode(room_gameplay.collect(now, final=True))
    totals = GameplayTotals()
    totals.add("here", msgspec.msgpack.decode(sent, type=GameplayReport))
    return totals.build()


class ScriptedRoom:
    def __init__(self):
        self.samples = RoomSamples()
        self.gameplay = RoomGameplay("game", MapNames(only="arena"), self.samples)
        self.config = FakeRoom().config
        self.now = self.seq = 0
        self.guests, self.teams, self.places, self.lives = [], {}, {}, {}

    def join(self, name, team, kind="hunter"):
        guest = guest_without_view("practice", name, lambda: self.now)
        self.lives[guest] = self.gameplay.watch(guest, kind)
        self.guests.append(guest)
        self.teams[guest] = team
        for port, payload in (0, self.config), (1, {"params": []}), (2, None), (3, MAP), (4, [{}]):
            self.send(port, payload, guest)
        rows = [[str(id), TEAMS[self.teams[g]], [g.name]] for id, g in enumerate(self.guests)]
        self.send(14, [rows, [], True])
        return guest

    def send(self, port, payload, *guests):
        for guest in guests or self.guests:
            guest.receive(json.dumps([port, payload]))

    def start_round(self):
        taken = dict.fromkeys(MAP["respawns"], 0)
        for guest in self.guests:
            team = self.teams[guest]
            self.places[guest] = MAP["respawns"][team][taken[team]][:2]
            taken[team] += 1
            for port, payload in (11, ["m1"]), (13, ["h:100"]), (17, 1), (7, [1]):
                self.send(port, payload, guest)

    def kill(self, killer, victim):
        del self.places[victim]
        self.send(13, ["h"], victim)
        self.send(17, 0, victim)
        self.send(15, f"s:4:{killer.name},{victim.name}")

    def play(self, seconds):
        for _ in range(round(seconds * 10)):
            self.now += 100
            self.seq += 1
            for id, guest in enumerate(self.guests):
                place = self.places.get(guest)
                flags = frames.CAMERA | frames.PLAYER if place else 0
                data = frames.HEAD.pack(5, 5, self.seq, self.now, flags)
                if place:
                    data += frames.POINT.pack(*place)
                    data += frames.PLAYER_BLOCK.pack(id, 0, *place, *[0] * 6, 0)
                guest.receive(data)

    def duel(self, winner, loser, seconds=3):
        self.start_round()
        self.play(seconds)
        self.kill(winner, loser)
        self.send(7, [0, [self.teams[winner]]])
        self.play(1)

    def result(self):
        for guest in self.guests:
            guest.end()
        assert all(guest.error is None for guest in self.guests)
        return built(self.gameplay, self.now)
