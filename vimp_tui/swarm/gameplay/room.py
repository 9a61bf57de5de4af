"""`RoomGameplay`, through which a shard measures the gameplay of one room."""

from collections.abc import Sequence
from pathlib import PurePath

from vimp_tui.guest import Guest
from vimp_tui.swarm.gameplay.lives import LifeTracker
from vimp_tui.swarm.gameplay.maps import MAX_NAME, MapNames
from vimp_tui.swarm.gameplay.period_writer import PeriodWriter
from vimp_tui.swarm.gameplay.periods import GameplayReport
from vimp_tui.swarm.gameplay.rounds import RoundCounter
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.swarm.plan.room_and_bot_specs import BotKind, BotSpec
from vimp_tui.text import sanitize


class RoomGameplay:
    """The gameplay of one room. It also adds the gameplay metrics to the room's `samples`."""

    def __init__(self, game: str, names: MapNames, samples: RoomSamples) -> None:
        self._names, self._samples = names, samples
        self._writer = PeriodWriter(game)
        self._rounds = RoundCounter(self._writer, samples)

    def watch(self, guest: Guest, kind: str) -> LifeTracker:
        """Call it before the guest connects."""
        lives = LifeTracker(guest, kind, self._names, self._writer, self._samples)
        self._rounds.watch(lives)
        return lives

    def collect(self, now: float, final: bool = False) -> GameplayReport:
        if final:
            self._writer.close_periods()
        return self._writer.take(now)


def kind_label(name: str, bot: BotSpec, kinds: Sequence[BotKind]) -> str:
    """The bot's `name`, with whatever makes it play differently from others of that name."""
    kind = kinds[bot.kind]
    path = PurePath(kind.source)
    namesakes = [other for other in kinds if PurePath(other.source).name == path.name]
    if any(other.source != kind.source for other in namesakes):
        name = f"{path.parent.name}/{name}"
    details = [
        f"{key}={value}"
        for key, value in kind.options.items()
        if any(other.options.get(key) != value for other in namesakes)
    ]
    if bot.impaired:
        details.append("impaired")
    return sanitize(f"{name} ({', '.join(details)})" if details else name, MAX_NAME)
