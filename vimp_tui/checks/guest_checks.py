"""The checks on a single guest: its link, its own state and camera, and why it dropped out."""

from collections.abc import Callable
from functools import partial
from math import isfinite

from vimp_tui.checks.definitions import Check
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.frame_checks import FrameChecks
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.prediction_drift import DriftCheck
from vimp_tui.checks.round_checks import RoundChecks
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
    "host_crash": "the host has crashed",
    "silent": "the server is gone or hangs: every link fell silent",
}


class GuestChecks(MessageLog):
    """The checks on what only one guest is sent.

    `unless_dead` takes a function that reports a finding, and calls it once the host is known to be
    alive. A dead host is one finding of the room, not one for each guest.
    """

    def __init__(
        self,
        guest: Guest,
        frame_checks: FrameChecks,
        findings: RoomFindings,
        unless_dead: Callable[[Callable[[], None]], None],
    ) -> None:
        super().__init__(guest)
        self._unless_dead = unless_dead
        self.has_entered = False
        self.got_frame = False  # since the last tick
        self._frame_checks = frame_checks
        self._findings = findings
        self._round_checks = RoundChecks(self, findings)
        self._drift_check = DriftCheck(self, findings)
        self._silent_s = 0
        self._reported_silent = False
        guest.on(events.Frame, self._frame)
        guest.on(events.BadFrame, self._bad_frame)
        guest.on(events.Configured, lambda event: frame_checks.configured(event.config, self))
        guest.on(events.FirstShot, lambda event: frame_checks.first_shot(event.rows, self))
        guest.on(events.PanelChanged, lambda event: frame_checks.panel(event.items, self))
        guest.on(events.HostChanged, lambda event: frame_checks.forget_frames())
        guest.on(events.Entered, self._entered)
        guest.on(events.Closed, self._closed)

    def lost(self, reason: str) -> None:
        """Reports that the plan wants this bot, and that it is out for good."""
        what = "stopped playing" if self.has_entered else "could not join"
        cause = self.guest.closed.cause if self.guest.closed else None
        self._report(
            Check.botsPlaying,
            f"{self.guest.name} {what}: {reason}",
            f"{what}: {cause}",
            cause,
            cause in DEATHS,
        )

    def tick(self, others_get_frames: bool) -> None:
        self._round_checks.tick()
        self._drift_check.tick()
        entered = self.guest.entered
        if self.got_frame or not self.has_entered or not (entered or others_get_frames):
            self.got_frame, self._silent_s = False, 0
            return
        self._silent_s += 1
        limit_s = SILENT_S if others_get_frames else ALL_SILENT_S
        if self._silent_s >= (limit_s if entered else LOADING_S):
            what = f"no frame for {self._silent_s} s"
            self._report_silent(
                f"{what} while others did" if others_get_frames else what, not others_get_frames
            )

    def _report_silent(self, what: str, may_be_death: bool) -> None:
        if not self._reported_silent:
            self._reported_silent = True
            message = f"{self.guest.name}'s link is open, but it got {what}"
            self._report(
                Check.linkAlive, message, "a silent link", f"{self._silent_s} s", may_be_death
            )

    def _report(
        self, check: Check, message: str, cause: str, value: str | None, may_be_death: bool
    ) -> None:
        report = partial(self._findings.add, check, message, self, value=value, cause=cause)
        if may_be_death:
            self._unless_dead(report)
        else:
            report()

    def _frame(self, frame: events.Frame) -> None:
        self.got_frame = True
        self._frame_checks.frame(frame, self)
        player, camera = frame.player, frame.camera
        if (player and not isfinite(sum(player.state))) or (camera and not isfinite(sum(camera))):
            self._report_not_finite(frame)

    def _report_not_finite(self, frame: events.Frame) -> None:
        state = frame.player.state if frame.player else ()
        for part, values in (("state", state), ("camera", frame.camera or ())):
            for index, value in enumerate(values):
                if not isfinite(value):
                    message = f"{part}[{index}] of {self.guest.name} is {value}"
                    self._findings.add(
                        Check.finiteValues,
                        message,
                        self,
                        frame=frame,
                        value=value,
                        cause=f"{part}[{index}]",
                    )
                    return

    def _bad_frame(self, event: events.BadFrame) -> None:
        self.got_frame = True
        message = f"a frame was dropped: {event.reason}"
        self._findings.add(
            Check.frameFormat,
            message,
            self,
            value=f"begins {event.data[:16].hex(' ')}",
            cause="a dropped frame",
        )

    def _entered(self, event: events.Entered) -> None:
        self._silent_s = 0
        if not self.has_entered:
            self.has_entered = True
            self._findings.checked.update((Check.linkAlive, Check.botsPlaying))

    def _closed(self, event: events.Closed) -> None:
        if event.cause == "hot":
            self._findings.add(Check.hotLayout, event.message, self)
        elif event.cause == "silent":
            self._report_silent("nothing more and gave up", may_be_death=True)
