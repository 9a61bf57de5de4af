"""Keysets: which keys press which actions. docs/reference/keys.md has the format."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.files.read import config_dir, read_toml, shipped_dir
from vimp_tui.tui.input.key_events import NAMED_KEYS, place_of

DEFAULT = "default"

# What the app itself does, as the help names it.
COMMANDS = {
    "chat": "chat",
    "vote": "votes: team, map",
    "stat": "scores",
    "help": "help",
    "stop": "let go of every key",
    "zoom_in": "zoom in",
    "zoom_out": "zoom out",
    "zoom_reset": "usual zoom",
    "radar": "radar",
    "renderer": "ASCII or blocks",
    "network": "network figures",
    "debug": "the core's state",
    "record": "record to a file",
    "scroll_up": "older chat",
    "scroll_down": "newer chat",
}
REPEATING_COMMANDS = ("zoom_in", "zoom_out", "scroll_up", "scroll_down")
RESERVED = {
    "ctrl+c": "quits",
    "ctrl+q": "quits",
    "ctrl+z": "suspends",
    "ctrl+l": "redraws",
    "escape": "closes menus",
}

_SPELLINGS = {" ": "space", "esc": "escape", "return": "enter", "control": "ctrl"}

Keys = dict[str, tuple[str, ...]]


class _KeysetFile(msgspec.Struct, forbid_unknown_fields=True):
    """The format of a keyset's TOML file."""

    version: Literal[1]
    player: dict[str, str | list[str]] = {}
    spectator: dict[str, str | list[str]] = {}
    app: dict[str, str | list[str]] = {}


class Keyset(NamedTuple):
    """The keys of each action and command.

    `default_app` has the keys that commands get where nothing else wants them.
    """

    name: str
    player: Keys
    spectator: Keys
    app: Keys
    default_app: Keys


def keyset_files() -> dict[str, Path]:
    """Ours and the user's, by name. The user's win."""
    folders = shipped_dir("keysets"), config_dir() / "keysets"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_keyset(name: str | None = None) -> Keyset:
    """A keyset by its name or path."""
    name = name or DEFAULT
    ours = shipped_dir("keysets") / f"{DEFAULT}.toml"
    path = keyset_files().get(name, Path(name))
    if not path.suffix and not path.is_file():
        raise UsageError(f"{unknown_name('keyset', name, keyset_files())}, or give a TOML file")
    default_app = _read(ours).app
    if path == ours:
        return Keyset(DEFAULT, {}, {}, {}, default_app)
    return _read(path)._replace(default_app=default_app)


def _read(path: Path) -> Keyset:
    file = read_toml(path, _KeysetFile)
    try:
        for command in file.app:
            if command not in COMMANDS:
                raise UsageError(f"in [app]: {unknown_name('command', command, COMMANDS)}")
        player, spectator, app = map(_keys, (file.player, file.spectator, file.app))
        _refuse_clashes(player, app)
        _refuse_clashes(spectator, app)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    return Keyset(path.stem, player, spectator, app, {})


def _keys(table: dict[str, str | list[str]]) -> Keys:
    lists = {name: [keys] if isinstance(keys, str) else keys for name, keys in table.items()}
    return {name: tuple(dict.fromkeys(_key(key, name) for key in lists[name])) for name in lists}


def _key(text: str, action: str) -> str:
    """The one spelling of a key that a person has typed."""
    parts = re.split(r"\+(?=.)", "".join(text.lower().split()) or text)
    *held, last = (_SPELLINGS.get(part, part) for part in parts)
    if len(last) != 1 and last not in NAMED_KEYS:
        raise UsageError(f"for {action}: {unknown_name('key', text, NAMED_KEYS)}, or one character")
    if held not in ([], ["ctrl"], ["alt"]):
        raise UsageError(f"for {action}: only ctrl+ or alt+ can come before a key, not {text!r}")
    key = "+".join([*held, place_of(last)])
    if key in RESERVED:
        raise UsageError(f"for {action}: {key} always {RESERVED[key]}; choose another key")
    return key


def _refuse_clashes(*tables: Keys) -> None:
    taken: dict[str, str] = {}
    for name, keys in (item for table in tables for item in table.items()):
        for key in keys:
            if taken.setdefault(key, name) != name:
                raise UsageError(
                    f"keys clash: {key!r} is given to both {taken[key]} and {name}; change one"
                )
