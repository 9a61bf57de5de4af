"""Guesses a profile from the names, kinds and roles in a game's configuration."""

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.schema import Block
from vimp_tui.world.profile import Hooks, Profile, Steering, Style


def complete(profile: Profile, config: Config) -> Profile:
    """The profile with a style for each of the game's keys, and no section left out."""
    return msgspec.structs.replace(
        profile,
        arena=profile.arena or "grid",
        steering=profile.steering or _steering(config),
        hooks=profile.hooks or Hooks(),
        entities={
            key: profile.entities.get(key) or _style(block)
            for key, block in config.snapshot.items()
        },
    )


def _steering(config: Config) -> Steering:
    names = ("forward", "back", "left", "right", "fire", "boost", "respawn")
    found = {name: name for name in names if name in config.actions[True]}
    return msgspec.convert(found | {"kind": "hull" if "forward" in found else "snake"}, Steering)


def _style(block: Block) -> Style:
    if block.kind == "indexed8":
        return Style("actor")
    if block.kind == "indexedNoNull8":
        return Style("body", "box")
    return Style("pickup" if block.kind == "indexed32" else "blast")
