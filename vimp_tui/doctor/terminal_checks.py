"""Checks of whether this terminal is good to play in. Each lack is only a warning."""

import os
import re
import select
import sys
import time
from typing import TextIO

from rich.console import Console

from vimp_tui.doctor.report import Diagnosis
from vimp_tui.util.check_status import Status

ANSWER_S = 2
MIN_SIZE = 80, 24
# One of each family that the picture uses. East Asian settings draw some of them two cells wide.
GLYPHS = "▀█▚⠁░·•↑↗━▸■▲◆◢"

_ASK_POSITION = "\x1b[6n"
# Every terminal says what it is, and answers in order, so nothing more will come after that.
_ASK_IDENTITY = "\x1b[c"
_POSITION = re.compile(r"\x1b\[\d+;(\d+)R")
_IDENTITY = re.compile(rb"\x1b\[\?[\d;]*c")


def check_terminal() -> list[Diagnosis]:
    screen = next((each for each in (sys.stdout, sys.stderr) if each.isatty()), None)
    if screen is None or not sys.stdin.isatty() or Console(file=screen).is_dumb_terminal:
        reason = "not an interactive terminal; `play` and `replay` need one, bots do not"
        return [
            _diagnosis("terminal", "fail", reason),
            *(
                _diagnosis(name, "skip", "there is no terminal to ask")
                for name in ("colours", "glyph widths", "key releases", "size")
            ),
        ]
    unicode = screen.encoding.lower().startswith("utf")
    answers = "" if sys.platform == "win32" else _ask(screen, GLYPHS if unicode else "")
    return [
        _diagnosis("terminal", "pass", f"TERM is {os.environ.get('TERM', 'not set')!r}"),
        _colors(Console(file=screen)),
        _glyph_widths(answers, unicode),
        _key_releases(answers),
        _size(*os.get_terminal_size(screen.fileno())),
    ]


def _diagnosis(name: str, status: Status, reason: str) -> Diagnosis:
    return Diagnosis(name.replace(" ", "_"), name, status, reason, "warn")


def _ask(screen: TextIO, glyphs: str) -> str:
    """Draws each glyph and asks where the cursor is, then asks for key releases as `play` does."""
    import termios
    import tty

    from vimp_tui.tui.input.kitty_driver import OUR_FLAGS

    keyboard = sys.stdin.fileno()
    settings = termios.tcgetattr(keyboard)
    answers = b""
    try:
        tty.setcbreak(keyboard)
        drawn = "".join(f"\r{glyph}{_ASK_POSITION}" for glyph in glyphs)
        screen.write(f"{drawn}\r\x1b[K{OUR_FLAGS}\x1b[<u{_ASK_IDENTITY}")
        screen.flush()
        deadline = time.monotonic() + ANSWER_S
        while not _IDENTITY.search(answers) and (left := deadline - time.monotonic()) > 0:
            if select.select([keyboard], [], [], left)[0]:
                answers += os.read(keyboard, 4096)
    finally:
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, settings)
    return answers.decode(errors="replace")


def _colors(console: Console) -> Diagnosis:
    if console.no_color:
        return _diagnosis("colours", "fail", "none, as NO_COLOR is set; unset it for team colours")
    if console.color_system in ("256", "truecolor"):
        return _diagnosis("colours", "pass", "256 or more")
    return _diagnosis("colours", "fail", "only 16; set TERM=xterm-256color if the terminal has 256")


def _glyph_widths(answers: str, unicode: bool) -> Diagnosis:
    name, fallback = "glyph widths", "or play with --renderer ascii"
    if not unicode:
        return _diagnosis(name, "fail", f"the encoding is not UTF-8; set LANG=C.UTF-8, {fallback}")
    columns = _POSITION.findall(answers)
    if len(columns) != len(GLYPHS):
        return _diagnosis(name, "skip", "the terminal did not say where its cursor is")
    if wrong := [glyph for glyph, column in zip(GLYPHS, columns, strict=True) if column != "2"]:
        fix = "set the terminal's ambiguous-width characters to narrow"
        return _diagnosis(name, "fail", f"not one cell wide: {' '.join(wrong)}; {fix}, {fallback}")
    return _diagnosis(name, "pass", "blocks, arrows and shapes are one cell wide")


def _key_releases(answers: str) -> Diagnosis:
    name = "key releases"
    if sys.platform != "win32":
        from vimp_tui.tui.input.kitty_driver import KittyParser

        parser = KittyParser()
        list(parser.feed(answers) if answers else ())
        if parser.releases:
            return _diagnosis(name, "pass", "reported, so a key acts for as long as it is held")
    fix = "use a terminal with the kitty keyboard protocol (kitty, foot, Ghostty, Alacritty)"
    outside = ", outside tmux" if "TMUX" in os.environ else ""
    return _diagnosis(name, "fail", f"not reported, so keys latch; to hold them, {fix}{outside}")


def _size(columns: int, lines: int) -> Diagnosis:
    size = f"{columns}x{lines}"
    if columns >= MIN_SIZE[0] and lines >= MIN_SIZE[1]:
        return _diagnosis("size", "pass", size)
    return _diagnosis("size", "fail", f"{size} is cramped; make it {MIN_SIZE[0]}x{MIN_SIZE[1]}")
