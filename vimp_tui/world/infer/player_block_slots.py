"""Finds what the player block's eight numbers mean, by watching them.

A frame has the own actor twice, in that block and in its row, and the row's fields have names.
"""

import contextlib
import math

import msgspec

from vimp_tui.protocol.events import Frame
from vimp_tui.protocol.frames import FrameError, read_body
from vimp_tui.protocol.schema import Schema
from vimp_tui.world.profile import Profile, State, Style

ROUNDING = 0.011  # rows have two decimals
CHANGE = 0.1
SMALL = 0.5  # below this, an angle and its sine are alike
MAX_FRAMES_READ = 200

_NAMES = ("x", "y", "angle", "cos", "sin", "vx", "vy", "gun")


class SlotFinder:
    """A learner of the player block's layout.

    A slot is known once it alone has agreed with a field, at two different values.
    """

    def __init__(self) -> None:
        self._possible = {name: set(range(8)) for name in _NAMES}
        self._first: tuple[float, ...] | None = None
        self._found: dict[str, int] = {}
        self._frames_read = 0

    def see(self, frame: Frame, profile: Profile, schema: Schema) -> Profile:
        """The profile, with whatever this frame has added to its `state`."""
        if frame.player is None or not self._could_settle(frame.player.state):
            return profile
        self._frames_read += 1
        state, values = frame.player.state, _own_values(frame, profile, schema)
        if not values or not math.isfinite(sum(state)):
            return profile
        first = self._first = self._first or state
        for name, slots in list(self._possible.items()):
            slots &= {slot for slot in slots if _agree(name, state[slot], values.get(name))}
            if len(slots) == 1 and _has_changed(state, first, *slots):
                self._found[name] = slots.pop()
            if not slots:
                del self._possible[name]
        return msgspec.structs.replace(profile, state=State(**self._found))

    def _could_settle(self, state: tuple[float, ...]) -> bool:
        """Reading a frame's body is slow, so it is done only when it could settle something."""
        if self._frames_read >= MAX_FRAMES_READ or not self._possible:
            return False
        first = self._first
        open_slots = set().union(*self._possible.values())
        return first is None or any(_has_changed(state, first, slot) for slot in open_slots)


def _has_changed(state: tuple[float, ...], first: tuple[float, ...], slot: int) -> bool:
    return abs(state[slot] - first[slot]) > CHANGE and abs(state[slot]) > SMALL


def _agree(name: str, slot: float, value: float | None) -> bool:
    if value is None:
        return False
    gap = slot - value
    return abs(math.remainder(gap, math.tau) if name in ("angle", "gun") else gap) <= ROUNDING


def _own_values(frame: Frame, profile: Profile, schema: Schema) -> dict[str, float]:
    with contextlib.suppress(FrameError):
        for key, rows in read_body(frame, schema)[0].items():
            style = profile.entities[key]
            if style.role != "actor" or not isinstance(rows, dict):
                continue
            if frame.player and (row := rows.get(str(frame.player.id))):
                return _named(style, dict(zip(schema[key].columns, row, strict=False)))
    return {}


def _named(style: Style, row: dict[str, float]) -> dict[str, float]:
    fields = {name: getattr(style, name, None) for name in _NAMES}
    fields |= dict(zip("xy", style.points, strict=False))
    values = {
        name: row[field]
        for name, field in fields.items()
        if isinstance(field, str) and math.isfinite(row.get(field, math.nan))
    }
    if "angle" in values:
        values |= {"cos": math.cos(values["angle"]), "sin": math.sin(values["angle"])}
    return values
