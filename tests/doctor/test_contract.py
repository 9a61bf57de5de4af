"""Doctor's contract rules, against a practice game that is broken in one way at a time."""

import asyncio
import json

import pytest

from tests.doctor.helpers import doctor, having
from tests.shared_helpers import practice_room
from vimp_tui import connect
from vimp_tui.cli import run
from vimp_tui.doctor.contract import client_rules, package_rules
from vimp_tui.doctor.contract.observed_game import CannotCheck, ObservedGame
from vimp_tui.doctor.contract.rules import all_skipped
from vimp_tui.doctor.report import Diagnosis, Report

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_practice_game_keeps_the_contract(room, tmp_path):
    rules = (await doctor(tmp_path, room.ws_url))["rules"]
    assert having("fail", rules) == ["E3"]  # it has no sounds
    assert {"B10", "C3", "C5", "C7", "D1", "D2", "D3", "E4"} <= set(having("pass", rules))
    assert all(each["reason"] for each in rules.values())


def snapshot(key, **changes):
    return {"snapshot": {key: changes}}


def module(name, **changes):
    return {"modules": {name: changes}}


STATE_TOO_EARLY = [{"name": "state", "ty": "u8", "role": "state"}]
FLAT = {"map": [[0, 0]], "ramps": [], "physicsDynamic": [], "physicsStatic": []}


@pytest.mark.parametrize(
    ("rule", "what", "changes", "words"),
    [
        ("A6", "manifest", {"entries": {"client": "/absent.js"}}, "absent.js"),
        ("B5", "manifest", {"roomForm": [{"name": "gravity", "control": "text"}]}, "gravity"),
        ("B9", "config", module("vote", params={"templates": {"@kick": ["Kick?"]}}), "@kick"),
        ("B10", "manifest", {"roomDefaults": {"maxPlayers": 9999}}, "9999"),
        ("C2", "config", {"parts": {"entitiesOnCanvas": {"Tank": None}}}, "Tank"),
        ("C3", "config", {"parts": {"gameSets": {"p1": None}}}, "'p1'"),
        ("C3", "map", {"setId": "c9"}, "'c9'"),
        ("C3", "config", {"parts": {"gameSets": 7}}, "malformed"),
        ("C5", "config", module("panel", keys={"t": "health"}), "type 'time'"),
        ("C5", "config", module("panel", keys={"t": None}), "missing"),
        ("C7", "config", module("controls", keySetList=[{"9": "nextPlayer"}]), "Tab"),
        ("C7", "config", {"prediction": {"playerKeys": {"fire": None}}}, "'fire'"),
        ("C10", "auth", {"elems": {"formId": "form"}}, "formId"),
        ("D1", "config", snapshot("w1", id=1), "id 1"),
        ("D2", "config", snapshot("w1", **{"class": "hot"}), "'event'"),
        ("D3", "config", snapshot("m1", **{"class": "event"}), "m1.x"),
        ("D3", "config", snapshot("c1", optionalFrom=4), "optionalFrom"),
        ("D3", "config", snapshot("p1", fields=STATE_TOO_EARLY), "index 3"),
        ("E1", "config", {"parts": {"sounds": {"sounds": {"bang": {}}}}}, "sounds/bang.mp3"),
        ("E2", "map", {"spriteSheet": {"img": "tiles.png"}}, "img/tiles.png"),
        ("E4", "map", {"levels": {"2": {"map": [[0]]}}}, "no gap"),
        (
            "E4",
            "map",
            FLAT | {"levels": {"1": {"map": [[0, 5]], "floor": [5]}}},
            "edge over (2, 0)",
        ),
        ("E5", "map", {"layers": {"1": [0]}, "physicsStatic": [77]}, "tile 77"),
        ("E6", "config", {"parts": {"sounds": {"spatial": {"refDistance": 5000}}}}, "5000"),
        ("E7", "map", {"game": [1]}, "not an object"),
    ],
)
async def test_a_fault_fails_its_rule(room, tmp_path, rule, what, changes, words):
    await room.misbehave("patch", what=what, changes=changes)
    diagnosis = (await doctor(tmp_path, room.ws_url))["rules"][rule]
    assert diagnosis["status"] == "fail"
    assert words in " ".join(diagnosis["violations"])


async def stat_mode_verdict(room, tmp_path):
    """C11, while another guest keeps the stat table changing."""

    async def switch_teams(guest):
        while True:
            guest.vote("teamChange", "team2" if guest.team == "team1" else "team1")
            await asyncio.sleep(0.1)

    async with connect(room.ws_url, name="Ann") as guest:
        switching = asyncio.create_task(switch_teams(guest))
        try:
            return (await doctor(tmp_path, room.ws_url))["rules"]["C11"]
        finally:
            switching.cancel()


