"""The results of checks: their findings, their status, and merging those of several processes."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from vimp_tui.checks.definitions import CHECK_NAMES, CheckDefinition, definition_of
from vimp_tui.text import counted
from vimp_tui.util.check_status import Status

MAX_FINDINGS = 5

Tolerated = Literal["known", "harmless"]


class Finding(msgspec.Struct, frozen=True):
    """One thing that a check found wrong, as it was first seen, however long it then lasted.

    `cause` tells the faults of one check apart. It has no player's name, id or measured number,
    so that one fault has the same cause in every match. `time` is Unix seconds, and `server_time`
    is the host's clock in the frame `seq`. `messages` are the last ones on the bot's link, oldest
    first, or the traceback of a user's code, whose file and line are in `where`. With
    `check_is_broken`, a user's check failed by an error of its own, which says nothing of the game.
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
    cause: str = ""
    server_time: float | None = None
    where: str | None = None
    check_is_broken: bool = False
    id: str = ""  # the same whenever the cause is

    @property
    def definition(self) -> CheckDefinition:
        return definition_of(self.check)


class CheckResult(msgspec.Struct, frozen=True):
    """The result of one check. `found` counts each time that it was seen broken.

    A check whose findings are all `tolerated` is skipped: it neither held nor fails the run.
    """

    name: str
    status: Status
    title: str = ""
    reason: str = ""
    checked: int = 0
    found: int = 0
    tolerated: Tolerated | None = None
    findings: list[Finding] = []

    @property
    def definition(self) -> CheckDefinition:
        return definition_of(self.name)


def make_result(
    name: str, checked: int, found: int, findings: list[Finding], known: bool, title: str = ""
) -> CheckResult:
    """The result of the check of that name. `known` is whether the plan expects it to fail."""
    check = definition_of(name)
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
    title = title or check.title
    return CheckResult(name, status, title, reason, checked, found, tolerated, findings)


def merge_results(parts: Iterable[list[CheckResult]]) -> list[CheckResult]:
    """The results of several processes as those of one."""
    by_name: dict[str, list[CheckResult]] = {name: [] for name in CHECK_NAMES}
    for part in parts:
        for result in part:
            by_name.setdefault(result.name, []).append(result)
    merged = [
        make_result(
            name,
            sum(result.checked for result in results),
            sum(result.found for result in results),
            [finding for result in results for finding in result.findings],
            any(result.tolerated == "known" for result in results),
            results[0].title if results else "",
        )
        for name, results in by_name.items()
    ]
    if any(result.definition.means_server_died and result.found for result in merged):
        return [_without_server(result) for result in merged]
    return merged


def failed_checks(results: Iterable[CheckResult]) -> list[CheckResult]:
    """The checks that failed, with the likeliest cause of the others first."""
    failed = (result for result in results if result.status == "fail")
    return sorted(failed, key=_cause_order)


def _cause_order(result: CheckResult) -> tuple[bool, bool]:
    return not result.definition.means_server_died, result.definition.is_symptom


def _without_server(result: CheckResult) -> CheckResult:
    if result.definition.needs_server and result.status == "pass":
        return msgspec.structs.replace(result, status="skip", reason="the server died")
    return result
