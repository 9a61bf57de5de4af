"""One moment of a match, and whose eyes it is seen through."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.palette import ColorRole, hue
from vimp_tui.world.entities import Entity
from vimp_tui.world.state import World


@dataclass(frozen=True)
class Scene:
    """A world, and the viewer that it is drawn for.

    `own` is the id of the actor that the viewer plays or follows. `names` go by actor id.
    """

    world: World
    own: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    playing: bool = False  # rather than following
    _in_view: dict[Camera, list[tuple[Entity, int, int]]] = field(default_factory=dict, init=False)

    @cached_property
    def actors(self) -> list[Entity]:
        """In drawing order: wrecks first, and the own actor last."""
        return sorted(self.world.actors, key=lambda actor: (actor.alive, actor.id == self.own))

    def in_view(self, camera: Camera) -> list[tuple[Entity, int, int]]:
        """The living actors whose middle is in the picture, each with its column and row."""
        if camera not in self._in_view:
            # Most are far off, and a comparison is quicker than finding the cell.
            left, top = camera.place(-1, -1)
            right, bottom = camera.place(camera.columns, camera.rows)
            placed = (
                (actor, *camera.cell(actor.x, actor.y))
                for actor in self.actors
                if left < actor.x < right and top < actor.y < bottom and actor.alive
            )
            self._in_view[camera] = [each for each in placed if camera.shows(each[1], each[2])]
        return self._in_view[camera]

    @cached_property
    def followed(self) -> Entity | None:
        """The actor whose id is `own`, also when it is a wreck or another player's."""
        return self.world.actors.get(self.own)

    @cached_property
    def level(self) -> int:
        return int(self.followed.level) if self.followed else 0

    def is_enemy(self, actor: Entity) -> bool:
        if self.followed is None:
            return actor.team != 1  # only so that two teams look different to an onlooker
        return actor.id != self.own and (not actor.team or actor.team != self.followed.team)

    def is_played(self, actor: Entity) -> bool:
        return self.playing and actor.id == self.own

    def color_role(self, actor: Entity) -> int:
        if not actor.alive or actor.level != self.level:
            return ColorRole.FADED
        return self.hue(actor)

    def hue(self, actor: Entity) -> int:
        """For its name and marks, which tell the team on any level."""
        return hue(actor.team, actor.color)

    def letter(self, actor: Entity) -> str:
        """Tells the viewer, friends and enemies apart where colours cannot."""
        if not actor.alive:
            return "%"
        if actor.id == self.own:
            return "@"
        return "X" if self.is_enemy(actor) else "O"
