"""The rooms and bots of one run, as they follow from its plan and what the servers list."""

from typing import Any

from msgspec import Struct

from vimp_tui.lobby.client import Room
from vimp_tui.local.settings import RoomSettings


class RoomSpec(Struct, frozen=True):
    """A room in which bots are to play.

    Reports show `origin`, since a pasted `target` may hold a token or a password. A local match
    has `settings`, and its `target` is the game's folder, or is empty for the practice game.
    """

    name: str
    target: str
    origin: str
    room: Room
    dedicated: bool
    settings: RoomSettings | None = None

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
    """Where captures go, and whether only those of failures are kept.

    `temporary` ones are only for a report's clips, so the user is not told of their problems.
    """

    folder: str
    failures_only: bool
    temporary: bool = False
