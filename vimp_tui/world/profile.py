"""Profiles: what the host does not say about its game. See docs/reference/profiles.md."""

import logging
import math
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import field

from vimp_tui.files.read import config_dir, read_toml
from vimp_tui.text import file_name

log = logging.getLogger(__name__)

Role = Literal["actor", "body", "pickup", "hazard", "shot", "blast", "none"]
Shape = Literal["box", "chain", "disc", "line"]
Slot = Annotated[int, msgspec.Meta(ge=0, le=7)]
Number = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]  # which also keeps out nan and inf
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
NotNegative = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Glyph = Annotated[str, msgspec.Meta(pattern=r"^[!-~]\Z")]

MAX_SPEED_FACTOR = 10

# Angles are in radians, but a number that makes sense only in degrees is read as degrees.
MAX_RADIANS = 7  # a full turn, rounded up
LEAST_DEGREES_PER_S = 30  # in radians, this would be nearly five turns a second
_RATES = ("turn_rate", "gun_rate", "least_turn_rate")

MOVES = (
    *("forward", "back", "left", "right"),
    *("gun_left", "gun_right", "gun_center", "fire", "boost", "respawn"),
)


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of a profile's tables, which refuse unknown settings."""


class Derived(_Section, frozen=True):
    """A field's value, looked up in `table` if there is one, and then multiplied."""

    field: str
    times: Number = 1
    table: list[Number] = []


# A field's name, a constant, or a value derived from a field.
Source = str | Number | Derived


class Style(_Section, frozen=True):
    """The role and shape of the entities under one snapshot key.

    A column that is not given comes from the field of its own name.
    """

    role: Role
    shape: Shape = "disc"
    glyph: Glyph | None = None
    points: list[str] = []  # a chain's fields: x, y, x, y…, head first
    x: Source = "x"
    y: Source = "y"
    end_x: Source = "endX"
    end_y: Source = "endY"
    angle: Source = "angle"
    gun: Source | None = None  # relative to `angle`
    vx: Source = "vx"
    vy: Source = "vy"
    length: Source = "length"
    width: Source = "width"
    radius: Source = "radius"
    team: Source = "team"
    color: Source = "color"
    alive: Source = "alive"
    level: Source = "level"
    value: Source = "value"
    owner: Source = "owner"

    def __post_init__(self) -> None:
        if len(self.points) % 2:
            raise ValueError("`points` must hold an x and a y for each point")
        if self.shape == "chain" and not self.points:
            raise ValueError("a chain needs `points`")


COLUMN_NAMES = Style.__struct_fields__[Style.__struct_fields__.index("x") :]


class Steering(_Section, frozen=True):
    """How an actor is driven: the game's action for each move, and its speeds.

    A `hull` turns at rest and has a throttle, and a `snake` always moves. A `walker` does not turn:
    forward, back, left and right are the map's up, down, left and right. Names are actions.
    """

    kind: Literal["hull", "snake", "walker"] = "hull"
    forward: str | None = None
    back: str | None = None
    left: str | None = None
    right: str | None = None
    gun_left: str | None = None
    gun_right: str | None = None
    gun_center: str | None = None
    fire: str | None = None
    boost: str | None = None
    respawn: str | None = None
    speed: Positive = 200  # units a second
    turn_rate: Positive = 3  # radians a second
    gun_rate: Positive = 3
    gun_limit: Annotated[float, msgspec.Meta(ge=0, le=360)] = 0  # radians to either side
    range: Positive = 1000
    turn_falloff: NotNegative = 0
    least_turn_rate: Positive = 0.1

    def grown_to(self, value: float) -> "Steering":
        """With the `turn_rate` of an actor that has gathered so much."""
        rate = self.turn_rate - self.turn_falloff * math.sqrt(max(0, value))
        return msgspec.structs.replace(self, turn_rate=max(self.least_turn_rate, rate))

    @property
    def moves(self) -> dict[str, str]:
        """The game's actions by the names above, for those that it has."""
        return {move: action for move in MOVES if (action := getattr(self, move))}


class State(_Section, frozen=True):
    """The slots of the player block's eight numbers that hold what we use."""

    x: Slot | None = None
    y: Slot | None = None
    angle: Slot | None = None
    cos: Slot | None = None
    sin: Slot | None = None
    vx: Slot | None = None
    vy: Slot | None = None
    gun: Slot | None = None
    alive: Slot | None = None


