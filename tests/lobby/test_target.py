"""Any text given as a target is an address, or gets one line with the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lobby.proxy_server import basic
from vimp_tui import UsageError
from vimp_tui.cli import run
from vimp_tui.lobby.target import parse_target


@pytest.mark.parametrize(
    ("text", "origin", "rest"),
    [
        (" https://Lobby.example/ ", "https://lobby.example", (None, None, None)),
        (
            "https://lobby.example/#/Tanks/AB12CD34",
            "https://lobby.example",
            (None, "tanks", "ab12cd34"),
        ),
        ("https://lobby.example/?token=x#/snakes", "https://lobby.example", (None, "snakes", None)),
        ("ws://127.0.0.1:3002/game", "http://127.0.0.1:3002", ("/game", None, None)),
        ("wss://lobby.example", "https://lobby.example", (None, None, None)),
        ("[::1]:3002", "https://[::1]:3002", (None, None, None)),
        ("HTTP://game_server.:80", "http://game_server.", (None, None, None)),
        ("пример.example", "https://xn--e1afmkfd.example", (None, None, None)),
        ("localhost:3002/?to=http://a@b", "https://localhost:3002", (None, None, None)),
    ],
)
def test_what_people_paste(text, origin, rest):
    target = parse_target(text)
    assert (str(target.origin), (target.socket_path, target.game, target.room)) == (origin, rest)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no host"),
        ("http://", "names no host"),
        (":3002", "names no host"),
        ("ftp://a", "scheme is ftp"),
        ("a b", "neither a host name"),
        ("3002", "neither a host name"),
        ("a..b", "neither a host name"),
        ("http://.", "neither a host name"),
        ("http://[::1", "needs brackets"),
        ("x" * 64, "neither a host name"),
        ("<lobby.example>", "neither a host name"),
        pytest.param("x" * 100_000, "characters long", id="long"),
        ("::1", "needs brackets"),
        ("host:port", "port is not a number"),
        ("a:99999?token=SECRET", "port is not a number"),
        ("http://ann:SECRET@a:b", "port is not a number"),
        ("http://ann:SECRET@", "names no host"),
        ("http://ann:SECRET@a b", "neither a host name"),
        ("ftp://SECRET@a", "scheme is ftp"),
        ("ann:SECRET/x@a", "%2F"),
        ("http://ann:123#SECRET@a", "%23"),
        ("http://ann:p@SECRET?@a", "%3F"),
        ("../no-such-game", "a path"),
        ("~/game", "a path"),
        ("C:\\games\\tanks", "a path"),
        ("file:///srv/game", "a path"),
    ],
)
def test_what_is_no_address(text, cause):
    with pytest.raises(UsageError, match="not an address") as error:
        parse_target(text)
    assert cause in str(error.value)
    assert "SECRET" not in str(error.value)


_PIECES = st.sampled_from(["http://", "ws://", "xn--", "::1", "%zz", "\udcff", *"a1.:/@[]#?%-é\0 "])


@given(st.lists(_PIECES | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_is_refused_or_can_be_looked_up(text):
    try:
        target = parse_target(text)
    except UsageError:
        return
    assert target.origin.raw_host.encode("idna")
    assert parse_target(str(target.origin)).origin == target.origin


@pytest.mark.parametrize(
    ("userinfo", "sent"),
    [
        ("ann:p@ss:word", "ann:p@ss:word"),
        ("ann%40x.example:a%2Fb%23", "ann@x.example:a/b#"),
        ("аня:па роль+", "аня:па роль+"),
        ("ann:100%", "ann:100%"),
        ("ann", "ann:"),
        (":word", ":word"),
    ],
)
def test_a_user_and_a_password_are_read_as_typed_and_never_shown(userinfo, sent):
    target = parse_target(f"{userinfo}@lobby.example:3002/#/tanks")
    assert (str(target.origin), target.game) == ("https://lobby.example:3002", "tanks")
    assert target.credentials.header == basic(sent)
    assert basic(sent) not in repr(target) + repr(target.credentials)


@pytest.mark.parametrize("command", ["doctor", "swarm", "rooms", "login", "profile", "play"])
async def test_a_folder_or_a_file_is_one_line(command, tmp_path, monkeypatch, capsys):
    (tmp_path / "game").mkdir()
    (tmp_path / "plan.toml").touch()
    monkeypatch.chdir(tmp_path)
    folder = "is a folder, not an address" if command in ("rooms", "login") else "is not a game"
    causes = {".": folder, "game": folder, "plan.toml": "is a file", "../gone": "no such folder"}
    for target, cause in causes.items():
        assert await run([command, target]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert target in line and cause in line
