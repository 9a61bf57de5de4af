"""Resume, changes of host and host votes, in the order that engine 0.36 sends them."""

import pytest

from tests.practice.raw_guest import CLOSED, BareGuest, state_when
from tests.shared_helpers import practice_room

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_a_resume_returns_the_same_tank_with_no_key_held(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1", webrtc=True)
        await ann.key("down:left")
        await ann.frame(lambda frame: frame.player and frame.player.input_seq == 1)
        await room.misbehave("drop_link")
        await ann.until(CLOSED)
        result = await ann.resume()
        assert (result["ok"], result["gameId"]) == (True, ann.session["gameId"])
        assert (await ann.until(3))["resume"] is True
        assert (await ann.until(19))["resumeKey"] != ann.session["resumeKey"]
        assert ann.inbox.kinds()[:12] == [20, 13, 17, 11, 3, 4, 14, 13, 17, 13, 17, 19]
        tank = (await room.misbehave("state"))["guests"]["Ann"]["tank"]
        assert (tank["input_seq"], tank["held"]) == (1, [])


async def test_a_resume_after_a_map_change_loads_the_map(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1", webrtc=True)
        await room.misbehave("drop_link")
        await room.misbehave("change_map", name="maze")
        await ann.resume()
        await ann.load_map()
        await ann.frame()
    assert "resume" not in ann.map
    assert ann.inbox.kinds()[:5] == [20, 8, 3, 19, 4]
    assert ann.inbox.kinds().count(19) == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"v": 2}, "version"), ({"resumeKey": "0"}, "unknown"), ({"gameId": 0}, "unknown")],
)
async def test_a_bad_resume_is_refused(room, change, reason):
    async with BareGuest(room) as ann:
        await ann.enter(webrtc=True)
        assert await ann.resume(**change) == {"ok": False, "reason": reason}
        await ann.until(CLOSED)


@pytest.mark.parametrize(("mode", "step"), [("checkpoint", 1), ("planned", 1), ("reclaimed", 0)])
async def test_a_guest_resumes_after_a_change_of_host(room, mode, step):
    async with BareGuest(room) as ann:
        await ann.enter("team1", webrtc=True)
        before, epoch = await ann.frame(), (await room.misbehave("state"))["epoch"]
        await room.misbehave("migrate", mode=mode, seconds=0.1)
        assert (await ann.signals.until("host_migrating"))["epoch"] == epoch + 1
        changed = await ann.signals.until("host_changed")
        assert (changed["mode"], changed["epoch"]) == (mode, epoch + step)
        assert (await ann.resume())["epoch"] == epoch + step
        after = await ann.frame()
    assert after.player.id == before.player.id
    assert after.seq > before.seq + 30 * step


async def test_a_cold_host_knows_nobody(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1", webrtc=True)
        await room.misbehave("migrate", mode="cold", seconds=0.1)
        await ann.signals.until("host_changed")
        assert (await room.misbehave("state"))["seq"] == 0
        assert await ann.resume() == {"ok": False, "reason": "unknown"}
        await ann.enter("team1", webrtc=True)


async def test_a_room_that_changes_host_takes_no_offer_and_may_close():
    async with practice_room() as room, BareGuest(room) as ann:
        await ann.enter(webrtc=True)
        await room.misbehave("migrate", seconds=100)
        await state_when(room, lambda state: state["status"] == "migrating")
        async with ann.http.get(f"{room.url}/servers") as response:
            assert (await response.json())["servers"] == []
        await ann.signal("webrtc_offer", sdp={"type": "offer", "sdp": ""})
        assert (await ann.signals.until("error"))["code"] == "migrating"
        await room.misbehave("close_room")
        assert (await ann.signals.until("room_closed"))["reason"] == "noHost"


@pytest.mark.parametrize(("answer", "yes"), [("yes", 2), ("no", 1)])
async def test_a_host_vote_needs_a_strict_majority(answer, yes):
    async with (
        practice_room(voter_age=0) as room,
        BareGuest(room) as ann,
        BareGuest(room, "Bob") as bob,
    ):
        await ann.enter(webrtc=True)
        await bob.enter(webrtc=True)
        await ann.signal("host_vote_start")
        vote = await bob.signals.until("host_vote")
        assert (vote["initiatorNick"], vote["eligibleCount"]) == ("Ann", 2)
        assert (await ann.signals.until("host_vote_started"))["voteId"] == vote["voteId"]
        await bob.signal("host_vote_start")
        assert (await bob.signals.until("error"))["reason"] == "active"
        await bob.signal("host_vote_answer", voteId=vote["voteId"], value=answer)
        await bob.signals.until("host_vote_accepted")
        result = await ann.signals.until("host_vote_result")
        assert (result["passed"], result["yes"], result["no"]) == (yes == 2, yes, 2 - yes)
        if result["passed"]:
            assert (await ann.signals.until("host_changed"))["reason"] == "vote"
        await ann.signal("host_vote_start")
        assert (await ann.signals.until("error"))["reason"] == "roomCooldown"
