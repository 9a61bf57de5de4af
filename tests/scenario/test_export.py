"""Captures of the practice room become scenarios that replay the match."""

import json
import math
import os
import random
import re
import shutil
import signal

import pytest

from tests.capture.helpers import frames, recording_session
from tests.scenario import fake_vimp_sim
from tests.scenario.conftest import drive_at_random
from tests.shared_helpers import ROOT, practice_room
from vimp_tui.capture import CaptureReader
from vimp_tui.protocol import events
from vimp_tui.scenario import export_beside
from vimp_tui.scenario.export import simulate_on_client_core, simulate_on_host_core
from vimp_tui.scenario.export.from_capture import CaptureExport
from vimp_tui.scenario.export.replay_comparison import compare
from vimp_tui.scenario.export.tick_search import search
from vimp_tui.scenario.sim.core_trace import trace_every_tick
from vimp_tui.scenario.validate import find_problems


def exported(capture, **options):
    scenarios = [json.loads(each.path.read_text()) for each in export_beside(capture, **options)]
    assert [find_problems(each) for each in scenarios] == [[]] * len(scenarios)
    return scenarios


def kinds(scenario, who):
    return [op["op"] for op in scenario["timeline"] if op["who"] == who]


def test_both_guests_are_on_one_timeline_with_every_kind_of_op(duel):
    (scenario,) = exported(duel, budget=math.inf)
    assert [(each["name"], each["model"]) for each in scenario["participants"]] == [
        ("Ann", "m1"),
        ("Bob", "m1"),
    ]
    assert set(kinds(scenario, "p1")) == {"join", "vote", "chat", "key", "aim"}
    assert (scenario["map"], scenario["timeline"][0]["tick"]) == ("yard", 0)
    assert scenario["config"]["timers"]["networkSendRate"] == 4
    assert (scenario["meta"]["ticksFrom"], scenario["meta"]["unknown"]) == ("fit", ["seed"])


def test_the_fit_replays_the_match_exactly(duel, runner):
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    replay = compare(builder.segment, trace_every_tick(runner, builder.scenario()))
    assert len(replay.errors) > 60
    assert replay.largest < 0.01


def test_the_repair_mends_ticks_that_are_wrong(duel, runner, monkeypatch):
    monkeypatch.setattr(simulate_on_host_core, "GameCore", fake_vimp_sim.GameCore)
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    rng = random.Random(1)
    for op in builder.segment.ops:
        if op.acked_by:
            op.tick += rng.choice([-1, 1, 2])
    before = []
    builder.repair(runner, before.append)
    assert before[0].largest > 1
    assert (builder.source, builder.replay.parted_at) == ("repair", None)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_revision_of_earlier_inputs_stays_only_if_accepted(duel, runner, monkeypatch, accepted):
    monkeypatch.setattr(simulate_on_host_core, "GameCore", fake_vimp_sim.GameCore)
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    segment, offered = builder.segment, []
    pressed = next(op for op in segment.ops if op.fields.get("name") == "forward")

    def accept():
        offered.append(pressed.tick)
        return accepted

    class RevisingOnce(simulate_on_host_core.HostPhysics):
        def commit(self, interval, steps):
            if not offered and interval.start > pressed.acked_by:
                before = pressed.tick
                with monkeypatch.context() as patch:
                    patch.setattr(self, "_delayed_keys", ["forward"])
                    assert self.revise(interval, steps, accept) == accepted
                assert pressed.tick == (offered[0] if accepted else before)
            super().commit(interval, steps)

    first = int(min(segment.ticks.values()))
    trace = trace_every_tick(runner, builder.scenario())
    found = search(segment, RevisingOnce(segment, trace, first), first)
    assert offered
    if not accepted:
        assert found == search(
            segment, simulate_on_host_core.HostPhysics(segment, trace, first), first
        )


def test_a_core_with_no_host_half_is_measured_but_not_repaired(duel, runner):
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    builder.segment.participants[0].model = "m2"
    builder.repair(runner)
    assert builder.replay.parted_who == "p1"
    assert "nothing could be repaired" in builder.summary()


def test_the_summary_says_what_the_scenario_holds_and_lacks(duel):
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    builder.fit(deadline=math.inf)
    assert re.match(
        r"[\d,]+ inputs by 2 players in [\d.]+ s on the map yard; "
        r"they reproduce the players' movement in \d+% of the frames; not checked with vimp-sim; "
        r"missing from the capture: the room's random seed",
        builder.summary(),
    )


def test_a_fit_out_of_time_falls_back_to_send_times_and_says_so(duel):
    (builder,) = CaptureExport(CaptureReader(duel)).builders()
    builder.fit(deadline=0)
    assert "ran out of time" in builder.summary()
    assert find_problems(builder.scenario()) == []


