"""The result of a search, as its JSON has it."""

from typing import Literal

from msgspec import Struct

from vimp_tui.scenario.faults import FaultKind, Place


class FuzzFinding(Struct, kw_only=True):
    """One cause of failure. `scenario` and `capture` are paths, and `ops` counts the first's ops.

    `count` is how many matches showed it. It is `confirmed` once a new process has shown it too.
    """

    id: str
    kind: FaultKind
    check: str | None
    message: str
    where: Place
    details: list[str]
    scenario: str | None
    capture: str | None
    ops: int
    steps: list[str]
    count: int
    hostile: bool
    known: bool
    confirmed: bool
    found_after: float  # seconds from the start of the search


class FixedFinding(Struct):
    """A finding of an earlier search whose scenario no longer shows it."""

    id: str
    message: str
    scenario: str


class Reach(Struct):
    """How much of one subject the search has reached, and the names of the rest."""

    reached: int
    of: int
    missing: list[str]


class FuzzResult(Struct, kw_only=True):
    """All that a search has found. It has `passed` if it ran its course with no new finding.

    `error` says why it is no evidence of the game's health, such as that nobody could join.
    """

    version: Literal[1] = 1
    passed: bool
    interrupted: bool
    error: str | None
    game: str
    seed: int
    hostile: bool
    seconds: float
    matches: int
    game_seconds: float
    coverage: dict[str, Reach]
    findings: list[FuzzFinding]
    fixed: list[FixedFinding]
    notes: list[str]

    @property
    def new_findings(self) -> list[FuzzFinding]:
        return [each for each in self.findings if not each.known]
