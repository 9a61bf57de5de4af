"""Whole runs against the practice room, with no default thresholds, so timing is not judged."""

import functools
import math
import sys

import msgspec
import pytest

from tests.shared_helpers import practice_room
from tests.swarm import helpers
from tests.swarm.helpers import bot_file, emptied, named
from vimp_tui.errors import UsageError
from vimp_tui.protocol.events import Entered, Loading, VoteOffered
from vimp_tui.swarm import events
from vimp_tui.swarm.metrics import room_occupancy
from vimp_tui.swarm.plan.room_and_bot_specs import RecordingSpec
from vimp_tui.swarm.workers import join_pacing
from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.shard import ShardLost, ShardReport, ShardSpec
from vimp_tui.util.durations import decode_duration

Swarm = functools.partial(helpers.Swarm, default_thresholds=False)
run_plan = functools.partial(helpers.run_plan, default_thresholds=False)


@pytest.fixture(autouse=True)
def _empty_rooms_are_not_judged(monkeypatch):
    """How long a room stands empty while its bots rejoin depends on the machine's load."""
    monkeypatch.setattr(room_occupancy, "MIN_JUDGED_S", math.inf)


async def test_stages_ramp_churn_and_shrink_and_all_leave(room):
    stages = [{"bots": 3, "ramp": 0.5}, {"bots": 3, "hold": 1, "churn": 900}, {"bots": 1}]
    async with Swarm(room.ws_url, stages=stages, connections_per_minute=0) as swarm:
        result = await swarm.result
    assert result.passed, result.reason
    assert msgspec.structs.astuple(result.bots) == (3, 3, 0)
    assert result.counters["joins"] == len(swarm.seen(events.BotEnded)) > 3
    assert swarm.seen(events.BotEnded)[-1].bot == "Bot1"
    assert [event.number for event in swarm.seen(events.StageBegan)] == [1, 2, 3]
    await emptied(room)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads links in batches")
async def test_a_link_is_read_in_batches_except_while_a_map_loads(room):
    async with Swarm(room.url, 1) as swarm:
        await swarm.measuring()
        guest, is_batched = swarm.run.guest(0), []
        for kind in Loading, Entered:
            guest.on(kind, lambda _: is_batched.append(guest.link.fast_path.is_batched))
        guest.open_vote("mapChange")
        offered = await guest.wait_for(VoteOffered, timeout=30)
        guest.vote(offered.name, offered.options[0])
        await swarm.until(lambda: len(is_batched) == 2)
        result = await swarm.end()
    assert (is_batched, result.passed) == ([False, True], True)


async def test_a_bot_that_leaves_by_itself_comes_back(room, tmp_path):
    mix = [bot_file(tmp_path, "act.leave(back_in=0)")]
    async with Swarm(room.url, 1, mix=mix) as swarm:
        await swarm.until(lambda: len(swarm.seen(events.BotJoined)) >= 3)
        result = await swarm.end()
    assert result.passed, result.reason
    assert (result.endings, result.bots.joined) == ({}, 1)


async def test_a_full_room_fails_the_bots_left_outside():
    async with practice_room(opponents=0, size=2) as room:
        result = await run_plan(room.url, 3, 0.1, default_thresholds=True)
    assert (result.exit_code, msgspec.structs.astuple(result.bots)) == (1, (3, 2, 1))
    assert named(result.thresholds, "join_failures.count==0").status == "fail"
    assert result.endings == {"room_full": 1}
    assert result.notes == ["the lobby lists 2 free places for 3 bots"]


async def test_joins_are_paced_and_the_time_starts_after_them(room, monkeypatch):
    monkeypatch.setattr(join_pacing, "WINDOW_S", 1.5)
    async with Swarm(room.ws_url, 3, 0.5, connections_per_minute=2) as swarm:
        result = await swarm.result
    began, last = swarm.seen(events.StageBegan)[0], swarm.seen(events.BotJoined)[2]
    assert last.at - began.at > 1.49
    assert result.seconds - last.at > 0.49
    assert "joins are paced" in result.notes[0]


async def test_a_kicked_bot_reconnects_on_request(room):
    async with Swarm(room.url, reconnect=True, thresholds=["drops<=1"]) as swarm:
        await swarm.measuring()
        await room.misbehave("kick", guest="Bot2")
        await swarm.until(lambda: len(swarm.seen(events.BotJoined)) == 3)
        result = await swarm.end()
    assert result.passed, result.reason
    assert [bot.joins for bot in result.roster] == [1, 2]


async def test_a_dead_server_ends_the_run_and_its_last_moments_are_kept(room, tmp_path):
    setup = {"server_pid": room.pid, "recording": RecordingSpec(str(tmp_path), failures_only=True)}
    async with Swarm(room.ws_url, hold=3600, setup=setup) as swarm:
        await swarm.measuring()
        assert list(tmp_path.iterdir()) == []
        await room.misbehave("vanish")
        result = await swarm.result
    assert (result.exit_code, result.reason.split(":")[0]) == (1, "serverAlive")
    assert result.timeline.series["server_memory"][0] > 10
    assert [path.suffix for path in tmp_path.iterdir()] == [".mcap"]


async def test_a_host_that_died_just_before_the_end_is_not_missed(room):
    async with Swarm(room.url) as swarm:
        await swarm.measuring()
        await room.misbehave("vanish")
        await swarm.until(lambda: swarm.run.result().counters["interruptions"] == 2)
        result = await swarm.end()
    assert named(result.checks, "serverAlive").status == "fail"


