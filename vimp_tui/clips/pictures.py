"""Draws a part of a capture as a series of pictures, with the code that draws a live match."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from vimp_tui.capture.playback_cursor import PlaybackClock, PlaybackCursor
from vimp_tui.capture.reader import CaptureReader, GuestSpan
from vimp_tui.errors import CoreError, UsageError
from vimp_tui.guest import Guest
from vimp_tui.tui.match import MatchLog
from vimp_tui.tui.match.map_and_overlays import ZOOM_LIMIT, Composer, Extras
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.options import Renderer, RenderOptions
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for
from vimp_tui.tui.replay.time_bar import clip_bar, failure_marks

DEFAULT_SECONDS = 30
MAX_SECONDS = 300
COLUMNS = range(40, 301)
ROWS = range(12, 101)
MAX_FPS = 50  # browsers slow down a GIF whose pictures last less than 20 ms
# The capture is played from this much earlier, so that a kill just before the clip is in the feed.
RUN_UP_MS = 4000


@dataclass(frozen=True)
class ClipOptions:
    """What a clip shows, and how large it is. Times are in seconds.

    `start` counts from the capture's start or, if it is negative, back from its end. With no
    `guest`, the clip moves to another guest when the first one leaves, as `replay` does.
    """

    guest: str | int | None = None
    start: float | None = None
    seconds: float = DEFAULT_SECONDS
    columns: int = 100
    rows: int = 30
    fps: int = 20
    zoom: int = 0
    render_options: RenderOptions = field(default_factory=RenderOptions)

    def __post_init__(self) -> None:
        if self.columns not in COLUMNS or self.rows not in ROWS:
            raise UsageError(
                f"a clip cannot be {self.columns}x{self.rows} cells; "
                f"give a size from {COLUMNS[0]}x{ROWS[0]} to {COLUMNS[-1]}x{ROWS[-1]}"
            )
        if not 0 < self.seconds <= MAX_SECONDS:
            raise UsageError(f"a clip lasts up to {MAX_SECONDS} s, not {self.seconds:g} s")
        if not 1 <= self.fps <= MAX_FPS:
            raise UsageError(f"a clip has 1 to {MAX_FPS} pictures a second, not {self.fps}")
        if abs(self.zoom) > ZOOM_LIMIT:
            raise UsageError(f"the zoom is from -{ZOOM_LIMIT} to {ZOOM_LIMIT}, not {self.zoom}")


class Clip:
    """A span of a capture, from `start` to `end` on the capture's clock, seen by one guest."""

    def __init__(self, reader: CaptureReader, options: ClipOptions) -> None:
        self.reader, self.options = reader, options
        wanted = self._wanted_start()
        self.span = self._find_span(wanted)
        joined, left = reader.start_and_end(self.span)
        if options.guest is None:
            left = max(reader.start_and_end(each)[1] for each in reader.spans.values())
        self.start = max(joined, reader.bodies_from, reader.start if wanted is None else wanted)
        asked_from = self.start if wanted is None else wanted
        self.end = min(asked_from + options.seconds * 1000, left)
        if self.end < self.start:
            raise UsageError(self._why_empty(joined, left))

    def pictures(self, renderer: Renderer) -> Iterator[Cells]:
        """At least one picture. `renderer` draws them, unless the options choose another."""
        try:
            _ = self.reader.game.module
        except CoreError as error:
            raise UsageError(f"{self.reader.path} cannot be replayed: {error}") from error
        options, look = self.options, self.options.render_options
        painter = Painter(
            palette_for(256, look.theme == "light", look.text_colors, true_color=True),
            renderer if look.renderer == "auto" else look.renderer,
            look.low_bandwidth,
        )
        logs: list[MatchLog] = []

        def follow(guest: Guest) -> None:
            logs[:] = [MatchLog(guest, from_keyframe=True)]

        with closing(PlaybackCursor(self.reader, self.span, follow)) as playback:
            playback.watch(self.span, self.start - RUN_UP_MS)
            playback.watch(self.span, self.start)
            composer = Composer(logs[0], painter)
            composer.zoom = options.zoom
            for at in self._times():
                playback.seek(at)
                # A clip of a whole stay begins with the match, and not with the map's loading.
                waiting = options.start is None and not playback.guest.frame
                if not (waiting and composer.scene is None and at + self._step <= self.end):
                    composer.match_log = logs[0]
                    yield self._draw(composer, at)

    @property
    def _step(self) -> float:
        return 1000 / self.options.fps

    def _times(self) -> Iterator[float]:
        count = int((self.end - self.start) / self._step) + 1
        return (self.start + index * self._step for index in range(count))

    def _draw(self, composer: Composer, at: float) -> Cells:
        columns, rows, reader = self.options.columns, self.options.rows, self.reader
        failed = [each for each in reader.failures if self.start <= each.at <= at]

        def status() -> str:
            return f"{failed[-1].name}: {failed[-1].message}" if failed else composer.watching()

        clock = PlaybackClock(self.start, self.end)
        clock.seek(at)
        bar = clip_bar(columns, composer.painter, clock, reader.start, failure_marks(reader))
        return composer.draw(composer.match_log.guest.clock(), bar, rows, Extras(status))

    def _wanted_start(self) -> float | None:
        reader, start = self.reader, self.options.start
        if start is None:
            return None
        if start < 0:
            return reader.end + start * 1000
        if reader.start + start * 1000 > reader.end:
            length = (reader.end - reader.start) / 1000
            raise UsageError(
                f"{start:g} s is past the capture's end at {length:.1f} s; "
                "write a time like 500ms, 90s or 1m30s"
            )
        return reader.start + start * 1000

    def _find_span(self, start: float | None) -> GuestSpan:
        """Of the stays that may be meant, the one that fills most of the clip."""
        reader, guest = self.reader, self.options.guest
        first = reader.find(guest)
        if start is None and reader.start_and_end(first)[1] >= reader.bodies_from:
            return first
        begin = max(reader.bodies_from, reader.start if start is None else start)

        def overlap(span: GuestSpan) -> float:
            joined, left = reader.start_and_end(span)
            return min(left, begin + self.options.seconds * 1000) - max(joined, begin)

        same = [each for each in reader.spans.values() if guest in (None, each.name)]
        return max([first, *same], key=overlap)

    def _why_empty(self, joined: float, left: float) -> str:
        reader = self.reader
        if joined < reader.bodies_from and self.end < reader.bodies_from:
            seconds = (reader.bodies_from - reader.start) / 1000
            return f"this flight recording has pictures only from {seconds:.1f} s on"
        first, last = ((each - reader.start) / 1000 for each in (joined, left))
        return f"{self.span.name} was in the room only from {first:.1f} s to {last:.1f} s"
