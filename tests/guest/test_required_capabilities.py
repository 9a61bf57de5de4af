"""A game that its server cannot run is refused. What only a newer engine has is a warning."""

import asyncio
import json

from tests.pty_terminal import Terminal
from vimp_tui.cli import run


async def test_a_game_that_its_server_cannot_run_ends_a_swarm_with_one_line(room, capsys):
    await room.misbehave("require", capability="map.portals", engine_has=False)
    assert await run(["swarm", room.url]) == 3
    (line,) = capsys.readouterr().err.splitlines()
    assert "engine cannot run practice: the engine has no map.portals" in line
    assert not await room.misbehave("received")


async def test_a_swarm_notes_each_novelty_once_and_passes(room, tmp_path):
    async def send_novelties():
        while True:
            await room.misbehave("send", text='[16,{"menu":"shop"}]')
            await room.misbehave("send", text="[21,null]")
            await asyncio.sleep(0.2)

    await room.misbehave("require", capability="menus")
    report = tmp_path / "run.json"
    sending = asyncio.create_task(send_novelties())
    try:
        await run(["swarm", room.ws_url, "-n", "2", "--for", "3s", "--json", str(report)])
    finally:
        sending.cancel()
    result = json.loads(report.read_text(encoding="utf-8"))
    for words in ("requires menus", "vote messages", "port 21"):
        assert sum(words in note for note in result["notes"]) == 1
    assert not [check for check in result["checks"] if check["status"] == "fail"]


async def test_play_says_what_it_lacks_and_goes_on(room):
    await room.misbehave("require", capability="menus")
    async with Terminal("play", room.url, "--name", "Ann", size=(200, 24)) as terminal:
        await terminal.until("requires menus")
        await room.misbehave("send", text='[16,{"menu":"shop"}]')
        await terminal.until("sends vote messages")
