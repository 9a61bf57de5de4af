"""Guesses a profile from the names, kinds and roles in a game's configuration."""

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.maps import MapData
from vimp_tui.world.infer.check_profile import fitting_part, profile_errors
from vimp_tui.world.infer.entity_styles import infer_styles
from vimp_tui.world.infer.name_hints import browser_span
from vimp_tui.world.infer.panel_cells import infer_panel
from vimp_tui.world.infer.player_block_slots import SlotFinder
from vimp_tui.world.infer.steering import infer_hooks, infer_steering
from vimp_tui.world.infer.surfaces_and_props import infer_props, infer_surfaces
from vimp_tui.world.profile import Profile, Steering

__all__ = ["SlotFinder", "browser_span", "complete", "is_disc", "profile_errors"]


def complete(profile: Profile, config: Config) -> Profile:
    """The profile with a style for each of the game's keys, and only actions that it has.

    Two parts must wait: the arena for a map (`is_disc`), and the state for play (`SlotFinder`).
    """
    profile = fitting_part(profile, config)
    entities = infer_styles(config)
    entities |= {key: style for key, style in profile.entities.items() if key in entities}
    chained = any(style.role == "actor" and style.points for style in entities.values())
    steering = infer_steering(config, chained)
    if profile.steering:
        steering = _replace_unknown_actions(profile.steering, steering, config)
    hooks = profile.hooks or infer_hooks(config, steering)
    return msgspec.structs.replace(
        profile,
        steering=steering,
        hooks=hooks,
        entities=entities,
        surfaces=infer_surfaces(config) | profile.surfaces,
        props=infer_props(config) | profile.props,
        panel=infer_panel(config) | profile.panel,
    )


def is_disc(profile: Profile, data: MapData) -> bool:
    """What cannot stop must be kept in by something. With no walls, a disc is the safe guess."""
    if profile.arena:
        return profile.arena == "disc"
    snake = profile.steering is not None and profile.steering.kind == "snake"
    return snake and not data.physics_static and not data.levels


def _replace_unknown_actions(given: Steering, inferred: Steering, config: Config) -> Steering:
    lacking = [move for move, action in given.moves.items() if action not in config.actions[True]]
    return msgspec.structs.replace(given, **{move: inferred.moves.get(move) for move in lacking})
