"""The `login` command, the keyring, and the rule for which token a guest uses."""

import asyncio
import io
import os
import stat
import sys
import threading

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail, null
from keyring.errors import KeyringLocked

from tests.shared_helpers import practice_room
from vimp_tui import connect
from vimp_tui.cli import run
from vimp_tui.cli.shared_options import Access
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.guest import Joiner
from vimp_tui.lobby import keychain, token_files
from vimp_tui.lobby.keychain import keep_token
from vimp_tui.lobby.target import parse_target
from vimp_tui.practice.lobby.tokens import issue
from vimp_tui.swarm.plan.assign_bots import assign_bots, with_tokens
from vimp_tui.swarm.plan.find_rooms import find_rooms
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.setup import set_up


class MemoryKeyring(KeyringBackend):
    """A keyring that is a dict."""

    priority = 0

    def __init__(self):
        self.kept = {}

    def get_password(self, service, username):
        return self.kept.get((service, username))

    def set_password(self, service, username, password):
        self.kept[service, username] = password

    def delete_password(self, service, username):
        del self.kept[service, username]


@pytest.fixture
def kept():
    before = keyring.get_keyring()
    keyring.set_keyring(memory := MemoryKeyring())
    yield memory.kept
    keyring.set_keyring(before)


@pytest.fixture
async def lobby():
    async with practice_room(opponents=0, require_token=True) as room:
        yield room


@pytest.fixture
def login(monkeypatch, capsys):
    async def call(*arguments, pasted=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pasted.encode())))
        return await run(["login", *arguments]), "".join(capsys.readouterr())

    return call


async def token_for(target):
    async with Access().joiner(target) as joiner:
        return await joiner.tokens.choose("Ann")


async def test_a_token_goes_only_to_its_own_lobby(lobby, room, kept, login):
    token = await lobby.misbehave("token", nick="Ann")
    pastes = f'"{token}"\r\n', f"\ufeffBearer {token}", f"{lobby.url}/?token={token}#/game"
    for pasted in pastes:
        kept.clear()
        code, said = await login(lobby.url, pasted=pasted)
        assert (code, list(kept.values())) == (0, [token])
        assert f"Ann for {lobby.url} expires at" in said
        assert token not in said
    assert await token_for(lobby.url.removeprefix("http://")) == token
    assert await token_for(room.url) is None
    assert await token_for(lobby.url.replace("127.0.0.1", "localhost")) is None
    assert (await login(lobby.url, "--status"))[0] == 0
    assert (await login(lobby.url.removeprefix("http://"), "--forget"))[0] == 0
    assert (kept, (await login(lobby.url, "--status"))[0]) == ({}, 3)


async def test_a_bad_token_does_not_replace_a_good_one(lobby, kept, login):
    assert (await login(lobby.url, "--dev-login", lobby.url, "--name", "Ann"))[0] == 0
    before = dict(kept)
    expired = await lobby.misbehave("token", nick="Ann", lifetime=-60)
    problems = {"": "no token", "hunter2": "not a lobby's token", expired: "expired at"}
    for pasted, problem in problems.items():
        code, said = await login(lobby.url, pasted=pasted)
        assert (code, kept) == (2, before)
        assert problem in said
        assert "localStorage.vimpAuthToken" in said
        assert not pasted or pasted not in said


async def test_a_kept_token_that_has_expired_says_so(lobby, kept, login):
    expired = await lobby.misbehave("token", nick="Ann", lifetime=-60)
    await keep_token(parse_target(lobby.url).origin, expired)
    with pytest.raises(JoinError, match=r"expired at .*vimp-tui login"):
        await token_for(lobby.url)
    code, said = await login(lobby.url, "--status")
    assert (code, "expired at" in said) == (3, True)


@pytest.mark.parametrize("backend", [fail, null], ids=["absent", "disabled"])
async def test_with_no_keyring_a_private_file_keeps_the_token(lobby, kept, login, backend):
    keyring.set_keyring(backend.Keyring())
    assert await token_for(lobby.url) is None
    token = await lobby.misbehave("token", nick="Ann")
    code, said = await login(lobby.url, pasted=token)
    file = token_files.path_for(parse_target(lobby.url).origin)
    assert code == 0 and f"{file}, which only you can read" in said and token not in said
    assert await token_for(lobby.url) == token
    assert await token_for(lobby.url.replace("127.0.0.1", "localhost")) is None
    assert "Forgot" in (await login(lobby.url, "--forget"))[1]
    assert not list(file.parent.iterdir())


def test_a_tokens_file_is_private_whatever_the_umask_and_the_older_file():
    origin = parse_target("https://user:password@lobby.test").origin
    umask = os.umask(0)
    try:
        token_files.write(origin, "older").chmod(0o666)
        file = token_files.write(origin, "newer")
    finally:
        os.umask(umask)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)]
    assert (modes, token_files.read(origin)) == ([0o600, 0o700], "newer")
    assert [path.name for path in file.parent.iterdir()] == ["https%3A%2F%2Flobby.test"]


async def test_of_a_keyring_and_a_file_the_later_token_is_used(kept):
    origin = parse_target("lobby.test").origin
    early, late = issue("Ann", 100), issue("Ann", 200)
    await keep_token(origin, early)
    file = token_files.write(origin, late)
    assert await keychain.read_token(origin) == late
    assert await keep_token(origin, early) is None
    assert (await keychain.read_token(origin), file.exists()) == (early, False)


