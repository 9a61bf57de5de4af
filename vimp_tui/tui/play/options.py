"""The options of `vimp-tui play` that say where to play, and as whom."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from vimp_tui.tui.input.keyset import Keyset

if TYPE_CHECKING:
    from vimp_tui.world.profile import Profile


@dataclass(frozen=True)
class PlayOptions:
    """What the command line has settled. The player is asked for the rest."""

    target: str | None = field(repr=False)  # it may hold a password
    name: str | None
    team: str | None
    room: str | None
    keyset: Keyset
    profile: "Profile | None" = None
    record: Path | None = None
