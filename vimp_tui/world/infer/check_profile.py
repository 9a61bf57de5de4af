"""Finds where a profile does not fit the game that it is used for."""

from collections.abc import Iterator

import msgspec

from vimp_tui.errors import unknown_name
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.schema import Block
from vimp_tui.text import sanitize
from vimp_tui.world.infer.field_meanings import FieldMeanings
from vimp_tui.world.profile import COLUMN_NAMES, Derived, Profile, State, Style, shipped_profiles

# The shipped profiles name these fields, which older versions of their games lack.
_OPTIONAL_FIELDS = ("startLevel", "state")
_PLAIN_STYLE = Style("none")


def profile_errors(profile: Profile, config: Config) -> list[str]:
    """One line for each error in a user's profile, or one for all those of a shipped one."""
    if profile not in shipped_profiles():
        return [sanitize(f"profile: {line}", 400) for line in _profile_errors(profile, config)]
    fitting = fitting_part(profile, config)
    parts = [f"entities.{key}" for key in profile.entities if key not in fitting.entities]
    parts += [
        name
        for name in ("arena", "state", "hooks")
        if getattr(profile, name) != getattr(fitting, name)
    ]
    if not parts:
        return []
    return [
        "the shipped profile does not fit this version of the game; "
        f"these parts are inferred instead: {', '.join(parts)}"
    ]


def fitting_part(profile: Profile, config: Config) -> Profile:
    """A shipped profile without the tables that this version of its game has outgrown.

    A user's profile stays whole: its author is told of each error, and can correct it.
    """
    if profile not in shipped_profiles():
        return profile
    entities = {
        key: style
        for key, style in profile.entities.items()
        if key in config.snapshot and _fits(style, config.snapshot[key])
    }
    fitting = msgspec.structs.replace(profile, entities=entities)
    if profile.hooks and any(action not in config.actions[True] for action in profile.hooks.keys):
        fitting = msgspec.structs.replace(fitting, hooks=None)
    if all(style.role != "actor" for style in entities.values()):
        # These two cannot be checked, and hold only for the actors that they were written for.
        fitting = msgspec.structs.replace(fitting, state=State(), arena=None)
    return fitting


def _fits(style: Style, block: Block) -> bool:
    if style.points and len(FieldMeanings(block).chain) > len(style.points):
        return False
    return all(field in block.columns or field in _OPTIONAL_FIELDS for _, field in _fields(style))


def _profile_errors(profile: Profile, config: Config) -> Iterator[str]:
    actions = config.actions[True]
    for move, action in profile.steering.moves.items() if profile.steering else ():
        if action not in actions:
            yield f"at `steering.{move}`: {unknown_name('action', action, actions)}"
    for action in profile.hooks.keys if profile.hooks else ():
        if action not in actions:
            yield f"at `hooks.keys`: {unknown_name('action', action, actions)}"
    cells = [field.name for field in config.modules.panel.fields]
    for name in profile.panel:
        if name not in cells:
            yield f"at `panel`: {unknown_name('cell', name, cells)}"
    for key, style in profile.entities.items():
        if key not in config.snapshot:
            yield f"at `entities`: {unknown_name('snapshot key', key, config.snapshot)}"
            continue
        columns = config.snapshot[key].columns
        for name, field in _fields(style):
            if field not in columns:
                yield f"at `entities.{key}.{name}`: {unknown_name('field', field, columns)}"


def _fields(style: Style) -> list[tuple[str, str]]:
    """The snapshot fields that a style cannot do without, each after the setting that names it."""
    if style.role == "none":
        return []
    needed = [] if style.points else ["x", "y"]
    needed += ["end_x", "end_y"] if style.shape == "line" else []
    named = [("points", name) for name in style.points]
    for name in COLUMN_NAMES:
        source = getattr(style, name)
        if source != getattr(_PLAIN_STYLE, name) or name in needed:
            named.append((name, source.field if isinstance(source, Derived) else source))
    return [(name, field) for name, field in named if isinstance(field, str)]
