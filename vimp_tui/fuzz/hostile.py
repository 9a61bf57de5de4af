"""Makes the ops that only a modified client can send."""

from collections.abc import Sequence
from random import Random
from typing import Any

from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.chat_lines import JAVASCRIPT_WORDS
from vimp_tui.protocol.votes import MAP_VOTE, TEAM_VOTE
from vimp_tui.scenario.format import Op

_NAMES = ("nope", "", *JAVASCRIPT_WORDS)
_WRONG_TYPES: tuple[Any, ...] = (None, 0, -1, 1.5, True, [], {}, [[]], {"toString": 1})
# As text, since JSON has no such numbers. The runner passes them on as they are.
_NOT_NUMBERS = ("NaN", "Infinity", "-Infinity", "x", "", 1e308, -1e30, 1e-320)


def hostile_op(rng: Random, kind: str, keys: Sequence[str], votes: Sequence[str]) -> Op:
    """`keys` and `votes` are the game's real ones, for sending them where they do not belong."""
    value = rng.choice((*_NAMES, *_WRONG_TYPES))
    match kind:
        case kinds.BAD_KEY:
            action = rng.choice(("down", "down", "up", *_NAMES))
            return {"op": "key", "action": action, "name": rng.choice((*keys, *_NAMES))}
        case kinds.BAD_AIM:
            x, y = rng.choice(_NOT_NUMBERS), rng.choice((0, *_NOT_NUMBERS))
            return {"op": "aim", "x": x, "y": y, "flags": rng.choice((1, 3, 255))}
        case kinds.BAD_CHAT:
            return {"op": "chat", "text": rng.choice((value, "x" * 5000, "\0\n\x1b[2J", "/", "/ "))}
        case kinds.BAD_TEAM:
            return {"op": "vote", "data": [TEAM_VOTE, value]}
        case kinds.BAD_MAP:
            return {"op": "vote", "data": [MAP_VOTE, value]}
    name = rng.choice((*votes, *_NAMES))
    return {
        "op": "vote",
        "data": rng.choice(([name, value], [name], [value, value], {"0": name}, 1)),
    }
