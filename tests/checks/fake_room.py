"""Guests with no core and no link, on a made-up clock, so that minutes take milliseconds."""

import json

from vimp_tui.checks import Checks
from vimp_tui.guest.guest import Guest
from vimp_tui.practice.game.served_files import SCHEMA, SETTINGS
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.protocol import events
from vimp_tui.world.infer import complete
from vimp_tui.world.loaded_game import Game

TEAMS = {"team1": 1, "team2": 2, "spectators": 3}
MAP = {
    "map": [[0, 0], [0, 0]],
    "step": 16,
    "scale": 1,
    "respawns": {"team1": [[0, 0, 0]], "team2": [[9, 9, 0]]},
}
TANK = [1, 2, 0, 0, 0, 0, 0, 1, 100]


class NoView:
    """A view that only knows the profile."""

    core = None

    def __init__(self, game):
        self.profile = game.profile

    def apply(self, event):
        if isinstance(event, events.Configured):
            self.profile = complete(self.profile, event.config)

    def close(self):
        pass


def guest_without_view(game_id, name, clock):
    game = Game({"id": game_id}, b"")
    return Guest(game, name, view=NoView(game), clock=clock, passive=True)


def failures(results):
    return {result.name: result for result in results if result.status == "fail"}


class FakeRoom:
    """A room whose host is the test itself."""

    def __init__(self, size=None, stat_mode=None, map=MAP, **options):
        self.checks = Checks(**options)
        self.room = self.checks.room("here", size)
        self.map = map
        self.now = self.seq = 0
        self.guests = []
        self.guest_checks = {}
        self.body = {}
        self._ids = 0
        self.config = json.loads(json.dumps(SETTINGS))
        bodies = {number: name for name, number in TEAMS.items()}
        self.config["modules"]["stat"]["params"] |= {"bodies": bodies, "mode": stat_mode}

    def arrive(self, name):
        guest = guest_without_view("unknown", name, lambda: self.now)
        self.guest_checks[name] = self.room.watch(guest)
        return guest

    def enter(self, name, shot=None):
        guest = self.arrive(name)
        self.guests.append(guest)
        entry = (0, self.config), (1, {"params": []}), (2, None), (3, self.map), (4, [shot or {}])
        for port, payload in entry:
            self.send(port, payload, guest)
        self.send(14, [[[str(self._ids), TEAMS["spectators"], [name]]], []])
        self._ids += 1
        assert guest.entered, guest.closed
        return guest

    def send(self, port, payload, *guests):
        for guest in guests or self.guests:
            guest.receive(json.dumps([port, payload]))

    def move(self, guest, team):
        self.send(14, [[[guest.id, TEAMS[team], [guest.name]]], []])

    def frame(self):
        return write_header(self.seq, self.now, (0, 0)) + write_body(self.body, SCHEMA)

    def play(self, seconds, to=None):
        for _ in range(seconds):
            for _ in range(30):
                self.now += 1000 / 30
                self.seq += 1
                for guest in self.guests if to is None else to:
                    guest.receive(self.frame())
            self.checks.tick()

    def stall(self, seconds):
        for _ in range(seconds):
            self.now += 1000
            self.checks.tick()

    def result(self, name):
        return next(result for result in self.checks.results() if result.name == name)

    @property
    def failures(self):
        return failures(self.checks.results())
