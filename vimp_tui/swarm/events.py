"""What happens in a run. Encoded, each is one line of the event stream; `at` is in seconds."""

from typing import Any

from msgspec import Struct

from vimp_tui.checks.results import Finding
from vimp_tui.swarm.result import Slowdown, Verdict


class RunEvent(Struct, frozen=True, tag_field="event"):
    at: float


class Started(RunEvent, frozen=True, tag="started"):
    rooms: list[str]
    bots: int
    seed: int


class StageBegan(RunEvent, frozen=True, tag="stage"):
    number: int
    text: str


class Notice(RunEvent, frozen=True, tag="notice"):
    """A sentence for the user, such as why joins are waiting."""

    text: str


class BotJoined(RunEvent, frozen=True, tag="joined"):
    room: str
    bot: str
    ms: float


class BotEnded(RunEvent, frozen=True, tag="ended"):
    """`cause` is `left` for a bot that went by itself. It had not `entered` if its join failed."""

    room: str
    bot: str
    cause: str
    message: str
    entered: bool


class BotTrouble(RunEvent, frozen=True, tag="bot_trouble"):
    """A bot raised a new exception, or its breaker opened."""

    room: str
    bot: str
    text: str


class BotCustomEvent(RunEvent, frozen=True, tag="custom"):
    """Raised by a bot or its triggers. An assertion that has `failed` fails the run."""

    room: str
    bot: str
    name: str
    value: Any
    text: str
    tick: int
    failed: bool = False


class CheckFailed(RunEvent, frozen=True, tag="check_failed"):
    finding: Finding


class ThresholdFailed(RunEvent, frozen=True, tag="threshold_failed"):
    """Comes once, as soon as a threshold over a window, or one that aborts, is broken."""

    name: str
    reason: str


class SlowdownBegan(RunEvent, frozen=True, tag="slow"):
    """Comes when a stretch of slowness begins."""

    slowdown: Slowdown


class Sampled(RunEvent, frozen=True, tag="sample"):
    """Once a second: those of `metrics.SERIES` that have a value."""

    values: dict[str, float]


class Finished(RunEvent, frozen=True, tag="finished"):
    verdict: Verdict
    reason: str


# The events that a shard sends to the coordinator.
ShardEvent = Notice | BotJoined | BotEnded | BotTrouble | BotCustomEvent | CheckFailed
