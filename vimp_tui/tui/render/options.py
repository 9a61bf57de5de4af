"""How the user wants the picture drawn."""

from dataclasses import dataclass
from typing import Literal

Renderer = Literal["auto", "sextants", "quadrants", "blocks", "ascii"]
RENDERERS: dict[Renderer, str] = {
    "auto": "the finest that this terminal is known to show",
    "sextants": "2 x 3 pixels in a cell, for recent terminals",
    "quadrants": "2 x 2 pixels in a cell, for nearly any font",
    "blocks": "half blocks, for any font",
    "ascii": "only ASCII characters",
}

# Names of text's colour roles, such as `PANEL`, each with one of the 256 colours.
TextColors = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class RenderOptions:
    """The user's choice of renderer, theme and bandwidth.

    `auto` leaves the choice to what the terminal can show.
    """

    renderer: Renderer = "auto"
    theme: Literal["auto", "dark", "light"] = "auto"
    low_bandwidth: bool = False
    text_colors: TextColors = ()
