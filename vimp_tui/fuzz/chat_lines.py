"""Makes chat lines, and arguments for a game's chat commands."""

import itertools
import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from vimp_tui.protocol.chat import MAX_CHAT_LENGTH

# How many characters of the game's code on each side of a command's name may hold its words.
NEAR_CHARACTERS = 1200
MAX_WORDS = 2000

JAVASCRIPT_WORDS = (
    *("constructor", "__proto__", "toString", "hasOwnProperty", "valueOf", "prototype"),
    *("length", "undefined", "null", "true", "false", "NaN"),
)
_FIXED = {
    "small number": ("1", "2", "3"),
    "number": ("0", "4", "5", "7", "8", "10", "16", "30", "60", "100"),
    "odd number": (
        *("-1", "-0", "-5", "0.5", "1.5", "-0.1", "99", "255", "256", "1000", "65536", "0x10"),
        *("2147483648", "4294967296", "9007199254740993", "1e20", "-1e20", "1e-320", "1e999"),
        *("Infinity", "-Infinity", "NaN", "007", "1,5", "3x"),
    ),
    "JavaScript word": JAVASCRIPT_WORDS,
    "punctuation": (
        *("%", "%zz", "{0}", "$&", "(", "[", "*", "+", "?", "\\", ",", ":", "a,b", "a:b", "#", "@"),
        *('"', "'", "{", "{}", "[]", "<b>", "#f00", "/", ".", "-", "Привет", "你好", "🙂", "İ"),
    ),
    "long text": ("x" * MAX_CHAT_LENGTH, "9" * 30, "a " * 30, "a" * 40 + "!", "Ab" * 8),
    "name": ("Zed", "Yan", "Xia", "Max Payne", "Ann#1", "zed", "Q", "A2"),
}
SORTS = (*_FIXED, "self", "player", "player gone", "player's id", "team", "map", "word")
# Those that a command is most likely to accept.
USUAL_SORTS = ("small number", "number", "player", "team", "word")

# Each sort alone, and before and after each usual one: an argument is often used only if the
# other one is valid.
SWEPT_SORTS = (
    (),
    *((sort,) for sort in SORTS),
    *itertools.product(USUAL_SORTS, SORTS),
    *itertools.product([sort for sort in SORTS if sort not in USUAL_SORTS], USUAL_SORTS),
)

_ARGUMENT_COUNTS = (0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3)
# A string that could be typed as one word, or a key of an object.
_WORD = re.compile(r"""["'`]([\w.-]{1,20})["'`]|[{,]\s*([A-Za-z]\w{1,15})\s*:""")


class RoomWords(NamedTuple):
    """The names that mean something in a room at the moment. `own` is the speaker's."""

    own: str
    players: dict[str, str]  # by id, with the game's own bots
    gone: list[str]
    teams: Sequence[str]
    maps: Sequence[str]


class CommandLine(NamedTuple):
    """A chat command as it is typed, with the sorts of its arguments."""

    name: str
    sorts: tuple[str, ...]
    text: str

    @property
    def label(self) -> str:
        return f"{self.name}: {', '.join(self.sorts)}"


class ChatLines:
    """A maker of chat for one game. It takes likely words from the game's code."""

    def __init__(self, code: str, commands: Sequence[str]) -> None:
        self.vote_starters: dict[str, set[tuple[str, ...]]] = {}  # the sorts of their arguments
        self._all_words = _words_in(code)
        self._near_words = {name: _words_near(code, name) for name in commands}

    def command(self, rng: Random, name: str, sorts: Sequence[str], room: RoomWords) -> CommandLine:
        """Half of the time it has the sorts of arguments with which it has started a vote."""
        chosen = tuple(rng.choice(sorts) for _ in range(rng.choice(_ARGUMENT_COUNTS)))
        if name in self.vote_starters and rng.random() < 0.5:
            chosen = rng.choice(sorted(self.vote_starters[name]))
        return self.line(rng, name, chosen, room)

    def line(self, rng: Random, name: str, sorts: tuple[str, ...], room: RoomWords) -> CommandLine:
        """The command with one argument of each of these sorts."""
        arguments = (self._argument(rng, sort, name, room) for sort in sorts)
        return CommandLine(name, sorts, _as_typed(" ".join([name, *arguments])))

    def note_vote_after(self, line: CommandLine) -> None:
        self.vote_starters.setdefault(line.name, set()).add(line.sorts)

    def remark(self, rng: Random, room: RoomWords) -> str:
        """A line that is no known command, though it may begin like one."""
        words = (self._argument(rng, rng.choice(SORTS), "", room) for _ in range(rng.randint(1, 3)))
        return _as_typed(rng.choice(("", "", "", "/", "@", "!")) + " ".join(words))

    def _argument(self, rng: Random, sort: str, command: str, room: RoomWords) -> str:
        near = self._near_words.get(command)
        choices: Sequence[str] = (
            _FIXED.get(sort)
            or {
                "self": [room.own],
                "player": [*room.players.values()],
                "player gone": room.gone,
                "player's id": [*room.players],
                "team": room.teams,
                "map": room.maps,
                "word": near if near and rng.random() < 0.8 else self._all_words,
            }[sort]
        )
        word = rng.choice(choices) if choices else "Nobody"
        return word.swapcase() if sort in ("player", "team") and rng.random() < 0.05 else word


def _as_typed(line: str) -> str:
    """A browser's input line counts in UTF-16."""
    return line.encode("utf-16-le")[: 2 * MAX_CHAT_LENGTH].decode("utf-16-le", "ignore").strip()


def _words_in(code: str) -> list[str]:
    return [*dict.fromkeys(text or key for text, key in _WORD.findall(code))][:MAX_WORDS]


def _words_near(code: str, command: str) -> list[str]:
    """A word that is nearer is in the list more often."""
    if not (found := re.search(f"[\"'`]{re.escape(command)}[\"'`]", code)):
        return []
    reaches = NEAR_CHARACTERS, NEAR_CHARACTERS // 3, NEAR_CHARACTERS // 6
    at = found.start()
    return [word for reach in reaches for word in _words_in(code[max(at - reach, 0) : at + reach])]
