"""Sends a bot's commands through its guest, and drops those that exceed the rate limits."""

from collections.abc import Sequence

from vimp_tui.bot.act import Command
from vimp_tui.bot.health import Health
from vimp_tui.guest import Guest
from vimp_tui.util.leaky_bucket import LeakyBucket

MESSAGES_PER_S = 120
CHAT_LINES_PER_S = 1
CHAT_BURST = 5


class CommandSender:
    """The sender of one bot's commands. It also releases the keys that the last tick tapped.

    A release is never dropped, or the key would stay down, so a press counts as two messages.
    """

    def __init__(self, guest: Guest, health: Health) -> None:
        self.tapped: list[str] = []
        self._guest = guest
        self._health = health
        self._messages = LeakyBucket(MESSAGES_PER_S, MESSAGES_PER_S)
        self._chat = LeakyBucket(CHAT_LINES_PER_S, CHAT_BURST)

    def send(self, commands: Sequence[Command], now: float) -> None:
        guest = self._guest
        for action in self.tapped:
            if ("tap", action) not in commands and ("press", action) not in commands:
                guest.release(action)
        were_tapped, self.tapped = self.tapped, []
        for command in commands:
            match command:
                case ("tap" | "press") as verb, action:
                    down = action in guest.held
                    if verb == "tap" and (not down or action in were_tapped):
                        self.tapped.append(action)
                    elif verb == "press":
                        self.tapped = [each for each in self.tapped if each != action]
                    cost = 2 if guest.config.is_held(action) else 1
                    if not down and self._is_allowed(self._messages, "messages", now, cost):
                        guest.press(action)
                case "release", action:
                    guest.release(action)
                case ("release_all",):
                    guest.release_all()
                case "say", text if self._is_allowed(self._chat, "chat", now):
                    guest.say(text)
                case "aim", x, y, pressed, double if self._is_allowed(
                    self._messages, "messages", now
                ):
                    guest.aim(x, y, pressed=pressed, double=double)
                case "vote", name, option if self._is_allowed(self._chat, "chat", now):
                    guest.vote(name, option)
                case "open_vote", name if self._is_allowed(self._chat, "chat", now):
                    guest.open_vote(name)

    def _is_allowed(self, bucket: LeakyBucket, quota: str, now: float, count: int = 1) -> bool:
        if bucket.try_add(now, count):
            return True
        self._health.drop(quota)
        return False
