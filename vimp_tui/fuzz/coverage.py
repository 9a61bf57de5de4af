"""What a game has that the search could reach, and what it has reached."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from vimp_tui.world.terrain import Terrain

COMMANDS, VOTES, KEYS, SNAPSHOT_KEYS, MAPS = "commands", "votes", "keys", "snapshot keys", "maps"
FUNCTIONS = "functions"
# A map is divided into this many parts each way.
PARTS = 8

_AREA = "parts of "


class Coverage(Struct):
    """The names that exist, and those that were reached, by subject."""

    existing: dict[str, set[str]] = {}
    reached: dict[str, set[str]] = {}

    def declare(self, subject: str, names: Iterable[str]) -> None:
        self.existing.setdefault(subject, set()).update(names)

    def reach(self, subject: str, name: str) -> None:
        self.reached.setdefault(subject, set()).add(name)

    def missing(self, subject: str) -> set[str]:
        return self.existing.get(subject, set()) - self.reached.get(subject, set())

    def subjects(self) -> list[str]:
        """Those that the game has, in the order of a report."""
        areas = sorted(each for each in self.existing if each.startswith(_AREA))
        order = COMMANDS, VOTES, KEYS, SNAPSHOT_KEYS, MAPS, *areas, FUNCTIONS
        return [each for each in order if self.existing.get(each)]

    def merge(self, other: "Coverage") -> None:
        for mine, theirs in (self.existing, other.existing), (self.reached, other.reached):
            for subject, names in theirs.items():
                mine.setdefault(subject, set()).update(names)


def area_of(map: str) -> str:
    """The subject for the parts of a map."""
    return _AREA + map


def part_at(terrain: Terrain, x: float, y: float) -> str:
    """Such as `A1` for the top left part, and `H1` for the top right."""
    column, row = int(x / terrain.width * PARTS), int(y / terrain.height * PARTS)
    return (
        f"{chr(ord('A') + column)}{row + 1}"
        if 0 <= min(column, row) <= max(column, row) < PARTS
        else ""
    )


def open_parts(terrain: Terrain) -> set[str]:
    """Those with some ground that is no wall."""
    shares = (np.arange(3 * PARTS) + 0.5) / (3 * PARTS)
    x, y = (each.ravel() for each in np.meshgrid(shares * terrain.width, shares * terrain.height))
    free = ~terrain.blocked(x, y)
    return {part_at(terrain, *point) for point in zip(x[free], y[free], strict=True)}
