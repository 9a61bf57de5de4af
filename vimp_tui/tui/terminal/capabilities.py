"""What the terminal can show. This module does not import Textual, so it is quick to load."""

import os
import sys
from typing import TYPE_CHECKING, Any, Literal

from vimp_tui.tui.render.options import Renderer, RenderOptions

if TYPE_CHECKING:
    from textual.app import App

# These terminals draw sextants themselves, so that no font need have them.
_SEXTANT_TERMS = ("xterm-kitty", "xterm-ghostty", "foot", "wezterm", "contour")
_SEXTANT_PROGRAMS = ("WezTerm", "ghostty")


def has_terminal() -> bool:
    streams = sys.stdin, sys.stdout
    return all(each and each.isatty() for each in streams) and os.environ.get("TERM") != "dumb"


def color_depth(app: "App[Any]") -> Literal[256, 16, 0]:
    if app.no_color:
        return 0
    return 256 if app.is_headless or app.console.color_system in ("256", "truecolor") else 16


def has_unicode() -> bool:
    return sys.__stdout__ is None or sys.__stdout__.encoding.lower().startswith("utf")


def finest_renderer() -> Renderer:
    """Of those that are not ASCII. Behind tmux or screen, the terminal is not known."""
    term = os.environ.get("TERM", "")
    if term.startswith(_SEXTANT_TERMS) or os.environ.get("TERM_PROGRAM") in _SEXTANT_PROGRAMS:
        return "sextants"
    return "blocks" if term.startswith("linux") else "quadrants"


def is_light(render_options: RenderOptions) -> bool:
    if render_options.theme != "auto":
        return render_options.theme == "light"
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
