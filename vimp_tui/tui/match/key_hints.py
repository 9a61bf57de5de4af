"""Chooses the keys that the bottom line shows to a player."""

from collections.abc import Callable
from typing import NamedTuple

from vimp_tui.guest import Guest
from vimp_tui.tui.input.bindings import KeyTarget
from vimp_tui.world.profile import Steering

MAX_ACTIONS = 16

_COMMANDS = {"stat": "scores", "chat": "chat", "vote": "vote"}
_ARROWS = {"up": "↑^", "down": "↓v", "left": "←<", "right": "→>"}


class KeyGroup(NamedTuple):
    """Keys that share a label, such as the four that move. `keys` go by action or command."""

    keys: dict[str, str]
    label: str


def key_groups(guest: Guest, keys_for: Callable[[str], list[str]], ascii: bool) -> list[KeyGroup]:
    """The most needed first, since a narrow terminal drops the last ones."""
    remaining = dict.fromkeys(guest.actions)

    def group(label: str, *names: str | None) -> KeyGroup:
        keys: dict[str, str] = {}
        for name in filter(None, names):
            if (name in _COMMANDS or name in remaining) and (bound := keys_for(name)):
                keys[name] = bound[0]
            remaining.pop(name, None)
        if len(keys) > 1:
            keys |= {name: _ARROWS[key][ascii] for name, key in keys.items() if key in _ARROWS}
        return KeyGroup(keys, label[:20])

    def alone(*names: str | None) -> list[KeyGroup]:
        return [group(KeyTarget(name).label, name) for name in names if name]

    if guest.playing:
        moves = guest.profile.steering or Steering()
        label = "move" if moves.forward else "turn"
        groups = [
            group(label, moves.forward, moves.left, moves.back, moves.right),
            *alone(moves.fire, moves.boost),
            group("gun", moves.gun_left, moves.gun_right),
        ]
        by_label = {KeyTarget(action).label: action for action in remaining}
        for label, action in by_label.items():
            thing = label.removeprefix("next ")
            if thing != label and (previous := by_label.get(f"prev {thing}")):
                groups.append(group(thing, action, previous))
    else:
        groups = alone(*[*remaining][:MAX_ACTIONS])
    groups += [group(label, command) for command, label in _COMMANDS.items()]
    groups += alone(*[*remaining][:MAX_ACTIONS])
    return [each for each in groups if each.keys]
