"""Checks against the real engine. Each skips unless the variables name running servers.

VIMP_REAL_TANKS, VIMP_REAL_SNAKES          dedicated servers, with nobody else in them
VIMP_REAL_LOBBY, VIMP_REAL_AUTH            a lobby and its development auth service
VIMP_REAL_CA                               the lobby's certificate
VIMP_REAL_TANKS_ROOM, VIMP_REAL_SNAKES_ROOM  ids of rooms on that lobby, hosted by browser tabs
VIMP_REAL_TANKS_DIR, VIMP_REAL_SNAKES_DIR  the built games, for vimp-sim and vimp-contract
VIMP_REAL_EXPENDABLE, VIMP_REAL_EXPENDABLE_PID, VIMP_REAL_DOOMED_TANKS  tanks servers to be killed

Each test module says what else it needs of them.
"""

import os

import pytest

from vimp_tui.lobby.target import is_loopback, parse_target


def _setting(name):
    name = f"VIMP_REAL_{name.upper()}"
    return os.environ.get(name) or pytest.skip(f"{name} is not set")


def _address(name):
    address = _setting(name)
    assert is_loopback(parse_target(address).origin.host), f"{address} is not on this machine"
    return address


@pytest.fixture
def dedicated():
    """`dedicated("tanks")` is the address of that game's dedicated server."""
    return _address


@pytest.fixture
def lobby_room():
    """`lobby_room("tanks")` is the arguments of `connect` for that game's room."""
    return lambda game: {
        "target": _address("lobby"),
        "room": _setting(f"{game}_room"),
        "dev_login": _address("auth"),
        "ca": _setting("ca"),
    }


@pytest.fixture
def game_dir():
    """`game_dir("tanks")` is the folder of that built game."""
    return lambda game: _setting(f"{game}_dir")
