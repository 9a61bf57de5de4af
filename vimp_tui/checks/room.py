"""The checks that need all the guests of a room: its size, its actors, and whether it lives."""

import contextlib
from collections.abc import Callable, Sequence

from vimp_tui.checks.findings import Findings, RoomFindings
from vimp_tui.checks.frames import WINDOW, FrameChecks
from vimp_tui.checks.guest import DEATHS, GuestChecks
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
    def __init__(self, name: str, size: int | None, ledger: Findings) -> None:
        self._size = size
        self._ledger = RoomFindings(ledger, name)
        self._content = FrameChecks(self._ledger)
        self._watches: dict[GuestChecks, None] = {}
        self._was_entered = self._dead = False
        self._overfull = self._down = 0
        self._orphans: dict[str, int] = {}
        self._fallen: GuestChecks | None = (
            None  # the last guest to be cut off, until the host is heard
        )
        self._fell_at = 0
        self._withheld: list[Callable[[], None]] = []  # reports that the host's death would explain

    def watch(self, guest: Guest) -> GuestChecks:
        """Call it before the guest connects. The guest is let go when it closes."""
        watch = GuestChecks(guest, self._content, self._ledger, self._unless_dead)
        self._watches[watch] = None
        guest.on(events.Entered, self._entered)
        guest.on(events.Closed, lambda event: self._closed(watch, event))
        return watch

    def missing(self, name: str, reason: str) -> None:
        """A bot that the plan wants could not even be started."""
        self._ledger.add("botsPlaying", f"{name} could not join: {reason}", name)

    def bot_ran(self) -> None:
        """Counts a bot whose code has been called."""
        self._ledger.checked.update(("botAssertions", "botErrors"))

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
        check = "botAssertions" if assertion else "botErrors"
        self._ledger.add(check, message, name, value=value, count=count, traceback=traceback)

    def died(self, reason: str) -> None:
        if not self._dead:
            self._dead = True
            witness = self._fallen or next(iter(self._watches), None)
            cause = witness and witness.guest.closed and witness.guest.closed.cause
            self._ledger.add("serverAlive", reason, witness, value=cause)

    def tick(self) -> None:
        if self._fallen is None:
            self._report_withheld()
        hearing = [watch for watch in self._watches if watch.heard]
        for watch in list(self._watches):
            watch.tick(others_hear=bool(hearing))
        self._content.tally(hearing[0] if hearing else None)
        self._check_size(hearing)
        self._check_host(ending=False)
        if hearing:
            self._check_actors(hearing[0])
            self._content.stat(hearing[0])

    def finish(self) -> None:
        self._content.finish()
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
            self._ledger.checked["serverAlive"] += 1
            self._ledger.checked["roomSize"] += self._size is not None

    def _closed(self, watch: GuestChecks, event: events.Closed) -> None:
        del self._watches[watch]
        self._content.tally(watch)
        if not self._is_occupied():
            self._content.forget_frames()
        # A guest that was inside says more about a death than those who then cannot get in.
        first_sign = watch.has_entered or self._fallen is None
        if self._was_entered and event.cause in DEATHS and first_sign:
            self._fallen, self._fell_at, self._down = watch, self._content.seq, 0

    def _is_occupied(self) -> bool:
        return any(watch.has_entered for watch in self._watches)

    def _check_host(self, ending: bool) -> None:
        if self._fallen is None or (closed := self._fallen.guest.closed) is None:
            return
        seq = self._content.seq
        if seq > self._fell_at + IN_FLIGHT:
            self._fallen = None
        elif seq < self._fell_at - WINDOW:
            self.died(f"the server started again: seq went from {self._fell_at} to {seq}")
            self._fallen = None
        elif not self._is_occupied():
            self._down += 1
            if ending or self._down >= DOWN_TICKS:
                self.died(DEATHS[closed.cause])

    def _check_size(self, hearing: list[GuestChecks]) -> None:
        """Only our own guests are counted: a stat table also lists the game's built-in bots."""
        over = self._size is not None and len(hearing) > self._size
        self._overfull = self._overfull + 1 if over else 0
        if self._overfull == OVERFULL_TICKS:
            message = f"{len(hearing)} bots are in a room of {self._size}"
            self._ledger.add("roomSize", message, hearing[-1], value=len(hearing))

    def _check_actors(self, watch: GuestChecks) -> None:
        """Only an actor with no row is wrong: the dead and the late have rows and no actor."""
        guest = watch.guest
        if not (guest.entered and guest.frame and guest.stat.rows):
            return
        if guest.stat.is_leaderboard:  # its rows are never updated
            return
        actors: list[str] = []
        with contextlib.suppress(FrameError):
            for key, rows in read_body(guest.frame, guest.config.snapshot)[0].items():
                if guest.profile.entities[key].role == "actor" and isinstance(rows, dict):
                    actors += [id for id, row in rows.items() if row]
        self._ledger.checked["actorLeak"] += bool(actors)
        orphans = [id for id in actors if id not in guest.stat.rows]
        self._orphans = {id: self._orphans.get(id, 0) + 1 for id in orphans}
        for id, ticks in self._orphans.items():
            if ticks == LEAK_TICKS:
                message = f"actor {id} is in the frames, but no player has that id"
                self._ledger.add("actorLeak", message, watch, value=id)
