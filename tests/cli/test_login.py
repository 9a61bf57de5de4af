import io
import sys

import keyring
import pytest
from keyring.backend import KeyringBackend

from vimp_tui.cli import run
from vimp_tui.cli.options import Access
from vimp_tui.errors import JoinError
from vimp_tui.net.keychain import keep_token
from vimp_tui.net.target import parse_target
from vimp_tui.practice import practice_room


class Memory(KeyringBackend):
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
    keyring.set_keyring(memory := Memory())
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
    async with Access().open(target) as server:
        return await Access().token_for(server, "Ann")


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
    keep_token(parse_target(lobby.url).origin, expired)
    with pytest.raises(JoinError, match=r"expired at .*vimp-tui login"):
        await token_for(lobby.url)
    code, said = await login(lobby.url, "--status")
    assert (code, "expired at" in said) == (3, True)


async def test_with_no_keyring(lobby, login):
    code, said = await login(lobby.url)
    assert (code, "VIMP_TOKEN" in said) == (2, True)
    assert await token_for(lobby.url) is None
