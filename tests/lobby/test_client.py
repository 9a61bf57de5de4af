"""The client of a server's routes: its room list, manifests, cores and failures."""

import asyncio
import json
import socket

import aiohttp
import pytest

from tests.shared_helpers import practice_room, vimp_tui
from vimp_tui import JoinError
from vimp_tui.files.read import cache_dir
from vimp_tui.lobby.client import open_server
from vimp_tui.net.websocket import Socket


async def test_a_closed_port_is_one_line_and_exit_3():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        code, out, err = await vimp_tui("rooms", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (code, out, err.count("\n")) == (3, "", 1)
    assert "connection refused" in err


async def test_rooms_are_listed_over_several_pages_and_chosen():
    async with practice_room(rooms=55, opponents=0) as room:
        code, out, _ = await vimp_tui("rooms", room.url.removeprefix("http://"), "--json", "-")
        assert (code, [each["id"] for each in json.loads(out)]) == (0, list(room.room_ids))
        last = room.room_ids[-1]
        async with open_server(f"{room.url}/#/practice/{last.upper()}") as server:
            assert (await server.room()).id == last
            with pytest.raises(JoinError, match="no room 'zzzzzzzz'"):
                await server.room("zzzzzzzz")
        async with open_server(f"{room.url}/#/chess") as server:
            with pytest.raises(JoinError, match="no room of chess"):
                await server.room()


async def test_a_rooms_text_stays_text(room):
    listing = {"hostId": "a", "gameId": "[/b]", "name": "\x1b]0;x\x07[red]hi\u202e"}
    await room.misbehave("http", path="/servers", body=json.dumps({"servers": [listing]}))
    code, out, _ = await vimp_tui("rooms", room.url)
    assert (code, out.splitlines()[1].split()) == (0, ["a", "[/b]", "0/?", "]0;x[red]hi"])


async def test_a_bad_row_costs_only_its_room(room):
    rows = [{"roomId": "a", "gameId": None}, 7, {"roomId": "b", "gameId": "tanks"}]
    await room.misbehave("http", path="/servers", body=json.dumps({"servers": rows, "total": 3}))
    async with open_server(room.url) as server:
        assert [each.id for each in await server.rooms()] == ["b"]


async def test_a_pong_that_cannot_be_sent_is_the_end_of_the_socket(room):
    async def reset(*timeout):
        raise aiohttp.ClientConnectionResetError

    async with open_server(room.url) as server:
        raw, closed = await server.http.socket("/"), asyncio.Queue()
        raw.receive = reset
        reader = Socket(raw)
        reader.listen(print, closed.put_nowait)
        assert await asyncio.wait_for(closed.get(), 60) is None
        await reader.close()


async def test_the_core_is_cached_inside_the_cache_and_a_damaged_copy_is_not_used(room):
    await room.misbehave("patch", what="manifest", changes={"id": "../../out"})
    async with open_server(room.url) as server:
        manifest = await server.manifest("practice")
        wasm = await server.core(manifest)
        (path,) = (cache_dir() / "cores").glob("out-*")
        await room.misbehave("http", path="*.wasm", status=500)
        assert await server.core(manifest) == wasm
        path.write_bytes(wasm[:100])
        with pytest.raises(JoinError, match="HTTP 500"):
            await server.core(manifest)


async def test_a_server_cannot_send_us_to_another_origin(room):
    async with practice_room() as other, open_server(room.url) as server:
        manifest = await server.manifest("practice")
        there = other.url + manifest["entries"]["wasm"]
        for reference in (there, there.removeprefix("http:")):
            with pytest.raises(JoinError, match="another origin"):
                await server.core({**manifest, "entries": {"wasm": reference}})
        await room.misbehave("http", path="/moved", status=302, headers={"Location": there})
        with pytest.raises(JoinError, match="HTTP 302"):
            await server.core({**manifest, "entries": {"wasm": "/moved"}})
        with pytest.raises(JoinError, match="redirects"):
            await server.http.socket("/moved")


async def test_a_game_that_the_engine_cannot_run(room):
    await room.misbehave("patch", what="manifest", changes={"compat": {"ok": False, "text": "old"}})
    async with open_server(room.url) as server:
        with pytest.raises(JoinError, match="cannot run practice: old"):
            await server.manifest("practice")


async def test_a_game_may_require_whatever_the_newest_tanks_does(room):
    tanks = ["map.layers", "map.levelsN", "map.gameData", "map.bodyState"]
    await room.misbehave("patch", what="manifest", changes={"requires": tanks})
    async with open_server(room.url) as server:
        assert (await server.manifest("practice"))["requires"] == tanks


@pytest.mark.parametrize("requires", ["accolades", [7], {"a": 1}])
async def test_requires_must_be_a_list_of_names(room, requires):
    await room.misbehave("patch", what="manifest", changes={"requires": requires})
    async with open_server(room.url) as server:
        with pytest.raises(JoinError, match=r"manifest is not valid.*requires"):
            await server.manifest("practice")


async def test_a_failed_request_does_not_end_the_wait_for_a_rooms_new_host(room):
    await room.misbehave("migrate", seconds=3)
    async with open_server(room.url) as server:
        get, statuses = server.http.get, []

        async def refused_the_second_time(path, **options):
            if path.startswith("/rooms/"):
                statuses.append(429 if len(statuses) == 1 else 200)
                await room.misbehave("behave")
                if statuses[-1] == 429:
                    await room.misbehave("http", path=path, status=429)
            return await get(path, **options)

        server.http.get = refused_the_second_time
        assert (await server.room(room.room_ids[0])).id == room.room_ids[0]
        assert statuses[:3] == [200, 429, 200]


async def test_a_room_that_never_finds_its_new_host(room, monkeypatch):
    monkeypatch.setattr("vimp_tui.lobby.client.HOST_CHANGE_WAIT_S", 1)
    await room.misbehave("migrate", seconds=60)
    async with open_server(room.url) as server:
        with pytest.raises(JoinError, match="found no new host"):
            await server.room(room.room_ids[0])


async def test_a_site_that_is_no_vimp_server(room):
    await room.misbehave("http", path="/config", body="<html>")
    with pytest.raises(JoinError, match=r"not a VIMP lobby.*not a VIMP configuration"):
        async with open_server(room.url):
            pass


async def test_a_sub_path_is_named_as_the_reason(room):
    async with open_server(f"{room.url}/index.html") as server:
        assert await server.rooms()
    for status in (404, 403):
        await room.misbehave("http", path="/config", status=status)
        for target in (f"{room.url}/vimp/#/tanks", room.ws_url.replace("/game", "/vimp/game")):
            with pytest.raises(JoinError, match="under a path such as /vimp, since"):
                async with open_server(target):
                    pass


async def test_a_failed_request_for_a_room_is_not_a_missing_room(room):
    await room.misbehave("http", path="/rooms/zzzzzzzz", status=503)
    async with open_server(room.url) as server:
        with pytest.raises(JoinError, match="HTTP 503"):
            await server.room("zzzzzzzz")
