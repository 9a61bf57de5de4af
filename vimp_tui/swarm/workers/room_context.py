"""`RoomContext`, which holds what the bots of one room share."""

import logging
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vimp_tui.bot import BotFactory
from vimp_tui.capture import BaseRecorder, FlightRecorder, Recorder
from vimp_tui.checks import DRIFT_THRESHOLDS, Checks, GuestChecks
from vimp_tui.guest import Connection, Guest, Joiner
from vimp_tui.local.server import LocalServer
from vimp_tui.protocol.events import Warned
from vimp_tui.swarm.events import Notice, ShardEvent
from vimp_tui.swarm.gameplay.maps import MapNames
from vimp_tui.swarm.gameplay.room import RoomGameplay, kind_label
from vimp_tui.swarm.impairment import ImpairedLink
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.swarm.plan.room_and_bot_specs import BotSpec, RoomSpec
from vimp_tui.swarm.workers.join_pacing import ConnectRateLimiter, JoinBarrier
from vimp_tui.swarm.workers.local_room import LocalRoom
from vimp_tui.swarm.workers.shard import MarkKind, RoomReport, ShardSpec
from vimp_tui.util.monotonic_time import now_ms, steady_time
from vimp_tui.world.events_to_world import View, Viewpoint
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

MAX_WARNINGS = 20
# Present from the start, so that "none" is a value and not a lack of samples.
_ZEROS = dict.fromkeys(
    (
        "joins",
        "join_failures",
        "drops",
        "interruptions",
        "bot_errors",
        "inputs",
        "rounds",
        "kills",
        "deaths",
    ),
    0,
)

log = logging.getLogger(__name__)


