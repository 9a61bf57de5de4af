"""A pass needs evidence for the whole run, and no verdict rests on a fault of our own."""

import functools
import time

import pytest

from tests.swarm import helpers
from tests.swarm.helpers import bot_file, named
from vimp_tui.protocol.events import Frame
from vimp_tui.report.progress import ProgressLines
from vimp_tui.swarm import coordinator, events, final_liveness_check
from vimp_tui.swarm.workers.bot_connection import BotConnection

Swarm = functools.partial(helpers.Swarm, default_thresholds=False)
run_plan = functools.partial(helpers.run_plan, default_thresholds=False)


async def test_churn_does_not_outrun_the_joins_allowed(room):
    stages = [{"bots": 3, "hold": 3, "churn": 1200}]
    async with Swarm(room.ws_url, stages=stages, connections_per_minute=5) as swarm:
        result = await swarm.result
    assert result.passed, result.reason
    assert result.counters["joins"] == 5
    assert swarm.seen(events.Sampled)[-1].values["bots"] == 3
    assert "churn is held to that rate" in result.notes[0]


async def test_bots_that_leave_at_once_are_no_pass(room, tmp_path):
    result = await run_plan(room.ws_url, hold=3, mix=[bot_file(tmp_path, "act.leave()")])
    assert (result.verdict, result.exit_code) == ("inconclusive", 4)
    assert "stood empty" in result.reason


async def test_bots_that_get_no_actor_are_no_pass(room):
    await room.misbehave("never_spawn")
    result = await run_plan(room.ws_url, hold=3, known_faults=["playersSpawn"])
    assert result.verdict == "inconclusive"
    assert "had an actor for only 0%" in result.reason


@pytest.mark.parametrize("keys", [{"mix": [{"bot": "spectator"}]}, {"team": "spectators"}])
async def test_spectators_pass_without_an_actor(room, keys):
    result = await run_plan(room.ws_url, hold=3, **keys)
    assert result.passed, result.reason


async def test_a_run_that_is_all_warm_up_is_no_pass(room, monkeypatch):
    monkeypatch.setattr(coordinator, "WARM_UP_S", 3)
    result = await run_plan(room.ws_url, hold=0.5, default_thresholds=True)
    assert result.verdict == "inconclusive"
    assert result.reason == "nothing was measured after 3 s of warm-up; use --for 5s or more"


@pytest.mark.parametrize("address", ["url", "ws_url"])
async def test_a_server_that_dies_while_its_room_is_empty_fails(room, address):
    stages = [{"bots": 1, "hold": 0.1}, {"bots": 0, "hold": 2}]
    async with Swarm(getattr(room, address), stages=stages) as swarm:
        await swarm.until(lambda: swarm.seen(events.BotEnded))
        await room.misbehave("vanish")
        result = await swarm.result
    assert result.reason.startswith("serverAlive: the room is gone at the run's end")


async def test_a_live_server_passes_with_its_room_empty_by_plan(room):
    stages = [{"bots": 1, "hold": 0.1}, {"bots": 0, "hold": 0.5}]
    assert (await run_plan(room.url, stages=stages)).passed


async def test_a_host_that_falls_silent_at_the_very_end_fails(room, monkeypatch):
    monkeypatch.setattr(final_liveness_check, "LAST_FRAME_S", 0.5)
    async with Swarm(room.ws_url, hold=2) as swarm:
        await swarm.until(lambda: len(swarm.seen(events.BotJoined)) == 2)
        await room.misbehave("silence")
        result = await swarm.result
    assert result.reason.startswith("serverAlive: the host sent no frame")


async def test_measuring_starts_while_paced_bots_still_wait(room):
    keys = {"connections_per_minute": 2, "thresholds": ["frame_gap_ms.max<1000"]}
    async with Swarm(room.ws_url, 3, **keys) as swarm:
        await swarm.measuring()
        assert len(swarm.seen(events.BotJoined)) == 2
        await room.misbehave("stall", seconds=1.5)
        await swarm.until(lambda: swarm.run.result().thresholds[0].status != "skip")
        await swarm.until(lambda: swarm.run.result().thresholds[0].value > 1400)
        assert (await swarm.end()).verdict == "failed"


