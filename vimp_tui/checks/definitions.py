"""The declaration of every check: its name, its texts, and how it relates to the others."""

from enum import Enum, unique
from typing import NamedTuple


class CheckDefinition(NamedTuple):
    """All that results and reports need to know about one check."""

    title: str
    unit: str  # what a result's `checked` counts
    unchecked: str = "no frame arrived"  # the reason for a skip, when nothing was counted
    means_server_died: bool = False  # then it is the cause of every other failure
    is_symptom: bool = False  # another failed check is the likelier cause, so it is listed last
    needs_server: bool = False  # a pass proves nothing if the server died
    has_own_event: bool = False  # the swarm emits an event that tells of each finding already
    is_about_one_bot: bool = False  # so each bot gets a finding, though the cause is the same


_NO_CONFIG = "the game's configuration never arrived"
_NOBODY = "no bot entered"
_NO_TICK = "no bot was ticked"


@unique
class Check(Enum):
    """The checks, in the order of a report. A member's name is the one that users see and type."""

    # The invariants of the engine's `vimp-sim`, under its names and in its order.
    finiteValues = CheckDefinition("no NaN or infinity in a frame, panel or table", "frame")
    snapshotKeysUsed = CheckDefinition("every snapshot key has had a row", "key")
    fieldWidths = CheckDefinition("rows are as wide as their schema", "first shot", _NOBODY)
    frameFormat = CheckDefinition("frames are version 5 and decode to the last byte", "frame")
    hotLayout = CheckDefinition("the core's hot buffer matches the schema", "frame")
    panelContract = CheckDefinition(
        "every panel key has a cell", "panel message", "no panel arrived"
    )
    renderCoverage = CheckDefinition("every key with rows can be drawn", "key", "no key had a row")
    keyBindings = CheckDefinition("player keys and key sets agree", "configuration", _NO_CONFIG)
    predictionDrift = CheckDefinition(
        "prediction stays near the host's state",
        "comparison",
        "no bot predicted an actor; --strict-check predictionDrift makes one do so",
    )
    roundLifecycle = CheckDefinition(
        "a round that ends is followed by another", "round end", "no round ended"
    )
    actorLeak = CheckDefinition(
        "every actor has a player", "sample", "no actor could be compared with a live stat table"
    )
    determinism = CheckDefinition(
        "two runs give the same frames", "run", "a guest cannot see this; use vimp-sim"
    )

    # Where the actors are on the map.
    actorsInBounds = CheckDefinition("no actor leaves the map", "frame", "no frame had an actor")
    actorsClearOfWalls = CheckDefinition(
        "no actor spawns or stays inside a wall", "frame", "no actor was on a map with walls"
    )

    # What only several guests over a real network can show.
    sameFrame = CheckDefinition(
        "all guests get the same frame", "comparison", "no two bots were in one room together"
    )
    linkAlive = CheckDefinition(
        "no link is open but silent", "link", _NOBODY, needs_server=True, is_about_one_bot=True
    )
    playersSpawn = CheckDefinition(
        "a player on a team gets an actor",
        "spawn",
        "no bot was on a team when a spawn was due",
        is_about_one_bot=True,
    )
    roomSize = CheckDefinition(
        "no room holds more than its size", "room", "no room of known size; give the plan room_size"
    )
    botsPlaying = CheckDefinition(
        "every bot that was asked for plays",
        "bot",
        _NOBODY,
        is_symptom=True,
        needs_server=True,
        is_about_one_bot=True,
    )
    serverAlive = CheckDefinition(
        "the server outlives the run", "room", _NOBODY, means_server_died=True
    )

    # What only the host's own process can show.
    memoryLeak = CheckDefinition(
        "the host's memory does not keep growing",
        "measurement",
        "only a local match with enough joins or rounds can rule out a leak",
        needs_server=True,
    )

    # The bots' own code.
    botAssertions = CheckDefinition(
        "what the bots assert holds", "bot", _NO_TICK, has_own_event=True, is_about_one_bot=True
    )
    botErrors = CheckDefinition(
        "no bot raises an exception", "bot", _NO_TICK, has_own_event=True, is_about_one_bot=True
    )


CHECK_NAMES = tuple(check.name for check in Check)

_USER_CHECK = CheckDefinition("a check of your own", "frame")


def definition_of(name: str) -> CheckDefinition:
    """A name that is not one of ours is that of a user's check."""
    return Check[name].value if name in Check.__members__ else _USER_CHECK
