"""How the user wants the picture drawn."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class RenderOptions:
    """The user's choice of renderer, theme and bandwidth.

    `auto` leaves the choice to what the terminal can show.
    """

    renderer: Literal["auto", "blocks", "ascii"] = "auto"
    theme: Literal["auto", "dark", "light"] = "auto"
    low_bandwidth: bool = False
