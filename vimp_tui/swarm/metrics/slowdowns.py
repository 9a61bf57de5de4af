"""Detects slowdowns, and whether the server, a link or we ourselves caused each.

Gaps between frames look alike whoever causes them, but three signals differ. A slow server loses
time by its own clock. A slow link delays frames that were made on time. When we are slow, our own
timers fire late. They also do while we wait for a step of a local host, which is the host's time.
"""

from collections.abc import Iterator

from vimp_tui.swarm.metrics.default_thresholds import starved_rate
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.result import Slowdown, SlowParty

SLOW_MS = 300
# Slow seconds that are closer than this belong to one slowdown.
SAME_SLOWDOWN_S = 3
MAX_KEPT = 50


class SlowdownDetector:
    """The list of a run's slowdowns. Its `add_` methods yield those that have just begun."""

    def __init__(self) -> None:
        self._slowdowns: list[Slowdown] = []
        self._latest: dict[tuple[SlowParty, str | None], Slowdown] = {}

    def add_own_lag(self, at: float, lag: float, host_step: float = 0) -> Iterator[Slowdown]:
        """`host_step` is the longest step of a local host meanwhile."""
        if lag - host_step >= SLOW_MS:
            text = f"we ourselves were slow: our timers fired up to {lag / 1000:.1f} s late"
            yield from self._record("generator", None, at, lag / 1000, lag, text)

    def add_room(
        self, at: float, room: str, measured: MetricSet, delayed: dict[str, float], lag: float
    ) -> Iterator[Slowdown]:
        lost = max(measured.peak("host_lag_ms"), measured.peak("host_step_ms"))
        rate = measured.histograms.get("host_rate")
        if lost >= SLOW_MS:
            text = f"the server stalled for {lost / 1000:.1f} s in {room}"
            yield from self._record("server", room, at, lost / 1000, lost, text)
        elif rate and measured.frame_ms and rate.mean < starved_rate(measured.frame_ms):
            text = f"the server was starved in {room}: it made {rate.mean:.1f} frames a second"
            yield from self._record("server", room, at, 1, lost, text)
        if slow := {bot: delay for bot, delay in delayed.items() if delay >= SLOW_MS + 2 * lag}:
            worst = max(slow, key=lambda bot: slow[bot])
            bots = f"{worst} and {len(slow) - 1} more" if len(slow) > 1 else worst
            text = f"the link was slow for {bots} in {room}: frames came {slow[worst]:.0f} ms late"
            yield from self._record("link", room, at, slow[worst] / 1000, slow[worst], text)

    def all(self) -> list[Slowdown]:
        return sorted(self._slowdowns, key=lambda each: each.at)

    def _record(
        self, who: SlowParty, room: str | None, end: float, seconds: float, ms: float, text: str
    ) -> Iterator[Slowdown]:
        start = max(end - seconds, 0)
        slowdown = self._latest.get((who, room))
        if slowdown and start - (slowdown.at + slowdown.seconds) < SAME_SLOWDOWN_S:
            slowdown.seconds = round(end - slowdown.at, 1)
            if ms > slowdown.worst_ms:
                slowdown.worst_ms, slowdown.text = round(ms), text
            return
        slowdown = Slowdown(who, room, round(start, 1), round(seconds, 1), round(ms), text)
        self._latest[who, room] = slowdown
        if len(self._slowdowns) >= MAX_KEPT:
            self._slowdowns.remove(min(self._slowdowns, key=lambda each: each.seconds))
        self._slowdowns.append(slowdown)
        yield slowdown
