"""Our two Textual themes, and the colours that any theme gives to the text of a match."""

import math

from rich.color import Color as RichColor
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

from vimp_tui.tui.render.options import TextColors

OURS = ("dark", "light")

# The match screen's own colours. Each is among a terminal's 256, so that both look the same.
_DARK = {
    "background": "#1c1c1c",
    "surface": "#262626",
    "panel": "#303030",
    "foreground": "#dadada",
    "accent": "#ffd75f",
    "success": "#5fd7d7",
    "error": "#ff5f5f",
    "muted": "#949494",
    "line": "#585858",
}
_LIGHT = {
    "background": "#ffffff",
    "surface": "#eeeeee",
    "panel": "#e4e4e4",
    "foreground": "#262626",
    "accent": "#af5f00",
    "success": "#008787",
    "error": "#d70000",
    "muted": "#626262",
    "line": "#b2b2b2",
}
_DARK_16 = {
    **dict.fromkeys(("background", "surface", "panel"), "ansi_black"),
    "foreground": "ansi_bright_white",
    "accent": "ansi_bright_yellow",
    "success": "ansi_bright_cyan",
    "error": "ansi_bright_red",
    "muted": "ansi_white",
    "line": "ansi_bright_black",
}
_LIGHT_16 = {
    **dict.fromkeys(("background", "surface", "panel"), "ansi_bright_white"),
    "foreground": "ansi_black",
    "accent": "ansi_magenta",
    "success": "ansi_blue",
    "error": "ansi_red",
    "muted": "ansi_bright_black",
    "line": "ansi_bright_black",
}


def themes_for(depth: int) -> list[Theme]:
    """Textual's own themes need 256 colours, and its two for fewer give way to ours."""
    if depth < 256:
        return [_theme("dark", _DARK_16, ansi=True), _theme("light", _LIGHT_16, ansi=True)]
    others = [theme for _, theme in sorted(BUILTIN_THEMES.items()) if not theme.ansi]
    return [_theme("dark", _DARK), _theme("light", _LIGHT), *others]


def text_colors(theme: Theme) -> TextColors:
    """The colours for the text around the map; none for our themes, which are made from those."""
    if theme.name in OURS:
        return ()
    variables = theme.to_color_system().generate()
    panel, text, accent, good, bad = (
        Color.parse(variables[name])
        for name in ("panel", "foreground", "text-accent", "text-success", "text-error")
    )
    roles = {"PANEL": panel, "TEXT": text, "DIM": text.blend(panel, 0.3)}
    roles |= {"ACCENT": accent, "GOOD": good, "BAD": bad}
    return tuple((role, _nearest_of_256(color)) for role, color in roles.items())


def _nearest_of_256(color: Color) -> int:
    """Rich's own choice rounds each channel, which turns a warm grey pink."""
    fixed = range(16, 256)  # the first 16 differ between terminals
    return min(fixed, key=lambda n: math.dist(RichColor.from_ansi(n).get_truecolor(), color.rgb))


def terminal_theme(theme: Theme) -> TerminalTheme:
    """What the theme makes of text whose style names a terminal's colour, such as `red`."""
    variables = theme.to_color_system().generate()
    names = "background", "foreground", "text-error", "text-success", "text-accent", "text-primary"
    back, text, bad, good, accent, primary = (Color.parse(variables[name]).rgb for name in names)
    return TerminalTheme(back, text, [back, bad, good, accent, primary, primary, good, text])


def _theme(name: str, colors: dict[str, str], ansi: bool = False) -> Theme:
    background, accent = colors["background"], colors["accent"]
    variables = {
        "text": colors["foreground"],
        "text-muted": colors["muted"],
        "text-disabled": colors["muted"],
        "text-accent": accent,
        "text-warning": accent,
        "text-success": colors["success"],
        "text-error": colors["error"],
        "border": accent,
        "border-blurred": colors["line"],
        "block-cursor-foreground": background,
        "block-cursor-background": accent,
        "input-selection-background": colors["line"],
        "input-selection-foreground": colors["foreground"],
        "footer-background": colors["panel"],
        "footer-key-foreground": accent,
        "footer-description-foreground": colors["muted"],
        "scrollbar": colors["line"],
        "scrollbar-background": background,
    }
    if ansi:  # Textual would leave these to the terminal, whose background may be the other kind
        variables |= {
            "ansi-background": background,
            "ansi-foreground": colors["foreground"],
            "surface": background,
            "panel": background,
            "block-hover-background": background,
            "block-cursor-blurred-background": background,
            "block-cursor-blurred-foreground": colors["foreground"],
            "footer-item-background": background,
            "footer-description-background": background,
            "input-cursor-background": background,
            "input-cursor-foreground": colors["foreground"],
        }
    return Theme(
        name,
        primary=accent,
        secondary=colors["success"],
        warning=accent,
        error=colors["error"],
        success=colors["success"],
        accent=accent,
        foreground=colors["foreground"],
        background=background,
        surface=colors["surface"],
        panel=colors["panel"],
        dark=name == "dark",
        variables=variables,
        ansi=ansi,
    )
