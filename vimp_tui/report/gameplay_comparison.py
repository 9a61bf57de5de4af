"""Finds the differences in gameplay between two runs that chance does not explain."""

from collections.abc import Iterator
from typing import NamedTuple

from vimp_tui.report.comparison import Change
from vimp_tui.report.shared_formatting import number
from vimp_tui.swarm.gameplay.figures import SHARE
from vimp_tui.swarm.gameplay.statistics import difference_p, holm
from vimp_tui.swarm.gameplay_result import Estimate, Gameplay
from vimp_tui.text import counted

# The chance that two runs of one build show any difference at all.
FALSE_ALARM = 0.01
# A figure from fewer than four rounds or periods has no error worth the name.
MIN_FREEDOM = 3
# A long run makes even a trifle significant, such as the order in which the bots got in.
MIN_RATIO, MIN_SHARE_CHANGE = 1.1, 0.1


class _Pair(NamedTuple):
    """One figure of one map in both runs."""

    map: str
    figure: str
    old: Estimate
    new: Estimate


def compare_gameplay(old: Gameplay | None, new: Gameplay | None) -> tuple[list[Change], list[str]]:
    """The changes, and notes on what was compared. Each map is compared only with itself."""
    if old is None or new is None:
        which = "the earlier" if old is None else "the later"
        notes = [f"Gameplay was not compared: {which} result has none."]
        return [], notes if old or new else []
    pairs = list(_pairs(old, new))
    tested = [pair for pair in pairs if min(pair.old.freedom, pair.new.freedom) >= MIN_FREEDOM]
    significant = holm([difference_p(pair.old, pair.new) for pair in tested], FALSE_ALARM)
    changes = [
        _change(pair)
        for pair, is_significant in zip(tested, significant, strict=True)
        if is_significant and _is_large(pair)
    ]
    return changes, list(_notes(old, new, len(tested), len(pairs)))


def _pairs(old: Gameplay, new: Gameplay) -> Iterator[_Pair]:
    earlier = {(map.game, map.name): map.figures for map in old.maps}
    for map in new.maps:
        for figure, estimate in map.figures.items():
            if before := earlier.get((map.game, map.name), {}).get(figure):
                yield _Pair(map.name, figure, before, estimate)


def _is_large(pair: _Pair) -> bool:
    old, new = pair.old.value, pair.new.value
    if pair.figure.startswith(SHARE):
        return abs(new - old) >= MIN_SHARE_CHANGE
    return abs(new - old) >= (MIN_RATIO - 1) * min(abs(old), abs(new))


def _change(pair: _Pair) -> Change:
    old, new = pair.old.value, pair.new.value
    name = f"{pair.map}: {pair.figure}"
    if pair.figure.startswith(SHARE):
        return Change("changed", name, f"{old:.0%}", f"{new:.0%}")
    growth = f" ({new / old - 1:+.0%})" if old > 0 else ""
    return Change("changed", name, number(old), number(new) + growth)


def _notes(old: Gameplay, new: Gameplay, tested: int, shared: int) -> Iterator[str]:
    if tested:
        yield f"Gameplay: {counted(tested, 'figure')} compared."
    if untested := shared - tested:
        yield f"Gameplay: too little play to compare {counted(untested, 'figure')}; run for longer."
    if names := sorted({map.name for map in old.maps} ^ {map.name for map in new.maps}):
        yield f"Maps that only one run played were not compared: {', '.join(names)}."
    if names := sorted(old.kinds.keys() ^ new.kinds.keys()):
        yield f"Kinds of bots that only one run had were not compared: {', '.join(names)}."
