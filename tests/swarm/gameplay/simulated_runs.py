"""Made-up runs whose true figures are known."""

import random

from vimp_tui.swarm.gameplay.periods import GameplayReport, Period, Round, Tally
from vimp_tui.swarm.gameplay.totals import GameplayTotals
from vimp_tui.swarm.gameplay_result import MapLayout

LAYOUT = MapLayout(100, 50, False, ["####", "#..#"], {"team1": [(9, 9)], "team2": [(90, 9)]})


def simulated_totals(seed, rounds=100, shares=(0.5,), streak=0.0, hits=4, inequality="", map="a"):
    """`shares` has team1's chance in each room, and `streak` that of a repeated outcome."""
    rng, totals = random.Random(seed), GameplayTotals()
    for room, share in enumerate(shares):
        periods = []
        for number in range(rounds):
            if not number or rng.random() >= streak:
                winner = "team1" if rng.random() < share else "team2"
                seconds = 5 + rng.expovariate(1 / hits)
            tally = Tally(2, 1, 1, 2 * seconds, hits, 100)
            round = Round(seconds, winner, inequality)
            places = {"presence": {7: seconds}, "deaths": {9: 1}}
            periods.append(Period(map, round, {"hunter": tally}, {winner: {0: tally}}, **places))
        totals.add(f"room{room}", GameplayReport("game", periods, {map: LAYOUT}))
    return totals


def simulated(seed, **options):
    return simulated_totals(seed, **options).build()
