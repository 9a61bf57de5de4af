from types import SimpleNamespace

import pytest
from textual.app import App

from tests.tui.fake_match import NOW, TANKS, battle, snakes
from tests.tui.match.helpers import ACCOLADES, HOST, Shown, chatting, press, told
from vimp_tui.protocol import events
from vimp_tui.tui.match import MatchScreen, frame_limiter
from vimp_tui.tui.terminal import textual_internals
from vimp_tui.tui.widgets.map_view import MapView


def text(screen):
    screen.draw()
    return screen.surface.cells.text


async def test_the_map_widget_fits_the_whole_map_into_any_app():
    class Dashboard(App):
        def compose(self):
            yield MapView()

    async with Dashboard().run_test(size=(70, 20)) as pilot:
        view = pilot.app.query_one(MapView)
        view.show(battle().guest.look(), names={"2": "Bob", "4": "Dan"})
        lines = [strip.text for strip in view.render_lines(view.size.region)]
    assert [len(line) for line in lines] == [70] * 20
    assert "Bob" in "".join(lines) and "Dan" in "".join(lines)


async def test_a_screen_follows_another_guest_and_sends_nothing():
    first, second = battle(), snakes()
    screen = MatchScreen(first.guest, feed=first)
    async with App().run_test() as pilot:
        await pilot.app.push_screen(screen)
        await pilot.pause()
        press(pilot.app.screen, "w", "j")
        assert "behind you" in text(screen) and not first.pressed_at
        screen.follow(second.guest)
        assert "behind you" not in text(screen) and screen.guest is second.guest


async def test_a_dead_player_is_not_mistaken_for_the_one_beside_the_camera():
    async with Shown(battle({"3": TANKS["3"]}, follow="3")).run_test() as pilot:
        await pilot.pause()
        press(pilot.app.match, "f3")
        assert "X<X" in text(pilot.app.match) and "@" not in text(pilot.app.match)


async def test_the_chat_scrolls_back_and_forth():
    async with Shown(chatting()).run_test() as pilot:
        screen = pilot.app.match
        await pilot.pause()
        press(pilot.app.screen, *["pageup"] * 9)
        assert "Bob killed Eve" in text(screen) and "newer)" in text(screen)
        press(pilot.app.screen, *["pagedown"] * 9)
        assert "Bob killed Eve" not in text(screen) and screen.picture.back is None


async def test_a_host_vote_goes_to_the_lobby_and_an_old_one_goes_away():
    feed, answers = told(battle(), HOST), []
    feed.guest.lobby = SimpleNamespace(answer_host_vote=answers.append)
    async with Shown(feed).run_test() as pilot:
        await pilot.pause()
        press(pilot.app.screen, "7", "2")
        assert answers == [False] and "another host" not in text(pilot.app.match)
        told(feed, HOST)
        assert "another host" in text(pilot.app.match)
        feed.guest.clock = lambda: NOW + 13_000
        assert "another host" not in text(pilot.app.match)


@pytest.mark.parametrize(
    ("news", "is_open"),
    [
        (events.Loading(NOW), True),
        (events.Interrupted(NOW, "dropped"), True),
        (events.ChatLine(NOW, "", code="v:14"), False),
        (events.HostChanged(NOW, "planned", ""), False),
    ],
)
def test_a_host_vote_lasts_until_the_lobby_has_decided(news, is_open):
    assert (HOST.name in told(battle(), HOST, news).votes) == is_open


async def test_a_hit_flashes_at_both_edges_for_a_moment():
    hit = events.Frame(NOW, 2, 0, (200, 110), False, "20:200", None, b"", 0)
    feed = told(battle(), hit)
    async with Shown(feed).run_test() as pilot:
        await pilot.pause()
        middle = text(pilot.app.match).splitlines()[12]
        assert middle[:2] == middle[-2:] == "!!"
        feed.guest.clock = lambda: NOW + 300
        assert "!!" not in text(pilot.app.match)


async def test_a_key_is_shown_while_the_last_picture_is_still_queued(monkeypatch):
    async with Shown(battle()).run_test() as pilot:
        await pilot.pause()
        screen = pilot.app.match
        screen.draw()
        monkeypatch.setattr(textual_internals, "is_behind", lambda app, spare=0: spare < 1)
        monkeypatch.setattr(screen._pace, "has_just_drawn", lambda: True)
        press(screen, "c")
        await pilot.pause()
        assert "say:" in screen.surface.cells.text


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (12, 5), (40, 12), (300, 4)])
async def test_every_sheet_survives_a_tiny_terminal(size):
    async with Shown(told(chatting(), HOST, (18, ACCOLADES))).run_test(size=size) as pilot:
        await pilot.pause()
        press(pilot.app.screen, "f4", "f5", "tab", "f1", "c", "h")
        assert len(text(pilot.app.match).splitlines()) == size[1] * (size[1] >= 3)


def test_loss_and_the_time_to_an_answer_come_from_the_frames():
    feed = battle()
    guest = feed.guest
    guest.emit(events.KeySent(NOW + 100, 1, "fire", True))
    for seq in range(1, 21):
        player = events.Player(1, int(seq >= 4), (0,) * 8, False)
        if seq not in (7, 8):
            guest.emit(events.Frame(NOW + 40 * seq, seq, 0, None, False, None, player, b"", 0))
    figures = dict(feed.network.figures(NOW + 800))
    wanted = {
        "ping": "20 ms",
        "input answered in": "60 ms",
        "loss": "10.0%",
        "longest gap": "120 ms",
    }
    assert wanted.items() <= figures.items()


def test_low_bandwidth_keeps_every_second_under_its_limit(monkeypatch):
    now, written = 0.0, []
    monkeypatch.setattr(frame_limiter.time, "monotonic", lambda: now)
    limiter = frame_limiter.FrameLimiter(low_bandwidth=True)
    for step in range(500):
        now = step / 100
        written.append(8000 * limiter.allows())
        limiter.spent(written[-1])
    seconds = [sum(written[start : start + 100]) for start in range(400)]
    assert min(seconds) >= 32_000 and max(seconds) < 60_000