class KeyHook(_Section, frozen=True):
    """A core method to call when a key goes down. An argument of `"now"` is the time."""

    call: str
    args: list[bool | float | str] = []


class Hooks(_Section, frozen=True):
    """What the game's browser plugin does with its core. A method the core lacks is skipped."""

    model: str = "set_model"
    panel: str = "sync_panel"
    keys: dict[str, KeyHook] = {}


class Surface(_Section, frozen=True):
    """What one kind of ground, such as mud, does to an actor, and how it is drawn."""

    speed: Annotated[float, msgspec.Meta(gt=0, le=MAX_SPEED_FACTOR)] = 1  # times the top speed
    grip: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1
    push: NotNegative = 0  # units a second at which it moves, in its direction
    boost: NotNegative = 0  # units a second that it adds to an actor's speed, in its direction
    color: Annotated[str, msgspec.Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")] | None = None
    glyph: Glyph | None = None


class Prop(_Section, frozen=True):
    """One kind of a map's bodies, such as a barrel. It explodes if it has a `blast_radius`."""

    shape: Literal["box", "disc"] = "box"
    blast_radius: NotNegative = 0


class PanelCell(_Section, frozen=True):
    """How one of the panel's cells is shown. `values` has words for the values that it may hold."""

    label: str | None = None
    hidden: bool = False
    values: dict[str, str] = {}


class Profile(_Section, frozen=True):
    """What one game's keys, fields and actions mean. What is left out is inferred."""

    version: Literal[1]
    arena: Literal["grid", "disc"] | None = None
    steering: Steering | None = None
    state: State = field(default_factory=State)
    hooks: Hooks | None = None
    entities: dict[str, Style] = {}
    surfaces: dict[str, Surface] = {}
    props: dict[str, Prop] = {}
    panel: dict[str, PanelCell] = {}
    # What each chat command does, by the way that it is written, such as `/bot <count>`.
    commands: dict[Annotated[str, msgspec.Meta(pattern=r"^/\S")], str] = {}


INFERRED = Profile(1)

_SHIPPED = Path(__file__).parent / "profiles"


def read_profile(path: Path) -> Profile:
    """The profile in a file, with all its angles in radians."""
    written = read_toml(path, Profile)
    profile = msgspec.structs.replace(
        written,
        steering=written.steering and _steering_in_radians(written.steering),
        entities={key: _style_in_radians(style) for key, style in written.entities.items()},
    )
    if profile != written:
        log.warning("%s has angles that are too large for radians; they are read as degrees", path)
    return profile


def _steering_in_radians(steering: Steering) -> Steering:
    in_degrees = [name for name in _RATES if _is_rate_in_degrees(getattr(steering, name))]
    if "turn_rate" in in_degrees:  # these two change it, so they share its unit
        in_degrees.append("turn_falloff")
        if steering.least_turn_rate != Steering().least_turn_rate:
            in_degrees.append("least_turn_rate")
    if steering.gun_limit > MAX_RADIANS:
        in_degrees.append("gun_limit")
    radians = {name: math.radians(getattr(steering, name)) for name in in_degrees}
    return msgspec.structs.replace(steering, **radians)


def _is_rate_in_degrees(rate: float) -> bool:
    """A rate that is not whole may have been computed in radians, as `vimp-tui profile` does."""
    return rate >= LEAST_DEGREES_PER_S and rate % 1 == 0


def _style_in_radians(style: Style) -> Style:
    gun = None if style.gun is None else _angle_in_radians(style.gun)
    return msgspec.structs.replace(style, angle=_angle_in_radians(style.angle), gun=gun)


def _angle_in_radians(angle: Source) -> Source:
    if isinstance(angle, int | float) and abs(angle) > MAX_RADIANS:
        return math.radians(angle)
    if isinstance(angle, Derived) and any(abs(v * angle.times) > MAX_RADIANS for v in angle.table):
        return msgspec.structs.replace(angle, times=math.radians(angle.times))
    return angle


@cache
def shipped_profiles() -> list[Profile]:
    return [read_profile(path) for path in _SHIPPED.glob("*.toml")]


def find_profile(game_id: str) -> Profile:
    """The user's profile for a game, else ours, else the empty one."""
    for folder in (config_dir() / "profiles", _SHIPPED):
        if (path := folder / f"{file_name(game_id)}.toml").is_file():
            return read_profile(path)
    return INFERRED