class RoomContext:
    """The shared state of one room's bots: game, view, checks, samples, recorder and pacing."""

    def __init__(
        self,
        shard: ShardSpec,
        spec: RoomSpec,
        joiner: Joiner,
        game: Game,
        map_names: MapNames,
        checks: Checks,
        emit: Callable[[ShardEvent], None],
    ) -> None:
        self.plan = plan = shard.plan
        self.name, self.room, self.joiner, self.game = spec.name, spec.room, joiner, game
        self.emit = emit
        self.checks = checks.room(spec.name, plan.room_size or spec.room.size)
        self.samples = RoomSamples()
        self.gameplay = RoomGameplay(game.id, map_names, self.samples)
        self.join_barrier = JoinBarrier()
        self.recorder: BaseRecorder | None = None
        self.was_entered = False
        self.rate_limiter: ConnectRateLimiter | None = None
        self.local: LocalRoom | None = None
        if isinstance(joiner.server, LocalServer):
            self.local = LocalRoom(shard, joiner.server, spec.name, self.checks, self.samples)
        elif spec.dedicated and plan.connections_per_minute:
            self.rate_limiter = ConnectRateLimiter(
                plan.sources or [None], plan.connections_per_minute, self._waiting
            )
        self._shard = shard
        self._drift_checkers = _first_of_each_kind(shard, spec) if checks.wants_core else set()
        self._shared: SharedView | None = None
        self._warnings: set[str] = set()
        self._explained: set[str] = set()

    @property
    def at(self) -> float:
        """The seconds since the run began."""
        return round(steady_time() - self._shard.began, 3)

    async def start_recorder(self) -> None:
        if recording := self._shard.recording:
            kind: type[BaseRecorder] = FlightRecorder if recording.failures_only else Recorder
            self.recorder = await kind.of(
                self.joiner.server,
                self.room,
                self.game,
                Path(recording.folder),
                seed=self.plan.seed,
                on_error=log.info if recording.temporary else self._notify,
            )
            self.recorder.start()

    def save_scenario(self) -> Path | None:
        """Only a local match has its scenario written here. Others are exported from captures."""
        return self.local.save_scenario(self.recorder, self._notify) if self.local else None

    def _notify(self, message: str) -> None:
        self.emit(Notice(self.at, message))

    def mark(self, kind: MarkKind, name: str, message: str) -> None:
        if not (recorder := self.recorder):
            return
        if kind == "threshold":
            recorder.mark_provisional(name, message)
        elif kind == "withdrawal":
            recorder.withdraw(name)
        elif kind == "check":
            if name not in recorder.marked:
                recorder.mark(name, message)
        elif not recorder.paths:  # a verdict, whose cause no capture shows yet
            recorder.mark(name, message)

    async def wait_for_source(self, bot: BotSpec) -> str | None:
        """Waits until the bot may connect, and gives the local address to connect from."""
        if self.rate_limiter:
            return await self.rate_limiter.turn()
        sources = self.plan.sources
        return sources[bot.index % len(sources)] if sources else None

    async def make_guest(self, bot: BotSpec, clock: Callable[[], float]) -> Guest:
        view = self._view_for(bot)
        return await self.joiner.make_guest(
            self.game, bot.name, token=bot.token, view=view, clock=clock
        )

    def record_guest(self, guest: Guest, bot: BotSpec, factory: BotFactory) -> None:
        """Records the guest if the room is recorded, with what `replay_bot` needs of its bot."""
        if self.recorder:
            about = {"bot": factory.source, "options": dict(factory.options), "index": bot.index}
            self.recorder.watch(guest, seed=self.plan.seed, **about)

    def kind_label(self, name: str, bot: BotSpec) -> str:
        return kind_label(name, bot, self._shard.kinds)

    def watch(self, guest: Guest) -> GuestChecks:
        guest.on(Warned, self._warn)
        return self.checks.watch(guest)

    def connection(
        self, guest: Guest, bot: BotSpec, source: str | None, rng: random.Random
    ) -> Connection:
        """The guest's connection, not yet open. `rng` decides what an impaired link loses."""
        wrap = None
        if bot.impaired and (network := self.plan.bad_network):
            delay, jitter = network.delay_ms / 1000, network.jitter_ms / 1000
            wrap = partial(ImpairedLink, delay=delay, jitter=jitter, loss=network.loss, rng=rng)
        return self.joiner.connection(guest, self.room, source=source, wrap=wrap)

    def _view_for(self, bot: BotSpec) -> Viewpoint:
        if bot.index in self._drift_checkers:
            return View(self.game, DRIFT_THRESHOLDS)
        if bot.impaired or self.plan.cores == "each":
            return View(self.game)
        self._shared = self._shared or SharedView(self.game)
        return self._shared.new_viewpoint()

    def entered(self) -> None:
        self.samples.counters["joins"] += 1
        self.was_entered = True

    def _warn(self, warning: Warned) -> None:
        """Passes a guest's warning on, unless another guest of the room has given it."""
        if warning.text not in self._warnings and len(self._warnings) < MAX_WARNINGS:
            self._warnings.add(warning.text)
            self._notify(warning.text)

    def collect(self, final: bool) -> RoomReport:
        if self.local:
            self.local.collect()
        measured, delayed = self.samples.take()
        measured.counters = _ZEROS | measured.counters
        return RoomReport(self.name, measured, delayed, self.gameplay.collect(now_ms(), final))

    def reserve_join(self) -> bool:
        """Whether a bot that leaves now can come straight back."""
        if self.rate_limiter is None or self.rate_limiter.reserve():
            return True
        self._explain_pacing("churn", "churn is held to that rate")
        return False

    def _waiting(self, seconds: float) -> None:
        self._explain_pacing("joins", f"joins are paced and the next waits {seconds:.0f} s")

    def _explain_pacing(self, subject: str, effect: str) -> None:
        if subject not in self._explained:
            self._explained.add(subject)
            text = (
                f"{self.name} takes {self.plan.connections_per_minute} connections a minute from "
                f"one address, so {effect}; more --source addresses let more in at once"
            )
            self._notify(text)


def _first_of_each_kind(shard: ShardSpec, room: RoomSpec) -> set[int]:
    """The indices of the room's first bot of each kind."""
    firsts: dict[int, int] = {}
    for bot in shard.bots:
        if bot.room == room.name:
            firsts.setdefault(bot.kind, bot.index)
    return set(firsts.values())
