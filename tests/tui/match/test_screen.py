"""The match screen's keys, votes and messages, on a match that stands still."""

from types import SimpleNamespace

import pytest
from textual.app import App
from textual.events import Key, MouseDown
from textual.screen import Screen

from tests.tui.cells_text import text_of
from tests.tui.entry.press_keys import shown, until
from tests.tui.frozen_match import NOW, TANKS, battle, snakes
from tests.tui.match.match_screen_app import (
    ACCOLADES,
    HOST,
    Shown,
    chatting,
    having_received,
    press,
)
from vimp_tui.protocol import events
from vimp_tui.tui.input import KeyUp, load_keyset
from vimp_tui.tui.input.key_events import KeyDown
from vimp_tui.tui.match import MatchScreen
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal import textual_internals


def text(screen):
    screen.draw()
    return text_of(screen.grid.cells)


async def test_a_screen_follows_another_guest_and_sends_nothing():
    first, second = battle(), snakes()
    screen = MatchScreen(first.guest, match_log=first)
    async with App().run_test() as pilot:
        await pilot.app.push_screen(screen)
        await pilot.pause()
        press(pilot.app.screen, "w", "j")
        assert "behind you" in text(screen) and not first.pressed_at
        screen.follow(second.guest)
        assert "behind you" not in text(screen) and screen.guest is second.guest


async def test_a_dead_player_is_not_taken_for_the_one_beside_the_camera():
    async with Shown(battle({"3": TANKS["3"]}, follow="3")).run_test() as pilot:
        await pilot.pause()
        press(pilot.app.match, "f3")
        assert "<X]" in text(pilot.app.match) and "@" not in text(pilot.app.match)


async def test_warnings_are_part_of_the_picture_since_it_would_cover_a_pop_up(monkeypatch):
    for module in ("match.screen", "terminal.themed_app"):  # however slow the machine is
        monkeypatch.setattr(f"vimp_tui.tui.{module}.PROBLEM_SHOWN_S", 3600)
    app = Shown(battle())
    async with app.run_test(notifications=True):
        await until(lambda: app.match.scene)
        await app.push_screen(Screen())
        app.warn("an earlier warning")
        await shown(app, "an earlier warning")
        await app.pop_screen()
        await until(lambda: not app._notifications)
        app.warn("a later warning")
        assert "an earlier warning" in text(app.match) and "a later warning" in text(app.match)
        monkeypatch.setattr("vimp_tui.tui.match.screen.PROBLEM_SHOWN_S", 0.01)
        app.warn("a brief warning")
        await until(lambda: "a brief warning" not in text(app.match))


@pytest.mark.parametrize(
    ("options", "renderer"),
    [(RenderOptions("blocks"), "blocks"), (RenderOptions(low_bandwidth=True), "quadrants")],
)
async def test_f3_comes_back_to_the_same_renderer_and_is_not_remembered(
    monkeypatch, options, renderer
):
    monkeypatch.setenv("TERM", "xterm-kitty")
    app = Shown(battle(), options)
    async with app.run_test():
        await until(lambda: app.match.scene)
        press(app.match, "f3")
        assert app.match.painter.ascii
        press(app.match, "f3")
        assert app.match.painter.renderer == renderer and not app.settings.path.exists()


async def test_the_chat_scrolls_back_and_forth():
    async with Shown(chatting()).run_test() as pilot:
        screen = pilot.app.match
        await pilot.pause()
        press(pilot.app.screen, *["pageup"] * 9)
        assert "behind you" in text(screen) and "newer)" in text(screen)
        press(pilot.app.screen, *["pagedown"] * 9)
        assert "behind you" not in text(screen) and not screen.shows_chat_history


async def test_a_host_vote_goes_to_the_lobby_and_an_old_one_goes_away():
    match_log, answers = having_received(battle(), HOST), []
    match_log.guest.lobby = SimpleNamespace(answer_host_vote=answers.append)
    async with Shown(match_log).run_test() as pilot:
        await pilot.pause()
        press(pilot.app.screen, "7", "2")
        assert answers == [False] and "another host" not in text(pilot.app.match)
        having_received(match_log, HOST)
        assert "another host" in text(pilot.app.match)
        match_log.guest.clock = lambda: NOW + 13_000
        assert "another host" not in text(pilot.app.match)


