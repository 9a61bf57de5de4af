"""The world at one moment, as a value. Its parts are built when they are first read."""

from array import array
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vimp_tui.errors import unknown_name
from vimp_tui.protocol.schema import Block, Schema
from vimp_tui.world.entities import COLUMNS, Entities, Floats, Label
from vimp_tui.world.profile import Derived, Profile, Role, Style
from vimp_tui.world.terrain import Terrain

Row: TypeAlias = "array[float]"  # of doubles, so that rows become a table with no number boxed

# Anything larger is not a place in any map, and would overflow the arithmetic downstream.
MAX_VALUE = 1e12

_GROUPS = ("actors", "pickups", "bodies", "hazards", "shots", "blasts")
_ABSENT = {"alive": 1.0, "value": 1.0, "owner": -1.0}
_XY = slice(COLUMNS["x"], COLUMNS["y"] + 1)
_ANGLE, _GUN, _ALIVE, _AGE = (COLUMNS[name] for name in ("angle", "gun", "alive", "age"))
_LENGTH, _WIDTH, _RADIUS = (COLUMNS[name] for name in ("length", "width", "radius"))


class Effect(NamedTuple):
    """A row of a `list16` key, such as a shot, and when it was first shown."""

    key: str
    row: Row
    at: float


class Table(NamedTuple):
    """The rows of one snapshot key, with the game's own field names."""

    ids: list[str]
    rows: Floats
    block: Block

    def column(self, field: str) -> Floats:
        if field not in self.block.columns:
            raise KeyError(unknown_name("column", field, self.block.columns))
        return self.rows[:, self.block.columns[field]]

    def __repr__(self) -> str:
        return f"<Table of {len(self.ids)} rows: {', '.join(self.block.columns)}>"


class World:
    """Everything in the match at one moment: entities by their role, the camera and the map."""

    def __init__(
        self,
        time: float,
        schema: Schema,
        profile: Profile,
        terrain: Terrain | None = None,
        camera: tuple[float, float] = (0, 0),
        rows: Mapping[str, Mapping[str, Row]] | None = None,
        effects: Sequence[Effect] = (),
    ) -> None:
        self.time = time
        self.schema = schema
        self.profile = profile
        self.terrain = terrain
        self.camera = camera
        self._rows = rows or {}
        self._effects = effects

    def __repr__(self) -> str:
        counts = (f"{name}={len(getattr(self, name))}" for name in _GROUPS)
        return f"<World {' '.join(counts)}>"

    def table(self, key: str, since: float = -np.inf) -> Table:
        """Rows in id order, or for a `list16` key the recent ones after `since`, oldest first."""
        if key not in self.schema:
            raise KeyError(unknown_name("snapshot key", key, self.schema))
        block = self.schema[key]
        if block.kind == "list16":
            rows = [each.row for each in self._effects if each.key == key and each.at > since]
            ids = list(map(str, range(len(rows))))
        else:
            by_id = self._rows.get(key, {})
            ids = sorted(sorted(by_id), key=len)
            rows = [by_id[id] for id in ids]
        numbers = np.frombuffer(bytearray().join(rows))
        return Table(ids, numbers.reshape(len(rows), len(block.fields)), block)

    @cached_property
    def actors(self) -> Entities:
        return self._with_role("actor")

    @cached_property
    def bodies(self) -> Entities:
        return self._with_role("body")

    @cached_property
    def pickups(self) -> Entities:
        return self._with_role("pickup")

    @cached_property
    def hazards(self) -> Entities:
        return self._with_role("hazard")

    @cached_property
    def shots(self) -> Entities:
        return self._with_role("shot")

    @cached_property
    def blasts(self) -> Entities:
        return self._with_role("blast")

    def _with_role(self, role: Role) -> Entities:
        labels: list[Label] = []
        parts = []
        for key, style in self.profile.entities.items():
            if style.role != role or not self._has_rows(key):
                continue
            table = self.table(key)
            table.rows[~(np.abs(table.rows) <= MAX_VALUE)] = 0  # NaN too; the checks report it
            points = _points(table, style)
            parts.append(self._columns(key, table, style, points))
            chains = [None] * len(table.ids) if points is None else points
            labels += [(key, id, chain) for id, chain in zip(table.ids, chains, strict=True)]
        return Entities(labels, np.concatenate(parts)) if parts else Entities()

    def _has_rows(self, key: str) -> bool:
        if key in self.schema and self.schema[key].kind == "list16":
            return any(each.key == key for each in self._effects)
        return key in self.schema and bool(self._rows.get(key))

    def _columns(self, key: str, table: Table, style: Style, points: Floats | None) -> Floats:
        plan = _plan(style, table.block)
        data = table.rows[:, plan.fields]
        for index, values in plan.tables:
            data[:, index] = values.take(data[:, index].astype(int), mode="clip")
        data *= plan.times
        data += plan.plus
        data[:, _ALIVE] = data[:, _ALIVE] > 0
        data[:, _GUN] += data[:, _ANGLE]
        if points is not None:
            data[:, _XY] = points[:, 0]
        if table.block.kind == "list16":
            data[:, _AGE] = [self.time - each.at for each in self._effects if each.key == key]
        if self.terrain and key == self.terrain.data.set_id:
            _place_bodies(data, [self.terrain.body_sizes.get(id, (0, 0)) for id in table.ids])
            if radii := self.terrain.blast_radii:
                data[:, COLUMNS["blast_radius"]] = [radii.get(id, 0) for id in table.ids]
        if style.shape == "box":
            data[:, _RADIUS] = np.hypot(data[:, _LENGTH], data[:, _WIDTH]) / 2
        else:
            data[:, _LENGTH] = data[:, _WIDTH] = 2 * data[:, _RADIUS]
        return data


