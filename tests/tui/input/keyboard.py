"""A keyboard whose bytes go through the real parser."""

from textual import events

from vimp_tui.tui.input import KeyUp
from vimp_tui.tui.input.kitty_driver import KittyParser

KITTY_ANSWER = "\x1b[?31u"


def kitty(key, event, base=None, modifiers=1):
    """`event` is 1 for a press, 2 for a repeat and 3 for a release."""
    code = f"{ord(key)}::{ord(base)}" if base else ord(key)
    text = f";{ord(key)}" if event != 3 and modifiers == 1 else ""
    return f"\x1b[{code};{modifiers}:{event}{text}u"


class Keyboard:
    """A keyboard that hands what the parser makes of its bytes to `controls`."""

    def __init__(self, controls):
        self.controls = controls
        self._parser = KittyParser()

    def send(self, *sequences):
        """Gives the app's commands among them."""
        commands = []
        for event in self._parser.feed("".join(sequences)):
            if isinstance(event, KeyUp):
                self.controls.key_up(event)
            elif isinstance(event, events.MouseEvent):
                self.controls.mouse(event)
            else:
                commands.append(self.controls.key(event))
        return [command for command in commands if command]
