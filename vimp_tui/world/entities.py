"""Entities as numpy columns, with the same names in every game."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from vimp_tui.errors import unknown_name

Floats = NDArray[np.float64]


class Entity(NamedTuple):
    """One thing in the world. `x` and `y` are its center, a chain's head or a line's start."""

    key: str
    id: str
    points: Floats | None  # a chain's body, head first, as rows of x and y
    x: float
    y: float
    end_x: float
    end_y: float
    angle: float
    gun: float  # where it shoots, in world terms like `angle`
    vx: float
    vy: float
    length: float
    width: float
    radius: float
    team: float  # 0 where the game has none
    color: float
    alive: float  # 1 or 0
    level: float
    value: float
    owner: float  # an actor's id, or -1
    age: float  # of a shot or blast, in ms
    blast_radius: float  # of a body that can explode, else 0

    def distance_to(self, x: float, y: float) -> float:
        return math.hypot(x - self.x, y - self.y)

    def __repr__(self) -> str:
        details = [f"at ({self.x:.1f}, {self.y:.1f})"]
        details += [
            f"{name} {getattr(self, name):g}" for name in ("team", "level") if getattr(self, name)
        ]
        if not self.alive:
            details.append("dead")
        return f"<Entity {self.key} {self.id!r} {', '.join(details)}>"


COLUMNS = {name: index for index, name in enumerate(Entity._fields[3:])}

MAX_SHOWN = 8
_INTEGERS = int, np.integer
_NO_DATA = np.empty((0, len(COLUMNS)))

Label = tuple[str, str, Floats | None]


class _Column:
    """A descriptor that gives one column of `Entities.data`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._index = COLUMNS[name]

    def __get__(self, entities: "Entities", owner: type) -> Floats:
        return entities.data[:, self._index]


class Entities:
    """A read-only set of entities, in id order. Each column, such as `x`, is a numpy array.

    Index it with a number, a mask or an array of indexes.
    """

    x, y, end_x, end_y = _Column(), _Column(), _Column(), _Column()
    angle, gun, vx, vy = _Column(), _Column(), _Column(), _Column()
    length, width, radius = _Column(), _Column(), _Column()
    team, color, alive, level = _Column(), _Column(), _Column(), _Column()
    value, owner, age, blast_radius = _Column(), _Column(), _Column(), _Column()

    def __init__(
        self,
        labels: Sequence[Label] = (),
        data: Floats | None = None,
        origin: tuple[float, float] = (0, 0),
    ) -> None:
        self._labels = labels
        self._origin = origin
        self.data = _NO_DATA if data is None else data
        self.data.setflags(write=False)  # the bots of one room share it

    @cached_property
    def _entities(self) -> list[Entity]:
        rows = zip(self._labels, self.data.tolist(), strict=True)
        return [Entity._make((*label, *row)) for label, row in rows]

    @property
    def ids(self) -> list[str]:
        return [label[1] for label in self._labels]

    def __repr__(self) -> str:
        shown = [f"{key} {id!r}" for key, id, _ in self._labels[:MAX_SHOWN]]
        if len(self) > MAX_SHOWN:
            shown.append(f"and {len(self) - MAX_SHOWN} more")
        return f"<Entities: {', '.join(shown) or 'none'}>"

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(unknown_name("column", name, COLUMNS))

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._entities)

    @overload
    def __getitem__(self, which: int) -> Entity: ...
    @overload
    def __getitem__(self, which: NDArray[Any] | slice) -> "Entities": ...
    def __getitem__(self, which: int | NDArray[Any] | slice) -> "Entity | Entities":
        if isinstance(which, str):
            raise TypeError(f"use `get({which!r})` for an id, and an attribute for a column")
        if isinstance(which, _INTEGERS):
            return Entity._make((*self._labels[which], *self.data[which].tolist()))
        chosen = np.arange(len(self))[which]
        return Entities([self._labels[i] for i in chosen.tolist()], self.data[chosen], self._origin)

    def get(self, id: str | None) -> Entity | None:
        for index, label in enumerate(self._labels):
            if label[1] == id:
                return self[index]
        return None

    def where(self, keep: Callable[[Entity], object]) -> "Entities":
        """Those that `keep` accepts. Among a few dozen, that is quicker than a mask."""
        return _Chosen([each for each in self._entities if keep(each)], self._origin)

    def seen_from(self, x: float, y: float) -> "Entities":
        """The same set, with distances taken from this point."""
        return Entities(self._labels, self.data, (x, y))

    def distances(self) -> Floats:
        return np.hypot(self.x - self._origin[0], self.y - self._origin[1])

    def nearest(self) -> Entity | None:
        return self[int(self.distances().argmin())] if self._labels else None

    def within(self, radius: float) -> "Entities":
        return self[self.distances() <= radius]


class _Chosen(Entities):
    """A set that is made of single entities, and builds its columns only if they are read."""

    def __init__(self, entities: list[Entity], origin: tuple[float, float]) -> None:
        self._entities, self._origin = entities, origin

    @cached_property
    def _labels(self) -> Sequence[Label]:  # type: ignore[override]
        return [each[:3] for each in self._entities]

    @cached_property
    def data(self) -> Floats:  # type: ignore[override]
        data = np.array([each[3:] for each in self._entities], float).reshape(-1, len(COLUMNS))
        data.setflags(write=False)
        return data

    def __len__(self) -> int:
        return len(self._entities)

    def seen_from(self, x: float, y: float) -> Entities:
        return _Chosen(self._entities, (x, y))

    def nearest(self) -> Entity | None:
        x, y = self._origin
        return min(self._entities, key=lambda each: each.distance_to(x, y), default=None)
