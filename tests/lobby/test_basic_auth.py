"""A password in an address reaches that origin, no other, and no output."""

import logging
import traceback

import pytest

from tests.lobby.proxy_server import basic, relay
from vimp_tui import JoinError, connect
from vimp_tui.cli import run
from vimp_tui.lobby.client import open_server
from vimp_tui.swarm.plan.find_rooms import find_rooms
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.setup import set_up

LOGIN = "ann:hunter2"


@pytest.fixture
async def front(lobby):
    async with relay(lobby.port, login=LOGIN) as made:
        yield made


def leaks(text):
    return "hunter2" in text or basic(LOGIN).split()[1] in text


async def test_a_guest_joins_through_a_basic_auth_front(front, caplog):
    caplog.set_level(logging.DEBUG, "vimp_tui")
    address = front.url(f"{LOGIN}@")
    async with connect(address.removeprefix("http://"), dev_login=front.url()) as guest:
        assert guest.entered
    async with connect(address.replace("http", "ws") + "/game") as guest:
        assert guest.entered
    assert front.seen("authorization") == {basic(LOGIN)}
    assert [each.target for each in front.requests if "upgrade" in each.headers] == ["/", "/game"]
    assert caplog.text
    assert not leaks(caplog.text)


@pytest.mark.parametrize(
    ("userinfo", "problem"),
    [("", "wants a user and a password"), ("bea:hunter2@", "refused the user and password")],
)
async def test_a_missing_or_wrong_password_is_named(front, userinfo, problem):
    with pytest.raises(JoinError, match=problem) as error:
        async with open_server(front.url(userinfo)):
            pass
    assert error.value.cause == "unauthorized"
    assert not leaks("".join(traceback.format_exception(error.value)))


async def test_no_other_origin_gets_the_password(lobby, front):
    async with relay(lobby.port) as other, open_server(front.url(f"{LOGIN}@")) as server:
        manifest = await server.manifest("practice")
        with pytest.raises(JoinError, match="another origin"):
            await server.core({**manifest, "entries": {"wasm": f"{other.url()}/a.wasm"}})
        with pytest.raises(JoinError, match="gave no token"):  # it serves only its own lobby
            await server.dev_login(other.url(), "Ann")
        assert other.seen("authorization") == {None}
        with pytest.raises(JoinError, match="gave no token"):
            await server.dev_login(other.url("bea:own@"), "Ann")
        assert other.seen("authorization") == {None, basic("bea:own")}
        assert not leaks(repr((server, vars(server), vars(server.http))))


async def test_a_redirect_is_not_followed(room):
    async with relay(room.port, login=LOGIN) as front, relay(room.port) as other:
        await room.misbehave("http", path="/moved", status=302, headers={"Location": other.url()})
        async with open_server(front.url(f"{LOGIN}@")) as server:
            for fetch in (server.http.get, server.http.socket):
                with pytest.raises(JoinError, match="moved to"):
                    await fetch("/moved")
        assert other.requests == []


async def test_a_swarms_objects_do_not_show_the_password(front):
    plan = Plan(target=front.url(f"{LOGIN}@"), dev_login=front.url(f"{LOGIN}@"))
    shown = repr((plan, await find_rooms(plan), set_up(plan)))
    assert str(front.port) in shown
    assert not leaks(shown)


async def test_no_command_shows_or_writes_the_password(front, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    address = front.url(f"{LOGIN}@")
    joining = [address, "--dev-login", address]
    reports = ["--json", "s.json", "--html", "s.html", "--junit", "s.xml", "--events", "s.jsonl"]
    swarm = ["swarm", *joining, "-n", "1", "--for", "2s", "--workers", "1", "--record", "runs"]
    assert await run(["rooms", address, "--json", "rooms.json"]) == 0
    assert await run(["doctor", *joining, "--json", "doctor.json"]) == 0
    await run([*swarm, *reports])
    assert await run(["rooms", address, address]) == 2
    assert await run(["replay", address]) == 2
    assert await run(["login", address, "--status"]) == 3  # no token is kept
    assert not leaks("".join(capfd.readouterr()))
    assert '"joined"' in (tmp_path / "s.jsonl").read_text()
    assert list(tmp_path.glob("runs/*.mcap"))
    for path in tmp_path.rglob("*.*"):
        assert not leaks(f"{path.name} {path.read_text('latin-1')}"), path