async def test_a_threshold_aborts_and_a_known_fault_does_not_fail(room):
    await room.misbehave("unknown_panel_key")
    keys = {"thresholds": ["frames<10 abort"], "known_faults": ["panelContract"]}
    result = await run_plan(room.url, 1, 3600, **keys)
    assert result.verdict == "failed"
    assert result.reason.startswith("frames<10 abort")
    assert named(result.checks, "panelContract").tolerated == "known"


async def test_impaired_bots_are_measured_apart_and_have_their_own_core(room):
    async with Swarm(room.url, impair={"share": 0.5, "delay": "100ms"}, team="team1") as swarm:
        await swarm.until(lambda: "impaired_input_ack_ms" in swarm.run.result().metrics)
        cores = [swarm.run.guest(index).view.core is not None for index in (0, 1)]
        result = await swarm.end()
    assert cores == [bot.impaired for bot in result.roster] != [False, False]
    assert result.metrics["impaired_input_ack_ms"].min > 195
    assert result.metrics["join_ms"].count == result.metrics["impaired_join_ms"].count == 1


async def test_broken_bots_fail_the_run_but_do_not_stop_the_others(room, tmp_path):
    body = "1 / 0 if self.index == 0 else act.fail('too slow')"
    mix = [bot_file(tmp_path, body) | {"weight": 2}, {"bot": "wander"}]
    async with Swarm(room.url, 3, mix=mix, cores="each") as swarm:
        await swarm.until(lambda: len(swarm.seen(events.BotTrouble)) == 2)
        await swarm.until(lambda: swarm.run.result().roster[1].ticks > 15)
        result = await swarm.end()
    broken, wanderer, _ = result.roster
    assert "mine.py:3: ZeroDivisionError" in broken.health
    assert list(broken.errors.values()) == [result.counters["bot_errors"]] == [5]
    assert (wanderer.kind, wanderer.health) == ("wander", "ok")
    assert "Bot1" in named(result.checks, "botsPlaying").reason
    assert "too slow" in named(result.checks, "botAssertions").reason


async def test_each_bot_enters_with_its_own_token(tmp_path):
    async with practice_room(opponents=0, require_token=True) as room:
        tokens = [await room.misbehave("token", nick=nick) for nick in ("Ann", "Bob")]
        (tmp_path / "tokens").write_text("\n".join(tokens))
        listed = await run_plan(room.url, hold=0.1, tokens=str(tmp_path / "tokens"))
        logged_in = await run_plan(room.url, hold=0.1, dev_login=room.url, name="Dev")
        without = await run_plan(room.url, hold=3600)
    assert [bot.name for bot in listed.roster + logged_in.roster] == ["Ann", "Bob", "Dev1", "Dev2"]
    assert listed.passed and logged_in.passed
    assert not any(token.encode() in msgspec.json.encode(listed) for token in tokens)
    assert (without.exit_code, without.bots.joined) == (3, 0)
    assert "needs a token" in without.reason


async def test_a_source_that_is_not_an_address_is_refused(room):
    with pytest.raises(UsageError, match="an IP address of this machine"):
        await run_plan(room.url, sources=["eth0"])


class SerializingShard:
    """A shard that is reached only through bytes, and that can be lost."""

    def __init__(self, spec):
        self.spec, self.lost = spec, False
        sent = msgspec.json.encode(spec, enc_hook=float)
        self.local = LocalShard(msgspec.json.decode(sent, type=ShardSpec, dec_hook=decode_duration))
        self.open, self.start, self.stop = self.local.open, self.local.start, self.local.stop

    async def collect(self):
        if self.lost:
            await self.local.close()
            raise ShardLost("a worker died")
        return msgspec.json.decode(
            msgspec.json.encode(await self.local.collect()), type=ShardReport
        )

    async def close(self):
        return await self.local.close()


async def test_shards_add_up_and_one_that_is_lost_takes_only_its_own_bots():
    shards = []

    def one_a_room(spec):
        for room in spec.rooms:
            bots = [bot for bot in spec.bots if bot.room == room.name]
            shards.append(SerializingShard(msgspec.structs.replace(spec, rooms=[room], bots=bots)))
        return shards

    async with (
        practice_room(opponents=0, rooms=2) as room,
        Swarm(room.url, 4, rooms="all", shards=one_a_room) as swarm,
    ):
        await swarm.measuring()
        shards[0].lost = True
        await swarm.until(lambda: swarm.run.progress().failed == 2)
        result = await swarm.end()
    assert [bot.state for bot in result.roster] == ["failed", "left", "failed", "left"]
    assert result.frames.received == sum(room.frames for room in result.rooms) > 0
    assert (result.exit_code, result.notes) == (1, ["a worker died"])


async def test_a_message_from_a_newer_engine_is_one_note_and_no_failure():
    async with (
        practice_room(opponents=0, rooms=2) as room,
        Swarm(room.url, 4, rooms="all") as swarm,
    ):
        await swarm.measuring()
        await room.misbehave("send", text="[42,{}]")
        await swarm.until(lambda: swarm.seen(events.Notice))
        result = await swarm.end()
    assert result.passed, result.reason
    assert len(result.notes) == 1 and "42" in result.notes[0]
