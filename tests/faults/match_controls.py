"""Requests that steer a healthy match: they chat, move or kill a tank, and end rounds or maps."""

from tests.faults.registry import Scope, fault
from vimp_tui.practice.options import MapName
from vimp_tui.protocol.messages import HostPort


@fault
def say(scope: Scope, text: str, name: str = "Host", colour: str | None = None) -> None:
    """Sends a chat line, uncut and unchecked."""
    for connection in scope.connections():
        connection.send(HostPort.CHAT, [text, name, 1, *([colour] if colour else [])])


@fault
def place(scope: Scope, x: float, y: float, angle: float = 0, level: int = 0) -> None:
    """Moves a tank. `guest` may name an opponent."""
    for host, tank in scope.tanks():
        tank.place(x, y, angle, level)
        host.players[tank.id].camera_reset = True


@fault
def kill(scope: Scope) -> None:
    """Blows a tank up. `guest` may name an opponent."""
    for host, tank in scope.tanks():
        host.match.kill(host.players[tank.id], host.players[tank.id])


@fault
def new_round(scope: Scope) -> None:
    """Starts a round at once."""
    for host in scope.hosts:
        host.match.start_round()


@fault
def end_round(scope: Scope) -> None:
    """Declares the first team the winner; the next round follows after `round_pause`."""
    for host in scope.hosts:
        host.match.end_round(host.match.teams[0], host.match.teams[-1])


@fault
def change_map(scope: Scope, name: MapName) -> None:
    """Changes the map with no vote."""
    for host in scope.hosts:
        host.match.change_map(name)
