"""The guest's own counters: health, ammunition, the round's time."""

import math

from vimp_tui.protocol.config import PanelConfig
from vimp_tui.text import plain

ACTIVE_WEAPON = "activeWeapon"

Panel = dict[str, float | str]


def read_panel(items: list[str], config: PanelConfig) -> dict[str, float | str | None]:
    """The changes by name. `activeWeapon` holds another cell's name; None hides a cell."""
    changes: dict[str, float | str | None] = {}
    for item in items:
        key, _, text = item.partition(":")
        if (name := config.keys.get(key)) is None:
            continue
        if not text:
            changes[name] = None
        elif name == ACTIVE_WEAPON:
            changes[name] = plain(config.keys.get(text, text), 40)
        else:
            changes[name] = _value(text)
    return changes


def _value(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return plain(text, 40)
    return number if math.isfinite(number) else plain(text, 40)
