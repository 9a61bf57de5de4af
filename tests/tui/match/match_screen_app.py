"""A match screen over a staged match, and messages to show on it."""

from textual.events import Key

from tests.tui.frozen_match import NOW, battle, receive
from vimp_tui.protocol import events
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.tui.input import load_keyset
from vimp_tui.tui.match.play_screen import PlayScreen
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp

ACCOLADES = {
    "places": {"1": {"daily": 7, "monthly": None}, "3": {"daily": 1, "monthly": 2}},
    "boards": {"day": [{"place": n, "nick": f"Top{n}", "score": 900 // n} for n in range(1, 6)]},
    "self": {"1": {"day": {"place": 7, "score": 70}}},
}


def having_received(match_log, *messages):
    for message in messages:
        match_log.guest.emit(message) if isinstance(message, events.Event) else receive(
            match_log, *message
        )
    return match_log


def chatting(match_log=None):
    lines = [(15, [f"line {n}", "Cat", 2]) for n in range(20)]
    colors = [(15, ["in my colour", "Dan", 2, color]) for color in ("#f0f", "#000010")]
    long = 15, ["漢字 [b]e\u0301 שלום " * 6, "Bob", 1]
    return having_received(match_log or battle(), *lines, *colors, long)


HOST = events.VoteOffered(NOW - 3000, HOST_VOTE, "Cat wants another host", ("Yes", "No"), 15_000)


class Shown(TerminalApp):
    """An app that shows one match log on a player's screen."""

    def __init__(self, match_log, render_options=None):
        super().__init__(render_options or RenderOptions("blocks", "dark"))
        self.match = PlayScreen(match_log, self.render_options, load_keyset())

    def on_mount(self):
        self.push_screen(self.match)


def press(screen, *keys):
    """Textual's pilot waits a second after each key for an app that is never idle."""
    for key in keys:
        screen.on_key(Key(key, key if len(key) == 1 else None))
