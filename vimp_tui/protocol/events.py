"""The events that report everything that happens to a guest.

Their text is already free of control characters, except in `Received` and `Sent`.
"""

from typing import Any, Literal, NamedTuple

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.form import Answers, Form, Refusal
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.protocol.maps import MapData


class Event(msgspec.Struct, frozen=True):
    """The base of all events. `at` is the guest's clock, in milliseconds."""

    at: float


# The wire, with tokens and resume keys blanked


class Received(Event, frozen=True):
    """A message came from the host. `port` is None for a frame, or text that is no message."""

    channel: Channel
    data: str | bytes
    port: int | None = None


class Sent(Event, frozen=True):
    """A message went to the host."""

    channel: Channel
    data: str
    port: int | None = None


# Entry


class Configured(Event, frozen=True):
    """The game's configuration came. A second one means that the guest enters afresh."""

    config: Config


class FormOffered(Event, frozen=True):
    """The host sent its entry form."""

    form: Form


class FormRefused(Event, frozen=True):
    """The host refused some answers in the entry form."""

    refusals: list[Refusal]


class Admitted(Event, frozen=True):
    """The host accepted the entry form with these answers."""

    answers: Answers


class Loading(Event, frozen=True):
    """A map load begins. No frames come until `Entered`."""


class MapLoaded(Event, frozen=True):
    """A map came. It is `bare` if it came in mid-play with no load, as when an arena grows."""

    map: MapData
    bare: bool


class FirstShot(Event, frozen=True):
    """The rows that existed when the map loaded came. They may be narrower than the schema."""

    rows: dict[str, Any]


class Entered(Event, frozen=True):
    """The guest is in the match: at first, and again after every map load or resume."""


class Closed(Event, frozen=True):
    """The guest ended, and no event follows. `cause` is `left`, or that of the error."""

    cause: str
    message: str


class Warned(Event, frozen=True):
    """Something does not fit this vimp-tui, and the guest plays on without it.

    It comes once for each `text`, which is the same for every guest that meets the same thing.
    """

    text: str
    detail: str = ""


# The match


class Player(NamedTuple):
    """A frame's player block: the own actor's exact state, and the last input it received."""

    id: int
    input_seq: int
    state: tuple[float, ...]
    centering: bool


class Frame(Event, frozen=True):
    """A binary frame with its header read. `data[body_at:]` is the same for every guest."""

    seq: int
    server_time: float
    camera: tuple[float, float] | None
    reset: bool
    shake: str | None
    player: Player | None
    data: bytes
    body_at: int

    def __repr__(self) -> str:
        return (
            f"Frame(at={self.at}, seq={self.seq}, server_time={self.server_time}, "
            f"camera={self.camera}, player={self.player}, data=<{len(self.data)} bytes>)"
        )


class BadFrame(Event, frozen=True):
    """A binary frame could not be read, and was dropped."""

    reason: str
    data: bytes


class Cleared(Event, frozen=True):
    """The rows of `keys` are gone; with None, all rows and the map."""

    keys: list[str] | None


class KeysetChanged(Event, frozen=True):
    """The guest became a player or a spectator. It comes with every new actor."""

    playing: bool


class PanelChanged(Event, frozen=True):
    """The panel changed. `items` is the message as sent; in `changes`, None hides a cell."""

    items: list[str]
    changes: dict[str, float | str | None]


class StatChanged(Event, frozen=True):
    """The stat tables or the accolades changed."""


class ChatLine(Event, frozen=True):
    """A line of chat came. A player's has a `name`, and the game's a `code` such as `s:4`."""

    text: str
    name: str | None = None
    team: int | None = None
    color: str | None = None
    code: str | None = None
    params: tuple[str, ...] = ()


class VoteOffered(Event, frozen=True):
    """A question to answer with one of `options`, within `duration` ms if that is set.

    `from_host` is False for one that the guest opened from the menu.
    """

    name: str
    title: str
    options: tuple[str, ...]
    duration: float | None
    from_host: bool = True


class Listed(Event, frozen=True):
    """The host's answer to a request for its teams, or for its maps but the current one."""

    name: Literal["teams", "maps"]
    options: tuple[str, ...]


class Announced(Event, frozen=True):
    """The host announced a winner, a round's start or a game's end."""

    kind: Literal["winner", "round_start", "game_over", "other"]
    text: str
    params: tuple[str, ...]


class Sound(Event, frozen=True):
    """The host asked for a sound to be played."""

    name: str


class Pinged(Event, frozen=True):
    """The host sent a ping, which has been answered."""

    id: int


# The guest's own input


class KeySent(Event, frozen=True):
    """The guest pressed or released a key. `seq` numbers its inputs."""

    seq: int
    action: str
    down: bool


class AimSent(Event, frozen=True):
    """The guest pointed at a place. Bit 0 of `flags` is a press, and bit 1 a double tap."""

    seq: int
    x: float
    y: float
    flags: int


class ChatSent(Event, frozen=True):
    """The guest sent a chat line or a chat command to the host."""

    text: str


class VoteSent(Event, frozen=True):
    """The guest answered one of the host's votes."""

    name: str
    option: str


# Engine 0.36


class Interrupted(Event, frozen=True):
    """The link is gone, and the guest tries to get back. `Entered` or `Closed` follows."""

    cause: Literal["dropped", "host_change"]


class Resumed(Event, frozen=True):
    """The host gave the guest its old place back."""


class ResumeRefused(Event, frozen=True):
    """The host would not give the guest its old place back."""

    reason: str


class HostChanged(Event, frozen=True):
    """The room has a new host, so the frames' `seq` and time may jump.

    `mode` is `checkpoint`, `planned`, `reclaimed` or `cold`.
    """

    mode: str
    reason: str
