"""Parsing keys, with and without the kitty keyboard protocol."""

import random

import pytest
from textual._xterm_parser import XTermParser

from tests.tui.input.keyboard import KITTY_ANSWER, kitty
from vimp_tui.tui.input import KeyUp
from vimp_tui.tui.input.key_events import names_of
from vimp_tui.tui.input.kitty_driver import KittyParser


def parse(text):
    return list(KittyParser().feed(text))


def test_press_repeat_and_release():
    press, repeat, release = parse(KITTY_ANSWER + kitty("w", 1) + kitty("w", 2) + kitty("w", 3))
    assert (press.key, press.character, press.repeat, press.has_release) == ("w", "w", False, True)
    assert repeat.repeat
    assert isinstance(release, KeyUp)
    assert release.place == "w"


def test_a_terminal_that_took_only_some_flags_promises_no_release():
    assert not parse("\x1b[?1u" + kitty("w", 1))[0].has_release


@pytest.mark.parametrize(
    ("sequence", "key", "character", "name"),
    [
        (kitty("ц", 1, base="w"), "ц", "ц", "w"),
        (kitty("ц", 1), "ц", "ц", "w"),  # a terminal that leaves the base layout out
        (kitty("z", 1, base="w"), "z", "z", "w"),  # AZERTY
        ("\x1b[119:87;2;87u", "W", "W", "w"),
        ("\x1b[119;65;87u", "W", "W", "w"),  # Caps Lock
        ("\x1b[44:63:109;2;63u", "question_mark", "?", "?"),  # AZERTY, where M is
        (kitty("с", 1, base="c", modifiers=5), "ctrl+c", None, "ctrl+c"),
        ("\x1b[13;129u", "enter", "\r", "enter"),  # Num Lock
        ("\x1b[1;1:1A", "up", None, "up"),
        ("\x1b[1;2D", "shift+left", None, "left"),
        ("\x1b[32;;32u", "space", " ", "space"),
        ("\x1b[57441;2u", "left_shift", None, "shift"),
        ("Ф", "Ф", "Ф", "a"),
        ("σ", "σ", "σ", "s"),
        ("ג", "ג", "ג", "d"),
        ("ص", "ص", "ص", "w"),
        ("і", "і", "і", "s"),
        ("\t", "tab", "\t", "tab"),
        ("+", "plus", "+", "+"),
    ],
)
def test_a_key_types_its_letter_and_plays_by_its_place(sequence, key, character, name):
    (event,) = parse(sequence)
    assert (event.key, event.character, names_of(event)[0]) == (key, character, name)


@pytest.mark.parametrize("sequence", ["\x1b[A", "\x1bOP", "\x1b[15~", "\x1b[3;5~", "\x1b[Z", "é"])
def test_older_sequences_mean_what_they_mean_to_textual(sequence):
    assert [e.key for e in parse(sequence)] == [e.key for e in XTermParser().feed(sequence)]


def test_no_sequence_stops_the_parser():
    rng, parser = random.Random(1), KittyParser()
    parts = ["", "1", "3", "119", "55296", "99999999", ":", ":", ";", ";"]
    for _ in range(3000):
        list(parser.feed("\x1b[" + "".join(rng.choices(parts, k=6)) + rng.choice("u~AD")))
    assert list(parser.feed(kitty("w", 1)))[-1].key == "w"
