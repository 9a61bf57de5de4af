"""Shifts a segment's ticks, so that they agree with the runner's timers."""

from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.export.estimate_ticks import send_rate
from vimp_tui.scenario.export.segment import Segment
from vimp_tui.scenario.format import Op

# A timed round is given this many steps more than it had, so that none of its frames is cut off.
ROUND_SLACK = 6
# A room draws random numbers from its start, but an empty one has stopped drawing by this time.
LONGEST_LEAD_MS = 30_000


def start_at_zero(segment: Segment, seeded: bool) -> None:
    """Puts the first join at tick 0 or, when the seed is known, at the age that the room had."""
    first = min(op.tick for op in segment.ops)
    lead = 0
    if seeded and segment.ticks:
        seq, tick = next(iter(segment.ticks.items()))
        age = seq * send_rate(segment) - (tick - first)
        lead = int(min(max(age, 0), LONGEST_LEAD_MS / segment.step_ms))
    for op in segment.ops:
        op.tick += lead - first
    segment.ticks = {seq: tick + lead - first for seq, tick in segment.ticks.items()}


def align_rounds(segment: Segment) -> int | None:
    """Lengthens each round that ran out of time to one length, and gives that length in ticks.

    The live timer runs on the wall clock, and the runner's on steps. Keys that are pressed for a
    new actor are lost if they come even one tick before the runner has made it.
    """
    lengths = [_last_tick(segment, seq) - began for seq, began in _timed_rounds(segment)]
    if not lengths:
        return None
    length = max(lengths) + ROUND_SLACK
    for index in range(len(lengths)):
        seq, began = _timed_rounds(segment)[index]
        last = _last_tick(segment, seq)
        wait = began + length - last
        for op in segment.ops:
            is_later = op.acked_by >= seq if op.acked_by else op.tick > last
            if is_later:
                op.tick += wait
        for later in segment.ticks:
            if later >= seq:
                segment.ticks[later] += wait
    return length


def _last_tick(segment: Segment, seq: int) -> int:
    """The tick of the frame before frame `seq`."""
    return int(max((tick for each, tick in segment.ticks.items() if each < seq), default=0))


def _timed_rounds(segment: Segment) -> list[tuple[int, int]]:
    """For each round that ran out: the next one's first frame, and the tick at which it began."""
    asked = [op.tick for op in segment.ops if _picks_team(op.fields)]
    causes = [
        spawn for participant in segment.participants for spawn in participant.spawns if spawn.cause
    ]
    began = max(sorted(asked)[:2], default=0)  # each of the first two players restarts the round
    rounds = []
    for seq, timed in segment.rounds:
        if timed and began < _last_tick(segment, seq):
            rounds.append((seq, began))
        votes = sorted(each.cause.tick for each in causes if each.cause and each.seq == seq)
        began = max(votes[:2]) if votes and not timed else _last_tick(segment, seq)
    return rounds


def _picks_team(op: Op) -> bool:
    return "team" in op or (op["op"] == "vote" and op["data"][:1] == [TEAM_VOTE])
