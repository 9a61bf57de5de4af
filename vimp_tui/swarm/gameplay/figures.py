"""The figures of a map by which two runs are compared, and the sums that they are made from."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from vimp_tui.swarm.gameplay.periods import Period
from vimp_tui.swarm.gameplay.statistics import Batches, ratio, total
from vimp_tui.swarm.gameplay_result import Estimate

# However alike the batches are, the things behind a mean are taken to vary by this share of it.
LEAST_VARIATION = 0.3
SHARE = "share of "  # begins the name of a figure that lies between 0 and 1


def sums_of(period: Period) -> Counter[str]:
    """A period as one observation. A name has a colon before a team, a kind of bot or a metric."""
    sums: dict[str, float] = {}
    if round := period.round:
        sums |= {"rounds": 1, "round_seconds": round.seconds, "repeats": round.repeated}
        if round.winner is None:
            sums["draws"] = 1
        else:
            sums |= {"won": 1, f"won:{round.winner}": 1, "new_won": not round.repeated}
            if not round.inequality:
                sums |= {"equal": 1, f"equal:{round.winner}": 1, "new_equal": not round.repeated}
    for kind, tally in period.kinds.items():
        sums |= {f"{name}:{kind}": getattr(tally, name) for name in tally.__struct_fields__}
    sums["minutes"] = sum(tally.seconds for tally in period.kinds.values()) / 60
    for kind, tally in period.kinds.items():
        sums[f"minutes:{kind}"] = tally.seconds / 60
    for metric, (count, numbers, value) in period.emitted.items():
        sums |= {f"emits:{metric}": count, f"numbers:{metric}": numbers, f"sum:{metric}": value}
    return Counter(sums)


def figures_of(
    rooms: Collection[Batches], teams: Iterable[str], kinds: Iterable[str], emitted: Iterable[str]
) -> dict[str, Estimate]:
    rounds = total(rooms, "rounds")
    # The share of what happened that was no repeat of an earlier round.
    new = max(rounds - total(rooms, "repeats"), 1) / rounds if rounds else 1

    def mean(top: str, bottom: str) -> Estimate | None:
        if estimate := ratio(rooms, top, bottom):
            least = LEAST_VARIATION * abs(estimate.value) / math.sqrt(max(estimate.count * new, 1))
            return _with_error(estimate, least, estimate.count)
        return None

    def share(top: str, bottom: str) -> Estimate | None:
        if estimate := ratio(rooms, top, bottom):
            trials = estimate.count * new
            p = (estimate.value * trials + 1) / (trials + 2)  # so that 0 of 5 has an error too
            return _with_error(estimate, math.sqrt(p * (1 - p) / trials), estimate.count)
        return None

    def rate(top: str, bottom: str) -> Estimate | None:
        if estimate := ratio(rooms, top, bottom):
            count = round(total(rooms, top))
            least = math.sqrt(max(count, 1) / new) / total(rooms, bottom)  # as if by pure chance
            return _with_error(estimate, least, count)
        return None

    def named() -> Iterator[tuple[str, Estimate | None]]:
        yield "seconds a round", mean("round_seconds", "rounds")
        yield f"{SHARE}rounds with no winner", share("draws", "rounds")
        for team in teams:
            yield f"{SHARE}wins for {team}", share(f"won:{team}", "won")
        for kind in kinds:
            yield f"{kind}: damage a hit", mean(f"damage:{kind}", f"hits:{kind}")
            yield f"{kind}: deaths a minute alive", rate(f"deaths:{kind}", f"minutes:{kind}")
            yield f"{kind}: kills a minute alive", rate(f"kills:{kind}", f"minutes:{kind}")
        for metric in emitted:
            yield f"{metric} a minute alive", rate(f"emits:{metric}", "minutes")
            yield f"{metric}.mean", mean(f"sum:{metric}", f"numbers:{metric}")

    return {name: estimate for name, estimate in named() if estimate}


def _with_error(estimate: Estimate, least: float, count: int) -> Estimate:
    value, error = (float(f"{each:.5g}") for each in (estimate.value, max(estimate.error, least)))
    return Estimate(value, error, estimate.freedom, count)
