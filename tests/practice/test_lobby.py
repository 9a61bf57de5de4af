import ssl

import aiohttp
import pytest
import trustme
from yarl import URL

from tests.practice.raw_guest import CLOSED, BareGuest, state_when
from tests.shared_helpers import practice_room

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def get(room, path, **options):
    async with aiohttp.ClientSession() as http, http.get(room.url + path, **options) as response:
        is_json = response.content_type == "application/json"
        return response.status, await (response.json() if is_json else response.read())


async def test_the_game_is_served_as_its_manifest_says(room):
    _, [manifest] = await get(room, "/games/manifest.json")
    for path in ("/games/practice/manifest.json", "/games/practice/1.0.0/manifest.json"):
        assert await get(room, path) == (200, manifest)
    assert await get(room, "/games/tanks/manifest.json") == (404, {"error": "unknownGame"})
    assert (await get(room, manifest["entries"]["wasm"]))[1][:4] == b"\0asm"
    _, listing = await get(room, manifest["mapsBase"] + "/manifest.json")
    assert listing["maps"] == ["yard", "maze", "bridge", "works"]
    async with BareGuest(room) as ann:
        await ann.enter()
    assert await get(room, manifest["mapsBase"] + "/yard") == (200, ann.map)


async def test_rooms_are_listed_paged_and_found():
    async with practice_room(rooms=20) as room, BareGuest(room) as ann:
        await ann.enter()
        first, *_, last = room.room_ids
        _, page = await get(room, "/servers?offset=15")
        assert page["total"] == 20
        assert [entry["roomId"] for entry in page["servers"]] == room.room_ids[15:]
        assert (await get(room, f"/servers?search=practice/{last}"))[1]["total"] == 1
        _, found = await get(room, f"/rooms/{first}")
        assert (found["status"], found["currentPlayers"], found["info"]) == ("online", 1, "yard")
        assert (await get(room, "/quickplay/practice"))[1]["room"]["roomId"] == first
        assert await get(room, "/quickplay/tanks") == (200, {"room": None})
        assert await get(room, "/rooms/nope") == (400, {"error": "badRequest"})
        assert await get(room, "/rooms/00000000") == (404, {"error": "unknownRoom"})


@pytest.mark.parametrize(("origin", "code"), [(None, 1006), ("http://localhost:1", 4001)])
async def test_a_socket_needs_the_right_origin(room, origin, code):
    async with BareGuest(room) as ann:
        await ann.open_socket(origin=origin)
        assert await ann.until(CLOSED) == code
    assert ann.inbox.kinds() == [CLOSED]


async def test_signaling_answers_pings_and_survives_nonsense(room):
    async with BareGuest(room) as ann:
        await ann.open_signaling()
        await ann.signal("webrtc_offer", sdp={"type": "offer", "sdp": "nonsense"})
        await ann.signal("ice_candidate", candidate={"candidate": "nonsense"})
        await ann.signal(["list"])
        await ann.signal("webrtc_offer", roomId="00000000")
        error = await ann.signals.until("error")
        assert (error["code"], error["alias"]) == ("unknownRoom", "unknownHost")
        await ann.signal("ping_host", pingId=7)
        assert (await ann.signals.until("pong_host"))["pingId"] == 7


async def test_tokens_name_guests_and_bad_ones_are_refused():
    async with practice_room(require_token=True) as room, BareGuest(room) as ann:
        query = {"nick": "Zed", "returnUrl": room.url + "/"}
        async with ann.http.get(f"{room.url}/dev/login", params=query, allow_redirects=False) as r:
            token = URL(r.headers["Location"]).query["token"]
        assert await get(room, "/dev/login?nick=1") == (400, {"error": "invalidNick"})
        assert await get(room, "/dev/login?nick=Zed") == (400, {"error": "returnUrlNotAllowed"})

        refusal = [{"name": "token", "error": "invalid"}]
        await ann.open_peer()
        assert await ann.fill_form() == refusal
        assert [field["name"] for field in ann.form["params"]] == ["model"]
        for bad in (token + "x", await room.misbehave("token", nick="Zed", lifetime=-1)):
            await ann.send(1, {"model": "m1", "token": bad})
            assert await ann.until(2) == refusal
        await ann.signal("join_room", memberId=ann.member_id)
        assert (await ann.signals.until("error"))["code"] == "invalidToken"

        async with BareGuest(room, token=token) as zed:
            await zed.enter(webrtc=True)
            assert (await room.misbehave("state"))["members"] == ["Zed"]
            other = await room.misbehave("token", nick="Other")
            assert await zed.resume(token=other) == {"ok": False, "reason": "auth"}


async def test_a_dedicated_server_over_tls(tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    async with practice_room(dedicated=True, cert=pem) as room, BareGuest(room) as ann:
        assert (await get(room, "/config", ssl=trust))[1]["mode"] == "dedicated"
        assert (await get(room, "/servers", ssl=trust))[0] == 404
        await ann.open_socket(ssl=trust)
        assert await ann.fill_form() is None
    assert room.ws_url.startswith("wss://")


async def test_leave_frees_the_slot_but_a_drop_holds_it(room):
    async with BareGuest(room) as ann, BareGuest(room, "Bob") as bob:
        await ann.enter(webrtc=True)
        await bob.enter(webrtc=True)
        await room.misbehave("drop_link", guest="Bob")
        await ann.send(10)
        await ann.signal("leave_room")
        state = await state_when(room, lambda s: "Ann" not in [*s["members"], *s["guests"]])
    assert not state["guests"]["Bob"]["connected"]


async def test_a_held_slot_is_given_up_in_the_end():
    async with practice_room(hold_time=0.1) as room, BareGuest(room) as ann:
        await ann.enter(webrtc=True)
        await room.misbehave("drop_link")
        await state_when(room, lambda state: not state["guests"])
        assert await ann.resume() == {"ok": False, "reason": "unknown"}
