"""Reading keysets, and binding them to a game's actions."""

import json

import pytest

from tests.shared_helpers import needs_shared, real_payload
from vimp_tui.errors import UsageError
from vimp_tui.files.read import config_dir
from vimp_tui.protocol.config import read_config
from vimp_tui.tui.input import load_keyset
from vimp_tui.tui.input.bindings import Bindings
from vimp_tui.tui.input.keyset import COMMANDS
from vimp_tui.world.infer import complete
from vimp_tui.world.profile import INFERRED


def game(keys, modes=None):
    controls = {"keySetList": [{"78": "nextPlayer"}, keys], "modes": modes or {}}
    return json.dumps({"snapshot": {}, "modules": {"controls": controls}}).encode()


def bind(keyset, payload):
    config = read_config(payload)
    bindings = Bindings(load_keyset(keyset), config, complete(INFERRED, config).steering, True)
    return {key: target.name for key, target in bindings.targets.items()}, bindings.clashes


@pytest.fixture
def keyset(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_bytes(text.encode())
        return str(tmp_path / "mine.toml")

    return write


@needs_shared
@pytest.mark.parametrize(
    ("name", "capture", "expected"),
    [
        ("default", "lobby-tanks", {"w": "forward", "j": "fire", "k": "gunLeft", "c": "chat"}),
        ("default", "lobby-snakes", {"w": "boost", "a": "left", "r": "respawn", "tab": "stat"}),
        ("arrows", "lobby-tanks", {"up": "forward", "space": "fire", "a": "gunLeft"}),
        ("arrows", "lobby-snakes", {"up": "boost", "left": "left", "r": "respawn"}),
        ("vi", "lobby-tanks", {"k": "forward", "j": "back", "f": "fire", "n": "nextWeapon"}),
        ("vi", "lobby-snakes", {"k": "boost", "h": "left", "i": "chat"}),
    ],
)
def test_our_keysets_reach_everything_in_the_real_games(name, capture, expected):
    payload = real_payload(capture, 0)
    keys, clashes = bind(name, payload)
    assert expected.items() <= keys.items()
    assert set(keys.values()) == {*read_config(payload).actions[True], *COMMANDS}
    assert clashes == []


def test_a_games_key_wins_over_our_usual_one():
    keys, clashes = bind(None, game({"88": "dig"}))
    assert (keys["x"], keys["e"]) == ("dig", "stop")
    assert clashes == ["keys clash: x is dig, so let go of every key is on e"]


def test_a_keysets_key_wins_over_the_games(keyset):
    path = keyset('version = 1\n[player]\nfire = "q"')
    keys, clashes = bind(path, game({"74": "fire", "81": "dropMine"}))
    assert (keys["q"], keys["e"], "j" in keys) == ("fire", "dropMine", False)
    assert clashes == ["keys clash: q is fire, so drop mine is on e"]


def test_keys_that_a_terminal_may_lack_get_a_second_one():
    keys, _ = bind(None, game({"16": "sprint", "20": "map"}))
    assert (keys["shift"], keys["e"], keys["f"]) == ("sprint", "sprint", "map")


def test_an_empty_list_unbinds_and_a_misspelt_action_is_reported(keyset):
    path = keyset('version = 1\n[player]\nfoward = "i"\n[app]\nstop = []')
    keys, clashes = bind(path, game({"87": "forward"}))
    assert "stop" not in keys.values()
    assert "did you mean 'forward'" in clashes[0]


def test_keys_are_read_as_people_type_them(keyset):
    text = '\ufeffversion = 1\r\n[player]\r\na = ["Ц", " ", "Ctrl + X", "+", "PageUp", "Page Down"]'
    assert load_keyset(keyset(text)).player == {
        "a": ("w", "space", "ctrl+x", "+", "pageup", "pagedown")
    }


def test_a_users_keyset_is_found_by_name(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (config_dir() / "keysets").mkdir(parents=True)
    (config_dir() / "keysets" / "default.toml").write_text('version = 1\n[app]\nchat = "t"')
    assert load_keyset().app == {"chat": ("t",)}
    with pytest.raises(UsageError, match="did you mean 'arrows'"):
        load_keyset("arows")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[player]\nleft = "a"\nfire = "A"', "'a' is given to both left and fire"),
        ('[player]\nleft = "a"\nfire = "ф"', "'a' is given to both left and fire"),
        ('[spectator]\nnextPlayer = "t"\n[app]\nchat = "t"', "both nextPlayer and chat"),
        ('[player]\nfire = "spcae"', "did you mean 'space'"),
        ('[player]\nfire = ""', "unknown key ''"),
        ('[player]\nfire = "ctrl+c"', "ctrl\\+c always quits"),
        ('[player]\nfire = "shift+a"', "only ctrl\\+ or alt\\+"),
        ('[app]\nchta = "t"', "did you mean 'chat'"),
        ('[players]\nfire = "f"', "did you mean 'player'"),
        ("[player]\nfire = 1", "Expected `str"),
    ],
)
def test_an_error_is_named(keyset, text, message):
    with pytest.raises(UsageError, match=f"mine.toml.*{message}"):
        load_keyset(keyset(f"version = 1\n{text}"))
