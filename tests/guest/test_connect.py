"""`connect` against the practice room, over real WebRTC and real WebSockets."""

import asyncio
import socket
import time

import pytest
import trustme

from tests.guest.helpers import WAIT, spawned
from tests.shared_helpers import practice_room
from vimp_tui import Disconnected, JoinError, UsageError, connect, events
from vimp_tui.guest import Joiner, connection, rejoining
from vimp_tui.protocol import close_reasons
from vimp_tui.protocol.messages import HostPort


@pytest.fixture(params=["url", "ws_url"])
def target(request, room):
    return getattr(room, request.param)


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


async def test_drive_shoot_chat_and_leave(room, target):
    async with connect(target, name="Ann", team="team2") as guest:
        start = await spawned(guest)
        guest.press("forward")
        await guest.until(
            lambda: guest.me(guest.look()).distance_to(start.x, start.y) > 10, timeout=WAIT
        )
        guest.press("fire")
        await guest.until(lambda: guest.look().shots, timeout=WAIT)
        guest.say("hello")
        line = await guest.wait_for(events.ChatLine, lambda line: line.name, timeout=WAIT)
        assert (line.name, line.text, guest.team, guest.held) == (
            "Ann",
            "hello",
            "team2",
            ("forward",),
        )
        assert guest.panel["health"] == 100
    assert guest.closed.cause == "left"
    async with asyncio.timeout(10):  # a slot that is held for a resume stays for 20 s
        while (await room.misbehave("state"))["guests"]:
            await asyncio.sleep(0.02)


async def test_the_own_actor_is_predicted_before_the_host_answers(room):
    async with connect(room.ws_url) as guest:
        start = await spawned(guest)
        await guest.until(lambda: guest.frame.seq > 15, timeout=WAIT)
        await room.misbehave("silence")
        guest.press("left")
        while guest.me(guest.look()).angle == start.angle:
            await asyncio.sleep(0.02)
        assert guest.frame.player.input_seq == 0


async def test_guests_spread_over_the_teams_and_rejoin_after_a_map_change(room):
    async with connect(room.url, name="Ann") as ann:
        await spawned(ann)
        async with connect(room.url, name="Ann") as twin:
            await spawned(twin)
            assert (ann.team, twin.team, twin.name) == ("team1", "team2", "Ann#1")
            before = ann.look().terrain
            loaded = asyncio.create_task(twin.wait_for(events.Entered, timeout=WAIT))
            await room.misbehave("change_map", name="bridge")
            await loaded
            await spawned(twin)
            terrain = twin.look().terrain
            await twin.until(lambda: twin.team == "team2", timeout=WAIT)
            assert (len(before.walls), len(terrain.walls), terrain.ramps.max() >= 0) == (1, 2, True)


async def test_nothing_that_was_not_offered_is_sent(room):
    with pytest.raises(UsageError, match="choose from team1, team2, spectators"):
        async with connect(room.url, team="red"):
            pass
    async with connect(room.url) as guest:
        await spawned(guest)
        for harm in (
            lambda: guest.press("fly"),
            lambda: guest.vote("teamChange", "red"),
            lambda: guest.vote("mapChange", "red"),
            lambda: guest.aim(float("nan"), 0),
        ):
            with pytest.raises(UsageError):
                harm()
    sent = " ".join(
        entry["text"] for entry in await room.misbehave("received") if entry["via"] != "signal"
    )
    assert "team1" in sent
    assert not any(word in sent for word in ("red", "fly", "nan"))


async def test_a_guest_does_not_leave_on_the_tick_of_its_spawn(room):
    async with connect(room.ws_url) as guest:
        await guest.until(lambda: guest.playing, timeout=WAIT)
        frames = []
        guest.on(events.Frame, frames.append)
    assert len(frames) >= 2


async def test_a_bad_name_and_a_full_room():
    async with practice_room(size=1, opponents=0) as room:
        with pytest.raises(UsageError, match="refused the name '1x'"):
            async with connect(room.url, name="1x"):
                pass
        async with connect(room.url):
            for target in (room.url, room.ws_url):
                with pytest.raises(JoinError, match="full") as refusal:
                    async with connect(target):
                        pass
                assert refusal.value.cause == "room_full"


async def test_tokens():
    async with practice_room(require_token=True, opponents=0) as room:
        expired = await room.misbehave("token", nick="Ann", lifetime=-5)
        for token, problem in [
            (None, "needs a token"),
            (expired, "expired"),
            ("junk", "not valid"),
        ]:
            with pytest.raises(JoinError, match=problem):
                async with connect(room.url, token=token):
                    pass
        async with connect(room.url, name="Bea", dev_login=room.url) as guest:
            await spawned(guest)
            assert guest.name == "Bea"


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this machine has no ::1")
async def test_a_lobby_on_ipv6_loopback():
    async with practice_room(host="::1", opponents=0) as room:
        for target in (room.url, room.ws_url, f"[::1]:{room.port}"):
            async with connect(target) as guest:
                assert guest.entered


async def test_a_private_certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "s.pem"
    )
    async with practice_room(cert=str(tmp_path / "s.pem"), opponents=0) as room:
        with pytest.raises(JoinError, match="--ca FILE"):
            async with connect(room.url):
                pass
        for trust in ({"ca": tmp_path / "ca.pem"}, {"insecure": True}):
            async with connect(room.url.removeprefix("https://"), **trust) as guest:
                assert guest.entered


async def test_a_kick_is_final_and_has_its_cause(room, target):
    for code, cause in {3: "kick_idle", 4: "kick_latency", 5: "kick_pings"}.items():
        async with connect(target) as guest:
            await room.misbehave("kick", code=code)
            with pytest.raises(Disconnected, match="kicked") as kick:
                async for _ in guest.events(events.Frame):
                    pass
            assert kick.value.cause == guest.closed.cause == cause


@pytest.mark.parametrize(("address", "cause"), [("url", "silent"), ("ws_url", "lost")])
async def test_a_host_that_vanishes_ends_the_guest(room, address, cause, monkeypatch):
    monkeypatch.setattr(rejoining, "RESUME_S", 0)
    async with connect(getattr(room, address)) as guest:
        await spawned(guest)
        await room.misbehave("vanish")
        closed = guest.closed or await guest.wait_for(events.Closed, timeout=WAIT)
        assert closed.cause == cause


async def test_a_pause_of_our_own_is_not_the_hosts_silence(room, monkeypatch):
    monkeypatch.setattr(connection, "RESUMABLE_SILENCE_S", 1.5)
    async with connect(room.url) as guest:
        await spawned(guest)
        drops = []
        guest.on(events.Interrupted, drops.append)
        time.sleep(2)
        seq = guest.frame.seq
        await guest.until(lambda: guest.frame.seq > seq + 80, timeout=WAIT)
        assert drops == []


async def test_a_map_change_right_behind_the_entry_does_not_fail_the_join(room):
    async with Joiner.open(room.ws_url) as joiner:
        listed = await joiner.pick_room()
        guest = await joiner.make_guest(await joiner.load_game(listed), "Ann")
        loading = f"[{HostPort.TECH_INFORM},[{close_reasons.LOADING}]]"
        loop = asyncio.get_running_loop()
        guest.on(events.Entered, lambda _: loop.call_soon(guest.receive, loading))
        async with joiner.connection(guest, listed):
            assert (guest.entered, guest.closed) == (False, None)
