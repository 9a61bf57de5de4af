"""Listeners, waits and commands, on a guest that the test feeds by hand."""

import asyncio
import json
import logging
from types import SimpleNamespace

import pytest

from tests.protocol.entry_messages import ENTRY
from vimp_tui import Disconnected, Guest, UsageError, events
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import INFERRED

TOKEN = "SECRET-TOKEN"


class NoView:
    profile, core = INFERRED, None

    def apply(self, event):
        pass

    def close(self):
        pass


def receive_all(guest, *messages):
    for message in messages:
        guest.receive(json.dumps(message))


def sent_by(guest):
    sent = []
    guest.on(events.Sent, lambda event: sent.append(json.loads(event.data)))
    return sent


@pytest.fixture
def guest():
    made = Guest(Game({"id": "demo"}, b""), "Ann", token=TOKEN, view=NoView())
    receive_all(made, *ENTRY, (17, 1))
    return made


async def started(coroutine):
    task = asyncio.create_task(asyncio.wait_for(coroutine, 5))
    for _ in range(3):
        await asyncio.sleep(0)
    return task


async def collect(stream):
    return [event async for event in stream]


@pytest.mark.parametrize("kind", [events.Event, events.Sound, events.Closed])
async def test_a_listener_that_raises_ends_every_wait_with_its_exception(guest, kind):
    fault = KeyError("seq")

    def broken(event):
        raise fault

    guest.on(kind, broken)
    waits = [
        await started(guest.wait_for(events.ChatLine, timeout=None)),
        await started(guest.until(lambda: False, timeout=None)),
        await started(collect(guest.events(events.ChatLine))),
    ]
    receive_all(guest, (6, "bang"))
    guest.end()
    assert await asyncio.gather(*waits, return_exceptions=True) == [fault] * 3
    assert guest.error is fault


def test_an_exception_of_ours_is_kept_with_its_traceback(guest):
    guest.on(events.Sound, lambda event: {}["seq"])
    receive_all(guest, (6, "bang"))
    assert (guest.closed.cause, guest.closed.message) == ("bug", "KeyError: 'seq'")
    assert guest.error.__traceback__.tb_next.tb_frame.f_code.co_name == "<lambda>"


@pytest.mark.parametrize("fault", [ValueError("mine"), TimeoutError("mine")])
async def test_a_condition_that_raises_fails_its_own_wait_alone(guest, fault):
    def broken(*event):
        if guest.panel:
            raise fault

    waits = [
        await started(guest.wait_for(events.PanelChanged, broken)),
        await started(guest.until(broken)),
        await started(guest.wait_for(events.PanelChanged)),
    ]
    receive_all(guest, (13, ["h:5"]))
    first, second, other = await asyncio.gather(*waits, return_exceptions=True)
    assert first is second is fault and other.changes == {"health": 5}
    assert guest.entered


def test_an_undo_removes_its_own_addition_alone(guest):
    heard = []
    handler = heard.append
    undo = guest.on(events.Sound, handler)
    guest.on(events.Sound, handler)
    undo()
    undo()
    receive_all(guest, (6, "bang"))
    assert len(heard) == 1


def test_a_listener_that_could_never_run_is_refused(guest):
    with pytest.raises(UsageError, match="not a kind of event"):
        guest.on("ChatLine", print)
    with pytest.raises(UsageError, match="cannot be async"):
        guest.on(events.ChatLine, collect)


async def test_a_timeout_says_what_was_awaited(guest):
    with pytest.raises(TimeoutError, match=r"'Ann'.* got no ChatLine within 0.01 s"):
        await guest.wait_for(events.ChatLine, timeout=0.01)
    with pytest.raises(
        TimeoutError, match=r"Sound that satisfies <lambda> \(test_listeners_and_commands.py:"
    ):
        await guest.wait_for(events.Sound, lambda sound: False, timeout=0)
    with pytest.raises(
        TimeoutError, match=r"<lambda> \(test_listeners_and_commands.py:\d+\) did not hold"
    ):
        await guest.until(lambda: False, timeout=0)


async def test_closed_is_the_last_event_and_commands_then_do_nothing(guest):
    guest.lobby = SimpleNamespace(take_command=pytest.fail, answer_host_vote=pytest.fail)
    stream = await started(collect(guest.events(events.Event)))
    guest.end()
    guest.emit(events.Sound(0, "late"))
    guest.press("nothing")
    guest.say("/changehost")
    guest.vote("teamChange", "nobody")
    guest.vote("@changeHost", "Yes")
    guest.open_vote("nothing")
    guest.keep_alive()
    assert await stream == [guest.closed]
    with pytest.raises(Disconnected, match="has left"):
        await guest.wait_for(events.Sound)


def test_what_was_not_offered_is_refused(guest):
    sent = sent_by(guest)
    for command, *arguments in [
        (guest.press, "fly"),
        (guest.release, "fly"),
        (guest.vote, "teamChange", "team9"),
        (guest.vote, "@changeHost", "perhaps"),
        (guest.open_vote, "kick"),
    ]:
        with pytest.raises(UsageError, match="unknown"):
            command(*arguments)
    assert not sent


def test_a_key_let_go_during_a_reconnection_is_not_pressed_again(guest):
    guest.press("forward")
    guest.press("left")
    guest.suspend()
    guest.release("forward")
    resumed = (3, ENTRY[3][1] | {"resume": True})
    session = (19, {"resumeKey": "k", "gameId": "1"})
    receive_all(guest, (20, {"ok": True}), resumed, ENTRY[4], (17, 1), session)
    assert guest.held == ("left",)


def test_keep_alive_lets_go_of_a_key_that_is_not_down(guest):
    first, second = guest.actions[:2]
    guest.press(first)
    sent = sent_by(guest)
    guest.keep_alive()
    assert sent == [[5, f"2:up:{second}"]] and guest.held == (first,)


def test_reprs_are_short_and_hold_no_secret(guest):
    receive_all(guest, (19, {"resumeKey": "SECRET-KEY", "gameId": "1"}))
    assert repr(guest) == "<Guest 'Ann' in demo, playing>"
    frame = events.Frame(0, 7, 0, None, False, None, None, bytes(5000), 0)
    shown = [guest.game, guest.config, guest.map, guest.stat, guest._machine.session, frame]
    for text in map(repr, [*shown, events.MapLoaded(0, guest.map, False), guest.submitted]):
        assert len(text) < 300 and "SECRET" not in text and " at 0x" not in text


def test_the_log_has_a_warning_once_however_many_guests_meet_it(caplog):
    game = Game({"id": "demo", "requires": ["logged.once"]}, b"")
    guests = [Guest(game, view=NoView()) for _ in range(3)]
    with caplog.at_level(logging.WARNING):
        for each in guests:
            receive_all(each, *ENTRY)
    assert [record.message for record in caplog.records] == [*guests[2].warnings]
    assert "requires logged.once" in guests[0].warnings[0]
