"""`scenario drive` plays a scenario in the practice room."""

import asyncio
import json

from tests.scenario.scenario_builders import JOIN, key, op, saved


async def sent(room, *ports):
    received = [
        (each["guest"], json.loads(each["text"])) for each in await room.misbehave("received")
    ]
    return [
        (guest, message[1])
        for guest, message in received
        if type(message) is list and message[0] in ports
    ]


async def test_each_participant_is_a_guest_that_sends_its_ops(command, room, tmp_path):
    file = saved(
        tmp_path,
        JOIN,
        op(0, "join", "p2", team="team2"),
        key(10, "forward"),
        op(12, "aim", "p2", x=40, y=50.5),
        op(14, "chat", "p2", text="hello"),
        op(16, "vote", "p2", data=["mapChangeByUser", "Yes"]),
        key(30, "forward", "up"),
        op(40, "leave", "p2"),
        map="maze",
    )
    done = await command("drive", file, room.url, "--json", "-")
    assert done.code == 0, done.err
    assert sorted(await sent(room, 5, 6)) == [
        ("Botp1", "1:down:forward"),
        ("Botp1", "2:up:forward"),
        ("Botp2", "1:aim:40.00:50.50:1"),
        ("Botp2", "hello"),
    ]
    result = json.loads(done.out)
    assert (result["played"], result["skipped"]) == (7, {"the host was not offering that vote": 1})
    assert "the room is on 'yard', not on the scenario's 'maze'" in result["notes"]


async def test_what_the_host_did_not_offer_is_our_error_before_any_op(command, room, tmp_path):
    for harmful, path in [
        (op(9, "vote", data=["teamChange", "nope"]), "data[1]"),
        (op(9, "vote", data=["mapChange", "nope"]), "data[1]"),
        (op(9, "join", "p2", team="nope"), "team"),
        (key(9, "jump"), "name"),
        (op(9, "vote", data={}), "data"),
        (op(9, "aim", x="NaN", y=0), "x"),
    ]:
        done = await command("drive", saved(tmp_path, JOIN, key(1, "forward"), harmful), room.url)
        assert (done.code, done.err.count("\n")) == (2, 1)
        assert f"$.timeline[2].{path}" in done.err
    assert {payload for _, payload in await sent(room, 5, 7)} <= {"teams"}


async def test_a_kick_ends_the_drive_with_1(command, room, tmp_path):
    file = saved(tmp_path, JOIN, key(1, "forward"), ticks=120 * 150)
    driving = asyncio.create_task(command("drive", file, room.url))
    while not driving.done() and not await sent(room, 5):
        await asyncio.sleep(0.1)
    await room.misbehave("kick")
    assert (await driving).code == 1
