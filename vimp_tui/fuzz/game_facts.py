"""What the fuzzer learns of a game before its first match."""

import msgspec
from msgspec import Struct

from vimp_tui.errors import ProtocolError, UsageError
from vimp_tui.fuzz.explorer import border_gaps
from vimp_tui.local.game import LocalGame
from vimp_tui.local.settings import room_defaults
from vimp_tui.protocol.maps import read_map
from vimp_tui.world.terrain import Terrain


class GameFacts(Struct, frozen=True):
    """What recipes need to know of a game."""

    maps: list[str]
    size: int
    teams: list[str]  # the spectators' too
    commands: list[str]
    settings: list[str]  # those of a room that its form offers
    open_maps: list[str] = []  # those with a gap in the border


def learn_facts(game: LocalGame) -> GameFacts:
    """Starts a match to ask its host. Raises `HostCrash` if that fails."""
    host = game.start(game.completed(game.settings()))
    info = host.info
    host.close()
    maps = [*dict.fromkeys([info.map, *game.map_names])]
    settings = [name for name in room_defaults(game.manifest) if _takes(game, name)]
    open_maps = [name for name in game.map_names if _has_gap(game, name)]
    return GameFacts(maps, info.size, info.teams, info.chat_commands, settings, open_maps)


def _takes(game: LocalGame, setting: str) -> bool:
    """Whether a room's form has that setting, and the host heeds it."""
    try:
        game.settings(given={setting: room_defaults(game.manifest)[setting]})
    except UsageError:
        return False
    return True


def _has_gap(game: LocalGame, map: str) -> bool:
    try:
        return bool(border_gaps(Terrain(read_map(msgspec.json.encode(game.map_data(map))))))
    except (UsageError, ProtocolError):  # a match on it will show what is wrong
        return False
