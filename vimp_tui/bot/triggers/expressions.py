"""Evaluates the expressions of a trigger file."""

import operator
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, NamedTuple

from vimp_tui.bot.frame import Frame, Target
from vimp_tui.bot.triggers import format as f
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol.panel import ACTIVE_WEAPON
from vimp_tui.world.entities import Entities, Entity

Fields = Mapping[str, f.Value]

_ON_NUMBERS: dict[type[f.BinaryOperation], Callable[[Any, Any], f.Value]] = {
    f.Lt: operator.lt,
    f.Le: operator.le,
    f.Gt: operator.gt,
    f.Ge: operator.ge,
    f.Add: operator.add,
    f.Sub: operator.sub,
    f.Mul: operator.mul,
    f.Div: lambda a, b: a / b if b else None,
}
_EVENT_FIELDS = {"id", "x", "y", "name", "value", "before", "text", "code"}
MAX_TEXT = 500


class Scope(NamedTuple):
    """Everything that an expression can read, in one tick and for one event."""

    frame: Frame
    variables: Fields
    regions: Mapping[str, f.Region]
    rng: Random
    event: Fields

    def value(self, node: f.Expression) -> f.Value:
        frame = self.frame
        match node:
            case f.Var():
                return self.variables[node.name]
            case f.PanelCell():
                return frame.panel.get(panel_name(frame, node.name))
            case f.StatCell():
                return frame.stat.value(frame.id or "", node.column)
            case f.ElapsedTime():
                return frame.time
            case f.Alive():
                return frame.me is not None
            case f.Me():
                return self._column(frame.me, node.field)
            case f.Nearest():
                return self._column(group(frame, node.of).nearest(), node.field)
            case f.Count():
                entities = group(frame, node.of)
                return len(entities if node.within is None else entities.within(node.within))
            case f.Sees():
                nearest = group(frame, node.of).nearest()
                return nearest is not None and frame.sees(nearest)
            case f.InRegion():
                return frame.me is not None and self.regions[node.region].holds(*frame.position)
            case f.EventField():
                return self._event_field(node.field)
            case f.Random():
                return self.rng.uniform(node.min, node.max)
            case f.Not():
                return not self.value(node.a)
            case f.BinaryOperation():
                return self._binary_operation(node)
        return node

    def text(self, node: f.Expression) -> str:
        return _text(self.value(node))

    def target(self, node: f.Toward) -> Target | None:
        if node.nearest:
            return group(self.frame, node.nearest).nearest()
        if node.region is not None:
            region = self.regions[node.region]
            return region.x + region.w / 2, region.y + region.h / 2
        x, y = self.value(node.x), self.value(node.y)
        return (x, y) if isinstance(x, int | float) and isinstance(y, int | float) else None

    def _event_field(self, name: str) -> f.Value:
        """A trigger may have several events, so a field that only another kind has is null."""
        if name in self.event or name in _EVENT_FIELDS:
            return self.event.get(name)
        if not any(name in block.columns for block in self.frame.world.schema.values()):
            raise UsageError(unknown_name("event field", name, self.event))
        return None

    def _column(self, entity: Entity | None, name: str) -> float | None:
        if entity is None:
            return None
        return self.frame.distance_to(entity) if name == "distance" else getattr(entity, name)

    def _binary_operation(self, node: f.BinaryOperation) -> f.Value:
        a = self.value(node.a)
        if isinstance(node, f.And):
            return bool(a and self.value(node.b))
        if isinstance(node, f.Or):
            return bool(a or self.value(node.b))
        b = self.value(node.b)
        if isinstance(node, f.Eq | f.Ne):
            return (a == b) is isinstance(node, f.Eq)
        if isinstance(a, int | float) and isinstance(b, int | float):
            return _ON_NUMBERS[type(node)](a, b)
        if isinstance(node, f.Add) and (isinstance(a, str) or isinstance(b, str)):
            return (_text(a) + _text(b))[:MAX_TEXT]
        return None


def group(frame: Frame, name: f.Group) -> Entities:
    entities: Entities = getattr(frame, name)
    return entities


def panel_name(frame: Frame, name: str) -> str:
    """Only the host knows these, so a wrong one shows in the first tick and not at load."""
    names = [*frame.config.modules.panel.keys.values(), ACTIVE_WEAPON]
    if name not in names:
        raise UsageError(unknown_name("panel cell", name, dict.fromkeys(names)))
    return name


def _text(value: f.Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, int | float) else value or ""
