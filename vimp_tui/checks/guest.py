"""Follows one guest, and checks what only that guest is sent."""

from collections.abc import Callable
from functools import partial
from math import isfinite

from vimp_tui.checks.findings import RoomFindings
from vimp_tui.checks.frames import FrameChecks
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.prediction_drift import DriftCheck
from vimp_tui.checks.rounds import RoundChecks
from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events

# Seconds without a frame, while other guests get them; while none does; and in a map load.
SILENT_S = 5
ALL_SILENT_S = 10
LOADING_S = 30

# How a guest ends when its host is gone, and what that says about the host.
DEATHS = {
    "shutdown": "the server shut down",
    "room_closed": "the room closed",
    "no_room": "the room is no longer listed",
    "unreachable": "the server no longer accepts connections",
    "lost": "the server is gone: every link closed with no kick",
    "silent": "the server is gone or hangs: every link fell silent",
}


class GuestChecks(MessageLog):
    """`unless_dead` takes a report, and makes it only once the host is known not to have died."""

    def __init__(
        self,
        guest: Guest,
        content: FrameChecks,
        ledger: RoomFindings,
        unless_dead: Callable[[Callable[[], None]], None],
    ) -> None:
        super().__init__(guest)
        self._unless_dead = unless_dead
        self.has_entered = False
        self.heard = False  # a frame, since the last tick
        self._content = content
        self._ledger = ledger
        self._turns = RoundChecks(self, ledger)
        self._drift = DriftCheck(self, ledger)
        self._quiet = 0
        self._reported_silent = False
        guest.on(events.Frame, self._frame)
        guest.on(events.BadFrame, self._bad_frame)
        guest.on(events.Configured, lambda event: content.configured(event.config, self))
        guest.on(events.FirstShot, lambda event: content.first_shot(event.rows, self))
        guest.on(events.PanelChanged, lambda event: content.panel(event.items, self))
        guest.on(events.HostChanged, lambda event: content.forget_frames())
        guest.on(events.Entered, self._entered)
        guest.on(events.Closed, self._closed)

    def lost(self, reason: str) -> None:
        """The plan wants this bot, and it is out for good."""
        what = "stopped playing" if self.has_entered else "could not join"
        cause = self.guest.closed.cause if self.guest.closed else None
        self._report("botsPlaying", f"{self.guest.name} {what}: {reason}", cause, cause in DEATHS)

    def tick(self, others_hear: bool) -> None:
        self._turns.tick()
        self._drift.tick()
        entered = self.guest.entered
        if self.heard or not self.has_entered or not (entered or others_hear):
            self.heard, self._quiet = False, 0
            return
        self._quiet += 1
        if self._quiet >= (LOADING_S if not entered else SILENT_S if others_hear else ALL_SILENT_S):
            what = f"no frame for {self._quiet} s"
            self._silent(f"{what} while others did" if others_hear else what, not others_hear)

    def _silent(self, what: str, may_be_death: bool) -> None:
        if not self._reported_silent:
            self._reported_silent = True
            message = f"{self.guest.name}'s link is open, but it got {what}"
            self._report("linkAlive", message, f"{self._quiet} s", may_be_death)

    def _report(self, check: str, message: str, value: str | None, may_be_death: bool) -> None:
        report = partial(self._ledger.add, check, message, self, value=value)
        if may_be_death:
            self._unless_dead(report)
        else:
            report()

    def _frame(self, frame: events.Frame) -> None:
        self.heard = True
        self._content.frame(frame, self)
        player, camera = frame.player, frame.camera
        if (player and not isfinite(sum(player.state))) or (camera and not isfinite(sum(camera))):
            self._explain(frame)

    def _explain(self, frame: events.Frame) -> None:
        state = frame.player.state if frame.player else ()
        for part, values in (("state", state), ("camera", frame.camera or ())):
            for index, value in enumerate(values):
                if not isfinite(value):
                    message = f"{part}[{index}] of {self.guest.name} is {value}"
                    self._ledger.add("finiteValues", message, self, seq=frame.seq, value=value)
                    return

    def _bad_frame(self, event: events.BadFrame) -> None:
        self.heard = True
        message = f"a frame was dropped: {event.reason}"
        self._ledger.add("frameFormat", message, self, value=f"begins {event.data[:16].hex(' ')}")

    def _entered(self, event: events.Entered) -> None:
        self._quiet = 0
        if not self.has_entered:
            self.has_entered = True
            self._ledger.checked.update(("linkAlive", "botsPlaying"))

    def _closed(self, event: events.Closed) -> None:
        if event.cause == "hot":
            self._ledger.add("hotLayout", event.message, self)
        elif event.cause == "silent":
            self._silent("nothing more and gave up", may_be_death=True)
