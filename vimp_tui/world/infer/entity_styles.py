"""The role, shape and size of what each snapshot key holds."""

from itertools import islice
from typing import Any

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.schema import Block
from vimp_tui.world.infer import name_hints
from vimp_tui.world.infer.field_meanings import FieldMeanings
from vimp_tui.world.infer.name_hints import mentions, pick
from vimp_tui.world.profile import Derived, Role, Source, Style

_OWNER = "owner ownerid shooter shooterid author authorid playerid sourceid attacker"
_ROLE_WORDS: dict[Role, str] = {
    "pickup": "pickup item bonus loot food coin gem crystal powerup ammo medkit flag star orb",
    "hazard": "bomb mine bullet rocket missile projectile grenade shell trap spike asteroid enemy",
    "body": "wall door crate box barrel obstacle ball puck platform",
}
# Where a game gives no size, this many of a thing would span the browser's view.
_ACROSS: dict[Role, int] = {"actor": 32, "body": 32, "blast": 24, "pickup": 80, "hazard": 80}
# No actor is a hundredth of the view, so a `size` that small is a factor for its sprite.
_SMALLEST_ACTOR = 1 / 100
_SPRITE = {"length": 4, "width": 3}


def infer_styles(config: Config) -> dict[str, Style]:
    actors = _actor_keys(config)
    guesser = _StyleGuesser(config)
    return {key: guesser.style(key, block, key in actors) for key, block in config.snapshot.items()}


def _actor_keys(config: Config) -> list[str]:
    """A model's actors go under its name. Failing that, the first key that could hold players."""
    able = {k: b for k, b in config.snapshot.items() if b.kind in ("indexed8", "indexed32")}
    if named := [key for key in able if key in config.prediction.models]:
        return named
    likely = [block for block in able.values() if block.kind == "indexed8"]
    best = min(likely, key=lambda block: block.class_ != "hot", default=None)
    return [key for key, block in able.items() if best and block.fields == best.fields]


class _StyleGuesser:
    """A guesser of each snapshot key's `Style`, with the evidence from one configuration."""

    def __init__(self, config: Config) -> None:
        self._prediction = prediction = config.prediction
        self._span = name_hints.browser_span(config)
        parts = config.raw.get("parts")
        sets = parts.get("gameSets") if isinstance(parts, dict) else None
        self._parts: dict[str, Any] = sets if isinstance(sets, dict) else {}
        every = name_hints.settings(prediction.models, prediction.weapons, prediction.core_params)
        self._lists = {
            name: [name_hints.numbers(row) for row in value]
            for name, value in islice(every, name_hints.MAX_SETTINGS)
            if isinstance(value, list) and 0 < len(value) <= 32
        }
        self._core = name_hints.numbers(name_hints.general_settings(config))

    def style(self, key: str, block: Block, is_actor: bool) -> Style:
        columns = FieldMeanings(block)
        if (position := columns.position) is None:
            return Style("none")
        role = "actor" if is_actor else self._role(key, columns)
        style: dict[str, Any] = {"role": role}
        if chain := columns.chain:
            style |= {"shape": "chain", "points": chain}
        else:
            style["x"], style["y"] = position
        if role == "shot" and columns.end:
            style["shape"], (style["end_x"], style["end_y"]) = "line", columns.end
        elif block.kind == "indexedNoNull8":
            style["shape"] = "box"  # the map has the sizes
        else:
            style = self._size(key, role, columns) | style
        style["vx"], style["vy"] = columns.velocity or (None, None)
        style |= {
            "angle": columns.angle,
            "gun": columns.gun,
            "team": columns.named("team teamid side faction squad"),
            "color": columns.named("color colour skin hue"),
            "level": columns.named("level floor layer startlevel"),
            "owner": columns.named(_OWNER),
            "alive": _alive(columns, role),
            "value": columns.named("value score points worth mass")
            or self._tiered(columns, "value score points worth"),
        }
        known = {name: value for name, value in style.items() if value is not None}
        return msgspec.structs.replace(Style(role), **known)

    def _role(self, key: str, columns: FieldMeanings) -> Role:
        if columns.block.kind == "indexedNoNull8":
            return "body"
        if columns.block.kind == "list16":
            return "shot" if columns.end else "blast"
        if key in self._prediction.weapons:
            return "hazard"
        # The browser's classes for drawing a key often have plainer names than the key.
        parts = self._parts.get(key)
        names = [key, *map(str, parts[:16] if isinstance(parts, list) else ())]
        for role, wanted in _ROLE_WORDS.items():
            if mentions(names, wanted):
                return role
        armed = columns.named(f"{_OWNER} damage fuse") or columns.velocity
        return "hazard" if armed else "pickup"

    def _size(self, key: str, role: Role, columns: FieldMeanings) -> dict[str, Any]:
        """From the row, else from the model or weapon of that name, else from the view."""
        prediction = self._prediction
        stated = name_hints.numbers(prediction.models.get(key), prediction.weapons.get(key))
        if radius := columns.named("radius r") or self._tiered(columns, "radius r"):
            return {"radius": radius}
        for source in (columns.named, lambda wanted: pick(stated, wanted)):
            width, height = source("width w"), source("height h")
            length, width = (source("length"), width) if source("length") else (width, height)
            if length and width and not columns.chain:
                return {"shape": "box", "length": length, "width": width}
        size, typical = columns.named("size diameter"), pick(stated, "size diameter")
        if role == "actor" and typical and typical < self._span * _SMALLEST_ACTOR:
            sides = {side: _times(size or typical, factor) for side, factor in _SPRITE.items()}
            return {"shape": "box", **sides}
        if diameter := size or typical:
            return {"radius": _times(diameter, 0.5)}
        if role == "actor":
            stated = self._core | stated
        own = "bodyradius hullradius actorradius playerradius baseradius"
        # A weapon's `radius` is that of its blast.
        radius_stated = pick(stated, own if role == "hazard" else f"radius {own}")
        return {"radius": radius_stated or round(self._span / _ACROSS[role] / 2, 2)}

    def _tiered(self, columns: FieldMeanings, wanted: str) -> Derived | None:
        """A field such as `tier` that indexes a list such as `tiers` among the settings."""
        for field in columns.block.fields:
            rows = (
                self._lists.get(name_hints.squash(field.name) + "s", ())
                if field.ty != "f32"
                else ()
            )
            table = [pick(row, wanted) or 0 for row in rows]
            if any(table):
                return Derived(field.name, table=table)
        return None


def _alive(columns: FieldMeanings, role: Role) -> Source | None:
    if dead := columns.named("dead isdead destroyed"):
        return Derived(dead, table=[1, 0])
    state = next((field.name for field in columns.block.fields if field.role == "state"), None)
    if role == "body" and state:
        return Derived(state, table=[1, 1, 0])  # intact, damaged, destroyed
    living = role in ("actor", "body")
    return columns.named("alive isalive health hp condition life") if living else None


def _times(source: str | float, factor: float) -> Source:
    return Derived(source, factor) if isinstance(source, str) else source * factor
