"""Bytes from a keyboard, through the controls and a real link, to what the host holds."""

import asyncio

import pytest

import vimp_tui
from tests.tui.input.keyboard import KITTY_ANSWER, Keyboard, kitty
from tests.tui.play_session import host_holds
from vimp_tui.protocol import events
from vimp_tui.tui.input import Controls, load_keyset


class Player(Keyboard):
    """A keyboard on a connected guest, which also keeps the keys and aims that were sent."""

    def __init__(self, room, guest):
        self.room, self.guest, self.camera = room, guest, 0
        super().__init__(Controls(guest, load_keyset(), lambda x, y: (x + self.camera, y)))
        self.keys, self.aims = [], []
        guest.on(events.KeySent, lambda key: self.keys.append((key.action, key.down)))
        guest.on(events.AimSent, lambda aim: self.aims.append((aim.x, aim.y, aim.flags)))
        guest.on(events.Frame, lambda _: self.controls.tick(guest.me(guest.look()) is not None))

    async def host_holds(self, *actions):
        await host_holds(self.room, *actions)


@pytest.fixture
async def player(room):
    async with vimp_tui.connect(room.url, name="Ann") as guest:
        await guest.until(lambda: guest.me(guest.look()), timeout=30)
        yield Player(room, guest)


async def test_true_holds(player):
    player.send(KITTY_ANSWER, kitty("ц", 1, "w"), kitty("a", 1), kitty("a", 2))
    await player.host_holds("forward", "left")
    player.send(kitty("j", 1), kitty("j", 2), kitty("j", 3), kitty("ц", 3, "w"))
    await player.host_holds("left")
    player.send(kitty("a", 3, modifiers=2))
    await player.host_holds()
    assert player.keys.count(("fire", True)) == player.keys.count(("left", True)) == 1
    assert player.controls.advice == ""
    assert player.send(kitty("c", 1), kitty("c", 2), kitty("+", 1), kitty("+", 2)) == [
        *("chat", "zoom_in", "zoom_in")
    ]


async def test_the_first_release_turns_latches_into_holds(player):
    player.send(kitty("w", 1), kitty("w", 3), kitty("d", 1))
    assert player.guest.held == ("right",)
    assert player.controls.reports_releases


async def test_without_releases_the_throttle_latches_and_turns_end(player):
    player.send("wa")
    assert player.guest.held == ("forward", "left")
    await player.host_holds("forward")
    assert ("left", False) in player.keys
    player.send("s")
    assert player.guest.held == ()
    player.send("s")
    await player.host_holds("back")
    player.send("x")
    await player.host_holds()
    player.keys.clear()
    player.send("ddda")
    assert player.keys == [("right", True), ("right", False), ("left", True)]


@pytest.mark.parametrize("keys", ["w", KITTY_ANSWER + kitty("w", 1)])
async def test_nothing_is_held_through_death(player, keys):
    player.send(keys)
    await player.host_holds("forward")
    await player.room.misbehave("kill", guest="Ann")
    await player.guest.until(lambda: not player.guest.playing, timeout=30)
    await player.room.misbehave("new_round")
    await player.guest.until(lambda: player.guest.playing, timeout=30)
    assert player.guest.held == ()
    await player.host_holds()


async def test_a_key_let_go_while_the_link_is_down_stays_up(player):
    player.send(KITTY_ANSWER, kitty("w", 1), kitty("a", 1))
    await player.host_holds("forward", "left")
    player.guest.on(events.Interrupted, lambda _: player.send(kitty("w", 3)))
    resumed = asyncio.ensure_future(player.guest.wait_for(events.Resumed, timeout=60))
    await player.room.misbehave("drop_link")
    await resumed
    await player.host_holds("left")


async def test_the_empty_picture_of_a_resume_is_not_taken_for_a_death(player):
    def show_the_last_picture_and_an_empty_one(event):
        player.controls.tick(alive=True)
        player.controls.tick(alive=False)

    player.send(KITTY_ANSWER, kitty("a", 1))
    await player.host_holds("left")
    player.guest.on(events.Resumed, show_the_last_picture_and_an_empty_one)
    resumed = asyncio.ensure_future(player.guest.wait_for(events.Resumed, timeout=60))
    await player.room.misbehave("drop_link")
    await resumed
    await player.guest.until(lambda: player.guest.held == ("left",), timeout=30)


async def test_the_mouse_aims_while_a_button_is_down(player):
    player.send("\x1b[<35;5;5M", "\x1b[<0;11;21M")
    assert player.aims == [(10, 20, 1)]
    player.camera = 100
    await player.guest.until(lambda: player.aims[-1] == (110, 20, 1), timeout=30)
    player.send("\x1b[<0;11;21m", "\x1b[<2;1;1M")
    player.controls.release_all()
    assert player.aims[-3:] == [(110, 20, 0), (100, 0, 3), (100, 0, 0)]
