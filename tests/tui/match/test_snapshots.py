"""Every screen and renderer, held as a picture. `--snapshot-update` accepts a change."""

import pytest

from tests.tui.entry.press_keys import until
from tests.tui.frozen_match import LEADERBOARD, NOW, TANKS, battle, snakes
from tests.tui.match.match_screen_app import (
    ACCOLADES,
    HOST,
    Shown,
    chatting,
    having_received,
    press,
)
from vimp_tui.protocol import events
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal import capabilities


def on_bridge(level):
    tanks = {"1": (255, 170, 0, 0, 1, 1, level), "3": (285, 190, 3, 0, 2, 1, 1 - level)}
    return battle(TANKS | tanks, layered=True)


def killed():
    wrecked = battle(TANKS | {"1": (200, 110, 0, 0, 1, 0, 0)})
    return having_received(wrecked, (15, "s:4:Cat,Ann"))


def changing_host():
    match_log = battle()
    match_log.guest.suspend()
    return having_received(match_log, events.Interrupted(NOW, "host_change"))


MAPS = events.VoteOffered(NOW, "map", "The next map", tuple(f"map {n}" for n in range(11)), None)

# What to show, and then the keys to press.
SCREENS = {
    "scores": (lambda: having_received(battle(), (18, ACCOLADES)), "tab"),
    "leaderboard": (lambda: having_received(snakes(stat=LEADERBOARD), (18, ACCOLADES)), "tab"),
    "help": (battle, "f1"),
    "network_and_core": (battle, "f4", "f5"),
    "chat": (chatting, "c", "h", "i"),
    "host_vote": (lambda: having_received(battle(), HOST),),
    "second_page": (lambda: having_received(battle(), MAPS), "9"),
    "watching": (lambda: having_received(battle(follow="3", playing=False), (7, [0, ["team2"]])),),
    "dead": (killed,),
    "chat_commands": (battle, "/"),
    "changing_host": (changing_host,),
    "on_the_bridge": (lambda: on_bridge(1), "+", "+"),
    "under_the_bridge": (lambda: on_bridge(0), "+", "+"),
    "on_the_bridge_ascii": (lambda: on_bridge(1), "+", "+", "f3"),
    "snakes": (snakes,),
    "snakes_ascii": (snakes, "f3"),
}
RENDERINGS = [
    (renderer, depth, theme)
    for renderer in ("blocks", "ascii")
    for depth, theme in ((256, "dark"), (256, "light"), (16, "dark"), (0, "dark"))
]


@pytest.fixture
def compare(snap_compare):
    def run(match_log, *keys, render_options=None, size=(80, 24)):
        async def settle(pilot):
            await until(lambda: pilot.app.match.scene)
            press(pilot.app.match, *keys)
            pilot.app.match.draw()
            await pilot.pause()

        return snap_compare(Shown(match_log, render_options), terminal_size=size, run_before=settle)

    return run


@pytest.mark.parametrize("name", SCREENS)
def test_screen(compare, name):
    make, *keys = SCREENS[name]
    assert compare(make(), *keys)


@pytest.mark.parametrize(("renderer", "depth", "theme"), RENDERINGS)
def test_look(compare, monkeypatch, renderer, depth, theme):
    monkeypatch.setattr(capabilities, "color_depth", lambda app: depth)
    assert compare(battle(), render_options=RenderOptions(renderer, theme))


def test_a_large_terminal(compare):
    assert compare(battle(), size=(140, 40))
