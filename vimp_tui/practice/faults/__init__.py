"""What `PracticeRoom.misbehave` can ask for. Only the parent process can reach these.

Each function marked `@fault` is one request, under its own name and with its own arguments. All
also take `room`, an index, and `guest`, a name; without them they act on every room and guest.
A fault that lasts holds until `behave`.
"""

from vimp_tui.practice.faults import frames, inspect, links, lobby, match, served
from vimp_tui.practice.faults.table import run

__all__ = ["frames", "inspect", "links", "lobby", "match", "run", "served"]
