"""When a room had too few bots, or too few actors, to say anything about it."""

import pytest

from vimp_tui.swarm.metrics.room_occupancy import RoomOccupancy
from vimp_tui.swarm.result import BotResult

STATES = {"P": "playing", "w": "watching", ".": "waiting", "x": "left"}


def missing_evidence(*bots, plays=True):
    """Each bot is its room's letter, a colon, and a letter of STATES for each second."""
    occupancy = RoomOccupancy()
    rooms, lives = zip(*(bot.split(":") for bot in bots), strict=True)
    for second in zip(*lives, strict=True):
        rows = [
            BotResult(index, "Bot", "wander", room, STATES[state], plays=plays, joins=1)
            for index, (room, state) in enumerate(zip(rooms, second, strict=True))
        ]
        occupancy.add(1, rows)
    return occupancy.missing_evidence()


@pytest.mark.parametrize(
    "bots",
    [
        ["a:PPPPPPPPPP"],
        ["a:PPPP..PPPP"],  # it leaves and comes back
        ["a:PPxxxxxxxx", "a:PPPPPPPPPP"],  # one has finished its script
        ["a:PPwwwwwwww", "a:PPPwwwwwww"],  # the dead wait for the next round
    ],
)
def test_a_room_with_bots_that_play_is_evidence(bots):
    assert missing_evidence(*bots) is None


@pytest.mark.parametrize(
    ("bots", "reason"),
    [
        (["a:Pxxxxxxxxx"], "a stood empty for 9 of 10 s"),
        (["a:" + "P" * 50 + "......" + "P" * 44], "a stood empty for 6 of 100 s"),
        (["a:" + "P." * 10], "a stood empty for 10 of 20 s"),
        (["a:PPPPPPPPPP", "b:PPxxxxxxxx"], "b stood empty for 8 of 10 s"),
        (["a:P" + "w" * 19, "b:" + "P" * 20], "the bots in a had an actor for only 5%"),
    ],
)
def test_an_empty_room_or_one_without_actors_is_not(bots, reason):
    assert missing_evidence(*bots).startswith(reason)


def test_spectators_need_no_actor():
    assert missing_evidence("a:wwwwwwwwww", plays=False) is None
