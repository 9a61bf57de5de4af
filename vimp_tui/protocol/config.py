"""The game's configuration (CONFIG_DATA): its schema, keys, panel, tables and texts."""

from functools import cached_property
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from vimp_tui.protocol.messages import parse
from vimp_tui.protocol.schema import Schema

TRIGGER = 1

# A key's name travels between colons.
Action = Annotated[str, Meta(pattern="^[^:]+$", max_length=64)]


class _Part(msgspec.Struct, frozen=True, rename="camel"):
    """The base of the configuration's sections. Only what we read is typed."""


class PointerConfig(_Part, frozen=True):
    """The settings of the mouse or touch input, in a game that has one."""

    key_sets: list[int] | None = None
    double_tap_ms: float = 300
    send_interval_ms: float = 50


class ControlsConfig(_Part, frozen=True):
    """The game's key bindings: one set for spectators, then one for players."""

    key_set_list: list[dict[str, Action]] = []
    modes: dict[str, str] = {}
    pointer: PointerConfig | None = None


class PanelField(_Part, frozen=True):
    """One cell of the panel. Its `type` is `value`, `bar`, `time` or `weapon`."""

    name: str
    type: str = "value"
    max: float | None = None


class PanelConfig(_Part, frozen=True):
    """The panel's cells, and their names by the short keys that the host sends."""

    keys: dict[str, str] = {}
    fields: Annotated[list[PanelField], Meta(max_length=256)] = []


class StatConfig(_Part, frozen=True):
    """The layout of the stat tables, or of the leaderboard that replaces them."""

    mode: str | None = None
    period: str | None = None
    limit: int | None = None
    columns: Annotated[list[str], Meta(max_length=64)] = []
    heads: dict[int, str] = {}
    bodies: Annotated[dict[int, str], Meta(max_length=256)] = {}
    sort_list: dict[str, list[tuple[int, bool]]] = {}


class ChatConfig(_Part, frozen=True):
    """The game's texts for chat codes, by group and then by index."""

    messages: dict[str, list[str | None]] = {}


class VoteTemplate(msgspec.Struct, frozen=True, array_like=True):
    """The title and options of one kind of vote."""

    title: str
    options: str | list[str] | None = None  # a string names a list to ask the host for
    untimed: bool | None = None


class VoteConfig(_Part, frozen=True):
    """The votes that a host may ask, and the menu of those that a player may start."""

    templates: dict[str, VoteTemplate] = {}
    menu: list[tuple[str, VoteTemplate]] = []
    time: float = 10_000


class CanvasConfig(_Part, frozen=True):
    """The scale and size of one of the browser client's canvases."""

    base_scale: str = "1:1"
    fix_size: str | float | None = None


class _Stat(_Part, frozen=True):
    """The `modules.stat` section."""

    params: StatConfig = field(default_factory=StatConfig)


class _Chat(_Part, frozen=True):
    """The `modules.chat` section."""

    params: ChatConfig = field(default_factory=ChatConfig)


class _Vote(_Part, frozen=True):
    """The `modules.vote` section."""

    params: VoteConfig = field(default_factory=VoteConfig)


class _Canvases(_Part, frozen=True):
    """The `modules.canvasManager` section."""

    canvases: dict[str, CanvasConfig] = {}


class Modules(_Part, frozen=True):
    """The settings of each part of the browser client's interface."""

    controls: ControlsConfig = field(default_factory=ControlsConfig)
    panel: PanelConfig = field(default_factory=PanelConfig)
    stat: _Stat = field(default_factory=_Stat)
    chat: _Chat = field(default_factory=_Chat)
    vote: _Vote = field(default_factory=_Vote)
    canvas_manager: _Canvases = field(default_factory=_Canvases)


class PlayerKey(_Part, frozen=True):
    """One action's bit in the game core's input. A `type` of 1 acts once for each press."""

    key: int
    type: int | None = None


class Prediction(_Part, frozen=True):
    """The settings with which the game core predicts the own actor."""

    time_step: Annotated[float, Meta(ge=0.1, le=1000)] = 1000 / 120
    player_keys: dict[Action, PlayerKey] = {}
    models: dict[str, Any] = {}
    weapons: dict[str, Any] = {}
    core_params: dict[str, Any] | None = None


class Interpolation(_Part, frozen=True):
    """The delay, in milliseconds, with which other actors are shown."""

    delay: float = 100


class _Announcements(_Part, frozen=True):
    """The texts that announce a winner, a round's start and a game's end."""

    texts: list[str] = field(default=[], name="list")


class Config(_Part, frozen=True, dict=True):
    """The configuration of the game that a host runs. `raw` is all of it, untyped."""

    snapshot: Annotated[Schema, Meta(max_length=256)]
    modules: Modules = field(default_factory=Modules)
    prediction: Prediction = field(default_factory=Prediction)
    interpolation: Interpolation = field(default_factory=Interpolation)
    game_inform: _Announcements = field(default_factory=_Announcements)
    raw: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"<Config snapshot={[*self.snapshot]} actions={[*self.actions[True]]}>"

    def keys(self, playing: bool) -> dict[str, str]:
        """Browser key codes to actions, for a player or a spectator."""
        sets = self.modules.controls.key_set_list
        return sets[playing] if len(sets) > playing else {}

    @cached_property
    def actions(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The actions of a spectator, and those of a player."""
        player = [*self.keys(True).values(), *self.prediction.player_keys]
        return tuple(self.keys(False).values()), tuple(dict.fromkeys(player))

    def is_held(self, action: str) -> bool:
        """Whether the action lasts from `down` to `up`, rather than acting once."""
        key = self.prediction.player_keys.get(action)
        return key is not None and key.type != TRIGGER

    def takes_aim(self, playing: bool) -> bool:
        pointer = self.modules.controls.pointer
        return pointer is not None and (pointer.key_sets is None or playing in pointer.key_sets)


def read_config(payload: bytes | msgspec.Raw) -> Config:
    config: Config = parse(payload, Config, "game configuration")
    return msgspec.structs.replace(config, raw=parse(payload, dict, "game configuration"))
