"""Judges whether a map favors a team, from the rounds in which the teams' players were alike."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from vimp_tui.swarm.gameplay.rounds import DEAD_HEAT
from vimp_tui.swarm.gameplay.statistics import Batches, ratio, share_interval, total
from vimp_tui.swarm.gameplay_result import Fairness, WinShare
from vimp_tui.text import counted

# The chance that any interval of a run misses its true share.
FALSE_ALARM = 0.01
# Bots are not quite symmetric, nor is a host, so even a mirrored map gives one team a little more.
TOLERATED = 0.05
FAIR_WITHIN = 0.10
ADVICE = "; try --bot duelist"  # for bots that leave too little to chance


class Judgement(NamedTuple):
    """Whether a map is fair, the team that it `favors` if it is not, and the evidence."""

    fairness: Fairness
    favors: str | None
    reason: str


def confidence_for(team_counts: Sequence[int]) -> float:
    """The confidence of each interval, given how many teams each map with wins has."""
    intervals = sum(1 if teams == 2 else teams for teams in team_counts)
    return 1 - FALSE_ALARM / max(intervals, 1)


def win_shares(
    rooms: Collection[Batches], teams: Sequence[str], confidence: float, rounds: str = "won"
) -> dict[str, WinShare]:
    """Each team's share of the `rounds`: all that were `won`, or those between `equal` teams."""
    shares = {}
    for team in teams:
        if estimate := ratio(rooms, f"{rounds}:{team}", rounds):
            interval = share_interval(estimate, max(total(rooms, f"new_{rounds}"), 1), confidence)
            figures = (round(each, 4) for each in (estimate.value, *interval))
            shares[team] = WinShare(round(total(rooms, f"{rounds}:{team}")), *figures)
    return shares


def judge(
    rooms: Collection[Batches], teams: Sequence[str], inequalities: Counter[str], confidence: float
) -> Judgement:
    won, equal = round(total(rooms, "won")), round(total(rooms, "equal"))
    if len(teams) < 2:
        return Judgement("not_judged", None, "the map has no opposing teams")
    if not won:
        return Judgement("not_judged", None, "no round had a winner")
    why = max(inequalities, key=inequalities.__getitem__, default="")
    due = 1 / len(teams)
    shares = win_shares(rooms, teams, confidence, "equal")
    if shares:
        team = max(shares, key=lambda each: shares[each].share)
        among = " between equal teams"
        if equal < won:
            among += f"; {won - equal:,} more do not count, mostly because {why}"
        evidence = _evidence(team, shares[team], equal) + among
        if shares[team].low > due + TOLERATED:
            return Judgement("unfair", team, evidence)
        if any(share.high < due - TOLERATED for share in shares.values()):
            loser = min(shares, key=lambda each: shares[each].share)
            against = _evidence(loser, shares[loser], equal)
            return Judgement("unfair", team, against + among)
        if all(max(due - each.low, each.high - due) <= FAIR_WITHIN for each in shares.values()):
            return Judgement("fair", None, evidence)
        # Large teams often have a dead heat somewhere, and a longer run makes up for that.
        if equal >= won * (0.2 if why == DEAD_HEAT else 0.5):
            new = round(total(rooms, "new_equal"))
            if new * 2 < equal:
                evidence += f"; {equal - new:,} only repeated an earlier round{ADVICE}"
            return Judgement("undecided", None, evidence)
    shares = win_shares(rooms, teams, confidence)
    team = max(shares, key=lambda each: shares[each].share)
    if why == DEAD_HEAT:
        why += ADVICE
    return Judgement("not_judged", None, f"{_evidence(team, shares[team], won)}, but {why}")


def _evidence(team: str, share: WinShare, rounds: int) -> str:
    interval = f"{share.low:.0%} to {share.high:.0%}"
    return f"{team} won {share.share:.0%} ({interval}) of {counted(rounds, 'round')}"
