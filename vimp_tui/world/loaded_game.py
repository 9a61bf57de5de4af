"""A game as a guest has it: its manifest, its core and its profile."""

from functools import cached_property
from typing import Any

from vimp_tui.core import CoreModule
from vimp_tui.text import sanitize
from vimp_tui.world.profile import Profile, find_profile


class Game:
    """One game's manifest, the bytes of its game core, and the profile that it is read with."""

    def __init__(
        self, manifest: dict[str, Any], wasm: bytes, profile: Profile | None = None
    ) -> None:
        self.manifest = manifest
        self.wasm = wasm
        self.id = sanitize(manifest.get("id"), 64)
        self.title = sanitize(manifest.get("title") or self.id, 64)
        self.profile = profile or find_profile(self.id)
        # The images of its maps' tiles, by name. Only those who draw or record fetch them.
        self.tile_sheets: dict[str, bytes] = {}

    def __repr__(self) -> str:
        return f"<Game {self.id}, version {sanitize(self.manifest.get('version'), 64)}>"

    @cached_property
    def module(self) -> CoreModule:
        """Compiled at first use, which can take seconds: read it off the event loop first."""
        return CoreModule(self.wasm)
