"""`LocalMatch`, its ops and its pacers, on the practice game."""

import asyncio
from contextlib import closing

import pytest

from tests.local.helpers import RawGuest, scenario
from vimp_tui.local import ops, pacing
from vimp_tui.local.exact_scenario import end_match
from vimp_tui.local.match import LocalMatch
from vimp_tui.protocol.messages import GuestPort, HostPort
from vimp_tui.util.virtual_loop import START_S, VirtualLoop


@pytest.fixture
def match(practice_game):
    with closing(LocalMatch(practice_game, practice_game.settings(5))) as started:
        yield started


@pytest.fixture
def loop():
    made = VirtualLoop(0)
    yield made
    made.cancel_and_close()


def test_an_op_falls_on_the_tick_after_the_steps_so_far(match):
    ann = RawGuest(match, token="secret", id="p9", socketId="s")
    match.run(10)
    ann.send(GuestPort.KEYS, "77:down:fire")
    ann.send(GuestPort.PONG, 1)
    match.run(2)
    ann.link.disconnect()
    match.run()
    saved = scenario(match)
    assert saved["participants"] == [{"id": "p1", "name": "Ann", "model": "m1"}]
    assert saved["timeline"] == [
        {"tick": 1, "who": "p1", "op": "join"},
        {"tick": 11, "who": "p1", "op": "key", "action": "down", "name": "fire"},
        {"tick": 13, "who": "p1", "op": "leave"},
    ]
    assert (saved["seed"], saved["ticks"]) == (5, 13)


def test_a_guest_that_was_never_admitted_is_no_part_of_the_scenario(match):
    refused = RawGuest(match, "!")
    refused.say("hello")
    refused.link.disconnect()
    match.run()
    assert refused.got(HostPort.FORM_RESULT) == [[{"name": "name", "error": "not valid"}]]
    assert scenario(match)["timeline"] == []


def test_frames_do_not_depend_on_how_steps_are_batched(practice_game):
    def frames(*batches):
        settings = practice_game.settings(1, None, {"opponents": 1})
        with closing(LocalMatch(practice_game, settings)) as match:
            ann = RawGuest(match)
            for steps in batches:
                match.run(steps)
            assert ann.got(HostPort.PING)
            return ann.frames

    assert frames(480) == frames(1, 2, 300, 177)


def test_a_map_change_ends_the_ticks_that_the_stock_runner_plays(match):
    ann = RawGuest(match)
    match.run(8)
    ann.send(GuestPort.VOTE, ["mapChange", "maze"])
    match.run(120)
    saved = scenario(match)
    assert match.map == "maze" != saved["map"]
    assert (saved["ticks"], saved["allTicks"]) == (9, 128)
    assert len(ann.frames) > 20  # the match answered the map's load for it


def test_the_end_lets_players_with_no_actor_leave_and_keeps_the_others(match, monkeypatch):
    ann, bob = RawGuest(match), RawGuest(match, "Bob")
    missing = [[], [bob.link.id]]
    monkeypatch.setattr(match.host, "missing_actors", missing.pop)
    end_match(match)
    ann.link.disconnect()
    match.run(10)
    saved = scenario(match)
    assert [op["who"] for op in saved["timeline"] if op["op"] == "leave"] == ["p2"]
    assert saved["ticks"] == match.steps == 2


@pytest.mark.parametrize(
    ("port", "payload", "op"),
    [
        (GuestPort.KEYS, "3:aim:1.5:-2:3", {"op": "aim", "x": 1.5, "y": -2, "flags": 3}),
        (GuestPort.VOTE, "maps", {"op": "vote", "data": "maps"}),
        *(
            (GuestPort.KEYS, text, None)
            for text in ("", "1:aim:1", "1:aim:inf:0:1", "1:aim:0:0:-1")
        ),
        (GuestPort.CHAT, 5, None),
        (GuestPort.VOTE, [], None),
    ],
)
def test_a_message_is_an_op_only_if_a_scenario_can_hold_it(port, payload, op):
    assert ops.to_op(port, payload) == op
    assert op is None or ops.to_op(*ops.to_message(op, 3)) == op


def test_a_long_log_goes_to_disk_and_can_be_read_between_writes(monkeypatch):
    monkeypatch.setattr(ops, "IN_MEMORY_BYTES", 100)
    with closing(ops.OpLog()) as log:
        for tick in range(20):
            log.add(tick, "p1", {"op": "chat", "text": "a\nb"})
            assert [op["tick"] for op in log] == [*range(tick + 1)]


def test_real_time_begins_with_the_first_guest_and_skips_a_long_pause(match, loop):
    async def pace():
        return pacing.RealTimePacer(match)

    loop.create_task(pace())
    loop.run_until(START_S + 5)
    assert match.steps == 0
    RawGuest(match)
    loop.run_until(START_S + 6.001)
    assert match.steps == 120
    loop._now += 60
    loop.run_until(loop.time())
    assert match.steps == 120 + round(pacing.MAX_CATCH_UP_S * 120)


def test_a_host_that_runs_ahead_still_delivers_each_frame_at_its_time(match, loop):
    pacer, ann, seen = pacing.VirtualPacer(match, loop), RawGuest(match), []
    pacer.horizon = START_S + 1

    async def look():
        await asyncio.sleep(0.51)
        seen.extend((match.steps, len(ann.frames)))

    loop.create_task(look())
    loop.run_until(START_S + 0.6)
    assert seen == [120, 15]
