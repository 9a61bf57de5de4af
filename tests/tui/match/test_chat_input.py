"""The chat line's editing, history and completion, and where the game's commands come from."""

import json

import pytest
from textual.events import Key

from tests.shared_helpers import needs_shared, real_payload
from tests.tui.cells_text import text_of
from tests.tui.frozen_match import battle
from vimp_tui.guest import Guest
from vimp_tui.tui.match.chat_commands import ChatCommand, chat_commands
from vimp_tui.tui.match.chat_input import ChatInput
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import INFERRED

PAINTER = Painter(palette_for(256))
USAGES = "/name <name>", "/mapname", "/maptime", "/bot <count>", "/bot 0"


def typed(*lines):
    """A line after these keys, which have commas between them. Each earlier line is sent."""
    line = ChatInput(lambda: [ChatCommand(each, "x") for each in USAGES], lambda: ["Ann", "Аня"])
    for keys in lines:
        line.submit()
        line.open()
        for key in keys.split(","):
            is_text = key.startswith("'")
            for each in key[1:] if is_text else [key]:
                line.take(Key(each, each if is_text else None))
    return line


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("'helo,left,'l", "hello"),
        ("'bc,home,'a,end,'d", "abcd"),
        ("'abc,left,backspace,delete,delete", "a"),
        ("'one two three,ctrl+left,ctrl+w", "one three"),
        ("'one two,home,ctrl+right,ctrl+k", "one"),
        ("'one two,left,ctrl+u", "o"),
        ("backspace,left,up,down,f1,'a", "a"),
        (f"'{'a' * 60},home,'b", "a" * 60),
        ("'/n,tab", "/name "),
        ("'/B,tab", "/bot "),
        ("'/m,tab", "/map"),
        ("'/m,tab,tab", "/mapname "),
        ("'/m,tab,tab,tab", "/maptime "),
        ("'/,tab,left_shift,shift+tab", "/bot "),
        ("'/x,tab", "/x"),
        ("'hi ан,tab", "hi Аня "),
        (f"'{'a' * 57} a,tab", f"{'a' * 57} a"),
    ],
)
def test_keys_edit_and_complete_the_line(keys, text):
    assert typed(keys).text == text


def test_the_history_gives_each_sent_line_once_and_keeps_the_draft():
    sent = "'one", "'two", "'one", "' "
    assert [typed(*sent, keys).text for keys in ("up", "up,up,up", "'new,up,down")] == [
        "one",
        "two",
        "new",
    ]
    assert typed("'/spawn 3", "'/s,tab").text == "/spawn "


def test_suggestions_narrow_down_and_the_cursor_stays_in_view():
    shown = [text_of(line).split()[0] for line in typed("'/map").suggestions(PAINTER)]
    assert shown == ["/mapname", "/maptime"] and not typed("'map").suggestions(PAINTER)
    assert "漢end" in text_of(typed(f"'start{'漢' * 50}end").draw(40, PAINTER))
    assert "say: start" in text_of(typed(f"'start{'漢' * 50}end,home").draw(40, PAINTER))


@needs_shared
@pytest.mark.parametrize(
    ("capture", "names"),
    [
        ("dedicated-tanks", ["/name", "/mapname", "/timeleft", "/bot", "/rank"]),
        ("lobby-snakes", ["/name", "/rank"]),
    ],
)
def test_a_real_games_commands_are_found_on_the_wire(capture, names):
    view = battle().guest.view
    guest = Guest(Game({"id": "x"}, b"", INFERRED), view=view, passive=True)
    for port in (0, 1):
        guest.receive(json.dumps([port, json.loads(real_payload(capture, port))]))
    assert [*dict.fromkeys(each.name for each in chat_commands(guest))] == names
