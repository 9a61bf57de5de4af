"""The choice of trials, against made-up servers."""

import itertools

import pytest

from vimp_tui.swarm.capacity.search import MAX_TRIALS, Breakdown, CapacitySearch

SLOW = Breakdown("host_step", "too slow")


def search(trial, most=256):
    found, tried = CapacitySearch(most), []
    while (bots := found.next_bots()) is not None:
        tried.append(bots)
        found.add(bots, trial(bots, len(tried)))
    return found, tried


@pytest.mark.parametrize("edge", range(21))
def test_a_small_edge_is_exact_and_each_side_is_tried_twice(edge):
    found, tried = search(lambda bots, _: SLOW if bots > edge else None)
    assert (found.holds, found.breaks_at, found.is_confirmed) == (edge, edge + 1, True)
    assert tried.count(edge + 1) == 2 and tried.count(edge) == (2 if edge else 0)


def test_a_large_edge_is_found_within_five_percent():
    found, tried = search(lambda bots, _: SLOW if bots > 777 else None, most=5000)
    assert 777 / 1.05 <= found.holds <= 777 < found.breaks_at and len(tried) <= 17


@pytest.mark.parametrize("size", [8, 13, 100])
def test_a_refusal_leads_straight_to_the_exact_edge(size):
    full = Breakdown("room_size", "full", size)
    found, tried = search(lambda bots, _: full if bots > size else None)
    assert (found.holds, found.breaks_at, found.breakdown) == (size, size + 1, full)
    assert {bots for bots in tried if bots.bit_count() > 1} <= {size, size + 1}


@pytest.mark.parametrize("most", [1, 2, 12])
def test_no_trial_has_more_bots_than_were_allowed(most):
    found, tried = search(lambda bots, _: None, most)
    assert (found.holds, found.breaks_at, max(tried)) == (most, None, most)


@pytest.mark.parametrize("odd_trial", range(1, 12))
def test_one_wrong_trial_does_not_move_the_edge(odd_trial):
    found, _ = search(lambda bots, number: SLOW if (bots > 11) != (number == odd_trial) else None)
    assert (found.holds, found.breaks_at) == (11, 12)


def test_a_search_ends_however_a_server_wavers():
    for pattern in itertools.product((None, SLOW), repeat=5):
        found, tried = search(lambda _, number, pattern=pattern: pattern[number % 5], most=10**5)
        assert found.is_confirmed or len(tried) == MAX_TRIALS
