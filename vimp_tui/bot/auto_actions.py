"""A bot's automatic actions: answering votes, respawning, and avoiding the idle kick."""

from collections.abc import Sequence

from vimp_tui.bot.act import Command
from vimp_tui.bot.base import Bot
from vimp_tui.bot.frame import Frame
from vimp_tui.guest import Guest
from vimp_tui.protocol.events import VoteOffered
from vimp_tui.protocol.votes import TEAM_VOTE

RESPAWN_S = 1
# Time for the bot, or a script, to give an answer of its own.
VOTE_PATIENCE_S = 1
# Hosts kick after 120 s without input.
WAKE_S = 30


class AutoActions:
    """The automatic actions of one bot. Each has an option on `Bot` that turns it off."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._votes: dict[str, tuple[float, VoteOffered]] = {}
        self._respawn_at = 0.0
        self._wake_at: float = WAKE_S

    def run(self, guest: Guest, frame: Frame, commands: Sequence[Command]) -> None:
        bot, time = self._bot, frame.time
        if bot.answers_votes and (frame.events or self._votes):
            self._answer_votes(guest, frame, commands)
        if bot.respawns and time >= self._respawn_at:
            self._respawn_at = time + RESPAWN_S
            action = frame.steering.respawn if frame.playing else None
            if action and action in frame.actions and _is_dead(guest, frame):
                guest.press(action)
                guest.release(action)
        if bot.stays_awake and time >= self._wake_at:
            self._wake_at = time + WAKE_S
            guest.keep_alive()

    def _answer_votes(self, guest: Guest, frame: Frame, commands: Sequence[Command]) -> None:
        for event in frame.events:
            if isinstance(event, VoteOffered) and event.from_host and event.name != TEAM_VOTE:
                self._votes[event.name] = frame.time + VOTE_PATIENCE_S, event
        for command in commands:
            if command[0] == "vote":
                self._votes.pop(command[1], None)
        for name, (due, vote) in list(self._votes.items()):
            if frame.time >= due:
                del self._votes[name]
                if vote.options and guest.offered(name):  # not if the bot has rejoined since
                    refusals = [option for option in vote.options if option.lower() == "no"]
                    guest.vote(name, (refusals or vote.options)[0])


def _is_dead(guest: Guest, frame: Frame) -> bool:
    """From the header where the profile allows, which spares building the actors."""
    slot, player = frame.world.profile.state.alive, guest.frame and guest.frame.player
    return not player.state[slot] if player and slot is not None else frame.me is None
