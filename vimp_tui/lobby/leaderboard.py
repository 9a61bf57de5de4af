"""Reads a lobby's leaderboards, which are public."""

import asyncio

import msgspec
from yarl import URL

from vimp_tui.errors import JoinError, ProtocolError
from vimp_tui.lobby.client import ServerClient
from vimp_tui.protocol.messages import parse
from vimp_tui.text import sanitize

MAX_PLACES = 100  # the most that a lobby gives
PERIODS = {"all": "All time", "month": "This month", "day": "Today"}


class Ranked(msgspec.Struct, frozen=True):
    """One player on a leaderboard. The lobby's word for their points is `rank`."""

    place: int
    nick: str
    points: float = msgspec.field(name="rank")


class Leaderboard(msgspec.Struct, frozen=True):
    """The best players of one game in one period, and how many have points at all."""

    best: list[Ranked] = msgspec.field(name="leaderboard")
    total: int = 0


async def read_leaderboards(server: ServerClient, game: str) -> dict[str, Leaderboard]:
    """A game's boards by the title of their period; none if the lobby keeps none.

    Engine 0.14 gives the board of all time whatever is asked, so equal boards count as that one.
    """
    boards = await asyncio.gather(*(_read(server, game, period) for period in PERIODS))
    if all(board == boards[0] for board in boards):
        boards = boards[:1]
    return {title: board for title, board in zip(PERIODS.values(), boards, strict=False) if board}


async def _read(server: ServerClient, game: str, period: str) -> Leaderboard | None:
    url = URL("/auth/leaderboard").with_query(game=game, limit=MAX_PLACES, period=period)
    if (body := await server.http.get(str(url))) is None:
        return None
    try:
        board = parse(body, Leaderboard, "leaderboard")
    except ProtocolError as error:
        raise JoinError(f"{server.origin} sent no valid leaderboard", error.cause) from error
    best = [Ranked(x.place, sanitize(x.nick, 32), x.points) for x in board.best[:MAX_PLACES]]
    return Leaderboard(best, board.total)
