"""The checks that need all the guests of a room: its size, its actors, and whether it lives."""

import contextlib
import re
from collections.abc import Callable, Sequence

from vimp_tui.bot.tracebacks import source_line
from vimp_tui.checks.definitions import Check
from vimp_tui.checks.findings_store import Findings, RoomFindings
from vimp_tui.checks.frame_checks import WINDOW, FrameChecks
from vimp_tui.checks.guest_checks import DEATHS, GuestChecks
from vimp_tui.checks.moments import MomentCollector
from vimp_tui.checks.room_terrains import RoomTerrains
from vimp_tui.checks.user_runner import UserCheckRunner
from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.frames import FrameError, read_body

# An actor comes a frame or two before its stat row, and a kicked guest learns of it late.
LEAK_TICKS = 3
OVERFULL_TICKS = 2
# How long the guests have to come back, after the last of them was cut off.
DOWN_TICKS = 3
# Frames that may have been on their way to other guests as the host died.
IN_FLIGHT = 3


class RoomChecks:
    """The checks of one room. It passes each guest that it watches on to the finer checks."""

    def __init__(self, name: str, size: int | None, findings: Findings) -> None:
        self._size = size
        self._findings = RoomFindings(findings, name)
        self._terrains = RoomTerrains()
        self._frame_checks = FrameChecks(self._findings, self._terrains)
        self._user_checks = None
        if findings.user_checks:
            runner = UserCheckRunner(name, findings.user_checks, self._findings)
            self._user_checks = MomentCollector(self._terrains, runner.run)
        self._guests: dict[GuestChecks, None] = {}
        self._was_entered = self._dead = False
        self._overfull_ticks = self._down_ticks = 0
        self._orphans: dict[str, int] = {}  # actors with no player, and for how many ticks
        # The last guest whose link ended as if the host had died, until the host sends again.
        self._cut_off: GuestChecks | None = None
        self._cut_off_seq = 0
        self._withheld: list[Callable[[], None]] = []  # reports that the host's death would explain

    def watch(self, guest: Guest) -> GuestChecks:
        """Call it before the guest connects. The guest is let go when it closes."""
        guest_checks = GuestChecks(guest, self._frame_checks, self._findings, self._unless_dead)
        self._guests[guest_checks] = None
        self._terrains.watch(guest)
        if self._user_checks:
            self._user_checks.watch(guest)
        guest.on(events.Entered, self._entered)
        guest.on(events.Closed, lambda event: self._closed(guest_checks, event))
        return guest_checks

    def missing(self, name: str, reason: str) -> None:
        """Reports that a bot that the plan wants could not even be started."""
        self._findings.add(
            Check.botsPlaying,
            f"{name} could not join: {reason}",
            name,
            cause="could not be started",
        )

    def bot_ran(self) -> None:
        """Counts a bot whose code has been called."""
        self._findings.checked.update((Check.botAssertions, Check.botErrors))

    def bot_raised(
        self,
        name: str,
        message: str,
        *,
        assertion: bool,
        count: int = 1,
        value: object = None,
        traceback: Sequence[str] = (),
    ) -> None:
        check = Check.botAssertions if assertion else Check.botErrors
        cause = source_line(traceback[-1]) if traceback else re.sub(r"-?\d[\d.]*", "N", message)
        self._findings.add(
            check, message, name, value=value, count=count, traceback=traceback, cause=cause
        )

    def memory_is_level(self, samples: int) -> None:
        """Counts samples of the host's memory that were enough to show a leak, and showed none."""
        self._findings.checked[Check.memoryLeak] += samples

    def leaked(self, message: str, cause: str) -> None:
        self._findings.add(Check.memoryLeak, message, None, cause=cause)

    def died(self, reason: str, stack: Sequence[str] = ()) -> None:
        if not self._dead:
            self._dead = True
            seen_by = self._cut_off or next(iter(self._guests), None)
            closed = seen_by.guest.closed if seen_by else None
            cause = closed.cause if closed else None
            self._findings.add(
                Check.serverAlive,
                reason,
                None if stack else seen_by,
                value=cause,
                cause="the server died",
                traceback=stack,
            )

    def tick(self) -> None:
        if self._cut_off is None:
            self._report_withheld()
        receiving = [guest_checks for guest_checks in self._guests if guest_checks.got_frame]
        for guest_checks in list(self._guests):
            guest_checks.tick(others_get_frames=bool(receiving))
        self._frame_checks.count_checked(receiving[0] if receiving else None)
        self._check_size(receiving)
        self._check_host(ending=False)
        if receiving:
            self._check_actors(receiving[0])
            self._frame_checks.stat(receiving[0])

    def finish(self) -> None:
        if self._user_checks:
            self._user_checks.flush()
        self._frame_checks.finish()
        self._check_host(ending=True)
        self._report_withheld()

    def _unless_dead(self, report: Callable[[], None]) -> None:
        self._withheld.append(report)

    def _report_withheld(self) -> None:
        if not self._dead:
            for report in self._withheld:
                report()
        self._withheld.clear()

    def _entered(self, event: events.Entered) -> None:
        if not self._was_entered:
            self._was_entered = True
            self._findings.checked[Check.serverAlive] += 1
            if self._size is not None:
                self._findings.checked[Check.roomSize] += 1

    def _closed(self, guest_checks: GuestChecks, event: events.Closed) -> None:
        del self._guests[guest_checks]
        self._frame_checks.count_checked(guest_checks)
        if not self._is_occupied():
            self._frame_checks.forget_frames()
        # A guest that was inside says more about a death than those who then cannot get in.
        first_sign = guest_checks.has_entered or self._cut_off is None
        if self._was_entered and event.cause in DEATHS and first_sign:
            self._cut_off, self._cut_off_seq, self._down_ticks = (
                guest_checks,
                self._frame_checks.seq,
                0,
            )

    def _is_occupied(self) -> bool:
        return any(guest_checks.has_entered for guest_checks in self._guests)

    def _check_host(self, ending: bool) -> None:
        if self._cut_off is None or (closed := self._cut_off.guest.closed) is None:
            return
        seq = self._frame_checks.seq
        if seq > self._cut_off_seq + IN_FLIGHT:
            self._cut_off = None
        elif seq < self._cut_off_seq - WINDOW:
            self.died(f"the server started again: seq went from {self._cut_off_seq} to {seq}")
            self._cut_off = None
        elif not self._is_occupied():
            self._down_ticks += 1
            if ending or self._down_ticks >= DOWN_TICKS:
                self.died(DEATHS[closed.cause])

    def _check_size(self, receiving: list[GuestChecks]) -> None:
        """Only our own guests are counted: a stat table also lists the game's built-in bots."""
        over = self._size is not None and len(receiving) > self._size
        self._overfull_ticks = self._overfull_ticks + 1 if over else 0
        if self._overfull_ticks == OVERFULL_TICKS:
            message = f"{len(receiving)} bots are in a room of {self._size}"
            self._findings.add(
                Check.roomSize, message, receiving[-1], value=len(receiving), cause="too many bots"
            )

    def _check_actors(self, guest_checks: GuestChecks) -> None:
        """Only an actor with no row is wrong: the dead and the late have rows and no actor."""
        guest = guest_checks.guest
        if not (guest.entered and guest.frame and guest.stat.rows):
            return
        if guest.stat.is_leaderboard:  # its rows are never updated
            return
        actors: list[str] = []
        with contextlib.suppress(FrameError):
            for key, rows in read_body(guest.frame, guest.config.snapshot)[0].items():
                if guest.profile.entities[key].role == "actor" and isinstance(rows, dict):
                    actors += [id for id, row in rows.items() if row]
        if actors:
            self._findings.checked[Check.actorLeak] += 1
        orphans = [id for id in actors if id not in guest.stat.rows]
        self._orphans = {id: self._orphans.get(id, 0) + 1 for id in orphans}
        for id, ticks in self._orphans.items():
            if ticks == LEAK_TICKS:
                message = f"actor {id} is in the frames, but no player has that id"
                self._findings.add(
                    Check.actorLeak,
                    message,
                    guest_checks,
                    value=id,
                    cause="an actor with no player",
                )
