"""The guest in real rooms of both games, over both kinds of link."""

import asyncio

import pytest

from tests.protocol.frame_as_json import decode_frame
from vimp_tui import JoinError, UsageError, connect, events
from vimp_tui.lobby.client import open_server


@pytest.fixture(params=["dedicated", "lobby"])
def way_in(request, dedicated, lobby_room):
    return lobby_room if request.param == "lobby" else lambda game: {"target": dedicated(game)}


@pytest.mark.parametrize("game", ["tanks", "snakes"])
async def test_a_guest_drives_and_reads_each_frame_as_the_core_does(way_in, game):
    async with connect(**way_in(game), name="RealGuest") as guest:
        frames = []
        guest.on(events.Frame, frames.append)
        await guest.until(lambda: guest.me(guest.look()))
        start = guest.me(guest.look())
        guest.press(guest.profile.steering.forward or guest.profile.steering.left)
        await guest.until(lambda: len(frames) >= 40)
        assert guest.me(guest.look()).distance_to(start.x, start.y) > 20
        assert guest.frame.player.input_seq == 1
        seqs = sorted(frame.seq for frame in frames)
        assert seqs == list(range(seqs[0], seqs[-1] + 1))
        for frame in frames:
            assert decode_frame(frame.data, guest.config.snapshot) == guest.view.core.ask(
                "decode_frame", frame.data
            )
        if short_path := getattr(guest.link, "fast_path", None):
            assert short_path.datagrams >= len(frames)


async def test_a_wrong_team_is_our_error_and_the_slot_is_free_at_once(way_in):
    async with connect(**way_in("tanks"), name="RealWatcher", team="spectators") as watcher:
        left = asyncio.create_task(
            watcher.wait_for(events.ChatLine, lambda line: line.code == "s:6", timeout=8)
        )
        with pytest.raises(UsageError, match="team1, team2, spectators"):
            async with connect(**way_in("tanks"), name="RealWrong", team="red"):
                pass
        assert (await left).params == ("RealWrong",)


async def test_refusals(dedicated, lobby_room):
    with pytest.raises(UsageError, match="refused the name"):
        async with connect(dedicated("tanks"), name="1x"):
            pass
    way_in = lobby_room("tanks")
    with pytest.raises(JoinError, match="needs a token"):
        async with connect(**way_in | {"dev_login": None}):
            pass
    with pytest.raises(JoinError, match="certificate"):
        async with connect(**way_in | {"ca": None}):
            pass


async def test_the_served_maps(dedicated):
    async with open_server(dedicated("tanks")) as server:
        maps = await server.maps(await server.manifest("tanks"))
    assert {name: len(each["map"]) > 10 for name, each in maps.items()} == dict.fromkeys(
        ["canopy", "garden", "pool mini"], True
    )
