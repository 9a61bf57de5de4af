"""The options of a practice room, and their limits."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# An actor's id is one byte, which guests and opponents share.
MOST_GUESTS = 224
MOST_OPPONENTS = 16

MapName = Literal["yard", "maze", "bridge", "works"]
Seconds = Annotated[float, Meta(gt=0, le=10**7)]


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """These are the options of a practice room. Times are in seconds."""

    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0  # 0 takes any free port
    cert: str | None = None  # a PEM file; with it the room speaks TLS
    key: str | None = None  # the certificate's key, unless `cert` holds it too
    dedicated: bool = False  # no lobby, only the WebSocket at /game
    require_token: bool = False  # lobby guests are named by a token from /dev/login
    ice_servers: tuple[dict[str, Any], ...] = ()  # announced to guests, as RTCIceServer objects
    rooms: Annotated[int, Meta(ge=0, le=100)] = 1
    connections_per_minute: int | None = None  # per address, at /game

    size: Annotated[int, Meta(ge=1, le=MOST_GUESTS)] = 32
    opponents: Annotated[int, Meta(ge=0, le=MOST_OPPONENTS)] = 3
    map: MapName = "yard"
    seed: int | None = None
    spectators: bool = True  # without them: one team, no vote, one endless round, respawns
    leaderboard: bool = False  # accolades take the place of the stat tables
    round_time: Seconds = 120
    round_pause: Seconds = 5  # from a round's end to the next; without spectators, to a respawn
    map_time: Seconds = 600
    vote_time: Seconds = 10

    ping_interval: Seconds = 3
    idle_time: Seconds = 120
    hold_time: Seconds = 20  # how long the slot of a dropped lobby guest waits for its resume
    voter_age: float = 30  # how long a member must be present to vote on the host
    successor: bool = True  # whether a vote on the host finds someone to take over
