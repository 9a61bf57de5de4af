"""The checks by name, what each has found, and its verdict."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from vimp_tui.text import counted
from vimp_tui.util.check_status import Status

MAX_FINDINGS = 5

Tolerated = Literal["known", "harmless"]


class Check(NamedTuple):
    title: str
    unit: str  # what `checked` counts
    unchecked: str = "no frame arrived"  # why there may be nothing to count


_NO_CONFIG = "the game's configuration never arrived"
_NOBODY = "no bot entered"
_NO_TICK = "no bot was ticked"

# First the runner's invariants, under its names and in its order.
CHECKS = {
    "finiteValues": Check("no NaN or infinity in a frame, panel or table", "frame"),
    "snapshotKeysUsed": Check("every snapshot key has had a row", "key"),
    "fieldWidths": Check("rows are as wide as their schema", "first shot", _NOBODY),
    "frameFormat": Check("frames are version 5 and decode to the last byte", "frame"),
    "hotLayout": Check("the core's hot buffer matches the schema", "frame"),
    "panelContract": Check("every panel key has a cell", "panel message", "no panel arrived"),
    "renderCoverage": Check("every key with rows can be drawn", "key", "no key had a row"),
    "keyBindings": Check("player keys and key sets agree", "configuration", _NO_CONFIG),
    "predictionDrift": Check(
        "prediction stays near the host's state",
        "comparison",
        "no bot predicted an actor; --strict-check predictionDrift makes one do so",
    ),
    "roundLifecycle": Check(
        "a round that ends is followed by another", "round end", "no round ended"
    ),
    "actorLeak": Check(
        "every actor has a player", "sample", "no actor could be compared with a live stat table"
    ),
    "determinism": Check(
        "two runs give the same frames", "run", "a guest cannot see this; use vimp-sim"
    ),
    "sameFrame": Check(
        "all guests get the same frame", "comparison", "no two bots were in one room together"
    ),
    "linkAlive": Check("no link is open but silent", "link", _NOBODY),
    "playersSpawn": Check(
        "a player on a team gets an actor", "spawn", "no bot was on a team when a spawn was due"
    ),
    "roomSize": Check(
        "no room holds more than its size", "room", "no room of known size; give the plan room_size"
    ),
    "botsPlaying": Check("every bot that was asked for plays", "bot", _NOBODY),
    "serverAlive": Check("the server outlives the run", "room", _NOBODY),
    "botAssertions": Check("what the bots assert holds", "bot", _NO_TICK),
    "botErrors": Check("no bot raises an exception", "bot", _NO_TICK),
}
CHECK_NAMES = tuple(CHECKS)

# A dead server explains every other failure, and most others explain why a bot stopped playing.
_CAUSE_ORDER = {"serverAlive": -1, "botsPlaying": 1}
# These say nothing about a room whose server has died.
_NEED_A_SERVER = ("linkAlive", "botsPlaying")


class Finding(msgspec.Struct, frozen=True):
    """One thing that a check found wrong.

    `time` is Unix seconds. `messages` are the last ones on the bot's link, oldest first, or the
    traceback of a bot's error.
    """

    check: str
    message: str
    room: str
    bot: str | None = None
    seq: int | None = None
    value: str | None = None
    time: float = 0
    fails: bool = True
    messages: list[str] = []


class CheckResult(msgspec.Struct, frozen=True):
    """`found` counts every breach, and `findings` holds the first few.

    A check whose breaches are all `tolerated` is skipped: it neither held nor fails the run.
    """

    name: str
    status: Status
    title: str = ""
    reason: str = ""
    checked: int = 0
    found: int = 0
    tolerated: Tolerated | None = None
    findings: list[Finding] = []


def make_result(
    name: str, checked: int, found: int, findings: list[Finding], known: bool
) -> CheckResult:
    check = CHECKS[name]
    findings = sorted(findings, key=lambda each: (not each.fails, each.time))[:MAX_FINDINGS]
    status: Status = "skip"
    tolerated: Tolerated | None = None
    if not findings:
        reason = check.unchecked
        if checked:
            status, reason = "pass", counted(checked, check.unit)
    elif findings[0].fails:
        status, reason = "fail", findings[0].message
    else:
        tolerated = "known" if known else "harmless"
        reason = f"{'known fault' if known else 'harmless'}: {findings[0].message}"
    return CheckResult(name, status, check.title, reason, checked, found, tolerated, findings)


def merge_results(parts: Iterable[list[CheckResult]]) -> list[CheckResult]:
    """The results of several processes as those of one."""
    by_name: dict[str, list[CheckResult]] = {name: [] for name in CHECK_NAMES}
    for part in parts:
        for result in part:
            by_name[result.name].append(result)
    merged = [
        make_result(
            name,
            sum(result.checked for result in results),
            sum(result.found for result in results),
            [finding for result in results for finding in result.findings],
            any(result.tolerated == "known" for result in results),
        )
        for name, results in by_name.items()
    ]
    if any(result.name == "serverAlive" and result.found for result in merged):
        return [_without_server(result) for result in merged]
    return merged


def failed_checks(results: Iterable[CheckResult]) -> list[CheckResult]:
    """The checks that failed, with the likeliest cause of the others first."""
    failed = (result for result in results if result.status == "fail")
    return sorted(failed, key=lambda result: _CAUSE_ORDER.get(result.name, 0))


def _without_server(result: CheckResult) -> CheckResult:
    if result.name in _NEED_A_SERVER and result.status == "pass":
        return msgspec.structs.replace(result, status="skip", reason="the server died")
    return result
