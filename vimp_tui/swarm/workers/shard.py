"""The interface of a shard, which runs the bots of some rooms, and the values that it exchanges.

They are all msgspec values, so that a shard can run in another process.
"""

from collections.abc import Container
from typing import Literal, Protocol

from msgspec import Struct, field
from msgspec.structs import replace

from vimp_tui.checks import CheckResult
from vimp_tui.errors import VimpError
from vimp_tui.swarm.events import ShardEvent
from vimp_tui.swarm.gameplay.periods import GameplayReport
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.room_and_bot_specs import BotKind, BotSpec, RecordingSpec, RoomSpec
from vimp_tui.swarm.result import BotResult
from vimp_tui.world.profile import Profile

MarkKind = Literal["check", "threshold", "withdrawal", "verdict"]


class ShardSpec(Struct, frozen=True):
    """All that a shard needs to run its bots. A room's bots are always in one shard."""

    plan: Plan
    began: float  # the Unix time from which every `at` counts
    rooms: list[RoomSpec]
    kinds: list[BotKind]
    bots: list[BotSpec]
    profile: Profile | None
    recording: RecordingSpec | None

    def for_rooms(self, names: Container[str]) -> "ShardSpec":
        rooms = [room for room in self.rooms if room.name in names]
        return replace(self, rooms=rooms, bots=[bot for bot in self.bots if bot.room in names])


class RoomReport(Struct):
    """What was measured in one room since the last report."""

    name: str
    measured: MetricSet
    delayed: dict[str, float]
    gameplay: GameplayReport = field(default_factory=GameplayReport)


class ShardReport(Struct):
    """What happened since a shard's last report. `roster`, `checks` and `captures` are totals.

    `own` has the shard's `own_lag_ms`, and `lag` is how much of that may still show in the rooms.
    """

    rooms: list[RoomReport]
    own: MetricSet
    lag: float
    cpu: float
    memory: float
    events: list[ShardEvent]
    roster: list[BotResult]
    checks: list[CheckResult]
    captures: list[str]


class ShardLost(VimpError):
    """The error of a call to a shard whose process is gone. The run goes on without it."""

    cause = "shard_lost"


class Shard(Protocol):
    """The runner of the bots of some rooms, in this process or another.

    Calls may overlap and be cancelled. `close` always comes last, even if `open` failed.
    """

    spec: ShardSpec

    async def open(self) -> None:
        """Makes the bots and fetches the games. Raises `UsageError` or `JoinError`."""

    async def start(self, bots: list[int]) -> None:
        """Returns once each has entered or failed. Raises `UsageError` for a bad team or name."""

    async def stop(self, bots: list[int], abrupt: bool) -> None:
        """Returns once they have left. They can be started again."""

    async def stop_to_rejoin(self, bot: int, abrupt: bool) -> bool:
        """Like `stop`, but the bot stays, and this is False, if pacing would then keep it out."""

    async def collect(self) -> ShardReport: ...

    async def mark(self, kind: MarkKind, rooms: list[str], name: str, message: str) -> None:
        """Passes a failure on to the recorders of those of the `rooms` that are here."""

    async def leave(self, probe: bool) -> ShardReport:
        """Lets all bots leave politely, and gives the last measurements. Recorders stay open.

        With `probe`, a local game then plays the extra match that looks for leaks.
        """

    async def close(self) -> ShardReport:
        """Does a `leave` with no probe, unless one was done, and finishes the captures."""
