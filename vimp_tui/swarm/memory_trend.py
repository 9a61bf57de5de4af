"""The trend of a server's memory over a run, and whether its resident size shows a leak."""

from itertools import accumulate
from statistics import linear_regression

from vimp_tui.local.leaks import Leak, MemorySample, Per, SpanRule, find_leak
from vimp_tui.swarm.result import MemoryTrend, Timeline

MIB = 2**20
# A healthy server's resident size swings by 50 MiB, which three such spans exceed.
_RESIDENT: dict[Per, SpanRule] = {"second": SpanRule(60, 25 * MIB)}
# The last readings may be the top of a swing, which only later ones could show.
_UNSETTLED_SHARE = 0.1
# A heap is sampled only every few seconds, so a shorter time has no trend.
MIN_TREND_S = 10


def memory_trend(timeline: Timeline, since: float | None, is_heap: bool) -> MemoryTrend | None:
    """The trend from `since` on, which is the end of the warm-up."""
    samples = _samples(timeline, since)
    if not samples or samples[-1].seconds - samples[0].seconds < MIN_TREND_S:
        return None
    sizes = [each.bytes / MIB for each in samples]
    slope = linear_regression([each.seconds / 60 for each in samples], sizes).slope
    figures = sizes[0], sizes[-1], max(sizes), slope
    return MemoryTrend("heap" if is_heap else "resident", *(round(each, 2) for each in figures))


def resident_leak(timeline: Timeline, since: float | None) -> Leak | None:
    """Judges the floor under the swings: at each time, the least that was resident from then on."""
    samples = _samples(timeline, since)[::-1]
    floors = accumulate((each.bytes for each in samples), min)
    lowered = [each._replace(bytes=floor) for each, floor in zip(samples, floors, strict=True)]
    return find_leak(lowered[round(len(lowered) * _UNSETTLED_SHARE) :][::-1], _RESIDENT)


def _samples(timeline: Timeline, since: float | None) -> list[MemorySample]:
    if since is None or "server_memory" not in timeline.series:
        return []
    points = zip(
        timeline.at, timeline.series["bots"], timeline.series["server_memory"], strict=True
    )
    return [
        MemorySample(0, 0, at, round(bots or 0), round(size * MIB))
        for at, bots, size in points
        if at >= since and size is not None
    ]
