"""Engine 0.36: resuming after a drop, host changes and host votes."""

import asyncio
import json

import pytest

from tests.guest.helpers import WAIT, spawned
from tests.shared_helpers import practice_room
from vimp_tui import UsageError, connect, events
from vimp_tui.guest import Joiner
from vimp_tui.net import webrtc
from vimp_tui.protocol import close_reasons, messages

REJOIN_EVENTS = (
    events.Interrupted,
    events.HostChanged,
    events.Resumed,
    events.ResumeRefused,
    events.Configured,
)


async def events_after(guest, room, fault, **arguments):
    """The names of what the guest went through, until it had its actor back."""
    seen = []
    guest.on(events.Event, lambda event: isinstance(event, REJOIN_EVENTS) and seen.append(event))
    back = asyncio.create_task(guest.wait_for(events.Entered, timeout=WAIT))
    await room.misbehave(fault, **arguments)
    await back
    await spawned(guest)
    return [type(event).__name__ for event in seen]


async def on_host(room, holds):
    async with asyncio.timeout(WAIT):
        while not holds(await room.misbehave("state")):
            await asyncio.sleep(0.02)


async def test_a_dropped_guest_resumes_its_actor_and_its_keys(room):
    async with connect(room.url, name="Ann") as guest:
        await spawned(guest)
        id = guest.id
        guest.press("left")
        for _ in range(2):  # each resume has a new key
            assert await events_after(guest, room, "drop_link") == ["Interrupted", "Resumed"]
            await on_host(room, lambda state: state["guests"]["Ann"]["tank"]["held"] == ["left"])
        assert (guest.id, guest.held) == (id, ("left",))
    assert not any("host_unreachable" in each["text"] for each in await room.misbehave("received"))


async def test_a_refused_resume_enters_afresh(room):
    async with connect(room.url, team="team2") as guest:
        await spawned(guest)
        for reason in ("version", "unknown", "auth"):
            await room.misbehave("behave")
            await room.misbehave("refuse_resume", reason=reason)
            seen = await events_after(guest, room, "drop_link")
            assert seen == ["Interrupted", "ResumeRefused", "Configured"], reason
            await guest.until(lambda: guest.team == "team2" and guest.can_resume, timeout=WAIT)


@pytest.mark.parametrize("announce", [True, False])
@pytest.mark.parametrize(
    ("mode", "ending"), [("checkpoint", "Resumed"), ("planned", "Resumed"), ("cold", "Configured")]
)
async def test_a_host_change(room, mode, ending, announce):
    async with connect(room.url) as guest:
        await spawned(guest)
        await on_host(room, lambda state: state["members"])
        seen = await events_after(guest, room, "migrate", mode=mode, announce=announce)
        assert sorted(seen[:2]) == ["HostChanged", "Interrupted"]
        assert seen[2:] == [ending]
        seq = guest.frame.seq
        await guest.until(lambda: guest.frame.seq > seq + 5, timeout=WAIT)


async def test_a_host_change_during_the_first_entry_begins_it_again(room):
    async def migrate():
        await on_host(room, lambda state: state["withheld"] and state["members"])
        await room.misbehave("behave")
        await room.misbehave("migrate")

    await room.misbehave("hang", phase="map")
    migration = asyncio.create_task(migrate())
    async with connect(room.url) as guest:
        await migration
        await spawned(guest)


async def test_a_slow_host_change_does_not_use_up_the_time_to_connect(room, monkeypatch):
    monkeypatch.setattr(webrtc, "OPEN_S", 4)
    async with Joiner.open(room.url) as joiner:
        chosen = await joiner.pick_room()
        guest = await joiner.make_guest(await joiner.load_game(chosen), "Ann")
        await room.misbehave("migrate", seconds=5)
        async with joiner.connection(guest, chosen) as connection:
            assert connection.timings["answer"] <= connection.timings["ice"]


async def test_a_resumed_guest_waits_longer_for_its_first_frame(room, monkeypatch):
    async with connect(room.url) as guest:
        await spawned(guest)
        await room.misbehave("hang", phase="frames")
        await room.misbehave("drop_link")
        await guest.until(lambda: guest.entered and not guest.frame, timeout=WAIT)
        monkeypatch.setattr("vimp_tui.guest.connection.RESUMABLE_SILENCE_S", 0)
        with pytest.raises(TimeoutError):
            await guest.wait_for(events.Interrupted, timeout=1)


async def test_a_map_change_right_behind_a_resume_keeps_the_new_link(room, monkeypatch):
    monkeypatch.setattr("vimp_tui.guest.rejoining.RESUME_PAUSES_S", (0,))
    async with connect(room.url) as guest:
        await spawned(guest)
        loading = messages.encode(messages.HostPort.TECH_INFORM, [close_reasons.LOADING])
        loop, links = asyncio.get_running_loop(), []

        def begin_loading(event):
            links.append(guest.link)
            loop.call_soon(guest.receive, loading)

        undo = guest.on(events.Entered, begin_loading)
        await room.misbehave("drop_link")
        await guest.until(lambda: links and not guest.entered, timeout=WAIT)
        undo()
        for _ in range(3):  # time enough to hang up, had the resume been taken for a failure
            await guest.wait_for(events.Frame, timeout=WAIT)
        await room.misbehave("change_map", name="bridge")
        await guest.until(lambda: guest.entered, timeout=WAIT)
        assert links == [guest.link]