async def test_a_death_is_said_first_and_once(room, capsys):
    lines = ProgressLines()
    async with Swarm(room.ws_url, 3, thresholds=["drops==0"]) as swarm, lines.showing(swarm.run):
        await swarm.measuring()
        swarm.on_event = lines.event
        await room.misbehave("vanish")
        result = await swarm.result
    assert result.reason == "serverAlive: the server is gone: every link closed with no kick"
    assert [check.name for check in result.checks if check.status == "fail"] == ["serverAlive"]
    printed = [line for line in capsys.readouterr().err.splitlines() if "bots in" not in line]
    assert len(printed) == 1 and "FAIL serverAlive" in printed[0]


async def test_a_death_that_is_a_known_fault_is_still_no_pass(room):
    async with Swarm(room.ws_url, known_faults=["serverAlive"]) as swarm:
        await swarm.measuring()
        await room.misbehave("vanish")
        result = await swarm.result
    assert (result.verdict, result.reason) == (
        "inconclusive",
        "the run ended early, with no bot left",
    )


@pytest.mark.parametrize(
    ("body", "check", "says"),
    [
        ("assert frame.tick != 2, 'wrong health'", "botAssertions", "AssertionError: wrong health"),
        ("frame.tick == 2 and act.fail('too slow')", "botAssertions", "at its tick 2: too slow"),
        ("1 / (frame.tick - 2)", "botErrors", "mine.py:3: ZeroDivisionError"),
    ],
)
async def test_one_error_in_a_bot_fails_the_run_unless_it_is_known(
    room, tmp_path, body, check, says
):
    mix = [bot_file(tmp_path, body)]
    result = await run_plan(room.ws_url, 1, mix=mix)
    assert result.reason.startswith(f"{check}: ") and says in result.reason
    assert (result.exit_code, result.roster[0].health) == (1, "ok")
    result = await run_plan(room.ws_url, 1, mix=mix, known_faults=[check])
    assert result.passed and result.reason.endswith(f"the known faults {check}")


@pytest.mark.parametrize(("threshold", "passed"), [("bot_errors<2", True), ("bot_errors<1", False)])
async def test_a_threshold_may_allow_some_bot_errors(room, tmp_path, threshold, passed):
    mix = [bot_file(tmp_path, "1 / (frame.tick - 2)")]
    result = await run_plan(room.ws_url, 1, mix=mix, thresholds=[threshold])
    assert (result.passed, named(result.checks, "botErrors").found) == (passed, 1)


async def test_the_verdict_counts_what_was_skipped(room):
    result = await run_plan(room.ws_url, 1, thresholds=["drops==0"])
    held, skipped = (sum(c.status == s for c in result.checks) for s in ("pass", "skip"))
    assert result.reason == (
        f"1 threshold and {held} checks held; 0 thresholds and {skipped} checks were skipped"
    )


async def test_an_exception_in_our_listener_is_no_verdict(room):
    async with Swarm(room.ws_url) as swarm:
        await swarm.measuring()
        swarm.run.guest(0).on(Frame, lambda frame: {}["seq"])
        with pytest.raises(KeyError, match="seq") as raised:
            await swarm.result
    assert raised.traceback[-1].name == "<lambda>"


@pytest.mark.parametrize("method", ["enter", "wait_for_first_frame", "close"])
async def test_an_exception_in_joining_or_leaving_is_no_verdict(room, monkeypatch, method):
    original = getattr(BotConnection, method)

    async def broken(*arguments):
        await original(*arguments)
        raise KeyError("seq")

    monkeypatch.setattr(BotConnection, method, broken)
    with pytest.raises(KeyError, match="seq"):
        await run_plan(room.ws_url, 1, 0.1)


@pytest.mark.parametrize("step", [-3600, 3600])
async def test_a_step_of_our_wall_clock_moves_no_event(room, monkeypatch, step):
    async with Swarm(room.ws_url, 1) as swarm:
        await swarm.measuring()
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + step)
        await room.misbehave("nan")
        await swarm.until(lambda: swarm.seen(events.CheckFailed))
        result = await swarm.end()
    (failed, *_), (left,) = swarm.seen(events.CheckFailed), swarm.seen(events.BotEnded)
    assert result.measured_from <= failed.at <= left.at <= result.seconds
    assert abs(failed.finding.time - real()) < 100
