"""A keyset applied to one game.

A key goes to whoever asks first: the keyset, then the game, then our usual commands. What is
left with no key gets a spare one, so that everything can always be pressed.
"""

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from vimp_tui.errors import unknown_name
from vimp_tui.protocol.config import Config
from vimp_tui.text import sanitize
from vimp_tui.tui.input.key_events import KEY_CODES, MODIFIERS
from vimp_tui.tui.input.keyset import COMMANDS, RESERVED, Keys, Keyset
from vimp_tui.world.profile import MOVES, Steering

_SPARE = (*"efqrtgvbyhiozu", *string.ascii_lowercase, *string.digits, *",./;[]")
# These commands share a row of the help, so that it fits in tmux on 24 lines.
_SHARED_ROWS = {
    ("zoom_in", "zoom_out", "zoom_reset"): "zoom in, out, usual",
    ("network", "debug"): "network, game core",
    ("scroll_up", "scroll_down"): "older, newer chat",
}
_SHORT_KEYS = {"pageup": "pgup", "pagedown": "pgdn"}


class KeyTarget(NamedTuple):
    """What a key is bound to: a game's action, or one of the app's `COMMANDS`."""

    name: str
    is_command: bool = False

    @property
    def label(self) -> str:
        if self.is_command:
            return COMMANDS[self.name]
        return in_words(self.name)


@lru_cache(maxsize=1024)
def in_words(name: str) -> str:
    """A game's name for something as it is shown: `nextWeapon` is `next weapon`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", sanitize(name)).lower()


class Bindings:
    """The keys of a player, or those of a spectator."""

    def __init__(self, keyset: Keyset, config: Config, steering: Steering, playing: bool) -> None:
        self.targets: dict[str, KeyTarget] = {}
        self.clashes: list[str] = []
        actions = config.actions[playing]
        given = keyset.player if playing else keyset.spectator
        chosen = _targets(self._actions(keyset.name, given, actions, steering))
        chosen |= _targets(keyset.app, is_command=True)
        modes = _by_name(config.modules.controls.modes)
        modes = {name: keys for name, keys in modes.items() if name in COMMANDS}
        own = _targets(_by_name(config.keys(playing)))
        wanted: dict[KeyTarget, list[str]] = {}
        for layer in (chosen, _targets(modes, True), own, _targets(keyset.default_app, True)):
            for target, keys in layer.items():
                if layer is chosen or target not in chosen:
                    wanted.setdefault(target, []).extend(keys)
                    self._give(target, keys)
        for target, asked in wanted.items():
            if asked or target not in chosen:  # an empty list in a keyset unbinds
                self._ensure_key(target, asked)

    def keys_of(self, target: KeyTarget) -> list[str]:
        return [key for key, bound in self.targets.items() if bound == target]

    def help_rows(self, commands: Iterable[str]) -> list[tuple[str, str]]:
        """The keys of those commands, and what they do."""
        keys = {name: self.keys_of(KeyTarget(name, True)) for name in commands}
        labels = dict(COMMANDS)
        for (first, *others), label in _SHARED_ROWS.items():
            if all(keys.get(name) for name in (first, *others)):
                keys[first] = [keys[first][0], *(keys.pop(name)[0] for name in others)]
                labels[first] = label
        shown = {name: " ".join(_SHORT_KEYS.get(key, key) for key in keys[name]) for name in keys}
        return [(text, labels[name]) for name, text in shown.items() if text]

    def _give(self, target: KeyTarget, keys: Iterable[str]) -> None:
        for key in keys:
            if key not in RESERVED:
                self.targets.setdefault(key, target)

    def _ensure_key(self, target: KeyTarget, wanted: list[str]) -> None:
        """Most terminals do not report a lone Shift, so that is not enough."""
        if set(self.keys_of(target)) - set(MODIFIERS):
            return
        spare = next((key for key in _SPARE if key not in self.targets), None)
        self._give(target, [spare] if spare else [])
        for key in wanted[:1]:
            if (winner := self.targets.get(key, target)) != target:
                self.clashes.append(
                    f"keys clash: {key} is {winner.label}, so {target.label} "
                    + (f"is on {spare}" if spare else "has no key")
                )

    def _actions(
        self, keyset: str, given: Keys, actions: tuple[str, ...], steering: Steering
    ) -> Keys:
        """A keyset names a game's action, or a move that any game may have."""
        moves = steering.moves
        if "boost" in moves and "boost" not in given:
            moves.setdefault("forward", moves["boost"])
        found: Keys = {}
        for name, keys in given.items():
            action = moves.get(name, name)
            if action in actions:
                found[action] = found.get(action, ()) + keys
            elif name not in MOVES:
                choices = dict.fromkeys(map(sanitize, (*actions, *moves)))
                self.clashes.append(f"keyset {keyset}: {unknown_name('action', name, choices)}")
        return found


def _targets(keys: Keys, is_command: bool = False) -> dict[KeyTarget, tuple[str, ...]]:
    return {KeyTarget(name, is_command): each for name, each in keys.items()}


def _by_name(by_code: dict[str, str]) -> Keys:
    keys: Keys = {}
    known = {str(code): key for code, key in KEY_CODES.items()}
    for code, name in by_code.items():
        keys[name] = keys.get(name, ()) + ((known[code],) if code in known else ())
    return keys
