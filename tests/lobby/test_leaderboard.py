"""Reading a lobby's leaderboards."""

import json
from types import SimpleNamespace

import pytest
from yarl import URL

from vimp_tui.errors import JoinError
from vimp_tui.lobby.leaderboard import Ranked, read_leaderboards


def lobby_that_answers(answer):
    async def get(reference):
        return json.dumps(answer(URL(reference).query)).encode()

    return SimpleNamespace(origin="https://lobby.test", http=SimpleNamespace(get=get))


def board(nick, count=1):
    return {"leaderboard": [{"nick": nick, "rank": 9, "place": 1}] * count, "total": count}


async def test_each_period_has_its_board():
    lobby = lobby_that_answers(lambda query: board(f"{query['game']} {query['period']}"))
    boards = await read_leaderboards(lobby, "a&b")
    assert {title: each.best[0].nick for title, each in boards.items()} == {
        **{"All time": "a&b all", "This month": "a&b month", "Today": "a&b day"}
    }


async def test_an_engine_that_knows_no_periods_has_one_board_which_is_harmless():
    boards = await read_leaderboards(lobby_that_answers(lambda _: board("\x1b[2JEve", 500)), "a")
    assert list(boards) == ["All time"]
    assert boards["All time"].best == [Ranked(1, "[2JEve", 9)] * 100


async def test_a_malformed_board_is_one_line():
    with pytest.raises(JoinError, match="no valid leaderboard"):
        await read_leaderboards(lobby_that_answers(lambda _: {"leaderboard": [7]}), "a")
