"""The intervals and the judgement of fairness, against known values and made-up runs."""

import pickle

import pytest

from tests.swarm.gameplay.simulated_runs import simulated, simulated_totals
from vimp_tui.swarm.gameplay.statistics import Batches, holm, share_interval, t_quantile, total
from vimp_tui.swarm.gameplay_result import Estimate


@pytest.mark.parametrize(
    ("tail", "freedom", "in_tables"),
    [(0.05, 1, 12.706), (0.05, 2, 4.303), (0.01, 9, 3.250), (0.001, 20, 3.850), (0.05, 999, 1.96)],
)
def test_students_t_agrees_with_the_tables(tail, freedom, in_tables):
    assert t_quantile(tail, freedom) == pytest.approx(in_tables, abs=0.001)


def test_independent_rounds_get_wilsons_interval():
    interval = share_interval(Estimate(0.8, 0, 999, 100), 100, 0.95)
    assert interval == pytest.approx((0.7112, 0.8666), abs=0.0001)


def test_holm_is_stricter_the_more_is_tested():
    assert holm([0.03, 0.001, 0.5], 0.05) == [False, True, False]
    assert holm([0.03, 0.001], 0.05) == [True, True]


def test_batches_lose_nothing_and_stay_even():
    batches = Batches()
    for _ in range(1000):
        batches.add({"rounds": 1, "debt": -2})
    assert (total([batches], "rounds"), total([batches], "debt")) == (1000, -2000)
    assert [each["rounds"] for each in batches.sums] == [64] * 15 + [40]


@pytest.mark.parametrize(
    "options",
    [{}, {"streak": 0.85, "rounds": 200}, {"shares": (0.9, 0.8, 0.75, 0.2), "rounds": 40}],
    ids=["independent", "streaks", "rooms that differ"],
)
def test_chance_is_not_called_unfair(options):
    assert "unfair" not in [simulated(seed, **options).maps[0].fairness for seed in range(25)]


def test_an_advantage_is_found_in_one_room_and_over_several():
    for options in {"shares": (0.2,)}, {"shares": (0.2,) * 4, "rounds": 25}:
        (map,) = simulated(1, **options).maps
        share = map.win_shares["team2"]
        assert (map.fairness, map.favors) == ("unfair", "team2") and share.low < 0.8 < share.high


def test_many_even_rounds_are_fair_and_few_are_undecided():
    verdicts = [simulated(1, rounds=rounds).maps[0].fairness for rounds in (1000, 10)]
    assert verdicts == ["fair", "undecided"]


def test_the_wins_of_a_stronger_team_are_not_blamed_on_the_map():
    (map,) = simulated(1, shares=(1,), inequality="the teams differed in size").maps
    assert map.fairness == "not_judged" and map.reason.startswith("team1 won 100% (9")


def test_memory_does_not_grow_with_the_rounds():
    short, long = (len(pickle.dumps(simulated_totals(1, rounds))) for rounds in (80, 2560))
    assert long < short * 1.05
