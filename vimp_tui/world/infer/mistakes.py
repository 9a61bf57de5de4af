"""Where a user's profile does not fit the game that it is used for."""

from collections.abc import Iterator

import msgspec

from vimp_tui.errors import unknown
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.schema import Block
from vimp_tui.text import plain
from vimp_tui.world.profile import COLUMN_NAMES, Derived, Profile, Style, shipped_profiles


def mistakes(profile: Profile, config: Config) -> list[str]:
    """One line for each. Ours have none: they name what only some versions of a game have."""
    found = [plain(f"profile: {line}", 400) for line in _mistakes(profile, config)]
    return [] if found and profile in shipped_profiles() else found


def _mistakes(profile: Profile, config: Config) -> Iterator[str]:
    actions = config.actions[True]
    for move, action in profile.steering.moves.items() if profile.steering else ():
        if action not in actions:
            yield f"at `steering.{move}`: {unknown('action', action, actions)}"
    for action in profile.hooks.keys if profile.hooks else ():
        if action not in actions:
            yield f"at `hooks.keys`: {unknown('action', action, actions)}"
    for key, style in profile.entities.items():
        if key not in config.snapshot:
            yield f"at `entities`: {unknown('snapshot key', key, config.snapshot)}"
        elif style.role != "none":
            yield from _style_mistakes(f"entities.{key}", style, config.snapshot[key])


def _style_mistakes(place: str, style: Style, block: Block) -> Iterator[str]:
    needed = [] if style.points else ["x", "y"]
    needed += ["end_x", "end_y"] if style.shape == "line" else []
    named = [("points", name) for name in style.points]
    for column in msgspec.structs.fields(style):
        source = getattr(style, column.name)
        if column.name in COLUMN_NAMES and (source != column.default or column.name in needed):
            named.append((column.name, source.field if isinstance(source, Derived) else source))
    for name, field in named:
        if isinstance(field, str) and field not in block.columns:
            yield f"at `{place}.{name}`: {unknown('field', field, block.columns)}"
