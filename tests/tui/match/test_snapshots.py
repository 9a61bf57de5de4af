"""Every screen and renderer, held as a picture. `--snapshot-update` accepts a change."""

import pytest
from textual.events import Key

from tests.tui.staged import LEADERBOARD, NOW, TANKS, battle, snakes, tell
from vimp_tui.protocol import events
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.tui import terminal
from vimp_tui.tui.app import TerminalApp
from vimp_tui.tui.input import load_keyset
from vimp_tui.tui.look import Look
from vimp_tui.tui.match.playing import PlayScreen

ACCOLADES = {
    "places": {"1": {"daily": 7, "monthly": None}, "3": {"daily": 1, "monthly": 2}},
    "boards": {"day": [{"place": n, "nick": f"Top{n}", "score": 900 // n} for n in range(1, 6)]},
    "self": {"1": {"day": {"place": 7, "score": 70}}},
}


def told(feed, *messages):
    for message in messages:
        feed.guest.emit(message) if isinstance(message, events.Event) else tell(feed, *message)
    return feed


def on_bridge(level):
    tanks = {"1": (255, 170, 0, 0, 1, 1, level), "3": (285, 190, 3, 0, 2, 1, 1 - level)}
    return battle(TANKS | tanks, layered=True)


def changing_host():
    feed = battle()
    feed.guest.suspend()
    return told(feed, events.Interrupted(NOW, "host_change"))


def chatting():
    lines = [(15, [f"line {n}", "Cat", 2]) for n in range(20)]
    colors = [(15, ["in my colour", "Dan", 2, color]) for color in ("#f0f", "#000010")]
    return told(battle(), *lines, *colors, (15, ["漢字 [b]e\u0301 שלום " * 6, "Bob", 1]))


HOST = events.VoteOffered(NOW - 3000, HOST_VOTE, "Cat wants another host", ("Yes", "No"), 15_000)
MAPS = events.VoteOffered(NOW, "map", "The next map", tuple(f"map {n}" for n in range(11)), None)

# What to show, and then the keys to press.
SCREENS = {
    "scores": (lambda: told(battle(), (18, ACCOLADES)), "tab"),
    "leaderboard": (lambda: told(snakes(stat=LEADERBOARD), (18, ACCOLADES)), "tab"),
    "help": (battle, "f1"),
    "network_and_core": (battle, "f4", "f5"),
    "chat": (chatting, "c", "h", "i"),
    "host_vote": (lambda: told(battle(), HOST),),
    "second_page": (lambda: told(battle(), MAPS), "9"),
    "watching": (lambda: told(battle(follow="3", playing=False), (7, [0, ["team2"]])),),
    "dead": (lambda: battle(TANKS | {"1": (200, 110, 0, 0, 1, 0, 0)}),),
    "changing_host": (changing_host,),
    "on_the_bridge": (lambda: on_bridge(1), "+", "+"),
    "under_the_bridge": (lambda: on_bridge(0), "+", "+"),
    "on_the_bridge_ascii": (lambda: on_bridge(1), "+", "+", "f3"),
    "snakes": (snakes,),
    "snakes_ascii": (snakes, "f3"),
}
LOOKS = [
    (renderer, depth, theme)
    for renderer in ("blocks", "ascii")
    for depth, theme in ((256, "dark"), (256, "light"), (16, "dark"), (0, "dark"))
]


class Shown(TerminalApp):
    def __init__(self, feed, look=None):
        super().__init__(look or Look("blocks", "dark"))
        self.match = PlayScreen(feed, self.look, load_keyset())

    def on_mount(self):
        self.push_screen(self.match)


def press(screen, *keys):
    """Textual's pilot waits a second after each key for an app that is never idle."""
    for key in keys:
        screen.on_key(Key(key, key if len(key) == 1 else None))


@pytest.fixture
def compare(snap_compare, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)

    def run(feed, *keys, look=None, size=(80, 24)):
        async def settle(pilot):
            await pilot.pause()
            press(pilot.app.match, *keys)
            pilot.app.match.draw()
            await pilot.pause()

        return snap_compare(Shown(feed, look), terminal_size=size, run_before=settle)

    return run


@pytest.mark.parametrize("name", SCREENS)
def test_screen(compare, name):
    make, *keys = SCREENS[name]
    assert compare(make(), *keys)


@pytest.mark.parametrize(("renderer", "depth", "theme"), LOOKS)
def test_look(compare, monkeypatch, renderer, depth, theme):
    monkeypatch.setattr(terminal, "color_depth", lambda app: depth)
    assert compare(battle(), look=Look(renderer, theme))


def test_a_large_terminal(compare):
    assert compare(battle(), size=(140, 40))
