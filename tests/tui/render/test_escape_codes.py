"""What reaches a terminal, judged by an emulator of one."""

import pyte
from hypothesis import given, settings
from hypothesis import strategies as some

from tests.tui.cells_text import text_of
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, decode, encode
from vimp_tui.tui.render.escape_codes import PackedCells, changes, segments
from vimp_tui.tui.render.palette import DEFAULT, rgb_color

WIDTH, HEIGHT = 14, 3
COLORS = {
    DEFAULT: "default",
    1: "red",
    208: "ff8700",
    234: "1c1c1c",
    rgb_color(40, 56, 248): "2838f8",
}

colors = some.sampled_from(list(COLORS))
writes = some.tuples(
    some.integers(-3, WIDTH),
    some.integers(-1, HEIGHT),
    some.text("ab  ▀🬗⠁漢字", max_size=8),
    colors,
    colors,
    some.sampled_from([0, 0, BOLD, REVERSE]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(some.lists(some.lists(writes, max_size=6), min_size=2, max_size=4))
def test_the_changes_alone_keep_a_terminal_up_to_date(pictures):
    screen = pyte.Screen(WIDTH + 3, HEIGHT + 1)
    stream, before = pyte.Stream(screen), None
    for picture in pictures:
        cells = Cells(WIDTH, HEIGHT, 234)
        for write in picture:
            cells.write(*write)
        stream.feed(changes(before, PackedCells.of(cells), 2, 1))
        before = PackedCells.of(cells)
        for y, line in enumerate(text_of(cells).split("\n")):
            row = [screen.buffer[y + 1][x + 2] for x in range(WIDTH)]
            assert "".join(cell.data for cell in row) == line
            assert sum(each.cell_length for each in segments(cells, y, 1, 9)) == 8
            for x, cell in enumerate(row):
                assert cell.bg == COLORS[cells.bg[y, x]]
                assert cell.reverse == (cells.flags[y, x] == REVERSE)
                assert cell.data == " " or cell.fg == COLORS[cells.fg[y, x]]
    assert changes(before, before) == ""


@settings(derandomize=True, deadline=None)
@given(some.text(some.characters()))
def test_no_text_can_drive_the_terminal(text):
    assert all(char >= " " and not "\x7f" <= char <= "\x9f" for char in decode(encode(text)))


def test_marks_stay_on_their_letter_and_a_pile_of_them_is_cut():
    assert len(encode("e\u0301x")) == 2 and decode(encode("e\u0301x")) == "e\u0301x"
    assert decode(encode("a" + "\u0301" * 50)) == "a\u0301\u0301"
    assert decode(encode("\u0301⚔\ufe0f\u200d\u202e")) == "⚔"


def test_a_wide_character_is_never_cut_in_half():
    cells, patch = Cells(6, 1), Cells(2, 1)
    cells.write(0, 0, "漢字漢", 1)
    patch.write(0, 0, "ab", 1)
    cells.paste(1, 0, patch)
    assert text_of(cells) == " ab 漢"
