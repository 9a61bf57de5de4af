"""What happens in a run. Encoded, each is one line of the event stream; `at` is in seconds."""

from typing import Any

from msgspec import Struct

from vimp_tui.checks.results import Finding
from vimp_tui.swarm.result import Slowdown, Verdict


class RunEvent(Struct, frozen=True, tag_field="event"):
    """Something that happened `at` so many seconds into a run."""

    at: float


class Started(RunEvent, frozen=True, tag="started"):
    """The event that the rooms are found, and bots are about to join."""

    rooms: list[str]
    bots: int
    seed: int


class StageBegan(RunEvent, frozen=True, tag="stage"):
    """The event that a stage of the plan has begun. They are numbered from 1."""

    number: int
    text: str


class Notice(RunEvent, frozen=True, tag="notice"):
    """A sentence for the user, such as why joins are waiting."""

    text: str


class BotJoined(RunEvent, frozen=True, tag="joined"):
    """The event that a bot has joined a room, which took it `ms`."""

    room: str
    bot: str
    ms: float


class BotEnded(RunEvent, frozen=True, tag="ended"):
    """The event that a bot is out of its room or, if it had not `entered`, could not join.

    `cause` is `left` for a bot that went by itself.
    """

    room: str
    bot: str
    cause: str
    message: str
    entered: bool


class BotTrouble(RunEvent, frozen=True, tag="bot_trouble"):
    """The event that a bot raised a new exception, or was stopped for its errors or slowness."""

    room: str
    bot: str
    text: str


class BotCustomEvent(RunEvent, frozen=True, tag="custom"):
    """An event that a bot or its triggers emitted. One that has `failed` fails the run."""

    room: str
    bot: str
    name: str
    value: Any
    text: str
    tick: int
    failed: bool = False


class CheckFailed(RunEvent, frozen=True, tag="check_failed"):
    """The event that a check has a new finding."""

    finding: Finding


class ThresholdFailed(RunEvent, frozen=True, tag="threshold_failed"):
    """The event that a threshold over a window, or one that aborts, broke for the first time."""

    name: str
    reason: str


class SlowdownBegan(RunEvent, frozen=True, tag="slow"):
    """The event that the server, a link or we ourselves have become slow."""

    slowdown: Slowdown


class Sampled(RunEvent, frozen=True, tag="sample"):
    """The event, once a second, that gives those of `SERIES` that have a value."""

    values: dict[str, float]


class Finished(RunEvent, frozen=True, tag="finished"):
    """The last event of a run."""

    verdict: Verdict
    reason: str


# The events that a shard sends to the coordinator.
ShardEvent = Notice | BotJoined | BotEnded | BotTrouble | BotCustomEvent | CheckFailed
