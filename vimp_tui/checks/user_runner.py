"""Calls a user's checks on each moment of one room, and turns what they raise into findings."""

import logging
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vimp_tui.bot.tracebacks import describe, place, source_line, traceback_lines
from vimp_tui.bot.watchdog import POLL_S, TICK_POLLS, BotTimeout, guarded, is_debugger_exit
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.moments import Moment
from vimp_tui.checks.user_files import UserCheck
from vimp_tui.checks.user_view import Room

log = logging.getLogger(__name__)


class _Failure(NamedTuple):
    """The description of one way in which a check fails."""

    message: str
    cause: str
    where: str
    traceback: Sequence[str] = ()
    check_is_broken: bool = True


class UserCheckRunner:
    """The runner of a user's checks in one room. One check's failure does not affect the others."""

    def __init__(self, room: str, checks: Sequence[UserCheck], findings: RoomFindings) -> None:
        self._room = room
        self._findings = findings
        self._states: dict[UserCheck, dict[Any, Any]] = {check: {} for check in checks}
        # Describing an exception reads its source, which is too slow to do in every frame.
        self._described: dict[tuple[object, ...], _Failure] = {}
        self._seconds = 0.0
        self._server_time: float | None = None

    def run(self, moment: Moment) -> None:
        frame = moment.frame
        if self._server_time is not None and frame.server_time > self._server_time:
            self._seconds += (frame.server_time - self._server_time) / 1000
        self._server_time = frame.server_time
        for check, state in list(self._states.items()):
            self._findings.checked[check] += 1
            seen = moment.world, moment.guests, moment.config
            if failure := self._call(
                check, Room(self._room, frame.seq, self._seconds, *seen, state)
            ):
                self._findings.add(
                    check,
                    failure.message,
                    None,
                    cause=failure.cause,
                    frame=frame,
                    traceback=failure.traceback,
                    where=failure.where,
                    check_is_broken=failure.check_is_broken,
                )

    def _call(self, check: UserCheck, room: Room) -> _Failure | None:
        try:
            returned = guarded(TICK_POLLS, check.function, room)
        except BotTimeout as error:
            return self._stop(check, error, f"did not return in {TICK_POLLS * POLL_S:g} s")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # `sys.exit()` and `pytest.skip()` too
            if is_debugger_exit(error):
                return self._stop(
                    check, error, "ended in a debugger that was quit or has no terminal"
                )
            calls = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
            key = check, type(error), *calls
            if key not in self._described:
                self._described[key] = _raised(check, error)
            return self._described[key]
        return None if returned is None else _returned(check, returned)

    def _stop(self, check: UserCheck, error: BaseException, what: str) -> _Failure:
        del self._states[check]
        where = place(error) or str(check.path)
        log.info("%s is stopped in %s: it %s", check.name, self._room, what)
        message = f"{where}: the check {what}, and was not called again"
        return _Failure(message, f"the check {what}", where, traceback_lines(error))


def _raised(check: UserCheck, error: BaseException) -> _Failure:
    lines, where = traceback_lines(error), place(error)
    what = describe(error).removeprefix(f"{where}: ")
    # The calls in the user's own files, so that two uses of one helper are two causes.
    folder = str(Path(where).parent).removeprefix(".")
    calls = " > ".join(source_line(line) for line in lines if line.startswith(folder))
    if isinstance(error, AssertionError):
        what = what.removeprefix("AssertionError: ")
        return _Failure(f"{where}: {what}", calls, where, lines, check_is_broken=False)
    log.debug("%s raised:\n  %s", check.name, "\n  ".join(lines))
    message = f"{where or check.path}: the check itself raised {what}"
    return _Failure(message, f"{type(error).__name__} in {calls}", where, lines)


def _returned(check: UserCheck, value: object) -> _Failure | None:
    """A check that returns its verdict must not pass for want of an `assert`."""
    where = str(check.path)
    if not isinstance(value, bool | np.bool_):
        what = f"the check returned a value of type {type(value).__name__}"
        return _Failure(f"{where}: {what}; say what must hold with `assert`", what, where)
    if value:
        return None
    message = f"{where}: the check returned False"
    return _Failure(message, "returned False", where, check_is_broken=False)
