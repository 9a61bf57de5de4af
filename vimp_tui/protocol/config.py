"""CONFIG_DATA: the schema, keys, panel, tables and texts of the game that a host runs."""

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
    """Only what we read is typed; `Config.raw` has the rest."""


class Pointer(_Part, frozen=True):
    key_sets: list[int] | None = None
    double_tap_ms: float = 300
    send_interval_ms: float = 50


class Controls(_Part, frozen=True):
    key_set_list: list[dict[str, Action]] = []
    modes: dict[str, str] = {}
    pointer: Pointer | None = None


class PanelField(_Part, frozen=True):
    name: str
    type: str = "value"
    max: float | None = None


class PanelConfig(_Part, frozen=True):
    keys: dict[str, str] = {}
    fields: Annotated[list[PanelField], Meta(max_length=256)] = []


class StatConfig(_Part, frozen=True):
    mode: str | None = None
    period: str | None = None
    limit: int | None = None
    columns: Annotated[list[str], Meta(max_length=64)] = []
    heads: dict[int, str] = {}
    bodies: Annotated[dict[int, str], Meta(max_length=256)] = {}
    sort_list: dict[str, list[tuple[int, bool]]] = {}


class ChatConfig(_Part, frozen=True):
    messages: dict[str, list[str | None]] = {}


class VoteTemplate(msgspec.Struct, frozen=True, array_like=True):
    title: str
    options: str | list[str] | None = None  # a string names a list to ask the host for
    untimed: bool | None = None


class VoteConfig(_Part, frozen=True):
    templates: dict[str, VoteTemplate] = {}
    menu: list[tuple[str, VoteTemplate]] = []
    time: float = 10_000


class Canvas(_Part, frozen=True):
    base_scale: str = "1:1"
    fix_size: str | float | None = None


class _Stat(_Part, frozen=True):
    params: StatConfig = field(default_factory=StatConfig)


class _Chat(_Part, frozen=True):
    params: ChatConfig = field(default_factory=ChatConfig)


class _Vote(_Part, frozen=True):
    params: VoteConfig = field(default_factory=VoteConfig)


class _Canvases(_Part, frozen=True):
    canvases: dict[str, Canvas] = {}


class Modules(_Part, frozen=True):
    controls: Controls = field(default_factory=Controls)
    panel: PanelConfig = field(default_factory=PanelConfig)
    stat: _Stat = field(default_factory=_Stat)
    chat: _Chat = field(default_factory=_Chat)
    vote: _Vote = field(default_factory=_Vote)
    canvas_manager: _Canvases = field(default_factory=_Canvases)


class PlayerKey(_Part, frozen=True):
    key: int
    type: int | None = None


class Prediction(_Part, frozen=True):
    time_step: Annotated[float, Meta(ge=0.1, le=1000)] = 1000 / 120
    player_keys: dict[Action, PlayerKey] = {}
    models: dict[str, Any] = {}
    weapons: dict[str, Any] = {}
    core_params: dict[str, Any] | None = None


class Interpolation(_Part, frozen=True):
    delay: float = 100


class _Announcements(_Part, frozen=True):
    texts: list[str] = field(default=[], name="list")


class Config(_Part, frozen=True, dict=True):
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
