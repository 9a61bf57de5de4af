"""The rows that a view has been told of, from frames and from the core's hot buffer."""

import contextlib
import math
from array import array
from collections import deque
from collections.abc import Mapping
from typing import Any

import msgspec

from vimp_tui.errors import CoreError, ProtocolError
from vimp_tui.protocol.frames import row_id
from vimp_tui.protocol.schema import Schema
from vimp_tui.world.state import Effect, Row

MAX_ROWS = 20_000
MAX_EFFECTS = 1024
EFFECT_MS = 500

HAS_GAME, HAS_CAMERA, HAS_PREDICTED, HAS_FRAMES = 1, 2, 4, 8

_Keyed = dict[str, list[Any] | None]


class RowStore:
    """The current rows of each snapshot key, and the recent effects such as shots."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.rows: dict[str, dict[str, Row]] = {key: {} for key in schema}
        self.effects: deque[Effect] = deque(maxlen=MAX_EFFECTS)
        self._by_id = {block.id: (key, len(block.fields), block) for key, block in schema.items()}
        self._unconfirmed = False

    def copy(self) -> dict[str, dict[str, Row]]:
        return {key: dict(by_id) for key, by_id in self.rows.items()}

    def clear(self, keys: list[str] | None) -> None:
        for key in self.schema if keys is None else self.schema.keys() & keys:
            self.rows[key].clear()
        self.effects.clear()

    def expire(self, now: float) -> None:
        while self.effects and now - self.effects[0].at > EFFECT_MS:
            self.effects.popleft()

    def first_shot(self, game: Mapping[str, Any], now: float) -> None:
        self.apply(game, now)
        self._unconfirmed = True

    def apply(self, game: Mapping[str, Any], now: float) -> None:
        """Takes rows by key as a frame has them: None removes one."""
        try:
            for key in [key for key in game if key in self.schema]:
                width = len(self.schema[key].fields)
                if self.schema[key].kind == "list16":
                    listed = msgspec.convert(game[key], list[list[Any]])
                    self.effects.extend(Effect(key, _fit(row, width), now) for row in listed)
                else:
                    self._update(self.rows[key], msgspec.convert(game[key], _Keyed), width)
        except (msgspec.ValidationError, OverflowError) as error:
            raise ProtocolError(
                f"the host sent rows that do not fit its schema: {error}"
            ) from error

    def apply_hot(self, hot: Row) -> None:
        """Takes the hot buffer: two counted groups of records, then predicted ones to the end."""
        if self._unconfirmed and int(hot[0]) & HAS_GAME:
            # Old snakes lists crashed snakes in the first shot, and never removes them.
            self._unconfirmed = False
            self.clear([k for k, b in self.schema.items() if (b.class_, b.kind) == _HOT_ACTORS])
        at = 3
        try:
            for _ in range(2):
                count, at = int(hot[at]), at + 1
                for _ in range(count):
                    at = self._record(hot, at)
            while at < len(hot):
                at = self._record(hot, at)
        except (LookupError, ValueError, OverflowError) as error:
            raise CoreError("the core's hot buffer does not match the schema", "hot") from error

    def _record(self, hot: Row, at: int) -> int:
        key, width, block = self._by_id[int(hot[at])]
        end = at + 2 + width
        if end > len(hot) or not 0 <= hot[at + 1] < 256:
            raise IndexError(end)
        self.rows[key][row_id(block, int(hot[at + 1]))] = hot[at + 2 : end]
        return end

    @staticmethod
    def _update(rows: dict[str, Row], changes: _Keyed, width: int) -> None:
        for id, row in changes.items():
            if row is None:
                rows.pop(id, None)
            else:
                rows[id] = _fit(row, width)
        if len(rows) > MAX_ROWS:
            raise ProtocolError(f"the host sent more than {MAX_ROWS} entities of one kind")


_HOT_ACTORS = "hot", "indexed8"


def _fit(row: list[Any], width: int) -> Row:
    """Outside binary frames a row may be short, long, or hold flags and text."""
    if len(row) == width:
        with contextlib.suppress(TypeError):
            return array("d", row)
    numbers = [value if isinstance(value, int | float) else math.nan for value in row[:width]]
    return array("d", numbers + [0] * (width - len(numbers)))
