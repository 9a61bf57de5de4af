"""Says who is slow. Gaps between frames look alike whoever causes them, but three signals differ.

The server loses time by its own clock. A slow link delays frames that were made on time. And when
it is we who are slow, our own timers fire late.
"""

from collections.abc import Iterator
from typing import Literal

from vimp_tui.swarm.metrics.default_thresholds import starved_rate
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.result import Slowdown

SLOW_MS = 300
SAME_STRETCH_S = 3
MAX_KEPT = 50

Who = Literal["server", "link", "generator"]


class SlowdownDetector:
    """Keeps the stretches of time in which the server, a link or we ourselves were slow."""

    def __init__(self) -> None:
        self._stretches: list[Slowdown] = []
        self._open: dict[tuple[Who, str | None], Slowdown] = {}

    def own(self, at: float, lag: float) -> Iterator[Slowdown]:
        """Like `room`, this yields the stretches that begin."""
        if lag >= SLOW_MS:
            text = f"we ourselves were slow: our timers fired up to {lag / 1000:.1f} s late"
            yield from self._note("generator", None, at, lag / 1000, lag, text)

    def room(
        self, at: float, room: str, measured: MetricSet, delayed: dict[str, float], lag: float
    ) -> Iterator[Slowdown]:
        lost, rate = measured.peak("host_lag_ms"), measured.histograms.get("host_rate")
        if lost >= SLOW_MS:
            text = f"the server stalled for {lost / 1000:.1f} s in {room}"
            yield from self._note("server", room, at, lost / 1000, lost, text)
        elif rate and measured.frame_ms and rate.mean < starved_rate(measured.frame_ms):
            text = f"the server was starved in {room}: it made {rate.mean:.1f} frames a second"
            yield from self._note("server", room, at, 1, lost, text)
        if slow := {bot: delay for bot, delay in delayed.items() if delay >= SLOW_MS + 2 * lag}:
            worst = max(slow, key=lambda bot: slow[bot])
            bots = f"{worst} and {len(slow) - 1} more" if len(slow) > 1 else worst
            text = f"the link was slow for {bots} in {room}: frames came {slow[worst]:.0f} ms late"
            yield from self._note("link", room, at, slow[worst] / 1000, slow[worst], text)

    def stretches(self) -> list[Slowdown]:
        return sorted(self._stretches, key=lambda each: each.at)

    def _note(
        self, who: Who, room: str | None, end: float, seconds: float, ms: float, text: str
    ) -> Iterator[Slowdown]:
        start = max(end - seconds, 0)
        stretch = self._open.get((who, room))
        if stretch and start - (stretch.at + stretch.seconds) < SAME_STRETCH_S:
            stretch.seconds = round(end - stretch.at, 1)
            if ms > stretch.worst_ms:
                stretch.worst_ms, stretch.text = round(ms), text
            return
        stretch = Slowdown(who, room, round(start, 1), round(seconds, 1), round(ms), text)
        self._open[who, room] = stretch
        if len(self._stretches) >= MAX_KEPT:
            self._stretches.remove(min(self._stretches, key=lambda each: each.seconds))
        self._stretches.append(stretch)
        yield stretch
