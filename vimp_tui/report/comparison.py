"""The outcome of comparing two runs."""

from typing import Literal

from msgspec import Struct

# A change in gameplay is neither better nor worse.
Direction = Literal["worse", "better", "changed"]


class Change(Struct, frozen=True):
    """One figure or status that differs between the runs, with both values as text."""

    direction: Direction
    name: str
    before: str
    after: str


class Comparison(Struct):
    """All that differs from an earlier run, the worse first.

    `caveats` say how the runs were unlike, and `notes` what was and was not compared.
    """

    against: str
    changes: list[Change]
    caveats: list[str]
    notes: list[str]

    def having(self, direction: Direction) -> list[Change]:
        return [change for change in self.changes if change.direction == direction]
