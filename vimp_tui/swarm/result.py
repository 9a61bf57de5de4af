"""A run's result. Encoded, it is the JSON that `--json` writes: fields may be added, never changed.

Every `at` is seconds since the run began. Text is free of control characters, but not of markup.
"""

from typing import Literal

from msgspec import Struct

from vimp_tui.checks.results import CheckResult
from vimp_tui.swarm.gameplay_result import Gameplay
from vimp_tui.util.check_status import Status

VERSION = 1

Verdict = Literal["running", "passed", "failed", "unreachable", "inconclusive", "interrupted"]
SlowParty = Literal["server", "link", "generator"]  # the generator of the load is this program
BotState = Literal["unused", "waiting", "joining", "playing", "watching", "left", "failed"]
# What gives way first as the load rises.
Limit = Literal[
    "host_step",
    "link",
    "room_size",
    "spawn_points",
    "generator",
    "memory",
    "connections",
    "threshold",
]

EXIT_CODES: dict[Verdict, int] = {
    "passed": 0,
    "failed": 1,
    "unreachable": 3,
    "inconclusive": 4,
    "interrupted": 130,
}


class Bots(Struct):
    """The counts of a run's bots. One that could not join, was kicked or dropped has `failed`."""

    started: int = 0
    joined: int = 0
    failed: int = 0


class Frames(Struct):
    """The counts of all bots' frames over the whole run, warm-up included."""

    received: int = 0
    bytes: int = 0
    lost: int = 0
    late: int = 0


class Distribution(Struct):
    """The statistics of one metric's samples."""

    count: int
    min: float
    mean: float
    p50: float
    p90: float
    p95: float
    p99: float
    max: float


class ThresholdResult(Struct):
    """The outcome of one threshold, whose `name` is its expression.

    One that only our own lag broke is `skip` and `inconclusive`.
    """

    name: str
    status: Status
    value: float | None = None
    reason: str = ""
    default: bool = False
    inconclusive: bool = False


class Slowdown(Struct):
    """A period in which one party was slow. `text` is a whole sentence."""

    who: SlowParty
    room: str | None
    at: float
    seconds: float
    worst_ms: float
    text: str


class RoomResult(Struct):
    """One room's part of the result. Its `name` is its id, or a dedicated server's address."""

    name: str
    target: str
    game: str
    bots: int
    frames: int
    metrics: dict[str, Distribution]


class BotResult(Struct):
    """One bot's row in the result.

    `health` is `ok`, or why the bot was stopped. `errors` counts by traceback. A bot `plays` if it
    has asked for a team that gets actors. `team_refusal` says why that team has no place for it.
    """

    index: int
    name: str
    kind: str
    room: str
    state: BotState = "unused"
    team: str | None = None
    plays: bool = False
    team_refusal: str | None = None
    impaired: bool = False
    joins: int = 0
    failures: int = 0
    frames: int = 0
    ending: str | None = None
    health: str = "ok"
    ticks: int = 0
    dropped_commands: int = 0
    errors: dict[str, int] = {}
    command_hash: str | None = None

    @property
    def is_in_room(self) -> bool:
        return self.state in ("playing", "watching")


class StageResult(Struct, kw_only=True):
    """One stage's part of the result, which began `at` and was measured for so many `seconds`.

    `bots` were asked for. `in_room` and `with_actor` are the means of those that were so.
    In a capacity search, `refusal` says why the host turned bots away.
    """

    number: int
    bots: int
    at: float
    seconds: float
    in_room: float | None = None
    with_actor: float | None = None
    refusal: str | None = None
    thresholds: list[ThresholdResult] = []
    metrics: dict[str, Distribution] = {}
    counters: dict[str, int] = {}

    @property
    def broken_thresholds(self) -> list[ThresholdResult]:
        return [each for each in self.thresholds if each.status == "fail" or each.inconclusive]


class Capacity(Struct):
    """What a capacity search found. `breaks_at` and `limit` are None if nothing gave way."""

    holds: int
    breaks_at: int | None
    limit: Limit | None
    confirmed: bool
    text: str


class MemoryTrend(Struct):
    """A server's memory after the warm-up, in MiB. `per_minute` is the slope of a fitted line."""

    kind: Literal["heap", "resident"]
    first: float
    last: float
    peak: float
    per_minute: float


class Timeline(Struct):
    """The run over time: columns of one length, named as in `SERIES`.

    In a long run, each point stands for several seconds.
    """

    at: list[float] = []
    series: dict[str, list[float | None]] = {}


class Result(Struct, kw_only=True):
    """The result of a run.

    `metrics` and `counters` are named as in `METRICS`, and leave out the warm-up. `endings` counts
    kicks, drops and failed joins by cause. `slow` holds the longest slowdowns.
    """

    version: int = VERSION
    passed: bool
    verdict: Verdict
    reason: str
    exit_code: int | None = None
    started: str
    seconds: float = 0
    measured_from: float | None = None
    seed: int = 0
    bots: Bots
    frames: Frames
    thresholds: list[ThresholdResult] = []
    checks: list[CheckResult] = []
    slow: list[Slowdown] = []
    endings: dict[str, int] = {}
    metrics: dict[str, Distribution] = {}
    counters: dict[str, int] = {}
    rooms: list[RoomResult] = []
    roster: list[BotResult] = []
    recordings: list[str] = []
    notes: list[str] = []
    timeline: Timeline
    gameplay: Gameplay | None = None
    stages: list[StageResult] = []
    capacity: Capacity | None = None
    memory: MemoryTrend | None = None
