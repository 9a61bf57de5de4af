"""The guest's own actor: its row, brought up to date by the newest frame's header."""

import math

from vimp_tui.protocol.events import Frame
from vimp_tui.world.entities import Entity
from vimp_tui.world.state import World


def own_actor(world: World, frame: Frame, predicted: bool) -> Entity | None:
    """None while it is dead. A row that no core has `predicted` is some 100 ms old."""
    if frame.player is None:
        return None
    slots, state = world.profile.state, frame.player.state
    actor = world.actors.get(str(frame.player.id))
    if not actor or not actor.alive or (slots.alive is not None and not state[slots.alive]):
        return None
    if predicted or not math.isfinite(sum(state) + sum(frame.camera or ())):
        return actor

    def slot(index: int | None, otherwise: float) -> float:
        return otherwise if index is None else state[index]

    x, y = frame.camera or (actor.x, actor.y)  # a player's camera is on its actor
    angle = slot(slots.angle, actor.angle)
    if slots.cos is not None and slots.sin is not None:
        angle = math.atan2(state[slots.sin], state[slots.cos])
    return actor._replace(
        x=slot(slots.x, x),
        y=slot(slots.y, y),
        angle=angle,
        gun=angle + slot(slots.gun, actor.gun - actor.angle),
        vx=slot(slots.vx, actor.vx),
        vy=slot(slots.vy, actor.vy),
    )
