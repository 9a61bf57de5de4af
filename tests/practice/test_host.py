import itertools

import pytest

from tests.practice.raw_guest import CLOSED, BareGuest, body, state_when
from tests.shared_helpers import practice_room

pytestmark = pytest.mark.asyncio(loop_scope="package")


@pytest.mark.parametrize("webrtc", [False, True])
async def test_entry_has_the_engines_order(room, webrtc):
    async with BareGuest(room) as ann:
        await ann.enter("team1", webrtc)
        await ann.until(7)
    entry = [0, 1, 8, 2, 8, 3, 4, 14, 13, 17, 8, 16, *([19] if webrtc else [])]
    round_start = [11, 13, 17, 6, 7]
    kinds = ann.inbox.kinds(ignoring=(5, 10, 15))
    assert kinds[:8] == entry[:8]
    expected = [port for port in entry + round_start if port not in (13, 14)]
    assert [port for port in kinds if port not in (13, 14)][: len(expected)] == expected


async def test_guests_get_the_same_unbroken_frames(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob:
        await ann.enter("team1")
        await bob.enter("team2", webrtc=True)
        await ann.key("down:forward")
        await ann.key("down:fire")
        moving = await ann.frame(lambda frame: frame.player and frame.player.input_seq == 2)
        for guest in (ann, bob):
            await guest.frame(lambda frame: frame.seq >= moving.seq + 15)
    anns, bobs = ({f.seq: f for kind, f in g.inbox.all if kind == 5} for g in (ann, bob))
    assert all(b - a == 1 for a, b in itertools.pairwise(anns))
    assert len(anns.keys() & bobs.keys()) > 10
    for seq in anns.keys() & bobs.keys():
        assert (anns[seq].server_time, body(anns[seq])) == (bobs[seq].server_time, body(bobs[seq]))
    assert anns[max(anns)].player.state[0] > moving.player.state[0]
    assert sum(len(body(frame).get("w1", [])) for frame in anns.values()) == 1


async def test_a_kill_ends_the_round_and_the_next_one_starts(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob:
        await ann.enter("team1")
        await bob.enter("team2")
        await room.misbehave("place", guest="Bob", x=140, y=168)
        for health in (65, 30, None):
            await ann.key("down:fire")
            if health:
                hit = await bob.frame(lambda frame: frame.shake)
                await bob.until(13, lambda cells, health=health: f"h:{health}" in cells)
                await bob.frame(lambda frame, hit=hit: frame.seq > hit.seq + 20)
        assert await bob.until(17) == 0
        assert await ann.until(15, lambda line: line.startswith("s:4")) == "s:4:Ann,Bob"
        assert await ann.until(7) == [0, ["team1"]]
        last = body(await ann.frame())
        assert last["m1"]["1"] is None and last["w1e"] == [(140, 168, 20, 0)]
        rows, heads = await ann.until(14)
        assert [cells[:4] for _, _, cells in rows] == [["Ann", "", 1, 0], ["Bob", "dead", 0, 1]]
        assert heads == [[1, [1, "", 1, 0]], [2, [1, "", 0, 1]]]
        assert await bob.until(17) == 1
        assert await bob.until(7) == [1]


async def test_a_spectator_follows_players(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob, BareGuest(room, "Cy") as cy:
        await ann.enter("team1")
        await bob.enter("team2")
        await cy.enter()
        first = await cy.frame()
        await cy.key("down:nextPlayer")
        second = await cy.frame(lambda frame: frame.reset)
    assert (first.player, first.camera, second.camera) == (None, (72, 168), (568, 168))


async def test_a_bad_name_may_be_tried_again_and_a_taken_one_is_numbered(room):
    async with BareGuest(room) as ann, BareGuest(room, "1x") as other:
        await ann.enter()
        await other.open_socket()
        assert await other.fill_form() == [{"name": "name", "error": "not valid"}]
        await other.send(1, {"name": "Ann", "model": "m2"})
        assert await other.until(2) is None
        assert list((await room.misbehave("state"))["guests"]) == ["Ann", "Ann#1"]


async def test_chat_and_its_commands(room):
    async with BareGuest(room) as ann:
        await ann.enter("team2")
        await ann.until(15, lambda line: line == "s:2:team2")
        exchanges = [
            ("x" * 70, ["x" * 60, "Ann", 2]),
            ("/nope", "c:0"),
            ("/name 1", "n:0"),
            ("/name Anna", "n:1:Ann,Anna"),
            ("/mapname", "m:0:yard"),
            ("/bot 2", "g:0:2"),
        ]
        for line, answer in exchanges:
            await ann.send(6, line)
            assert await ann.until(15) == answer
        await ann.send(6, "/color #f80")
        await ann.send(6, "hi")
        assert await ann.until(15) == ["hi", "Anna", 2, "#f80"]
        tanks = await ann.rows("m1", lambda rows: len(rows) == 3)
    assert sorted(row[7] for row in tanks.values()) == [1, 1, 2]


async def test_a_map_vote_changes_the_map(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob:
        await ann.enter("team1")
        await bob.enter("team2")
        await ann.send(7, "maps")
        assert await ann.until(16) == ["maze", "bridge", "works"]
        await ann.send(7, ["mapChange", "bridge"])
        assert await bob.until(16) == {"name": "mapChangeByUser", "params": ["Ann", "bridge"]}
        await bob.until(15, lambda line: line == "m:1:bridge")
        assert await bob.until(11) is None
        await bob.load_map()
        assert await bob.until(16) == {"name": "teamChange"}
    assert list(bob.map["levels"]) == ["1"]


async def test_nonsense_from_a_guest_harms_nothing(room):
    async with BareGuest(room) as ann:
        await ann.enter("team1")
        for text in ["", "[", "{}", "[99,1]", "[" * 5000, '[1,{"name":"Twice"}]', '["5",1]']:
            await ann._send(text)
        for payload in [{}, ["teamChange", "nope"], ["mapChange", []], [[], []], 5, None]:
            for port in (5, 6, 7, 8):
                await ann.send(port, payload)
        for command in ["down", "aim:nan:1:1", "aim:1e39:1:1", "aim:1:1:x", "down:jump"]:
            await ann.key(command)
        frame = await ann.frame(lambda frame: frame.player and frame.player.input_seq == 5)
    assert frame.player.state[:4] == (72, 168, 0, 0)


async def test_a_tank_that_left_while_a_guest_loaded_is_removed_for_it(room):
    async with BareGuest(room, "Bob") as bob:
        async with BareGuest(room) as ann:
            await ann.enter("team1")
            await bob.open_socket()
            await bob.fill_form()
            await bob.send(2)
            await bob.send(3)
            assert list((await bob.until(4))[0]["m1"]) == ["0"]
        seq = (await state_when(room, lambda state: "Ann" not in state["guests"]))["seq"]
        await state_when(room, lambda state: state["seq"] > seq)
        await bob.send(4)
        rows, _, full = await bob.until(14, lambda table: len(table[0]) == 1)
        assert (rows[0][2][0], full) == ("Bob", True)
        assert await bob.rows("m1") == {"0": None}


async def test_a_full_room_an_idle_player_and_too_many_connections():
    options = {"size": 1, "idle_time": 0.1, "connections_per_minute": 3}
    async with practice_room(**options) as room, BareGuest(room) as ann, BareGuest(room) as bob:
        await ann.enter()
        await bob.open_socket()
        assert (await bob.until(8), await bob.until(CLOSED)) == ([6, [1]], 4006)
        await room.misbehave("overfill")
        await bob.enter("team1")
        assert (await bob.until(8), await bob.until(CLOSED)) == ([3], 4005)
        await bob.open_socket()
        assert await bob.until(CLOSED) == 4009
        assert list((await room.misbehave("state"))["guests"]) == ["Ann"]


async def test_five_missed_pings_end_in_a_kick():
    async with practice_room(ping_interval=0.05) as room, BareGuest(room) as ann:
        ann.answers_pings = False
        await ann.open_socket()
        await ann.fill_form()
        assert (await ann.until(8), await ann.until(CLOSED)) == ([5], 4004)
    assert [ping for port, ping in ann.inbox.all if port == 10] == [1, 2, 3, 4, 5]


async def test_a_game_with_no_spectators_and_a_leaderboard():
    options = {"spectators": False, "leaderboard": True, "opponents": 0, "round_pause": 0.1}
    async with practice_room(**options) as room, BareGuest(room) as ann:
        await ann.enter()
        assert (await ann.until(18))["places"] == {"0": {"daily": None, "monthly": None}}
        assert await ann.until(17) == 1
        await room.misbehave("kill")
        assert [await ann.until(17), await ann.until(17)] == [0, 1]
    assert ann.config["modules"]["stat"]["params"]["mode"] == "leaderboard"
    assert list(ann.map["respawns"]) == ["players"]
    assert [ann.inbox.kinds().count(port) for port in (7, 14, 16)] == [0, 1, 0]


async def test_the_map_time_ends_in_a_vote():
    async with practice_room(map_time=0.5, vote_time=0.5) as room, BareGuest(room) as ann:
        await ann.enter()
        vote = await ann.until(16, lambda vote: vote["name"] == "mapChangeBySystem")
        assert vote["values"] == ["maze", "bridge", "works"]
        await ann.until(15, lambda line: line == "m:0:yard")
