"""The keys and the time bar that move through any timeline."""

from collections.abc import Callable, Sequence
from functools import partial

from textual import events

from vimp_tui.capture.playback_cursor import PlaybackClock
from vimp_tui.tui.input.key_events import names_of
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.hud import Hint, Piece
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.replay.time_bar import TimeBar
from vimp_tui.util.durations import format_clock
from vimp_tui.util.monotonic_time import now_ms

SKIP_MS = 5000
LONG_SKIP_MS = 60_000
# After a stall of our own, such as Ctrl-Z, play goes on from where it was.
LONGEST_PAUSE_MS = 250
SHORTEST_BAR = 20

HELP = [
    ("space", "pause or play"),
    (", .", "step a frame"),
    ("left right", "5 s; shift: a minute"),
    ("up down", "faster, slower"),
    ("home end", "the start, the end"),
    ("1-9", "10% to 90%"),
]
HINTS = [Hint("space", "pause"), Hint("arrows", "seek, speed"), Hint(", .", "step")]


class TimeControls:
    """The keys and the time bar of one timeline. A screen may add its own `keys`."""

    def __init__(self, timeline: PlaybackClock) -> None:
        self.timeline = timeline
        self.bar = TimeBar(timeline)
        self.keys: dict[str, Callable[[], object]] = {
            "space": timeline.toggle,
            ",": partial(timeline.step, -1),
            ".": partial(timeline.step, 1),
            "left": partial(self._skip, -SKIP_MS),
            "right": partial(self._skip, SKIP_MS),
            "shift+left": partial(self._skip, -LONG_SKIP_MS),
            "shift+right": partial(self._skip, LONG_SKIP_MS),
            "up": partial(timeline.change_speed, 1),
            "down": partial(timeline.change_speed, -1),
            "home": partial(self._go_to, 0),
            "end": partial(self._go_to, 1),
            **{str(tenth): partial(self._go_to, tenth / 10) for tenth in range(1, 10)},
        }
        self._ran_at = now_ms()
        self._bar = range(0)
        self._row = -1

    def run(self) -> None:
        """Moves the timeline on by the real time that has passed."""
        now = now_ms()
        self.timeline.run(min(now - self._ran_at, LONGEST_PAUSE_MS))
        self._ran_at = now

    def take_key(self, event: events.Key) -> bool:
        action = next(filter(None, map(self.keys.get, (event.key, *names_of(event)))), None)
        if action:
            action()
        return action is not None

    def click(self, event: events.MouseDown) -> None:
        if event.screen_y == self._row and event.screen_x in self._bar:
            self._go_to(self._bar.index(event.screen_x) / max(len(self._bar) - 1, 1))

    def draw(self, columns: int, row: int, painter: Painter, hints: Sequence[Hint]) -> Cells:
        """The line for `row` of the screen. Where it is too short, the last hints go."""
        palette, state = painter.palette, self._state()
        x = sum(len(piece.text) for piece in state)
        space = columns - x - 1
        while hints and space - _width(hints) < max(SHORTEST_BAR, space // 2):
            hints = hints[:-1]
        cells = Cells(columns, 1)
        cells.paste(0, 0, hud.bar(columns, painter, [], right=hud.hint_items(hints)))
        written = 0
        for text, color_role, flags in state:
            written = cells.write(written, 0, text, palette[color_role], None, flags)
        self._bar, self._row = range(x, x + max(space - _width(hints), 1)), row
        cells.paste(x, 0, self.bar.draw(len(self._bar), painter))
        return cells

    def _state(self) -> list[Piece]:
        timeline = self.timeline
        speed = f"{timeline.speed:g}x" if timeline.speed >= 1 else f"1/{1 / timeline.speed:g}x"
        word = "paused" if timeline.paused else "playing"
        if timeline.position >= timeline.end:
            word = "end"
        total = clock_text(timeline.end - timeline.start)
        return [
            Piece(
                f" {word:<7} {speed:>4} ", ColorRole.ACCENT, REVERSE if timeline.paused else BOLD
            ),
            Piece(
                f" {clock_text(timeline.position - timeline.start):>{len(total)}}",
                ColorRole.TEXT,
                BOLD,
            ),
            Piece(f" / {total} ", ColorRole.DIM),
        ]

    def _skip(self, ms: float) -> None:
        self.timeline.seek(self.timeline.position + ms)

    def _go_to(self, share: float) -> None:
        self.timeline.seek(self.timeline.start * (1 - share) + self.timeline.end * share)


def _width(hints: Sequence[Hint]) -> int:
    return sum(len(hint.key) + 1 + len(hint.label) + hud.GAP for hint in hints)


def clock_text(ms: float) -> str:
    """`1:05.25`, or from an hour on `1:01:05.25`."""
    seconds, hundredths = divmod(int(max(ms, 0) / 10), 100)
    return f"{format_clock(seconds)}.{hundredths:02}"