class _ColumnPlan(NamedTuple):
    """How a table's fields become all the columns of `Entities` at once.

    They are `rows[:, fields]`, looked up in `tables`, `* times + plus`.
    """

    fields: NDArray[np.intp]
    tables: list[tuple[int, Floats]]
    times: Floats
    plus: Floats


# By identity, since a style holds lists and cannot be hashed. An entry holds its style and its
# block, so that no other object can get their ids.
_plans: dict[tuple[int, int], tuple[_ColumnPlan, Style, Block]] = {}
_MAX_PLANS = 1024


def _plan(style: Style, block: Block) -> _ColumnPlan:
    key = id(style), id(block)
    if key not in _plans:
        if len(_plans) >= _MAX_PLANS:
            _plans.clear()
        _plans[key] = _make_plan(style, block), style, block
    return _plans[key][0]


def _make_plan(style: Style, block: Block) -> _ColumnPlan:
    count = len(COLUMNS)
    plan = _ColumnPlan(np.zeros(count, np.intp), [], np.zeros(count), np.zeros(count))
    for name, index in COLUMNS.items():
        source = getattr(style, name, None)
        source = Derived(source) if isinstance(source, str) else source
        if isinstance(source, Derived) and source.field in block.columns:
            plan.fields[index], plan.times[index] = block.columns[source.field], source.times
            if source.table:
                plan.tables.append((index, np.array(source.table, float)))
        elif isinstance(source, int | float):
            plan.plus[index] = source
        else:
            plan.plus[index] = _ABSENT.get(name, 0)
    return plan


def _points(table: Table, style: Style) -> Floats | None:
    columns = [table.block.columns[name] for name in style.points if name in table.block.columns]
    if not columns or len(columns) % 2:
        return None
    points = table.rows[:, columns].reshape(len(table.ids), -1, 2)
    points.flags.writeable = False
    return points


def _place_bodies(data: Floats, sizes: list[tuple[float, float]]) -> None:
    """A map body's size is in the map, and its row holds the corner that it turns about."""
    length, width = data[:, _LENGTH], data[:, _WIDTH] = np.array(sizes, float).T
    cos, sin = np.cos(data[:, _ANGLE]), np.sin(data[:, _ANGLE])
    data[:, _XY] += np.stack((length * cos - width * sin, length * sin + width * cos), 1) / 2