def test_a_core_that_does_not_predict_gives_send_times_and_says_so(duel, monkeypatch):
    (fitted,) = CaptureExport(CaptureReader(duel)).builders()
    core = simulate_on_client_core.ClientCore
    monkeypatch.setattr(
        simulate_on_client_core, "ClientCore", lambda module, config, _: core(module, config)
    )
    (estimated,) = CaptureExport(CaptureReader(duel)).builders()
    assert estimated.meta()["ticksFrom"] == "estimate"
    assert "does not predict" in estimated.summary()
    for participant in estimated.segment.participants:
        for op in (op for op in participant.ops if op.acked_by):
            assert op.tick <= estimated.segment.ticks[op.acked_by] + 1
    assert len(estimated.scenario()["timeline"]) == len(fitted.scenario()["timeline"])


async def test_against_finds_the_tick_at_which_an_edited_scenario_parts(
    command, duel, game, tmp_path
):
    file = tmp_path / "duel.json"
    done = await command("export", duel, "-o", file, "--seed", 7, "--game", game)
    assert "stays within 0.01" in done.out
    scenario = json.loads(file.read_text())
    assert (scenario["seed"], scenario["meta"]["unknown"]) == (7, [])
    first = next(op for op in scenario["timeline"] if op.get("name") == "forward")
    scenario["timeline"].remove(first)
    file.write_text(json.dumps(scenario))
    done = await command("sim", file, "--game", game, "--against", duel, "--json", "-")
    against = json.loads(done.out)["against"]
    later = [tick for tick, _ in against["errors"] if tick >= first["tick"] + 3]
    assert first["tick"] <= against["parts_at_tick"] <= later[0]
    assert against["largest_error"] > 1


async def test_a_map_change_and_a_host_change_each_start_a_scenario(tmp_path):
    async with (
        practice_room(opponents=1, seed=1) as room,
        recording_session(room.url, tmp_path) as session,
    ):
        ann = await session.join("Ann", team="team1")
        await drive_at_random(ann, 1, 3)
        for fault, arguments in ("change_map", {"name": "maze"}), ("migrate", {}):
            seen = len(session.log)
            await room.misbehave(fault, **arguments)
            await ann.until(
                lambda seen=seen: any(isinstance(e, events.Entered) for _, e in session.log[seen:]),
                timeout=60,
            )
            await frames(ann, 20)
    first, second, third = exported(session.recorder.paths[0])
    assert [each["map"] for each in (first, second, third)] == ["yard", "maze", "maze"]
    assert kinds(second, "p1")[:2] == ["join", "vote"]
    assert third["timeline"][0]["team"] == "team1"
    assert any("other players" in each for each in first["meta"]["unknown"])
    names = sorted(path.name.partition(".")[2] for path in tmp_path.glob("*.json"))
    assert names == ["2.scenario.json", "3.scenario.json", "scenario.json"]


async def test_a_round_that_runs_out_restarts_just_before_the_keys_are_pressed_again(tmp_path):
    async with (
        practice_room(opponents=0, round_time=3) as room,
        recording_session(room.url, tmp_path) as session,
    ):
        ann = await session.join("Ann", team="team1")
        ann.press("left")
        await ann.wait_for(events.KeySent, timeout=60)
        await frames(ann, 10)
    (scenario,) = exported(session.recorder.paths[0])
    _, vote, _, again, *_ = scenario["timeline"]
    restart = vote["tick"] + scenario["config"]["timers"]["roundTime"] * 0.12
    assert again["name"] == "left"
    assert restart < again["tick"] < restart + 60


async def test_a_capture_begun_in_mid_match_has_the_team_and_the_held_keys(room, tmp_path):
    async with recording_session(room.url, tmp_path, start=False) as session:
        ann = await session.join("Ann", team="team2")
        ann.press("left")
        await frames(ann, 10)
        session.recorder.start()
        await drive_at_random(ann, 1, 3)
    (scenario,) = exported(session.recorder.paths[0])
    join, held, *_ = scenario["timeline"]
    assert (join["team"], held["action"], held["name"]) == ("team2", "down", "left")
    assert "the match before the capture began" in scenario["meta"]["unknown"]


async def test_leaves_are_kept_when_the_host_dies(tmp_path):
    async with (
        practice_room(opponents=0, dedicated=True) as room,
        recording_session(room.url, tmp_path) as session,
    ):
        ann = await session.join("Ann", team="team1")
        await session.join("Bob", team="team2")
        await session.connections["Bob"].close(abrupt=True)
        await frames(ann, 3)
        os.kill(room.pid, signal.SIGKILL)
        await ann.until(lambda: ann.closed, timeout=60)
    (scenario,) = exported(session.recorder.paths[0])
    assert scenario["meta"]["hostDied"]
    assert (kinds(scenario, "p1"), kinds(scenario, "p2")) == (
        ["join", "vote"],
        ["join", "vote", "leave"],
    )


def test_the_stored_capture_still_exports(tmp_path):
    copy = shutil.copy(ROOT / "recordings" / "practice-v1.mcap", tmp_path / "sample.mcap")
    assert "key" in kinds(exported(copy, budget=math.inf)[0], "p1")


@pytest.mark.parametrize("content", [b"", b'{"version": 1}'])
async def test_a_file_that_is_no_capture_is_one_line(command, tmp_path, content):
    (tmp_path / "run.mcap").write_bytes(content)
    done = await command("export", tmp_path / "run.mcap")
    assert (done.code, done.err.count("\n")) == (2, 1)
