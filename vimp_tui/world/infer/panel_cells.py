"""Infers which of a panel's cells are for the player to read, and what to call them."""

from vimp_tui.protocol.config import Config
from vimp_tui.world.infer.name_hints import squash
from vimp_tui.world.profile import PanelCell

_ABBREVIATIONS = {
    "hp": "health",
    "am": "ammo",
    "amm": "ammo",
    "mp": "mana",
    "xp": "experience",
    "lvl": "level",
    "pts": "points",
    "wpn": "weapon",
}
# A game's page reads these to know when to show its result screen.
_SIGNALS = ("dead", "isdead", "alive", "isalive")
_ACTIVE_WEAPON_KEY = "wa"


def infer_panel(config: Config) -> dict[str, PanelCell]:
    panel, cells = config.modules.panel, {}
    # A cell that names the active weapon says nothing in a game that has no choice of weapons.
    idle = panel.keys.get(_ACTIVE_WEAPON_KEY) if len(config.prediction.weapons) == 1 else None
    for field in panel.fields:
        if field.name == idle or squash(field.name) in _SIGNALS:
            cells[field.name] = PanelCell(hidden=True)
        elif label := _ABBREVIATIONS.get(squash(field.name)):
            cells[field.name] = PanelCell(label)
    return cells
