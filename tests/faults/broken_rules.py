"""Faults in the match's rules: rounds, spawns, actors, the room's size and the panel."""

from tests.faults.match_controls import end_round
from tests.faults.registry import Scope, fault
from vimp_tui.practice.game import opponent
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.host.match import Match
from vimp_tui.protocol.messages import HostPort

# Above any id that a player can get.
LEAKED_ID = 250


@fault
def never_restart(scope: Scope) -> None:
    """Ends the round, and starts no other. Ask once the guests play."""
    for host in scope.hosts:
        scope.replace(host.match, "round_is_over", lambda now: False)
    end_round(scope)


@fault
def never_spawn(scope: Scope) -> None:
    """Lets guests join a team, but gives them no tank. Ask before they pick one."""

    def spawn_others(spawn, match, player):
        benched = scope.covers(player.name) and any(host.match is match for host in scope.hosts)
        return not benched and spawn(match, player)

    scope.wrap(Match, "spawn", spawn_others)


@fault
def leak_actor(scope: Scope) -> None:
    """Adds a tank with no player and no stat row, until the round ends. Ask once guests play."""
    for host in scope.hosts:
        tank = Tank(LEAKED_ID, 1, opponent.MODEL)
        tank.place(40, 40, 0)
        host.match.arena.tanks[tank.id] = tank


@fault
def overfill(scope: Scope) -> None:
    """Admits guests beyond the size that the lobby lists."""
    is_full = MatchHost.full.fget
    scope.replace(MatchHost, "full", property(lambda h: h not in scope.hosts and is_full(h)))


@fault
def unknown_panel_key(scope: Scope) -> None:
    """Adds the key `zz` to every panel message."""
    scope.on_send(HostPort.PANEL, lambda _, cells: [*cells, "zz:1"])
