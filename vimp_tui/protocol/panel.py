"""The panel, which holds the guest's own counters: health, ammunition, the round's time."""

import math
from collections.abc import Mapping

from vimp_tui.errors import unknown_name
from vimp_tui.protocol.config import PanelConfig
from vimp_tui.text import sanitize

ACTIVE_WEAPON = "activeWeapon"


class PanelKeyError(KeyError):
    """A lookup of a cell that the panel lacks. Its arguments are the key and an explanation."""

    def __str__(self) -> str:
        return str(self.args[1])


class Panel(dict[str, float | str]):
    """A dict of the cells that are shown now, by name. `names` are all that the game has."""

    names: tuple[str, ...] = ()

    @classmethod
    def empty(cls, config: PanelConfig) -> "Panel":
        panel = cls()
        panel.names = tuple(config.keys.values())
        return panel

    def updated(self, changes: Mapping[str, float | str | None]) -> "Panel":
        """A new panel, since bots keep old ones. A change to None hides its cell."""
        cells = {**self, **changes}
        panel = Panel({name: value for name, value in cells.items() if value is not None})
        panel.names = self.names
        return panel

    def __missing__(self, key: str) -> float | str:
        if key not in self.names:
            raise PanelKeyError(key, sanitize(unknown_name("panel key", key, self.names), 1000))
        shown = sanitize(", ".join(self)) or "nothing"
        raise PanelKeyError(
            key,
            f"the panel does not show {key!r} now, as while dead or watching; it shows {shown}. "
            f"Use panel.get({key!r})",
        )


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
            changes[name] = sanitize(config.keys.get(text, text), 40)
        else:
            changes[name] = _value(text)
    return changes


def _value(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return sanitize(text, 40)
    return number if math.isfinite(number) else sanitize(text, 40)
