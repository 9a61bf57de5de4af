"""Each fault does on the wire what its name says."""

import asyncio
import math
import time

import pytest

from tests.practice.raw_guest import CLOSED, DEADLINE, BareGuest, body, state_when
from vimp_tui.errors import UsageError
from vimp_tui.protocol.frames import FrameError

pytestmark = pytest.mark.asyncio(loop_scope="package")


def is_cut(frame):
    try:
        body(frame)
    except FrameError:
        return True
    return False


@pytest.mark.parametrize(
    ("name", "arguments", "port", "sign"),
    [
        ("nan", {}, 5, lambda frame: math.isnan(body(frame).get("w1e", [[0]])[0][0])),
        ("nan", {"where": "state"}, 5, lambda f: f.player and math.isnan(f.player.state[0])),
        ("truncate_frames", {}, 5, is_cut),
        ("bad_version", {}, 5, lambda frame: isinstance(frame, bytes) and frame[1] == 4),
        ("skip_frames", {"count": 10**6}, 5, lambda frame: frame.seq > 10**6),
        ("leak_actor", {}, 5, lambda frame: "250" in body(frame).get("m1", {})),
        ("unknown_panel_key", {}, 13, lambda cells: "zz:1" in cells),
        ("say", {"text": "\x1b[31m"}, 15, lambda line: line == ["\x1b[31m", "Host", 1]),
        ("send", {"text": '[77,"x"]'}, 77, lambda payload: payload == "x"),
        ("send", {"data": b"\5\xff"}, 5, lambda data: data == b"\5\xff"),
        ("end_round", {}, 7, lambda inform: inform == [0, ["team1"]]),
        ("resync", {}, 3, lambda data: data["resume"]),
        ("kick", {"code": 3}, CLOSED, lambda code: code == 4005),
        ("drop_link", {}, CLOSED, lambda code: code == 1006),
    ],
)
async def test_a_fault_in_play(room, name, arguments, port, sign):
    async with BareGuest(room) as ann:
        await ann.enter("team1")
        await room.misbehave(name, **arguments)
        assert sign(await ann.until(port, sign))


@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("short_rows", lambda ann: len(ann.first_shot[0]["c1"]["d0"]) == 8),
        ("no_game_set", lambda ann: "c1" not in ann.config["parts"]["gameSets"]),
        ("unbound_key", lambda ann: "jump" in ann.config["prediction"]["playerKeys"]),
    ],
)
async def test_a_fault_at_entry_lasts_until_behave(room, name, sign):
    async with BareGuest(room) as ann:
        await room.misbehave(name)
        assert sign(await ann.enter())
        await room.misbehave("behave")
        assert not sign(await ann.enter())


async def test_faults_of_time(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1")
        last = await ann.frame()
        await room.misbehave("stall", seconds=0.5)
        async with asyncio.timeout(DEADLINE):
            while (frame := await ann.frame()).server_time - last.server_time < 490:
                last = frame
        assert frame.seq == last.seq + 1

        await room.misbehave("delay_acks", seconds=0.3)
        sent = time.monotonic()
        await ann.key("down:left")
        await ann.frame(lambda frame: frame.player.input_seq == 1)
        assert time.monotonic() - sent >= 0.29

        await room.misbehave("slow_frames", rate=10)
        await room.misbehave("drop_frames", every=2)
        seq = (await room.misbehave("state"))["seq"]
        first, *_, last = [await ann.frame(lambda frame: frame.seq > seq) for _ in range(4)]
        assert last.seq - first.seq == 6
        assert last.server_time - first.server_time >= 300


async def test_faults_can_single_out_a_guest(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob:
        await room.misbehave("never_spawn", guest="Bob")
        await room.misbehave("differing_frames")
        await ann.enter("team1")
        await bob.enter()
        await bob.send(7, ["teamChange", "team2"])
        state = await state_when(room, lambda state: state["guests"]["Bob"]["team"] == "team2")
        assert state["guests"]["Ann"]["tank"] and not state["guests"]["Bob"]["tank"]
        assert await ann.rows("w1e") != await bob.rows("w1e")

        await room.misbehave("silence", guest="Bob")
        await room.misbehave("never_restart")
        before = await room.misbehave("state")
        await ann.frame(lambda frame: frame.seq > before["seq"] + 30)
        after = await room.misbehave("state")
        assert (after["rounds"], after["links"]) == (before["rounds"], 2)
        assert max(frame.seq for kind, frame in bob.inbox.all if kind == 5) <= before["seq"]


async def test_a_flood_arrives_whole(room):
    async with BareGuest(room) as ann:
        await ann.enter()
        await room.misbehave("flood", count=2000)
        await room.misbehave("say", text="done")
        await ann.until(15, lambda line: line[0] == "done")
    assert ann.inbox.kinds().count(12) == 2000


async def test_what_is_served_can_be_replaced(room):
    await room.misbehave("patch", what="manifest", changes={"compat": {"ok": False}, "title": None})
    await room.misbehave("serve_core", data=b"junk")
    await room.misbehave("http", path="/rooms/*", status=429)
    await room.misbehave("hang", phase="config")
    async with BareGuest(room) as ann:
        manifest = await (await ann.http.get(f"{room.url}/games/practice/manifest.json")).json()
        assert manifest["compat"] == {"ok": False} and "title" not in manifest
        assert await (await ann.http.get(room.url + manifest["entries"]["wasm"])).read() == b"junk"
        assert (await ann.http.get(f"{room.url}/rooms/x")).status == 429
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ann.http.get(f"{room.url}/config"), 0.3)


async def test_withheld_candidates_keep_the_link_shut(room):
    await room.misbehave("hang", phase="channels")
    async with BareGuest(room) as ann:
        opening = asyncio.create_task(ann.open_peer())
        await state_when(room, lambda _: "webrtc_answer" in ann.signals.kinds())
        await asyncio.sleep(0.3)
        opening.cancel()
        assert (await room.misbehave("state"))["links"] == 0


async def test_faults_of_signaling_and_resume(room):
    async with BareGuest(room) as ann:
        await ann.enter(webrtc=True)
        await room.misbehave("refuse_resume", reason="auth")
        assert await ann.resume() == {"ok": False, "reason": "auth"}
        await room.misbehave("signal", guest="Ann", message={"type": "news"})
        await room.misbehave("drop_signaling")
        assert await ann.signals.until("news") == {"type": "news"}
        assert await ann.signals.until(CLOSED) == 1006


async def test_the_log_has_each_input_with_its_step(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1")
        await ann.key("down:right")
        await ann.frame(lambda frame: frame.player and frame.player.state[2] > 0)
        await ann.key("up:right")
        frame = await ann.frame(lambda frame: frame.player.input_seq == 2)
    down, up = (e["tick"] for e in await room.misbehave("received") if e["text"].startswith("[5"))
    angle = math.remainder((up - down) * 2.4 / 120, math.tau)
    assert frame.player.state[2] == pytest.approx(angle, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("kik", {}, "did you mean 'kick'"),
        ("kick", {"cod": 4}, "did you mean 'code'"),
        ("kick", {"guest": "Nobody"}, "unknown guest"),
        ("migrate", {"mode": "warm"}, "bad mode"),
    ],
)
async def test_a_wrong_request_is_explained(room, name, arguments, message):
    with pytest.raises(UsageError, match=message):
        await room.misbehave(name, **arguments)