@pytest.mark.parametrize(
    ("event", "is_open"),
    [
        (events.Loading(NOW), True),
        (events.Interrupted(NOW, "dropped"), True),
        (events.ChatLine(NOW, "", code="v:14"), False),
        (events.HostChanged(NOW, "planned", ""), False),
    ],
)
def test_a_host_vote_lasts_until_the_lobby_has_decided(event, is_open):
    assert (HOST.name in having_received(battle(), HOST, event).votes) == is_open


def click(screen, label):
    lines = text(screen).splitlines()
    y = next(index for index, line in enumerate(lines) if label in line)
    x = lines[y].index(label)
    screen.on_mouse_down(MouseDown(None, x, y, 0, 0, 1, False, False, False, x, y))


async def test_a_vote_takes_arrows_enter_and_clicks_but_not_the_keys_that_drive():
    match_log, answers = battle(), []
    match_log.guest.vote = lambda name, option: answers.append(option)
    maps = tuple(f"map {n}" for n in range(11))
    async with Shown(match_log).run_test() as pilot:
        await pilot.pause()
        screen = pilot.app.match

        def answer(*keys, age=1000):
            having_received(match_log, events.VoteOffered(NOW - age, "map", "Next?", maps, None))
            text(screen)
            for key in keys:
                click(screen, key) if key[:2] in ("ma", "mo") else press(screen, key)
            return answers.pop() if answers else None

        assert answer("down", "down", "up", "enter") == "map 1"
        assert answer("up", "enter") == "map 10"
        assert answer("right", "enter") == answer("9", "1") == "map 8"
        assert answer("map 3") == "map 3"
        assert answer("more...", "map 9") == "map 9"
        assert answer("enter", age=100) is None and "say:" in text(screen)
        press(screen, "escape")
        screen.set_keyset(load_keyset("arrows"))
        pressed = []
        match_log.guest.press = pressed.append
        assert answer("down", "enter") == "map 0" and pressed == ["back"]
        press(screen, "escape", "down")  # our own menus take the arrows all the same
        assert "> 2  Stay" in text(screen)


async def test_the_scores_show_while_tab_is_held_and_the_keys_fit_80_columns():
    async with Shown(battle()).run_test() as pilot:
        await pilot.pause()
        screen = pilot.app.match
        for repeat in (False, True):
            screen.on_key(KeyDown(Key("tab", "\t"), "tab", repeat, has_release=True))
            assert "Scores" in text(screen)
        MatchScreen.on_key_up(screen, KeyUp("tab"))
        assert "Scores" not in text(screen)
        screen.on_key(KeyDown(Key("tab", "\t"), "tab", False, has_release=True))
        screen.lose_keyboard()
        assert "Scores" not in text(screen)
        assert text(screen).splitlines()[-1].startswith(" w a s d move  j fire  tab scores  c chat")
        press(screen, "?")
        assert all(each in text(screen) for each in ("ctrl+q", "ctrl+c", "esc enter", "/bot <"))


async def test_a_hit_flashes_at_both_edges_for_a_moment():
    hit = events.Frame(NOW, 2, 0, (200, 110), False, "20:200", None, b"", 0)
    match_log = having_received(battle(), hit)
    async with Shown(match_log).run_test() as pilot:
        await pilot.pause()
        middle = text(pilot.app.match).splitlines()[12]
        assert middle[:2] == middle[-2:] == "!!"
        match_log.guest.clock = lambda: NOW + 300
        assert "!!" not in text(pilot.app.match)


async def test_a_key_is_shown_while_the_last_picture_is_still_queued(monkeypatch):
    async with Shown(battle()).run_test() as pilot:
        await pilot.pause()
        screen = pilot.app.match
        screen.draw()
        monkeypatch.setattr(textual_internals, "is_behind", lambda app, spare=0: spare < 1)
        monkeypatch.setattr(screen._limiter, "has_just_drawn", lambda: True)
        press(screen, "c")
        await pilot.pause()
        assert "say:" in text_of(screen.grid.cells)


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (12, 5), (40, 12), (300, 4)])
async def test_every_overlay_survives_a_tiny_terminal(size):
    async with Shown(having_received(chatting(), HOST, (18, ACCOLADES))).run_test(
        size=size
    ) as pilot:
        await pilot.pause()
        press(pilot.app.screen, "f4", "f5", "tab", "f1", "c", "h")
        assert len(text(pilot.app.match).splitlines()) == (size[1] if size[1] >= 3 else 0)