async def test_a_host_that_reclaims_its_room_is_resumed(room):
    async with connect(room.url) as guest:
        await spawned(guest)
        await on_host(room, lambda state: state["members"])
        seen = await events_after(guest, room, "migrate", mode="reclaimed")
        assert seen == ["Interrupted", "HostChanged", "Resumed"]


async def test_an_aborted_handoff_on_a_live_link(room):
    async with connect(room.url) as guest:
        await spawned(guest)
        assert await events_after(guest, room, "resync") == []


async def test_a_room_that_closes(room):
    async with connect(room.url) as guest:
        await on_host(room, lambda state: state["members"])
        await room.misbehave("close_room")
        closed = guest.closed or await guest.wait_for(events.Closed, timeout=WAIT)
        assert closed.cause == "room_closed"


async def test_signaling_reconnects_as_the_same_member_while_play_goes_on(room):
    async def joins():
        return [each["memberId"] for each in await signals(room, "join_room")]

    async with connect(room.url) as guest:
        await on_host(room, lambda state: state["members"])
        await room.misbehave("drop_signaling")
        async with asyncio.timeout(WAIT):
            while len(await joins()) < 2:
                await asyncio.sleep(0.05)
        assert len(set(await joins())) == 1
        assert guest.entered


async def test_a_host_vote_goes_to_the_lobby_and_never_to_the_host():
    async with (
        practice_room(opponents=0, voter_age=0) as room,
        connect(room.url, name="Ann") as ann,
        connect(room.url, name="Bea") as bea,
    ):
        await on_host(room, lambda state: len(state["members"]) == 2)
        bea.on(events.VoteOffered, lambda vote: vote.name[0] == "@" and bea.vote(vote.name, "Yes"))
        ann.say("/changehost")
        line = await ann.wait_for(events.ChatLine, lambda line: line.code == "v:13", timeout=WAIT)
        assert line.params == ("2", "2")
        await ann.wait_for(events.Resumed, timeout=WAIT)
        to_host = [
            each["text"] for each in await room.misbehave("received") if each["via"] != "signal"
        ]
        assert not any("changehost" in text.lower() for text in to_host)


async def signals(room, kind):
    received = await room.misbehave("received")
    sent = [json.loads(each["text"]) for each in received if each["via"] == "signal"]
    return [each for each in sent if each["type"] == kind]


async def signalled(room, kind):
    async with asyncio.timeout(WAIT):
        while not (found := await signals(room, kind)):
            await asyncio.sleep(0.02)
    return found


async def event_after_signal(guest, room, kind, **message):
    """The event that a message from the lobby leads to."""
    event = asyncio.create_task(guest.wait_for(kind, timeout=WAIT))
    await room.misbehave("signal", message=message)
    return await event


async def test_changehost_with_words_after_it_starts_no_vote(room):
    async with connect(room.url) as guest:
        lines = []
        guest.on(events.ChatLine, lines.append)
        guest.say("/changehost now")
        assert [(line.code, "/changehost" in line.text) for line in lines] == [("v:6", True)]
        guest.say("/changehost")
        await guest.wait_for(events.ChatLine, lambda line: line.code == "v:12", timeout=WAIT)
        assert len(await signals(room, "host_vote_start")) == 1


async def test_only_yes_or_no_answers_a_host_vote(room):
    async with connect(room.url) as guest:
        await spawned(guest)
        vote = await event_after_signal(
            guest, room, events.VoteOffered, type="host_vote", voteId="a"
        )
        assert vote.title == "A player wants another host"
        with pytest.raises(UsageError, match="choose from Yes, No"):
            guest.vote(vote.name, "maybe")
        guest.say(f"{vote.name} is a vote's name")
        await guest.wait_for(events.ChatLine, lambda line: vote.name in line.text, timeout=WAIT)
        guest.vote(vote.name, "yes")
        assert [each["value"] for each in await signalled(room, "host_vote_answer")] == ["yes"]


async def test_a_person_reports_the_host_that_was_lost_and_not_a_later_one(room):
    async with Joiner.open(room.url) as joiner:
        chosen = await joiner.pick_room()
        guest = await joiner.make_guest(await joiner.load_game(chosen), "Ann")
        async with joiner.connection(guest, chosen, person=True):
            await guest.until(lambda: guest.can_resume, timeout=WAIT)
            await room.misbehave("signal", message={"type": "room_joined", "epoch": 2})
            await event_after_signal(
                guest, room, events.VoteOffered, type="host_vote", voteId="after it"
            )
            await room.misbehave("drop_link")
            assert [each["epoch"] for each in await signalled(room, "host_unreachable")] == [1]


async def test_a_kicked_guest_stops_being_a_member_at_once(room):
    async with connect(room.url) as guest:
        await on_host(room, lambda state: state["members"])
        await room.misbehave("kick")
        await signalled(room, "leave_room")
        assert guest.closed.cause.startswith("kick")
        assert not (await room.misbehave("state"))["members"]


async def test_a_game_with_no_spectators_and_a_leaderboard():
    async with (
        practice_room(opponents=0, spectators=False, leaderboard=True) as room,
        connect(room.url, name="Ann") as guest,
    ):
        await spawned(guest)
        await guest.until(lambda: guest.stat.accolades.boards, timeout=WAIT)
        assert guest.stat.config.mode == "leaderboard"
        assert not any("teamChange" in each["text"] for each in await room.misbehave("received"))
