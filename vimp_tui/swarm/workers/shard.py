"""The interface of a shard, which runs the bots of some rooms, and the values that it exchanges.

They are all msgspec values, so that a shard can run in another process.
"""

from typing import Any, Literal, Protocol

from msgspec import Struct

from vimp_tui.checks import CheckResult
from vimp_tui.errors import VimpError
from vimp_tui.lobby.client import Room
from vimp_tui.swarm.events import ShardEvent
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.result import BotResult
from vimp_tui.world.profile import Profile

MarkKind = Literal["check", "threshold", "withdrawal", "verdict"]


class RoomSpec(Struct, frozen=True):
    """A room in which bots are to play.

    Reports show `origin`, since a pasted `target` may hold a token or a password.
    """

    name: str
    target: str
    origin: str
    room: Room
    dedicated: bool

    def __repr__(self) -> str:
        return f"<RoomSpec {self.name} at {self.origin}>"


class BotKind(Struct, frozen=True):
    """One entry of the plan's mix of bots, as `load_bot` takes it."""

    source: str
    options: dict[str, Any]
    team: str | None


class BotSpec(Struct, frozen=True):
    """One bot that a shard is to run."""

    index: int  # in the whole run
    name: str
    kind: int  # an index into `ShardSpec.kinds`
    room: str
    turn: int  # teams are dealt out by this number
    impaired: bool
    token: str | None

    def __repr__(self) -> str:
        return f"<BotSpec {self.name} in {self.room}>"  # without the token


class RecordingSpec(Struct, frozen=True):
    """Where captures go, and whether only those of failures are kept."""

    folder: str
    failures_only: bool


class ShardSpec(Struct, frozen=True):
    """All that a shard needs to run its bots. A room's bots are always in one shard."""

    plan: Plan
    began: float  # the Unix time from which every `at` counts
    rooms: list[RoomSpec]
    kinds: list[BotKind]
    bots: list[BotSpec]
    profile: Profile | None
    recording: RecordingSpec | None


class RoomReport(Struct):
    """What was measured in one room since the last report."""

    name: str
    measured: MetricSet
    delayed: dict[str, float]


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

    async def leave(self) -> ShardReport:
        """Lets all bots leave politely, and gives the last measurements. Recorders stay open."""

    async def close(self) -> ShardReport:
        """Does what `leave` does, unless that was called, and finishes the captures."""