@pytest.mark.parametrize(("mode", "status"), [(None, "pass"), ("leaderboard", "fail")])
async def test_updates_of_the_table_must_be_shown(room, tmp_path, monkeypatch, mode, status):
    monkeypatch.setattr("vimp_tui.doctor.join_steps.STAT_UPDATE_S", 10)
    await room.misbehave("patch", what="config", changes=module("stat", params={"mode": mode}))
    assert (await stat_mode_verdict(room, tmp_path))["status"] == status


@pytest.mark.parametrize("spectators", [True, False])
async def test_a_correct_leaderboard_game_breaks_no_rule(tmp_path, monkeypatch, spectators):
    monkeypatch.setattr("vimp_tui.doctor.join_steps.STAT_UPDATE_S", 0.5)
    options = {"leaderboard": True, "spectators": spectators, "ping_interval": 0.1}
    async with practice_room(opponents=1, **options) as room:
        report = await doctor(tmp_path, room.url)
    assert report["passed"] and having("fail", report["rules"]) == ["E3"]
    assert report["rules"]["C11"]["status"] == "skip"
    assert report["rules"]["B10"]["status"] == "pass"


async def test_nulls_in_a_map_count_as_absent():
    observed = ObservedGame()
    level = {"map": [[0]], "walls": None}
    observed.listed_maps = {"a": {"physicsDynamic": None, "ramps": None, "levels": {"1": level}}}
    assert observed.maps()["a"].levels["1"].walls == observed.maps()["a"].physics_dynamic == []


@pytest.mark.parametrize(("code", "missing"), [("g:0", 0), ("g:1", 0), ("g:2", 1), ("hello:", 0)])
async def test_a_silenced_or_free_form_message_needs_no_text(monkeypatch, code, missing):
    observed, found = ObservedGame(), []
    observed.chat_codes = {code}
    monkeypatch.setattr(observed, "read", lambda *_: {"g": ["Hi", ""]})
    with pytest.raises(CannotCheck):
        found += client_rules.chat_messages(observed)
    assert len(found) == missing


@pytest.mark.parametrize(("added", "faults"), [({}, 1), ({"packageVersion": "1.0.0"}, 0)])
async def test_an_old_game_on_a_later_engine_is_judged_by_the_later_rules(added, faults):
    observed = ObservedGame()
    observed.manifest = {"engineApi": 3, "roomForm": [{"name": "map", "control": "range"}], **added}
    assert len(list(package_rules.room_form(observed))) == faults


async def test_a_game_for_a_newer_engine_gets_a_warning(room, tmp_path, capsys):
    await room.misbehave("require", capability="menus")
    changes = {"roomForm": [{"name": "map", "control": "wheel", "source": "maps"}]}
    await room.misbehave("patch", what="manifest", changes=changes)
    report = await doctor(tmp_path, room.ws_url)
    (warning,) = report["warnings"]
    assert report["passed"] and report["rules"]["B5"]["status"] == "skip"
    assert "requires menus" in warning and f"WARN  {warning}" in capsys.readouterr().out
    strict = Report(rules=[Diagnosis("D1", "ids", "pass", "")], warnings=[warning])
    strict.conclude(strict=True)
    assert strict.exit_code == 1


async def test_a_warning_fails_only_a_strict_run(room, capsys):
    assert await run(["doctor", room.ws_url, "--quiet"]) == 0
    assert [line[:8] for line in capsys.readouterr().out.splitlines() if line[:1].isalpha()] == [
        "WARN  E3",
        "Rules: 1",
    ]
    assert await run(["doctor", room.ws_url, "--strict", "--json", "-"]) == 1
    assert json.loads(capsys.readouterr().out)["passed"] is False


async def test_a_failed_rule_exits_1_and_the_hosts_text_stays_text(room, tmp_path, capsys):
    await room.misbehave("patch", what="manifest", changes={"version": "[red]\x1b[2J:smile:"})
    await room.misbehave("patch", what="config", changes=module("panel", keys={"t": None}))
    assert (await doctor(tmp_path, room.ws_url))["exit_code"] == 1
    assert "version [red][2J:smile:" in capsys.readouterr().out


async def test_files_on_another_origin_are_not_fetched(room, tmp_path):
    elsewhere = room.url.replace("127.0.0.1", "localhost")
    await room.misbehave("patch", what="manifest", changes={"assetsBase": elsewhere})
    await room.misbehave("patch", what="map", changes={"spriteSheet": {"img": "tiles.png"}})
    diagnosis = (await doctor(tmp_path, room.ws_url))["rules"]["E2"]
    assert diagnosis["status"] == "skip"
    assert "another origin" in diagnosis["reason"]


async def test_a_run_in_which_all_is_skipped_fails():
    report = Report(rules=all_skipped("nothing came"))
    report.conclude(strict=False)
    assert (report.passed, report.exit_code) == (False, 1)
