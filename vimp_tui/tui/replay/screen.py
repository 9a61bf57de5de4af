"""The match screen over a capture."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.worker import Worker

from vimp_tui.guest import Guest, now_ms
from vimp_tui.recording import moments
from vimp_tui.recording.moments import Moment
from vimp_tui.recording.playback import Playback
from vimp_tui.recording.tape import Tape, Visit
from vimp_tui.tui.look import Look
from vimp_tui.tui.match import Feed, MatchScreen
from vimp_tui.tui.match.hud import Hint
from vimp_tui.tui.picture.cells import Cells
from vimp_tui.tui.replay import transport
from vimp_tui.tui.replay.app import OneScreenApp
from vimp_tui.tui.replay.transport import Transport

NOTICE_MS = 4000
# While playing, a jump lands this much early, to show how it came about.
LEAD_IN_MS = 2000
MAX_MARKS_SHOWN = 500

Finder = Callable[[Tape, Visit, float], Iterator[Moment]]

_JUMPS: dict[str, tuple[Finder, str]] = {
    "d": (moments.deaths, "death"),
    "c": (moments.chat_lines, "chat line"),
    "f": (moments.failed_checks, "failed check"),
}


class ReplayScreen(MatchScreen):
    """Starts `at` milliseconds from the start, paused, if that is given."""

    BINDINGS: ClassVar[list[BindingType]] = [("q", "app.leave(0)")]

    def __init__(self, tape: Tape, visit: Visit, at: float | None, look: Look) -> None:
        self.playback = playback = Playback(tape, visit, self._new_guest)
        if at is not None:
            playback.watch(visit, playback.start + at)
            playback.paused = True
        super().__init__(playback.guest, look, self._newest_feed)
        self._transport = Transport(playback)
        self._transport.keys |= {
            "n": partial(self._switch, 1),
            "p": partial(self._switch, -1),
        } | {key: partial(self._search, *jump) for key, jump in _JUMPS.items()}
        self.extra_help = [
            *transport.HELP,
            ("n p", "next, previous guest"),
            *((key, f"next {what}") for key, (_, what) in _JUMPS.items()),
            ("q", "quit"),
        ]
        self._notice = "", 0.0
        self._warned: str | None = None
        self._searching: Worker[None] | None = None
        self._landed: dict[Finder, tuple[float, float]] = {}  # where, and for which moment
        if tape.whole_from > tape.start:
            self._tell("A flight recording: only its last part has pictures")

    def before_frame(self) -> None:
        self._transport.run()

    def draw(self) -> None:
        if self.guest is not self.playback.guest:
            self.follow(self.playback.guest, self._newest_feed)
        if (warning := self.playback.tape.warning) != self._warned:
            self._warned = warning
            self._tell("The file is cut or damaged, so it ends early")
        super().draw()

    def take_key(self, event: events.Key) -> bool:
        return self._transport.take_key(event) or super().take_key(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._transport.click(event)

    def status(self) -> str:
        text, until = self._notice
        return text if now_ms() < until else super().status()

    def bottom_line(self, columns: int, now: float) -> Cells:
        hints = [*self.command_hints({"help": "help"}), *transport.HINTS, Hint("n", "next guest")]
        marks = (mark.at for mark in self.playback.tape.marks[:MAX_MARKS_SHOWN])
        return self._transport.draw(
            columns, self.size.height - 1, self.picture.painter, hints, marks
        )

    def _new_guest(self, guest: Guest) -> None:
        self._newest_feed = Feed(guest)

    def _tell(self, text: str) -> None:
        self._notice = text, now_ms() + NOTICE_MS

    def _switch(self, steps: int) -> None:
        playback = self.playback
        if playback.switch(steps):
            present = playback.present()
            place = present.index(playback.visit) + 1
            self._tell(f"{playback.visit.name}, guest {place} of {len(present)}")
        else:
            self._tell("No other guest was recorded at this time")

    def _search(self, find: Finder, what: str) -> None:
        if not self._searching or self._searching.is_finished:
            self._tell(f"Looking for the next {what}...")
            self._searching = self.run_worker(self._jump(find, what))

    async def _jump(self, find: Finder, what: str) -> None:
        playback, after = self.playback, self.playback.position
        landed, found = self._landed.get(find, (0, 0))
        if landed <= after < found:
            after = found
        # An hour with nothing to find takes seconds to read, and the picture goes on meanwhile.
        moment = await asyncio.to_thread(next, find(playback.tape, playback.visit, after), None)
        if moment is None:
            whose = "" if find is moments.failed_checks else f" for {playback.visit.name}"
            self._tell(f"No later {what}{whose}")
            return
        lead_in = 0 if playback.paused or find is moments.chat_lines else LEAD_IN_MS
        playback.watch(playback.tape.visits.get(moment.guest, playback.visit), moment.at - lead_in)
        self._landed[find] = playback.position, moment.at
        self._tell(moment.text)


async def watch_capture(tape: Tape, visit: Visit, at: float | None, look: Look) -> int:
    """Gives the exit code."""
    screen = ReplayScreen(tape, visit, at, look)
    try:
        return await OneScreenApp(screen, look).play_out()
    finally:
        screen.playback.close()
