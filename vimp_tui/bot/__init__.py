"""The bot library: the classes that authors derive from, and the code that loads and runs them."""

from vimp_tui.bot.act import Act
from vimp_tui.bot.base import Bot
from vimp_tui.bot.driver import BotDriver, BotTick, CustomEvent, LeaveRequest, close_drivers
from vimp_tui.bot.frame import Frame
from vimp_tui.bot.health import Health
from vimp_tui.bot.loader import BotFactory, load_bot, shipped_bots
from vimp_tui.bot.replay import Replay, replay_bot
from vimp_tui.bot.script import Outcome, Script

__all__ = [
    "Act",
    "Bot",
    "BotDriver",
    "BotFactory",
    "BotTick",
    "CustomEvent",
    "Frame",
    "Health",
    "LeaveRequest",
    "Outcome",
    "Replay",
    "Script",
    "close_drivers",
    "load_bot",
    "replay_bot",
    "shipped_bots",
]
