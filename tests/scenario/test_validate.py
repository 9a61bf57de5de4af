"""`scenario check` names each error in a scenario by its path."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenario.scenario_builders import JOIN, key, op, saved, scenario
from tests.shared_helpers import ROOT, SHARED, needs_shared
from vimp_tui.scenario.format import read_scenario, write_scenario
from vimp_tui.scenario.validate import AFTER_A_MAP_CHANGE, Names, find_problems

NAMES = Names(["forward"], ["team1", "spectators"], ["yard"], ["m1"])
ANN = {"id": "p1", "name": "Ann", "model": "m1"}


@pytest.mark.parametrize(
    ("wrong", "path", "level", "words"),
    [
        ([], "$", "fatal", "expected an object"),
        (scenario(JOIN, version="1"), "$.version", "fatal", "the number 1"),
        (scenario(JOIN, version=True), "$.version", "fatal", "the number 1"),
        (scenario(JOIN, participants=[]), "$.participants", "fatal", "non-empty"),
        (scenario(JOIN, ticks=10**12), "$.ticks", "fatal", "up to"),
        (scenario(JOIN, allTicks=10**12), "$.allTicks", "fatal", "up to"),
        (scenario(JOIN, alsoCheck="leaks"), "$.alsoCheck", "mistake", '"leak"'),
        (scenario(JOIN, op(1, "leave", who=[])), "$.timeline[1].who", "fatal", "participant"),
        (
            scenario(JOIN, key(70, "forward", who="p2"), allTicks=90),
            "$.timeline[1].who",
            "fatal",
            "p2",
        ),
        (scenario(JOIN, unusedSnapshotKeys="w1"), "$.unusedSnapshotKeys", "fatal", "list"),
        (scenario(JOIN, checkpointEvery=0), "$.checkpointEvery", "fatal", "ms"),
        (scenario(JOIN, dumpTicks=[4, 61]), "$.dumpTicks[1]", "mistake", "silence"),
        (scenario(JOIN, sead=7), "$.sead", "mistake", "'seed'"),
        (scenario(JOIN, map="Yard"), "$.map", "mistake", "'yard'"),
        (scenario(JOIN, participants=[ANN, ANN]), "$.participants[1].id", "mistake", "twice"),
        (
            scenario(JOIN, participants=[ANN | {"model": None}]),
            "$.participants[0].model",
            "mistake",
            "missing",
        ),
        (scenario(JOIN, key(1.5, "forward")), "$.timeline[1].tick", "mistake", "silence"),
        (scenario(JOIN, key(-1, "forward")), "$.timeline[1].tick", "mistake", "silence"),
        (scenario(JOIN, key("5", "forward")), "$.timeline[1].tick", "mistake", "silence"),
        (scenario(JOIN, key(61, "forward")), "$.timeline[1].tick", "mistake", "past `ticks` (60)"),
        (scenario(JOIN, key(1, "foward")), "$.timeline[1].name", "mistake", "'forward'"),
        (scenario(JOIN, key(1, "forward", "press")), "$.timeline[1].action", "mistake", "down"),
        (scenario(JOIN, op(1, "jump")), "$.timeline[1].op", "fatal", "unknown op"),
        (scenario(JOIN, op(1, "aim", x="NaN", y=0)), "$.timeline[1].x", "mistake", "place"),
        (scenario(JOIN, op(1, "vote", data={})), "$.timeline[1].data", "mistake", "answer"),
        (
            scenario(JOIN, op(1, "vote", data=["mapChange", "moon"])),
            "$.timeline[1].data[1]",
            "mistake",
            "unknown map",
        ),
        (scenario(op(0, "join", team="red")), "$.timeline[0].team", "mistake", "unknown team"),
        (scenario(JOIN, JOIN), "$.timeline[1].who", "mistake", "already"),
        (scenario(JOIN, key(1, "forward", who="p2")), "$.timeline[1].who", "fatal", "participant"),
        (scenario(op(5, "join"), key(4, "forward")), "$.timeline[1].who", "fatal", "not in the"),
        (scenario(op(5, "join"), op(4, "leave")), "$.timeline[1].who", "mistake", "silence"),
        (scenario(JOIN, op(4, "leave")), "$.timeline", "warning", "nobody"),
    ],
)
def test_a_mistake_is_found_at_its_path(wrong, path, level, words):
    problems = find_problems(wrong, NAMES)
    (problem,) = (each for each in problems if AFTER_A_MAP_CHANGE not in each.message)
    assert (problem.path, problem.level) == (path, level)
    assert words in problem.message


def test_ops_after_a_recorded_map_change_are_no_mistake():
    assert find_problems(scenario(JOIN, key(70, "forward"), allTicks=90), NAMES) == []


def test_what_the_runner_tolerates_is_no_mistake():
    unsorted = key(60.0, "forward"), {"op": "join", "who": "p1", "tick": None, "note": "first"}
    restore = {"tick": 9, "op": "checkpointRestore"}
    tolerated = scenario(*unsorted, restore, version=1.0, seed=None, author="Ann", meta={})
    assert find_problems(tolerated, NAMES) == []


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-9, 99) | st.sampled_from(["p1", "join"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("id"), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.data())
def test_any_value_anywhere_gives_problems_and_no_exception(data):
    case = json.loads(json.dumps(scenario(JOIN, op(1, "vote", data="maps"), dumpTicks=[1])))
    target = data.draw(st.sampled_from([case, *case["participants"], *case["timeline"]]))
    target[data.draw(st.sampled_from([*target]))] = data.draw(ANYTHING)
    assert all(each.path.startswith("$") for each in find_problems(case, NAMES))


@needs_shared
def test_the_games_own_scenarios_pass():
    files = sorted((SHARED / "scenarios").glob("*.json"))
    assert {file.name: find_problems(read_scenario(file)) for file in files} == {
        file.name: [] for file in files
    }
    assert files


def test_our_sample_passes_and_is_written_as_it_is_stored(tmp_path):
    sample = ROOT / "recordings" / "tanks.scenario.json"
    assert find_problems(read_scenario(sample)) == []
    write_scenario(tmp_path / "copy.json", read_scenario(sample))
    text, checksums = re.subn(r',\n    "checksum": "\w+"', "", (tmp_path / "copy.json").read_text())
    assert (text, checksums) == (sample.read_text(), 1)


async def test_the_command_lists_every_mistake_with_the_games_names(command, tmp_path, game):
    file = saved(tmp_path, op(0, "join", team="red"), key(1, "jump"), key(99, "left"), map="moon")
    done = await command("check", file, "--game", game, "--json", "-")
    assert done.code == 2
    assert [each["path"] for each in json.loads(done.out)["problems"]] == [
        "$.map",
        "$.timeline[0].team",
        "$.timeline[1].name",
        "$.timeline[2].tick",
    ]


async def test_a_file_saved_on_windows_passes(command, tmp_path):
    file = tmp_path / "case.json"
    file.write_text(json.dumps(scenario(JOIN), indent=1), encoding="utf-8-sig", newline="\r\n")
    done = await command("check", file)
    assert (done.code, done.err) == (0, "")


@pytest.mark.parametrize(
    ("changing", "paths"),
    [
        (scenario(JOIN, op(9, "vote", data=["mapChange", "yard"])), ["$.timeline[1]"]),
        (scenario(JOIN, op(9, "vote", data=["mapChangeBySystem", "yard"])), ["$.timeline[1]"]),
        (scenario(JOIN, config={"timers": {"mapTime": 400}}), ["$.config.timers.mapTime"]),
        (scenario(JOIN, room={"mapTime": 400}, ticks=1300), ["$.room.mapTime"]),
        (scenario(JOIN, room={"mapTime": 400}), []),  # the engine makes that 10 s
        (scenario(JOIN, config={"timers": {"mapTime": 600}}), []),
    ],
)
def test_what_can_change_the_map_is_warned_of(changing, paths):
    problems = find_problems(changing, NAMES)
    assert [(each.path, each.level) for each in problems] == [(path, "warning") for path in paths]
