"""What later matches avoid, once a crash is known."""

from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.findings import MAX_FATAL_LABELS, FindingsList
from vimp_tui.fuzz.jobs import Occurrence, Reduction
from vimp_tui.fuzz.recipes import Steering
from vimp_tui.fuzz.saved_findings import FindingsFolder
from vimp_tui.scenario.faults import Fault


def crash_after(*labels, **more):
    lines = [{"op": "chat", "text": kinds.kind_of(each), kinds.LABEL: each} for each in labels]
    timeline = [{"tick": 1, "who": "p1"} | op for op in [{"op": "join"}, *lines]]
    scenario = {"ticks": 4, "participants": [{"id": "p1", "name": "Ann"}], "timeline": timeline}
    return Occurrence(Fault("crash-1", "crash", "it threw", 1), {"version": 1} | scenario | more)


def steering_after(folder, occurrences, shrunk):
    findings = FindingsList(FindingsFolder(folder, "game", print), (), 8)
    for each in occurrences:
        findings.add(each, 0)
    findings.add_reduction("crash-1", Reduction(shrunk, True, b""))
    return findings.steering


def test_a_command_that_crashes_with_one_sort_of_argument_is_still_typed(tmp_path):
    found, shrunk = crash_after("/y: ", "/x: team"), crash_after("/x: team")
    assert steering_after(tmp_path, [found], shrunk) == Steering([], ["/x: team"])


def test_a_command_that_crashes_with_many_sorts_is_avoided(tmp_path):
    found = [crash_after(f"/x: sort {n}") for n in range(MAX_FATAL_LABELS + 1)]
    assert steering_after(tmp_path, found, found[0]).triggers == [["/x"]]


def test_the_last_of_several_needed_commands_is_not_fatal_by_itself(tmp_path):
    found = crash_after("/y: ", "/x: number")
    assert steering_after(tmp_path, [found], found) == Steering([["/y", "/x"]], [])


def test_a_crash_that_needs_a_round_time_is_avoided_by_longer_rounds(tmp_path):
    found = crash_after(room={"roundTime": 10_000})
    assert steering_after(tmp_path, [found], found) == Steering([[kinds.SHORT_ROUNDS]], [])
