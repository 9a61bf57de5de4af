"""Functions that ask a host for its teams and put a guest on one of them."""

import logging

from vimp_tui.errors import JoinError, UsageError, unknown_name
from vimp_tui.guest.guest import Guest
from vimp_tui.protocol.events import Listed
from vimp_tui.protocol.votes import TEAM_VOTE

log = logging.getLogger(__name__)

ANSWER_S = 10


async def offered_teams(guest: Guest) -> tuple[str, ...]:
    """All the host's teams, the spectators' too."""
    # The host drops a request that meets a map load, so it is repeated.
    for _ in range(ANSWER_S):
        if teams := guest.teams:
            return teams
        guest.ask_for("teams")
        try:
            await guest.wait_for(Listed, timeout=1)
        except TimeoutError:
            log.debug("%s got no list of teams, and asks again", guest.name)
    raise JoinError("the host does not list its teams; try again", "timeout")


def playing_teams(guest: Guest, teams: tuple[str, ...]) -> list[str]:
    """Those of `teams` that the map has spawn points for."""
    spawns = guest.map.respawns if guest.map else {}
    return [team for team in teams if team in spawns] or list(teams[:1])


async def join_team(guest: Guest, team: str | None = None, turn: int | None = None) -> str:
    """Waits for the host's list of teams, and then does as `choose_team`."""
    return choose_team(guest, await offered_teams(guest), team, turn)


def choose_team(
    guest: Guest, teams: tuple[str, ...], team: str | None = None, turn: int | None = None
) -> str:
    """Asks to join `team`, now and after each map change, and gives its name.

    With no `team`, guests that join together each give their `turn`, and are dealt out over the
    playing teams; a lone guest takes the smallest.
    """
    if team is None:
        playing = playing_teams(guest, teams)
        smallest = min(playing, key=lambda name: len(guest.stat.table(name)))
        team = smallest if turn is None else playing[turn % len(playing)]
    elif team not in teams:
        raise UsageError(unknown_name("team", team, teams))
    log.info("%s asks to join %s", guest.name, team)
    guest.wanted_team = team
    if len(teams) > 1:
        guest.vote(TEAM_VOTE, team)
    return team
