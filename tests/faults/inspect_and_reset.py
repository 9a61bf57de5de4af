"""Requests that only look, and the one that lifts all faults."""

from typing import Any

from tests.faults.registry import Scope, fault
from vimp_tui.practice.game.served_files import PracticePackage
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.host.player import MatchPlayer
from vimp_tui.practice.lobby import tokens


@fault
def state(scope: Scope) -> dict[str, Any]:
    """The first room, or the one asked for. `guests` and `opponents` are keyed by name."""
    room = scope.rooms[0]
    host = room.host
    return {
        "id": room.id,
        "status": room.status,
        "epoch": host.epoch,
        "seq": host.seq,
        "map": host.match.map_name,
        "rounds": scope.hooks.rounds[host.match],
        "guests": {player.name: _describe(host, player) for player in host.players.guests()},
        "opponents": {player.name: _describe(host, player) for player in host.players.opponents()},
        "pickups": [row[:2] for row in host.match.arena.pickups.values()],
        "members": [member.nick for member in room.members.values()],
        "links": len(host.connections),
        "signaling_sockets": len(scope.hooks.sessions),
        "withheld": sorted(scope.hooks.withheld),
    }


def _describe(host: MatchHost, player: MatchPlayer) -> dict[str, Any]:
    tank = host.match.arena.tanks.get(player.id)
    return {
        **{
            key: getattr(player, key) for key in ("id", "team", "model", "score", "deaths", "ready")
        },
        "connected": player.connection is not None,
        "tank": tank
        and {
            **dict(zip(("x", "y", "angle", "speed", "level"), tank.state, strict=False)),
            **{key: getattr(tank, key) for key in ("health", "ammo", "pickups", "input_seq")},
            "held": sorted(tank.controls.held),
            "aim": tank.controls.aim,
        },
    }


@fault
def received(scope: Scope) -> list[dict[str, Any]]:
    """The last messages from guests, oldest first, as `{guest, via, text, tick}`.

    `guest` is None until the form is accepted. `via` is meta, state, ws or signal. `tick` is the
    first step that an input acts on, counted from the tank's spawn.
    """
    entries = (entry for room in scope.rooms for entry in scope.hooks.received[room])
    return [entry for entry in entries if scope.covers(entry["guest"])]


@fault
def token(scope: Scope, nick: str, lifetime: float = tokens.LIFETIME) -> str:
    """A token for `require_token`; with a negative lifetime, an expired one."""
    return tokens.issue(nick, lifetime)


@fault
def behave(scope: Scope) -> None:
    """Lifts every lasting fault, and empties the log of received messages."""
    scope.hooks.clear()
    vars(scope.lobby.package).update(vars(PracticePackage(scope.lobby.options)))
