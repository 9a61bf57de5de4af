"""Scenarios in a local match: the suite, shrinking, the ids of faults, and steps in words."""

import json
from contextlib import closing

import pytest

from tests.fuzz import planted
from tests.scenario.scenario_builders import op
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.practice_game import PracticeGame
from vimp_tui.scenario.faults import fault_of_crash
from vimp_tui.scenario.in_words import steps_in_words
from vimp_tui.scenario.save_match import save_match

JOIN = op(0, "join", team="team1")


def practice(path, *ops, ticks=60, name="Ann", **more):
    scenario = {"version": 1, "ticks": ticks, "participants": [{"id": "p1", "name": name}]}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(scenario | {"timeline": ops, "meta": {"game": "practice"}} | more))
    return path


async def test_a_folder_is_a_suite_that_goes_on_after_a_failure(command, tmp_path, monkeypatch):
    planted.nan_in_panel(monkeypatch)
    practice(tmp_path / "a.json", JOIN, op(9, "chat", text="/heal"))
    practice(tmp_path / "deeper" / "b.scenario.json", JOIN)
    (tmp_path / "package.json").write_text("{}")
    done = await command("sim", tmp_path, "--json", "-")
    verdicts = [each["verdict"] for each in json.loads(done.out)["scenarios"]]
    assert (done.code, verdicts) == (1, ["failed", "passed"])
    assert done.err.splitlines()[-1] == "failed: 1 of 2 scenarios"
    assert (await command("sim", tmp_path, "--known-fault", "finiteValues")).code == 0


async def test_it_goes_on_past_a_map_change(command, tmp_path, monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    ops = JOIN, op(5, "vote", data=["mapChange", "maze"]), op(40, "chat", text="/ratio")
    done = await command("sim", practice(tmp_path / "a.json", *ops, ticks=5, allTicks=60))
    assert done.code == 1 and "at tick 40: the host threw ZeroDivisionError" in done.out


async def test_shrink_keeps_a_users_check_failing(command, tmp_path):
    (checks := tmp_path / "checks.py").write_text(
        "def check_ammo(room):\n"
        "    assert all(not guest.name.startswith('Z') for guest in room.guests)\n"
    )
    ops = JOIN, op(3, "key", action="down", name="left"), op(20, "chat", text="/name Zed Two")
    file = practice(tmp_path / "a.json", *ops, op(30, "chat", text="hello"))
    done = await command("shrink", file, "--check", checks, "--json", "-")
    result = json.loads(done.out)
    assert (result["invariant"], result["steps"][:2]) == (
        "check_ammo",
        ["Ann joins", "Ann types /name Zed"],
    )
    assert (await command("sim", result["path"], "--check", checks)).code == 1
    assert (await command("sim", result["path"])).code == 0


async def test_a_broken_check_is_no_verdict_on_the_game(command, tmp_path):
    (checks := tmp_path / "checks.py").write_text("def check_typo(room):\n    room.wrld\n")
    done = await command("sim", practice(tmp_path / "a.json", JOIN), "--check", checks)
    assert done.code == 2 and "the check check_typo is broken" in done.err


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"name": "?"}, "the host refuses"),
        ({"meta": {"game": "tanks"}}, "give --game"),
        ({"map": "moon"}, "a.json cannot be played"),
        ({"config": {"maps": "yard"}}, "$.config.maps"),
    ],
)
async def test_what_cannot_be_played_does_not_pass(command, tmp_path, changes, words):
    done = await command("sim", practice(tmp_path / "a.json", JOIN, **changes))
    assert done.code == 2 and words in done.err


async def test_a_core_that_guests_cannot_load_does_not_pass(command, tmp_path, monkeypatch):
    monkeypatch.setattr(PracticeGame, "asset", lambda *_: b"junk")
    done = await command("sim", practice(tmp_path / "a.json", JOIN))
    assert done.code == 2 and "not a WebAssembly file" in done.err


def test_a_match_too_long_to_read_back_is_saved_with_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("vimp_tui.scenario.save_match.MAX_FILE_BYTES", 10)
    game = PracticeGame()
    with closing(LocalMatch(game, game.settings())) as match:
        assert save_match(match, tmp_path, "long").is_file()
    assert "cannot read it" in caplog.text


async def test_a_map_that_cannot_be_loaded_is_a_crash(command, tmp_path):
    file = practice(tmp_path / "a.json", JOIN, config={"maps": {"yard": {}}})
    done = await command("sim", file)
    assert done.code == 1 and "the host threw KeyError" in done.out


def frame(scope, words, owner="game", line=1, function="f"):
    return StackFrame(function, f"{owner}.js", line, 1, "", owner, False, scope, words)


def fault(*stack, message="the host threw TypeError: e is undefined", is_hang=False):
    return fault_of_crash(HostCrash(message, stack, is_hang=is_hang), 0)


def test_an_id_follows_the_code_and_not_its_line_or_its_minified_names():
    first = fault(frame("/rank", "get > name"))
    assert fault(frame("/rank", "get > name", line=9, function="Xe"), message="t is").id == first.id
    assert fault(frame("/kick", "get > name")).id != first.id
    assert fault(frame("/rank", "get > team")).id != first.id


def test_the_game_is_blamed_for_what_it_passes_to_the_engine_but_not_for_what_it_sets_off():
    engine = [frame(name, "", "engine") for name in ("push", "start", "round")]
    near, far = fault(engine[0], frame("/a", "")), fault(*engine, frame("/a", ""))
    assert (near.where.owner, far.where.owner) == ("game", "engine")
    assert near.id != fault(engine[0], frame("/b", "")).id and far.id == fault(*engine).id


def test_a_hang_has_one_id_wherever_its_loop_was_stopped():
    outer, inner = frame("/spot", "while"), frame("turn", "angle")
    assert fault(outer, is_hang=True).id == fault(inner, outer, is_hang=True).id


def test_steps_in_words():
    keys = [op(10 + at, "key", action="down", name="left") for at in range(5)]
    ops = [JOIN, op(3, "chat", text="/rank \x1b[2Jx"), *keys, op(254, "vote", data=["kick", "Yes"])]
    scenario = {"participants": [{"id": "p1", "name": "Ann"}], "timeline": ops, "ticks": 300}
    assert steps_in_words(scenario) == [
        "Ann joins team1",
        "3 ticks later Ann types /rank [2Jx",
        "for 11 ticks, 5 keys and aims from Ann",
        "2 s later Ann votes Yes on kick",
        "46 ticks pass",
    ]
