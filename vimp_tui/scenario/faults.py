"""A fault that a local match has shown, with an id that is the same whenever its cause is."""

import re
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from vimp_tui.checks import Check, Finding, finding_id
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.text import sanitize

FaultKind = Literal["crash", "hang", "check", "leak", "nondeterminism"]

# An engine's function that throws this few calls below the game's code was given something wrong.
BLAMED_DEPTH = 3
PLACEMENT_CHECKS = (Check.actorsInBounds.name, Check.actorsClearOfWalls.name)


class Place(Struct, frozen=True):
    """Where a fault is. `file` and `line` are None where nothing points to a line."""

    owner: Literal["game", "engine"] = "game"
    file: str | None = None
    line: int | None = None
    code: str = ""


class Fault(Struct, frozen=True):
    """One fault, as a match showed it at `tick`. `details` are its stack, as lines to show."""

    id: str
    kind: FaultKind
    message: str
    tick: int
    check: str | None = None
    where: Place = Place()
    details: list[str] = []

    def is_among(self, known: Collection[str]) -> bool:
        """Whether a user has named it, by its id or by its check."""
        return self.id in known or self.check in known


def place_of(frame: StackFrame | None) -> Place:
    if frame is None:
        return Place()
    return Place(frame.owner, sanitize(frame.file), frame.line or None, sanitize(frame.code))


def fault_of_crash(crash: HostCrash, tick: int) -> Fault:
    """Its id rests on names that a build keeps, and on no line's number."""
    frames = [frame for frame in crash.stack if not frame.is_in_core]
    of_game = [frame for frame in frames if frame.owner == "game"]
    innermost = next(iter(frames), None)
    if crash.is_hang:  # it was stopped anywhere in its loop, so only the way in is sure
        blamed = next(iter(of_game), innermost)
        id = finding_id("hang", of_game[-1].scope if of_game else None)
        return Fault(id, "hang", str(crash), tick, None, place_of(blamed), [*crash.details])
    blamed = of_game[0] if of_game and of_game[0] in frames[:BLAMED_DEPTH] else innermost
    cause: list[object] = [(each.scope, each.words) for each in (innermost, blamed) if each]
    if not crash.stack or crash.stack[0].is_in_core:  # a line of JavaScript does not explain it
        cause.append(re.sub(r"""\d+|"[^"]*"|'[^']*'""", "", str(crash)))
    id = finding_id("crash", *cause)
    return Fault(id, "crash", str(crash), tick, None, place_of(blamed), [*crash.details])


def fault_of_finding(finding: Finding, map: str, tick: int) -> Fault:
    message = finding.message
    if finding.check in PLACEMENT_CHECKS:
        message = f"{message} on {sanitize(map, 80)}"
    details = finding.messages if finding.where else []  # the traceback of a user's check
    return Fault(finding.id, "check", message, tick, finding.check, details=details)
