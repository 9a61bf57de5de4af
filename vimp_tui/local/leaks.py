"""The rule that tells from samples of a host's memory whether it leaks.

A healthy host grows too. Compiled code and caches grow early and ever more slowly, a game core's
memory grows in a few steps, and each player who is present holds some. A leak is growth that goes
on: it shows in each of the last three spans of a series, none of which has gained a player.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

Per = Literal["join", "round", "second"]

SPANS = 3
# A span covers at least this share of its series. What comes before the spans is warm-up.
SPAN_SHARE = 1 / 5
# A healthy host may keep this many bytes for good. Engine 0.14 keeps about 200 for each join.
ALLOWED_BYTES: dict[Per, int] = {"join": 2000, "round": 2000, "second": 200}
# A game's first load of each map may fill caches, and enlarge its core.
ALLOWED_MAP_BYTES = 2_000_000


class MemorySample(NamedTuple):
    """A host's memory, with the players present, and the joins, rounds, seconds and maps so far."""

    joins: int
    rounds: int
    seconds: float
    players: int
    bytes: int
    maps: int = 1  # different ones

    def so_far(self, per: Per) -> float:
        return {"join": self.joins, "round": self.rounds, "second": self.seconds}[per]


class SpanRule(NamedTuple):
    """The least that a span must cover, and must grow by, to be evidence of a leak."""

    length: float
    bytes: int


# A collected heap varies by about 50 kB, and gains about 400 kB in its first minute. Growth with
# time alone needs more, since a game's own state may grow for a while.
COLLECTED_HEAP: dict[Per, SpanRule] = {
    "join": SpanRule(2, 250_000),
    "round": SpanRule(2, 250_000),
    "second": SpanRule(30, 1_000_000),
}


class Leak(NamedTuple):
    """Memory that kept growing from the `first` sample to the `last`, and what it grew with."""

    per: Per
    first: MemorySample
    last: MemorySample

    @property
    def length(self) -> float:
        return self.last.so_far(self.per) - self.first.so_far(self.per)

    @property
    def bytes_each(self) -> float:
        return (self.last.bytes - self.first.bytes) / self.length

    @property
    def cause(self) -> str:
        """It has no number, so it is the same in every match that shows this leak."""
        return f"memory grows with each {self.per}"

    def __str__(self) -> str:
        return (
            f"the host's memory keeps growing, by {self.bytes_each / 1000:,.0f} kB a {self.per}: "
            f"from {self.first.bytes / 2**20:.1f} to {self.last.bytes / 2**20:.1f} MiB "
            f"in {self.length:.0f} {self.per}s"
        )


def find_leak(
    samples: Sequence[MemorySample], rules: dict[Per, SpanRule] = COLLECTED_HEAP
) -> Leak | None:
    """The leak that one host's samples show, oldest first. Ask at the end: a cache may fill up."""
    leaks = []
    for per, rule in rules.items():
        ends = _span_ends(samples, per, rule.length)
        if ends and all(_excess(*span) >= rule.bytes for span in pairwise(ends)):
            leaks.append(Leak(per, ends[0], ends[-1]))
    return min(leaks, key=lambda leak: _misfit(samples, leak), default=None)


def could_show_leak(samples: Sequence[MemorySample]) -> bool:
    """Whether samples of a collected heap cover enough joins or rounds to judge it."""
    counts: tuple[Per, ...] = "join", "round"
    return any(_span_ends(samples, per, COLLECTED_HEAP[per].length) for per in counts)


def _span_ends(samples: Sequence[MemorySample], per: Per, least: float) -> list[MemorySample]:
    """The samples at which the last spans begin and end, or none if there are too few spans."""
    comparable = [each for each in samples if each.players >= samples[-1].players]
    if not comparable:
        return []
    ends = [comparable[-1]]
    length = max((ends[0].so_far(per) - comparable[0].so_far(per)) * SPAN_SHARE, least)
    for sample in reversed(comparable):
        if sample.so_far(per) <= ends[0].so_far(per) - length and sample.players >= ends[0].players:
            ends.insert(0, sample)
            if len(ends) > SPANS:
                return ends
    return []


def _excess(first: MemorySample, last: MemorySample) -> float:
    allowed = (each * (last.so_far(per) - first.so_far(per)) for per, each in ALLOWED_BYTES.items())
    return last.bytes - first.bytes - sum(allowed) - ALLOWED_MAP_BYTES * (last.maps - first.maps)


def _misfit(samples: Sequence[MemorySample], leak: Leak) -> int:
    """The bytes by which the growth from sample to sample differs from what the leak predicts."""
    rests = (each.bytes - leak.bytes_each * each.so_far(leak.per) for each in samples)
    return round(sum(abs(after - before) for before, after in pairwise(rests)))
