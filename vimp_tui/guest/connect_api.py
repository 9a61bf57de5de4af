"""The public `connect` function, which enters a room and joins a team."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from vimp_tui.guest.guest import Guest
from vimp_tui.guest.joiner import Joiner
from vimp_tui.guest.teams import join_team
from vimp_tui.protocol.form import Answer
from vimp_tui.world.profile import read_profile

TEAM_WAIT_S = 3


@asynccontextmanager
async def connect(
    target: str,
    *,
    name: str = "Guest",
    team: str | None = None,
    room: str | None = None,
    token: str | None = None,
    dev_login: str | None = None,
    ca: str | Path | None = None,
    insecure: bool = False,
    answers: Mapping[str, Answer] | None = None,
    profile: str | Path | None = None,
) -> AsyncIterator[Guest]:
    """Enters a room and joins `team`, or the smallest playing one. Leaves politely at the end.

    With neither `token` nor `dev_login`, it uses VIMP_TOKEN or the token that `login` kept.
    """
    chosen_profile = read_profile(Path(profile)) if profile else None
    async with (
        Joiner.open(target, ca=ca, insecure=insecure, token=token, dev_login=dev_login) as joiner,
        joiner.join(name, room, profile=chosen_profile, answers=answers or {}) as guest,
    ):
        joined = await join_team(guest, team)
        if joined in guest.stat.config.bodies.values():
            with suppress(TimeoutError):  # a full team leaves the guest a spectator
                await guest.until(lambda: guest.team == joined, timeout=TEAM_WAIT_S)
        yield guest
