"""Looks for a leak in a match of its own, in which guests only join, leave and change teams.

A short match, or one that nobody leaves, has too few joins and rounds to show a leak. This one has
dozens of both within a few seconds of game time.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import cycle
from typing import Any, NamedTuple

from vimp_tui.errors import VimpError
from vimp_tui.local.game import LocalGame
from vimp_tui.local.leaks import SPANS, Leak, could_show_leak, find_leak
from vimp_tui.local.link import LocalLink
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.protocol.messages import GuestPort, encode
from vimp_tui.protocol.votes import TEAM_VOTE

log = logging.getLogger(__name__)

REPEATS_PER_SAMPLE = 12
STEPS_PER_REPEAT = 8
# A host may keep what belongs to a guest for a while, in case that guest comes back.
RELEASE_S = 65


class ProbeResult(NamedTuple):
    """The leak that a probe found, if any, and how many samples could have shown one."""

    leak: Leak | None
    judged: int


def probe_for_leak(game: LocalGame, settings: RoomSettings, form: Mapping[str, Any]) -> ProbeResult:
    """`form` has answers that the game's entry form accepts.

    An error only ends the probe, be it a crash of the host or a game that is being built anew.
    """
    judged = 0
    try:
        with closing(LocalMatch(game, settings)) as match:
            guests = _ProbeGuests(match, form)
            # The host starts a round whenever a player with no two others changes team.
            lone = guests.join()
            leak, judged = _repeat(match, lambda: guests.change_team(lone))
            if leak:
                return ProbeResult(leak, judged)
            for _ in range(min(2, match.host.info.size - 2)):
                guests.join()  # with these there, a join starts no round
            leak, more = _repeat(match, lambda: guests.join().disconnect())
            return ProbeResult(leak, judged + more)
    except VimpError as error:
        log.info("the search for a leak ended early: %s", error)
        return ProbeResult(None, judged)


def _repeat(match: LocalMatch, action: Callable[[], None]) -> ProbeResult:
    samples = []
    for _ in range(SPANS + 1):  # the repeats before the first sample are the warm-up
        for _ in range(REPEATS_PER_SAMPLE):
            action()
            match.run(STEPS_PER_REPEAT)
        samples.append(_unless_crashed(match).sample_memory())
    if leak := find_leak(samples):
        match.run(round(RELEASE_S / match.step_s))
        later = samples[-1]._replace(bytes=_unless_crashed(match).sample_memory().bytes)
        leak = leak if find_leak([*samples[:-1], later]) else None
    return ProbeResult(leak, len(samples) if could_show_leak(samples) else 0)


def _unless_crashed(match: LocalMatch) -> LocalMatch:
    if match.crash:
        raise match.crash
    return match


class _ProbeGuests:
    """The guests of a probe. It is also the receiver of all their links, and reads nothing."""

    def __init__(self, match: LocalMatch, form: Mapping[str, Any]) -> None:
        self._match, self._form = match, form
        self._teams = cycle(match.host.info.teams or [""])
        self._spawn_teams = cycle(match.game.map_data(match.host.info.map).get("respawns") or [""])

    def join(self) -> LocalLink:
        link = self._match.connect()
        link.start(self)
        link.send(encode(GuestPort.CONFIG_READY, None), "meta")
        link.send(encode(GuestPort.FORM, {**self._form, "name": f"Guest{link.id}"}), "meta")
        self._match.run()
        link.play({"op": "vote", "data": [TEAM_VOTE, next(self._spawn_teams)]})
        self._match.run(STEPS_PER_REPEAT)
        return link

    def change_team(self, link: LocalLink) -> None:
        link.play({"op": "vote", "data": [TEAM_VOTE, next(self._teams)]})

    def receive(self, data: str | bytes, channel: Channel) -> None:
        pass

    def link_closed(self, code: int | None) -> None:
        pass