async def test_the_order_in_which_a_token_is_chosen(lobby, kept, monkeypatch):
    async def nick(target=lobby.url, **given):
        async with connect(target, name="Dev", **given) as guest:
            return guest.name

    tokens = {name: await lobby.misbehave("token", nick=name) for name in ("Kept", "Env", "Given")}
    await keep_token(parse_target(lobby.url).origin, tokens["Kept"])
    assert await nick() == "Kept"
    monkeypatch.setenv("VIMP_TOKEN", f'"{tokens["Env"]}"\n')
    assert await nick() == "Env"
    assert await nick(token=tokens["Given"]) == "Given"
    assert await nick(token=tokens["Given"], dev_login=lobby.url) == "Dev"
    assert await token_for(lobby.ws_url) is None


async def test_a_swarm_chooses_its_token_by_the_same_rule(lobby, kept, monkeypatch):
    async def chosen(*targets, **given):
        plan = Plan(target=list(targets))
        rooms = await find_rooms(plan)
        bots = assign_bots(plan, rooms, set_up(plan, **given).tokens)
        return {bot.token for bot in await with_tokens(plan, bots, rooms)}

    await keep_token(parse_target(lobby.url).origin, "kept-1")
    alias = lobby.url.replace("127.0.0.1", "localhost")
    assert await chosen(lobby.url) == {"kept-1"}
    assert await chosen(lobby.url, alias) == {"kept-1", None}
    monkeypatch.setenv("VIMP_TOKEN", "environment-3")
    assert await chosen(lobby.url) == {"environment-3"}
    assert await chosen(lobby.url, token="given-2") == {"given-2"}
    with pytest.raises(UsageError, match="a token is for one lobby"):
        await chosen(lobby.url, alias)


@pytest.mark.parametrize("prompts", [True, False], ids=["unanswered", "dismissed"])
async def test_a_locked_keyring_is_named_by_every_command(
    lobby, kept, prompts, monkeypatch, capsys
):
    answered = threading.Event()

    def locked(*arguments):
        if prompts:
            answered.wait()
        raise KeyringLocked

    monkeypatch.setattr(MemoryKeyring, "get_password", locked)
    monkeypatch.setattr(keychain, "UNLOCK_WAIT_S", 0.2)
    codes = {"swarm": 3, "play": 3, "profile": 3, "doctor": 3, "login": 2, "login --status": 2}
    try:
        for command, code in codes.items():
            assert await run([*command.split(), lobby.url]) == code, command
            assert "locked; unlock it" in " ".join("".join(capsys.readouterr()).split()), command
        with pytest.raises(JoinError, match=r"keyring .* locked"):
            async with connect(lobby.url):
                pass
    finally:
        answered.set()


async def test_no_token_is_looked_up_for_a_practice_room_that_needs_none(room, kept, monkeypatch):
    await keep_token(parse_target(room.url).origin, "kept-1")
    monkeypatch.setenv("VIMP_TOKEN", "environment-3")
    assert await token_for(room.url) is None


async def test_a_keyring_that_is_unlocked_meanwhile_is_waited_for(kept, monkeypatch, capsys):
    unlocked = threading.Event()
    monkeypatch.setattr(
        MemoryKeyring, "get_password", lambda *arguments: unlocked.wait() and "kept-1"
    )
    monkeypatch.setattr(keychain, "NOTICE_AFTER_S", 0)
    asyncio.get_running_loop().call_later(0.05, unlocked.set)
    assert await keychain.stored_token(parse_target("lobby.test").origin) == "kept-1"
    assert "waiting for the system keyring" in capsys.readouterr().err


@pytest.fixture
def locked_keyring(kept, monkeypatch):
    """A keyring that answers only once the test has ended."""
    ended = threading.Event()
    monkeypatch.setattr(MemoryKeyring, "get_password", lambda *arguments: ended.wait() and None)
    monkeypatch.setattr(keychain, "NOTICE_AFTER_S", 0)
    monkeypatch.setattr(keychain, "UNLOCK_WAIT_S", 0.05)
    yield
    ended.set()


async def test_even_a_quiet_swarm_says_that_it_waits_for_the_keyring(lobby, locked_keyring, capsys):
    assert await run(["swarm", lobby.url, "--quiet"]) == 3
    assert capsys.readouterr().err.count(keychain.NOTICE) == 1


async def test_a_full_screen_app_gets_the_notice_of_the_wait(locked_keyring, capsys):
    shown = []
    with keychain.keyring_notice_to(shown.append), pytest.raises(JoinError):
        await keychain.stored_token(parse_target("lobby.test").origin)
    assert (shown, capsys.readouterr().err) == ([keychain.NOTICE.capitalize()], "")


async def test_a_joiner_asks_the_keyring_once_and_a_swarms_worker_never(lobby, kept, monkeypatch):
    asked = []
    monkeypatch.setattr(MemoryKeyring, "get_password", lambda *arguments: asked.append(arguments))
    async with Joiner.open(lobby.url, look_up_token=False) as joiner:
        assert (await joiner.tokens.choose("Ann"), asked) == (None, [])
    async with Joiner.open(lobby.url) as joiner:
        assert await joiner.tokens.choose("Ann", "her-own") == "her-own"
        assert [await joiner.tokens.choose(name) for name in ("Bea", "Cat")] == [None, None]
    assert len(asked) == 1
