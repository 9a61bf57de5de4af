"""Bots: one call per tick, with a frame in and a batch of commands out."""

from vimp_tui.bot.act import Act
from vimp_tui.bot.base import Bot
from vimp_tui.bot.driver import Driver, Leave, Raised, Tick
from vimp_tui.bot.frame import Frame
from vimp_tui.bot.health import Health
from vimp_tui.bot.loader import Recipe, load_bot, shipped_bots
from vimp_tui.bot.replay import Replay, replay_bot
from vimp_tui.bot.script import Outcome, Script

__all__ = [
    "Act",
    "Bot",
    "Driver",
    "Frame",
    "Health",
    "Leave",
    "Outcome",
    "Raised",
    "Recipe",
    "Replay",
    "Script",
    "Tick",
    "load_bot",
    "replay_bot",
    "shipped_bots",
]
