"""The line in which a player types a chat message or a command."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from textual import events

from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.text import sanitize
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.chat_commands import ChatCommand
from vimp_tui.tui.match.hud import Piece
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

MAX_HISTORY = 100
MAX_SUGGESTIONS = 8
PROMPT = "say: "

# How far each key reaches: a pattern for the text before the cursor, or for the text after it.
_BACK = {"char": r".?$", "word": r"\S*\s*$", "line": r".*"}
_FORWARD = {"char": r".?", "word": r"\s*\S*", "line": r".*"}
_MOVES = {
    "left": (-1, "char"),
    "ctrl+b": (-1, "char"),
    "right": (1, "char"),
    "ctrl+f": (1, "char"),
    "ctrl+left": (-1, "word"),
    "alt+b": (-1, "word"),
    "ctrl+right": (1, "word"),
    "alt+f": (1, "word"),
    "home": (-1, "line"),
    "ctrl+a": (-1, "line"),
    "end": (1, "line"),
    "ctrl+e": (1, "line"),
}
_ERASURES = {
    "backspace": (-1, "char"),
    "shift+backspace": (-1, "char"),
    "delete": (1, "char"),
    "ctrl+d": (1, "char"),
    "ctrl+w": (-1, "word"),
    "ctrl+backspace": (-1, "word"),
    "alt+backspace": (-1, "word"),
    "ctrl+u": (-1, "line"),
    "ctrl+k": (1, "line"),
}


class ChatInput:
    """A line editor with a history, which completes the game's `commands` and players' `names`.

    It is not a Textual `Input`, because the match screen writes its cells to the terminal itself.
    """

    def __init__(
        self, commands: Callable[[], Sequence[ChatCommand]], names: Callable[[], Iterable[str]]
    ) -> None:
        self.is_open = False
        self.text = ""
        self.cursor = 0
        self._list_commands, self._names = commands, names
        self._commands: Sequence[ChatCommand] = ()
        self._history: deque[str] = deque(maxlen=MAX_HISTORY)
        self._lines = [""]  # what Up and Down go through: the history, and then the new line
        self._line_index = 0
        self._completions: deque[str] = deque()  # what further presses of Tab go through

    def open(self, text: str = "") -> None:
        self.is_open, self._commands = True, self._list_commands()
        self._lines, self._line_index = [*self._history, text], len(self._history)
        self._completions.clear()
        self._set(text)

    def submit(self) -> str:
        """Closes the line, and gives its text."""
        self.is_open, text = False, self.text.strip()
        if text in self._history:
            self._history.remove(text)
        if text:
            self._history.append(text)
        return text

    def take(self, event: events.Key) -> None:
        key = event.key
        if key in ("tab", "shift+tab"):
            self._complete(1 if key == "tab" else -1)
            return
        if key in _MOVES:
            self.cursor = self._reach(*_MOVES[key])
        elif key in _ERASURES:
            start, end = sorted((self.cursor, self._reach(*_ERASURES[key])))
            self.text, self.cursor = self.text[:start] + self.text[end:], start
        elif key in ("up", "down"):
            self._recall(-1 if key == "up" else 1)
        elif event.is_printable and event.character:
            self.insert(event.character)
        else:
            return  # such as Shift, on the way to Shift-Tab
        self._completions.clear()

    def insert(self, text: str) -> None:
        text = sanitize(text)[: MAX_CHAT_LENGTH - len(self.text)]
        self.text = self.text[: self.cursor] + text + self.text[self.cursor :]
        self.cursor += len(text)
        self._completions.clear()

    def draw(self, columns: int, painter: Painter) -> Cells:
        """The text scrolls to keep the cursor in view."""
        before, after = self.text[: self.cursor], self.text[self.cursor :]
        room = columns - len(PROMPT) - 8
        while before and len(encode(before)) > room:
            before = before[1:]
        while len(after) > 1 and len(encode(before + after)) > room + 1:
            after = after[:-1]
        typed = (
            Piece(PROMPT, ColorRole.ACCENT, BOLD),
            Piece(before),
            Piece(after[:1] or " ", ColorRole.TEXT, REVERSE),
            Piece(after[1:]),
        )
        hint = Piece("/ for commands" if self._commands and not self.text else "", ColorRole.DIM)
        left = Piece(f"{MAX_CHAT_LENGTH - len(self.text):>2}", ColorRole.DIM)
        return hud.bar(columns, painter, [typed, [hint]], right=[[left]])

    def suggestions(self, painter: Painter) -> list[Cells]:
        """While a command is being typed, a line for each one that it may become."""
        if not self.text.startswith("/"):
            return []
        name, space, _ = self.text.lower().partition(" ")
        wanted = [each.strip() for each in self._completions]
        matching = [
            each
            for each in self._commands
            if each.name in wanted
            or (each.name.lower() == name if space else each.name.lower().startswith(name))
        ]
        shown = matching[:MAX_SUGGESTIONS]
        if more := len(matching) - len(shown):
            shown.append(ChatCommand(f"and {more} more", "tab goes through them"))
        widths = [max((len(each[part]) for each in shown), default=0) for part in (0, 1)]
        return [
            hud.line(
                [
                    Piece(f" {usage:<{widths[0]}}", ColorRole.ACCENT),
                    Piece(f"  {text:<{widths[1]}} ", ColorRole.DIM),
                ],
                painter,
            )
            for usage, text in shown
        ]

    def _set(self, text: str) -> None:
        self.text, self.cursor = text, len(text)

    def _reach(self, direction: int, unit: str) -> int:
        if direction < 0:
            found = re.search(_BACK[unit], self.text[: self.cursor])
            return found.start() if found else 0
        found = re.match(_FORWARD[unit], self.text[self.cursor :])
        return self.cursor + (found.end() if found else 0)

    def _recall(self, step: int) -> None:
        self._lines[self._line_index] = self.text
        self._line_index = min(max(self._line_index + step, 0), len(self._lines) - 1)
        self._set(self._lines[self._line_index])

    def _complete(self, step: int) -> None:
        """Fills in what all completions share. If there is no more of that, it tries each."""
        before, after = self.text[: self.cursor], self.text[self.cursor :]
        if self._completions:
            self._completions.rotate(-step)
            completed = self._completions[0]
        elif not (options := self._options(before)):
            return
        else:
            completed = _shared_start(options)
            if len(options) > 1 and len(completed) <= len(before):
                self._completions.extend(options)
                completed = options[0]
        if len(completed + after) <= MAX_CHAT_LENGTH:
            self.text, self.cursor = completed + after, len(completed)

    def _options(self, before: str) -> list[str]:
        """What the text before the cursor may become."""
        start, space, word = before.rpartition(" ")
        if not space and word[:1] in ("", "/"):
            # Commands that the game does not tell of can be completed once they have been used.
            used = (line.partition(" ")[0] for line in self._history if line.startswith("/"))
            words = [*(each.name for each in self._commands), *used]
        else:
            words = [*self._names()] if word else []
        matching = (each for each in words if each.casefold().startswith(word.casefold()))
        return [f"{start}{space}{each} " for each in dict.fromkeys(matching)]


def _shared_start(texts: Sequence[str]) -> str:
    alike = takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))
    return "".join(chars[0] for chars in alike)
