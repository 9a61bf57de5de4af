"""Counts what was checked, and keeps one finding for each cause that breaks a check."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import isfinite

from vimp_tui.checks.definitions import Check, definition_of
from vimp_tui.checks.finding_ids import check_known_faults, finding_id
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.results import MAX_FINDINGS, CheckResult, Finding, make_result
from vimp_tui.checks.user_files import UserCheck
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol.events import Frame
from vimp_tui.text import sanitize
from vimp_tui.util.monotonic_time import steady_time

AnyCheck = Check | UserCheck


class Findings:
    """The record of one process: how much each check has checked, and what it has found."""

    def __init__(
        self,
        known: Iterable[str],
        strict: Iterable[str],
        on_finding: Callable[[Finding], object],
        user_checks: Sequence[UserCheck],
    ) -> None:
        self.user_checks = user_checks
        self.checked: Counter[AnyCheck] = Counter()
        self._on_finding = on_finding
        self._found: Counter[AnyCheck] = Counter()
        self._kept: dict[AnyCheck, list[Finding]] = {each: [] for each in (*Check, *user_checks)}
        self._reported: set[tuple[object, ...]] = set()
        self._known = frozenset(known)  # the names of checks, and the ids of findings
        check_known_faults(self._known, [check.name for check in self._kept])
        self._excused = {check for check in self._kept if check.name in self._known}
        self.strict = self._checks_named(strict)

    def add(
        self,
        room: str,
        check: AnyCheck,
        message: str,
        seen_by: MessageLog | str | None,
        *,
        cause: str = "",
        map: object = None,
        frame: Frame | None = None,
        seq: int | None = None,
        value: object = None,
        harmless: bool = False,
        count: int = 1,
        traceback: Sequence[str] = (),
        where: str | None = None,
        check_is_broken: bool = False,
    ) -> None:
        """Counts a violation, and makes a finding of it unless its room has one for that cause.

        `seen_by` is a guest's message log, or only a bot's name. Give a `cause` if the message has
        a name, an id or a number that may differ the next time that the same fault shows. Give
        a mark of the `map` if the same cause on another map is another fault.
        """
        self._found[check] += count
        cause = cause or message
        id = finding_id(check.name, cause, map)
        if id in self._known:
            self._excused.add(check)
        is_known = check.name in self._known or id in self._known
        fails = check_is_broken or not (is_known or (harmless and check not in self.strict))
        bot = seen_by.guest.name if isinstance(seen_by, MessageLog) else seen_by
        key = check, room, fails, id, bot if definition_of(check.name).is_about_one_bot else None
        if key in self._reported:
            return
        # Harmless findings must not crowd out a failure.
        if sum(each.fails == fails for each in self._kept[check]) >= MAX_FINDINGS:
            return
        self._reported.add(key)
        messages = list(traceback)
        if isinstance(seen_by, MessageLog):
            frame = frame or seen_by.guest.frame
            messages = seen_by.last_messages()
        finding = Finding(
            check.name,
            sanitize(message),
            sanitize(room),
            bot=None if bot is None else sanitize(bot, 40),
            seq=frame.seq if frame else seq,
            value=None if value is None else sanitize(value, 200),
            time=steady_time(),
            fails=fails,
            messages=messages,
            cause=sanitize(cause),
            server_time=frame.server_time if frame and isfinite(frame.server_time) else None,
            where=where and sanitize(where),
            check_is_broken=check_is_broken,
            id=id,
        )
        self._kept[check].append(finding)
        self._on_finding(finding)

    def results(self) -> list[CheckResult]:
        return [
            make_result(
                check.name,
                self.checked[check],
                self._found[check],
                findings,
                check in self._excused,
                check.title if isinstance(check, UserCheck) else "",
            )
            for check, findings in self._kept.items()
        ]

    def _checks_named(self, names: Iterable[str]) -> frozenset[AnyCheck]:
        by_name = {check.name: check for check in self._kept}
        chosen = set()
        for name in names:
            if name not in by_name:
                raise UsageError(unknown_name("check", name, by_name))
            chosen.add(by_name[name])
        return frozenset(chosen)


class RoomFindings:
    """The same record, with the room's name filled in for the checks of one room."""

    def __init__(self, findings: Findings, room: str) -> None:
        self.checked = findings.checked
        self.add = partial(findings.add, room)
