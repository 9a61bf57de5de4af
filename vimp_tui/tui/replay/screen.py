"""The match screen over a capture."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.geometry import Offset
from textual.worker import Worker

from vimp_tui.capture import jump_markers
from vimp_tui.capture.jump_markers import Marker
from vimp_tui.capture.playback_cursor import PlaybackCursor
from vimp_tui.capture.reader import CaptureReader, GuestSpan
from vimp_tui.errors import VimpError
from vimp_tui.guest import Guest
from vimp_tui.tui.match import MatchLog, MatchScreen
from vimp_tui.tui.match.hud import Hint, Item, Piece
from vimp_tui.tui.render.cells import REVERSE, Cells
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.replay import highlights, time_controls
from vimp_tui.tui.replay.time_bar import failure_marks
from vimp_tui.tui.replay.time_controls import TimeControls
from vimp_tui.tui.terminal.app import OneScreenApp
from vimp_tui.util.monotonic_time import now_ms

log = logging.getLogger(__name__)

NOTICE_MS = 4000
# While playing, a jump lands this much early, to show how it came about.
LEAD_IN_MS = 2000
MAX_MARKS = 20_000
# How far each arrow moves a free camera, in columns and rows.
_PANS = {"left": (-8, 0), "right": (8, 0), "up": (0, -4), "down": (0, 4)}

Finder = Callable[[CaptureReader, GuestSpan, float], Iterator[Marker]]

_JUMPS: dict[str, tuple[Finder, str]] = {
    "d": (jump_markers.deaths, "death"),
    "k": (highlights.kills, "kill"),
    "r": (highlights.rounds, "round"),
    "c": (jump_markers.chat_lines, "chat line"),
    "f": (jump_markers.failed_checks, "failed check"),
}
_NO_LEAD_IN = jump_markers.chat_lines, highlights.rounds


class ReplayScreen(MatchScreen):
    """A match screen that plays a capture.

    If `at` is given, it starts paused, that many milliseconds from the start.
    """

    BINDINGS: ClassVar[list[BindingType]] = [("q", "app.back")]

    def __init__(
        self,
        reader: CaptureReader,
        span: GuestSpan,
        at: float | None,
        render_options: RenderOptions,
    ) -> None:
        self.playback = playback = PlaybackCursor(reader, span, self._new_guest)
        if at is not None:
            playback.watch(span, playback.start + at)
            playback.paused = True
        super().__init__(playback.guest, render_options, self._newest_log)
        self._time_controls = TimeControls(playback)
        self._time_controls.keys |= {
            "n": partial(self._switch, 1),
            "p": partial(self._switch, -1),
            "v": self._toggle_camera,
            **{key: partial(self._search, *jump) for key, jump in _JUMPS.items()},
        }
        self.extra_help = [
            *time_controls.HELP,
            ("n p", "next, previous guest"),
            *((key, f"next {what}") for key, (_, what) in _JUMPS.items()),
            ("v", "free camera, or drag"),
            ("q", "leave"),
        ]
        self._time_controls.bar.marks += failure_marks(reader)
        self._dragged_from: Offset | None = None
        self._notice = "", 0.0
        self._warned: str | None = None
        self._searching: Worker[None] | None = None
        self._landed: dict[Finder, tuple[float, float]] = {}  # where, and for which moment
        if reader.bodies_from > reader.start:
            self._show_notice("A flight recording: only its last part has pictures")

    def on_mount(self) -> None:
        self.run_worker(self._find_marks())

    def before_frame(self) -> None:
        self._time_controls.run()

    def draw(self) -> None:
        if self.guest is not self.playback.guest:
            self.follow(self.playback.guest, self._newest_log)
        if (warning := self.playback.reader.warning) != self._warned:
            self._warned = warning
            self._show_notice("The file is cut or damaged, so it ends early")
        super().draw()

    def take_key(self, event: events.Key) -> bool:
        if self._composer.free_center and event.key in _PANS:
            self._composer.pan(*_PANS[event.key])
            return True
        return self._time_controls.take_key(event) or super().take_key(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._time_controls.click(event)
        self._dragged_from = event.screen_offset if event.screen_y < self.size.height - 1 else None

    def on_mouse_move(self, event: events.MouseMove) -> None:
        before = self._dragged_from
        if event.button and before is not None and before != event.screen_offset:
            self._composer.pan(*(before - event.screen_offset))
            self._dragged_from = event.screen_offset

    def badges(self) -> list[Item]:
        is_free = self._composer.free_center
        return [[Piece(" free camera ", ColorRole.ACCENT, REVERSE)]] if is_free else []

    def status(self) -> str:
        text, until = self._notice
        return text if now_ms() < until else super().status()

    def bottom_line(self, columns: int, now: float) -> Cells:
        hints = [*time_controls.HINTS, Hint("v", "camera"), Hint("n", "next guest")]
        if self._composer.free_center:
            hints = [Hint("v", "follow"), Hint("arrows", "move the camera")]
        hints = [*self.command_hints({"help": "help"}), *hints]
        return self._time_controls.draw(columns, self.size.height - 1, self.painter, hints)

    def _toggle_camera(self) -> None:
        if self._composer.free_center:
            self._composer.free_center = None
        else:
            self._composer.pan(0, 0)
            self._show_notice("The arrows move the camera, and v follows again")

    async def _find_marks(self) -> None:
        """Reads through the whole capture, a moment at a time, while the picture goes on."""
        marks = self._time_controls.bar.marks
        try:
            for found in highlights.marks(self.playback.reader):
                marks += found
                if len(marks) > MAX_MARKS:
                    return
                await asyncio.sleep(0)
        except VimpError:  # what comes before the damage can still be watched
            log.debug("the search for kills and rounds ended early", exc_info=True)

    def _new_guest(self, guest: Guest) -> None:
        self._newest_log = MatchLog(guest, from_keyframe=True)

    def _show_notice(self, text: str) -> None:
        self._notice = text, now_ms() + NOTICE_MS

    def _switch(self, steps: int) -> None:
        playback = self.playback
        if playback.switch(steps):
            present = playback.present()
            place = present.index(playback.span) + 1
            self._show_notice(f"{playback.span.name}, guest {place} of {len(present)}")
        else:
            self._show_notice("No other guest was recorded at this time")

    def _search(self, find: Finder, what: str) -> None:
        if not self._searching or self._searching.is_finished:
            self._show_notice(f"Looking for the next {what}...")
            self._searching = self.run_worker(self._jump(find, what))

    async def _jump(self, find: Finder, what: str) -> None:
        playback, after = self.playback, self.playback.position
        landed, found = self._landed.get(find, (0, 0))
        if landed <= after < found:
            after = found
        # An hour with nothing to find takes seconds to read, and the picture goes on meanwhile.
        moment = await asyncio.to_thread(next, find(playback.reader, playback.span, after), None)
        if moment is None:
            whose = "" if find is jump_markers.failed_checks else f" for {playback.span.name}"
            self._show_notice(f"No later {what}{whose}")
            return
        lead_in = 0 if playback.paused or find in _NO_LEAD_IN else LEAD_IN_MS
        playback.watch(playback.reader.spans.get(moment.guest, playback.span), moment.at - lead_in)
        self._landed[find] = playback.position, moment.at
        self._show_notice(moment.text)


async def watch_capture(
    reader: CaptureReader, span: GuestSpan, at: float | None, render_options: RenderOptions
) -> int:
    """Gives the exit code."""
    screen = ReplayScreen(reader, span, at, render_options)
    try:
        return await OneScreenApp(screen, render_options).run_until_exit()
    finally:
        screen.playback.close()
