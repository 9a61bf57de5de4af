"""A text field for addresses, which shows stars in place of any password or token in them."""

import re

from rich.highlighter import Highlighter
from rich.text import Text
from textual.widgets import Input

from vimp_tui.lobby.target import MAX_ADDRESS_LENGTH

_START = r"^\s*(?:[A-Za-z][\w+.-]*://)?+"
# The first group of each is hidden.
_SECRETS = [
    re.compile(rf"{_START}([^@].*)@"),
    # Until its @ is typed, a password differs from a port only in not being a number.
    re.compile(rf"{_START}[^\[/:@]+:(?!\d*(?:[/?#\s]|$)|\\)([^@]*)$"),
    re.compile(r"\?([^#]*)"),
    re.compile(r"(?<![\w-])(eyJ[\w.-]*)"),
]


class AddressInput(Input):
    """A one-line field in which an address can be typed or pasted while others watch."""

    DEFAULT_CSS = "AddressInput.-textual-compact { padding: 0 1; }"

    def __init__(self, placeholder: str, value: str = "") -> None:
        super().__init__(value, placeholder, _Stars(), max_length=MAX_ADDRESS_LENGTH, compact=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An empty field leaves Left and Right to the screen."""
        return bool(self.value) or action not in ("cursor_left", "cursor_right")


class _Stars(Highlighter):
    """A highlighter that replaces secrets, since Textual can hide only the whole of a field."""

    def highlight(self, text: Text) -> None:
        text.plain = without_secrets(text.plain)


def without_secrets(address: str) -> str:
    """It keeps its length, so that the cursor stays in place."""
    shown = list(address)
    for pattern in _SECRETS:
        for found in pattern.finditer(address):
            shown[found.start(1) : found.end(1)] = "*" * len(found[1])
    return "".join(shown)
