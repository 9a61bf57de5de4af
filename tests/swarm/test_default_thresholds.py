"""The practice room commits a fault for each default threshold, and the run fails, naming it.

The faults are gross, so that no lag of a busy machine can excuse them.
"""

import asyncio

import psutil
import pytest

from tests.swarm.helpers import DEFAULTS, Swarm, named, run_plan
from vimp_tui.errors import UsageError
from vimp_tui.swarm import events
from vimp_tui.swarm.metrics import threshold_monitor

FAULTS = [
    ("slow_frames", {"rate": 1}, ["host_rate.mean>=20 every 10s", "frame_gap_ms.p95<200"]),
    ("stall", {"seconds": 2.5}, ["host_lag_ms.max<1000", "frame_gap_ms.max<1000"]),
    ("drop_frames", {"every": 2}, ["frames_lost.percent<5"]),
    ("delay_acks", {"seconds": 2}, ["input_ack_ms.p50<250", "input_ack_ms.p95<1000"]),
    ("kick", {"guest": "Bot1"}, ["drops.count==0"]),
]
OF_ENTRY = ["map_load_ms.max<3000", "join_ms.p95<5000", "join_failures.count==0"]


def failing(result):
    return {each.name for each in result.thresholds if each.status == "fail"}


def test_no_default_goes_untested():
    assert {*(name for _, _, names in FAULTS for name in names), *OF_ENTRY} == set(DEFAULTS)


@pytest.mark.parametrize(("fault", "arguments", "names"), FAULTS, ids=[f[0] for f in FAULTS])
async def test_a_sick_server_fails(room, fault, arguments, names):
    mix = [{"options": {"shots": 5}}]
    async with Swarm(room.url, mix=mix, team="team1") as swarm:
        await swarm.measuring()
        await room.misbehave(fault, **arguments)
        await swarm.until(lambda: failing(swarm.run.result()) >= set(names))
        result = await swarm.end()
    assert (result.exit_code, result.passed) == (1, False)
    assert failing(result) >= set(names)
    if fault in ("stall", "slow_frames"):
        assert "server" in [each.who for each in result.slow]
    if fault == "kick":
        assert result.endings == {"kick_latency": 1}
        assert (result.bots.joined, result.bots.failed) == (2, 1)
        assert [bot.state for bot in result.roster] == ["failed", "left"]


async def test_a_map_that_never_loads_fails(room):
    async with Swarm(room.ws_url, team="team1") as swarm:
        await swarm.measuring()
        await room.misbehave("hang", phase="map")
        await room.misbehave("change_map", name="maze")
        await asyncio.sleep(5)
        result = await swarm.end()
    assert (failing(result), result.exit_code) == ({"map_load_ms.max<3000"}, 1)


async def test_impaired_bots_fail_a_sick_server(room):
    mix, impair = [{"options": {"shots": 5}}], {"delay": "1ms"}
    wanted = {"impaired_frames_lost_upstream.percent<5", "impaired_input_ack_ms.p50<252"}
    async with Swarm(room.ws_url, mix=mix, team="team1", impair=impair) as swarm:
        await swarm.measuring()
        await room.misbehave("drop_frames", every=2)
        await room.misbehave("delay_acks", seconds=1.5)
        await swarm.until(lambda: failing(swarm.run.result()) >= wanted)
        assert (await swarm.end()).exit_code == 1


async def test_an_impairment_that_no_bot_could_join_through_is_refused(room):
    with pytest.raises(UsageError, match="round trip take up to 10000 ms, and a bot cannot join"):
        await run_plan(room.ws_url, impair={"delay": "5s"})


async def test_slow_joins_fail(room, monkeypatch):
    # The join is only just too slow, so a busy machine's lag would otherwise excuse it.
    monkeypatch.setattr(threshold_monitor, "_is_spoiled", lambda *arguments: False)
    server = psutil.Process(room.pid)

    def pause(event):
        if isinstance(event, events.Started):
            server.suspend()
            asyncio.get_running_loop().call_later(5.5, server.resume)

    swarm = Swarm(room.ws_url, bots=1, hold=0.1)
    swarm.on_event = pause
    async with swarm:
        result = await swarm.result
    threshold = named(result.thresholds, "join_ms.p95<5000")
    assert threshold.value > 5000
    assert (threshold.status, result.exit_code) == ("fail", 1)
