"""`--known-fault` takes a finding's id, and then excuses that cause alone."""

from vimp_tui.checks import Checks


def results(known, *places):
    checks = Checks(known)
    for place in places:
        checks.room("room").bot_raised("Bot1", "it failed", assertion=True, traceback=[place])
    return next(each for each in checks.finish() if each.name == "botAssertions")


def test_a_known_id_excuses_its_own_cause_and_no_other():
    first, second = "a.py:1 in tick: assert one", "a.py:2 in tick: assert two"
    id = results([], first).findings[0].id
    assert (results([id], first).status, results([id], first).tolerated) == ("skip", "known")
    both = results([id], first, second)
    assert (both.status, [each.fails for each in both.findings]) == ("fail", [True, False])
