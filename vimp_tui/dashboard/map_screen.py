"""The dashboard's second screen: the match as one bot sees it."""

from typing import ClassVar
from weakref import WeakValueDictionary

from textual.binding import Binding, BindingType

from vimp_tui.guest import Guest
from vimp_tui.swarm.live_status import RunStatus
from vimp_tui.tui.match import MatchLog, MatchScreen
from vimp_tui.tui.match.hud import Hint
from vimp_tui.tui.render.options import RenderOptions

# A guest keeps its listeners, so each gets only one log, however often it is watched.
_logs: WeakValueDictionary[int, MatchLog] = WeakValueDictionary()


class BotMapScreen(MatchScreen):
    """The match screen of the bot with this `index`, whose `guest` is in this process."""

    MAX_RATE = 10  # each picture takes its time from the bots
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "back"),
        Binding("left,up,p", "step(-1)", show=False),
        Binding("right,down,n", "step(1)", show=False),
        Binding("m", "whole_map", show=False),
    ]

    def __init__(self, run: RunStatus, index: int, guest: Guest, options: RenderOptions) -> None:
        super().__init__(guest, options, _log_of(guest))
        self._run = run
        self._index = index
        self.extra_help = [
            ("n p, arrows", "next, previous bot"),
            ("m", "the whole map, or follow"),
            ("esc", "back to the dashboard"),
            ("q", "stop the run"),
        ]

    def action_step(self, step: int) -> None:
        """Passes over the bots that cannot be watched."""
        indexes = [bot.index for bot in self._run.result().roster][::step]
        after = indexes.index(self._index) + 1
        in_turn = indexes[after:] + indexes[:after]
        self._index = next((each for each in in_turn if self._run.guest(each)), self._index)
        self.before_frame()

    def action_whole_map(self) -> None:
        self._composer.toggle_whole_map()

    def before_frame(self) -> None:
        """A bot that leaves and comes back has a new guest."""
        if (guest := self._run.guest(self._index)) and guest is not self.guest:
            self.follow(guest, _log_of(guest))

    def status(self) -> str:
        return "This bot has left the room" if self.guest.closed else super().status()

    def hints(self, now: float) -> list[Hint]:
        view = Hint("m", "follow" if self._composer.shows_whole_map else "whole map")
        ours = [Hint("esc", "back"), Hint("n", "next bot"), view, Hint("q", "stop the run")]
        return [*ours, *super().hints(now)]


def _log_of(guest: Guest) -> MatchLog:
    match_log = _logs.get(id(guest)) or MatchLog(guest)
    _logs[id(guest)] = match_log
    return match_log
