"""Doctor's checks on a game's maps: no spawn point is in a wall, and no border has an opening."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from vimp_tui.checks import map_faults
from vimp_tui.doctor.contract.lenient_map_structs import without_nulls
from vimp_tui.doctor.contract.observed_game import ObservedGame
from vimp_tui.doctor.report import Diagnosis, Level
from vimp_tui.errors import ProtocolError
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.maps import read_map
from vimp_tui.text import counted, sanitize
from vimp_tui.world.profile import Derived, Profile, Source
from vimp_tui.world.terrain import Terrain

log = logging.getLogger(__name__)

MAX_VIOLATIONS = 1000


class _Map(NamedTuple):
    """A map with walls. One that has no `scale` of its own gets it only when it is played."""

    name: str
    terrain: Terrain
    has_scale: bool

    def in_world(self, x: float, y: float) -> str:
        """Where a point of the map's data is in frames, if that is elsewhere."""
        scale = self.terrain.data.scale
        return f", at ({x * scale:g}, {y * scale:g}) in the world" if scale != 1 else ""


_Violation = tuple[str, Level]


def check_maps(observed: ObservedGame) -> list[Diagnosis]:
    maps: list[_Map] = []
    raw_maps = observed.raw_maps()
    # Why the checks cannot pass, even if they find nothing.
    skip_reason = "" if raw_maps else "no map came"
    if observed.maps_missed:
        skip_reason = "the server does not serve all the maps that it lists"
    for name, raw in raw_maps.items():
        try:
            terrain = Terrain(read_map(msgspec.json.encode(without_nulls(raw))))
        except ProtocolError as error:
            log.debug("the map %r cannot be read: %s", name, error)
            skip_reason = f"map {name!r} cannot be read: {error}"
            continue
        if terrain.walls.any():
            maps.append(_Map(name, terrain, raw.get("scale") is not None))
    if not maps:
        skip_reason = skip_reason or "no map has walls"
    checked = f", on {counted(len(maps), 'map')}"
    return [
        _diagnosis(
            "spawn_points",
            "every spawn point is clear of walls",
            (found for each in maps for found in _spawn_violations(each)),
            checked,
            skip_reason,
        ),
        _diagnosis(
            "border",
            "no way leads from a spawn point out of the map",
            (found for each in maps for found in _border_violations(each, observed.actor_width)),
            checked,
            skip_reason,
        ),
    ]


def narrowest_actor(profile: Profile, config: Config) -> float:
    """The least width of any model's actor, in world units. It is 0 if one is not stated."""
    widths = []
    for key, style in profile.entities.items():
        if style.role == "actor":
            model = config.prediction.models.get(key)
            if style.shape == "box":
                widths += [_stated(style.length, model), _stated(style.width, model)]
            else:
                widths.append(2 * _stated(style.radius, model))
    return max(min(widths, default=0), 0)


def _stated(source: Source, model: object) -> float:
    """A size that is in the actor's rows is taken from the model's setting of the same name."""
    if isinstance(source, int | float):
        return source
    field = Derived(source) if isinstance(source, str) else source
    value = model.get(field.field) if isinstance(model, dict) else None
    if isinstance(value, int | float) and abs(value) < 1e9 and not field.table:
        return value * field.times
    return 0


def _diagnosis(
    id: str, holds: str, violations: Iterator[_Violation], checked: str, skip_reason: str
) -> Diagnosis:
    name = id.replace("_", " ")
    if found := list(islice(violations, MAX_VIOLATIONS)):
        level: Level = "error" if any(level == "error" for _, level in found) else "warn"
        texts = [sanitize(text) for text, _ in found]
        return Diagnosis(id, name, "fail", f"expected: {holds}", level, texts)
    if skip_reason:
        return Diagnosis(id, name, "skip", sanitize(skip_reason))
    return Diagnosis(id, name, "pass", holds + checked)


def _spawn_violations(map: _Map) -> Iterator[_Violation]:
    for point in map_faults.blocked_spawn_points(map.terrain):
        problem = "is outside the map"
        if point.cell:
            level, row, column = point.cell
            problem = f"is inside a wall: row {row}, column {column}{_on_level(level)}"
        yield f"{_named(map, point)} {problem}{map.in_world(point.x, point.y)}", "error"


def _border_violations(map: _Map, actor_width: float) -> Iterator[_Violation]:
    if points := map_faults.unenclosed_spawn_points(map.terrain):
        others = f", nor are {len(points) - 1} more" if len(points) > 1 else ""
        yield f"{_named(map, points[0])} is not surrounded by walls{others}", "error"
    step = map.terrain.data.step
    for opening in map_faults.border_openings(map.terrain, actor_width if map.has_scale else 0):
        rows, columns = opening.rows, opening.columns
        x, y = ((span.start + span.stop) / 2 * step for span in (columns, rows))
        cells = f"{_span('row', rows)}, {_span('column', columns)}{_on_level(opening.level)}"
        text = (
            f"map {map.name!r}: the border is open at [{x:g}, {y:g}]: {cells}{map.in_world(x, y)}"
        )
        if opening.is_wide_enough:
            yield text, "error"
        else:
            yield f"{text}; the way out may be too narrow for an actor {actor_width:g} wide", "warn"


def _named(map: _Map, point: map_faults.SpawnPoint) -> str:
    place = f"respawns.{point.team}[{point.position}]"
    return f"map {map.name!r}: the spawn point [{point.x:g}, {point.y:g}], {place},"


def _span(word: str, span: range) -> str:
    return f"{word} {span[0]}" if len(span) == 1 else f"{word}s {span[0]} to {span[-1]}"


def _on_level(level: int) -> str:
    return f" of level {level}" if level else ""
