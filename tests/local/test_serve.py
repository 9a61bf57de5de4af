"""`vimp-tui serve`, and the limits that it puts on remote guests."""

import asyncio
import json
import re
import signal
import socket
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest

from tests.processes import start
from tests.shared_helpers import COMMAND
from vimp_tui import Disconnected, cli, connect, events
from vimp_tui.local import network_server, remote_guest
from vimp_tui.local.server import FIRST_ROOM, open_local
from vimp_tui.protocol.messages import GuestPort, HostPort, encode, port_of


@pytest.fixture
async def served(practice_game):
    async with open_local(practice_game, {FIRST_ROOM: practice_game.settings()}) as server:
        match = server.matches[FIRST_ROOM]
        async with network_server.serving(match) as url, aiohttp.ClientSession() as http:
            yield SimpleNamespace(match=match, url=url, http=http)


@asynccontextmanager
async def raw_socket(served, name=None, origin=None):
    """With a `name`, it has been admitted."""
    async with served.http.ws_connect(served.url / "game", origin=origin or str(served.url)) as ws:
        if name:
            await ws.send_str(encode(GuestPort.CONFIG_READY))
            await ws.send_str(encode(GuestPort.FORM, {"name": name, "model": "m1"}))
            while port_of((await ws.receive()).data) != HostPort.FIRST_SHOT:
                pass
        yield ws


async def close_code(ws):
    async for _ in ws:
        pass
    return ws.close_code


async def until(condition):
    while not (outcome := condition()):
        await asyncio.sleep(0.01)
    return outcome


def ops(served, kind):
    return [op for op in served.match.ops if op["op"] == kind]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("config", {}, 200),
        ("games/manifest.json", {"Host": "localhost"}, 200),
        ("games/practice/maps/maze", {}, 200),
        ("games/practice/maps/none", {}, 404),
        ("game", {}, 400),
        ("config", {"Host": "rebound.example"}, 403),
        ("config", {"Host": "localhost:x"}, 400),
    ],
)
async def test_routes(served, path, headers, status):
    async with served.http.get(served.url / path, headers=headers) as response:
        assert response.status == status
        assert status != 200 or await response.json()


async def test_a_foreign_origin_and_too_many_connections_are_refused(served, monkeypatch):
    monkeypatch.setattr(network_server, "CONNECTIONS_PER_MINUTE", 1)
    async with raw_socket(served, origin="http://elsewhere.example") as ws:
        assert await close_code(ws) == 4001
    async with raw_socket(served, "Ann"):
        async with raw_socket(served) as ws:
            assert await close_code(ws) == 4009
        monkeypatch.setattr(network_server, "MAX_SOCKETS", 1)
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await served.http.ws_connect(served.url / "game")


@pytest.mark.parametrize(
    ("name", "limit", "code"), [(None, "FORM_SECONDS", 4008), ("Ann", "SILENCE_S", 4004)]
)
async def test_a_silent_guest_loses_its_place(served, monkeypatch, name, limit, code):
    monkeypatch.setattr(remote_guest, "WATCH_S", 0.01)
    monkeypatch.setattr(remote_guest, "FORM_SECONDS", 10**6)
    monkeypatch.setattr(remote_guest, limit, 2)
    async with raw_socket(served) as ws:
        if name:
            await ws.send_str(encode(GuestPort.CONFIG_READY))
            await ws.send_str(encode(GuestPort.FORM, {"name": name, "model": "m1"}))
        assert await close_code(ws) == code
    await until(lambda: not served.match.links)


async def test_nonsense_is_dropped_and_a_long_message_ends_the_link(served):
    async with raw_socket(served, "Ann") as ws:
        for text in "", "{", "[6]", '[5,"1:aim:nan:0:1"]', f"[7,{'[' * 900}{']' * 900}]":
            await ws.send_str(text)
        await ws.send_bytes(b"\xff")
        await ws.send_str('[6,"hello"]')
        await until(lambda: ops(served, "chat"))
        await ws.send_str(encode(GuestPort.CHAT, "x" * 5000))
        assert await close_code(ws) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    await until(lambda: ops(served, "leave"))
    assert [op["op"] for op in served.match.ops] == ["join", "chat", "leave"]


async def test_messages_beyond_the_rate_are_dropped(served, monkeypatch):
    monkeypatch.setattr(remote_guest, "now_ms", lambda: 0)
    monkeypatch.setattr(remote_guest, "MESSAGES_PER_S", 10)
    async with raw_socket(served, "Ann") as ws:
        for _ in range(50):
            await ws.send_str('[5,"1:down:fire"]')
    await until(lambda: ops(served, "leave"))
    assert len(ops(served, "key")) == 8  # the entry took two


async def test_a_guest_that_does_not_read_is_cut_off(served):
    async with raw_socket(served, "Ann"):
        (link,) = served.match.links.values()
        for _ in range(10):
            link._receiver.receive(encode(HostPort.MISC, "x" * (1 << 20)), "meta")
        await until(lambda: ops(served, "leave"))
    assert served.match.is_running


@pytest.mark.slow
async def test_guests_meet_and_a_signal_saves_the_scenario(tmp_path):
    arguments = "--port", "0", "--seed", "7", "--map", "maze", "--record", str(tmp_path)
    process = await start(*COMMAND, "serve", *arguments, stdout=PIPE)
    try:
        url = re.search(r"play (\S+)`", (await process.stdout.readuntil(b"Ctrl-C")).decode())[1]
        async with connect(url, name="Ann") as ann, connect(url, name="Bob") as bob:
            ann.say("hello")
            await bob.wait_for(events.ChatLine, lambda line: line.name == "Ann", timeout=60)
            process.send_signal(signal.SIGTERM)
            with pytest.raises(Disconnected, match="shut down"):
                await bob.until(lambda: False, timeout=60)
        assert await process.wait() == 130
    finally:
        if process.returncode is None:
            process.kill()
    (path,) = tmp_path.iterdir()
    saved = json.loads(path.read_text())
    assert (saved["seed"], saved["map"], len(saved["participants"])) == (7, "maze", 2)
    assert "leave" not in [op["op"] for op in saved["timeline"]]


async def test_a_crash_is_shown_and_saved(chat_crashes, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = asyncio.create_task(cli.run(["serve", "--port", "0"]))
    url = (await until(lambda: re.search(r"play (\S+)`", capsys.readouterr().out)))[1]
    async with connect(url, name="Ann") as ann:
        ann.say("boom")
        assert await command == 1
    out, err = capsys.readouterr()
    assert re.search(r"the host threw KeyError: 'boom'\n  at handle_chat", err)
    saved = json.loads((tmp_path / out.removeprefix("Scenario: ").strip()).read_text())
    assert saved["timeline"][-1]["text"] == "boom"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--port", "TAKEN"], "cannot listen on 127.0.0.1"),
        (["--host", ""], "--host is empty"),
        (["--map", "mase"], "did you mean 'maze'"),
        (["--set", "roundTime"], "is not a setting"),
        (["--record", f"{__file__}/runs"], "cannot write"),
        (["no-such-folder"], "no-such-folder is not a game"),
    ],
)
async def test_a_wrong_argument_gets_one_line(arguments, words, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert await cli.run(["serve", *(each.replace("TAKEN", port) for each in arguments)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
