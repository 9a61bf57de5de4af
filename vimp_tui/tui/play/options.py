"""The options of `vimp-tui play` that say where to play, and as whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vimp_tui.world.profile import Profile

DEFAULT_NAME = "Player"


@dataclass(frozen=True)
class LocalOptions:
    """A match that we host: its game (None for practice), its room's settings, and its bots."""

    game: Path | None
    map: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    seed: int | None = None
    bots: Sequence[str] = ()  # the name or file of each


@dataclass(frozen=True)
class PlayOptions:
    """What the command line has settled. The player is asked for the rest."""

    name: str | None = None
    team: str | None = None
    room: str | None = None
    profile: "Profile | None" = None
    record: Path | None = None

    @property
    def name_or_default(self) -> str:
        return DEFAULT_NAME if self.name is None else self.name
