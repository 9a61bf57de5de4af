"""The rule for leaks, on made-up series and on one that was measured."""

import math

import pytest

from vimp_tui.local.leaks import MemorySample, could_show_leak, find_leak

# Seconds, joins, rounds and kB of an unchanged tanks match on engine 0.14.4, with 6 players.
TANKS = [
    *((5, 7, 2, 10339), (10, 9, 3, 10484), (15, 12, 3, 10589), (20, 12, 4, 10593)),
    *((25, 16, 4, 10678), (30, 17, 4, 10680), (35, 19, 5, 10664), (40, 21, 5, 10716)),
    *((50, 24, 6, 10761), (65, 28, 8, 10723), (80, 32, 10, 10770), (104, 38, 13, 10774)),
    *((153, 50, 18, 10842), (226, 77, 27, 10803), (312, 100, 36, 10853), (378, 120, 44, 10851)),
]


def tanks(added=lambda joins, rounds, seconds: 0):
    return [
        MemorySample(joins, rounds, seconds, 6, round(1000 * (kb + added(joins, rounds, seconds))))
        for seconds, joins, rounds, kb in TANKS
    ]


def test_a_healthy_host_shows_no_leak_however_early_the_run_ends():
    assert not any(find_leak(tanks()[:length]) for length in range(len(TANKS) + 1))


@pytest.mark.parametrize(
    ("per", "added"),
    [
        ("join", lambda joins, rounds, seconds: 200 * joins),
        ("round", lambda joins, rounds, seconds: 200 * rounds),
        ("second", lambda joins, rounds, seconds: 200 * seconds),
    ],
)
def test_a_leak_is_named_with_its_size_and_what_it_grows_with(per, added):
    leak = find_leak(tanks(added))
    assert (leak.per, leak.cause) == (per, f"memory grows with each {per}")
    assert leak.bytes_each == pytest.approx(200_000, rel=0.03)
    assert f"kB a {per}: from " in str(leak)


def test_half_a_minute_of_churn_shows_a_leak():
    assert find_leak(tanks(lambda joins, rounds, seconds: 200 * joins)[:7]).per == "join"


def test_a_leak_in_a_core_shows_through_its_pages():
    leak = find_leak(tanks(lambda joins, rounds, seconds: 20 * joins // 64 * 64))
    assert leak.bytes_each == pytest.approx(20_000, rel=0.1)


@pytest.mark.parametrize(
    "added",
    [
        lambda joins, rounds, seconds: 200 * min(rounds, 20),
        lambda joins, rounds, seconds: 8000 * (seconds > 100) + 16_000 * (seconds > 350),
        lambda joins, rounds, seconds: 300 * math.log(seconds),
    ],
    ids=["a cache that fills up", "a core that grows twice", "code that is compiled"],
)
def test_growth_that_ends_is_no_leak(added):
    assert find_leak(tanks(added)) is None


def test_memory_for_the_players_present_is_no_leak():
    players = [*range(1, 30), *range(30, 1, -1), *range(1, 20)]
    samples = [MemorySample(n, n, n * 10, count, count * 10**6) for n, count in enumerate(players)]
    assert not any(find_leak(samples[:length]) for length in range(len(samples) + 1))


def test_memory_for_each_new_map_is_no_leak():
    assert not find_leak([MemorySample(n, n, n * 60, 6, n * 10**6, maps=n) for n in range(1, 12)])


def test_a_few_bytes_a_join_are_allowed_in_the_longest_run():
    assert not find_leak([MemorySample(n * 10**4, n, n, 6, n * 10**4 * 200) for n in range(50)])


def test_a_series_with_few_joins_could_not_show_a_leak():
    assert not could_show_leak([])
    assert not could_show_leak(tanks()[:3])
    assert could_show_leak(tanks()[:7])
