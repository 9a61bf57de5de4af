"""Ends a local match, and gives it as a scenario that `vimp-sim` replays with the same frames."""

import logging
from typing import Any

from vimp_tui.local.crash import HostCrash
from vimp_tui.local.match import LocalMatch

log = logging.getLogger(__name__)

# The key for the whole length of a match whose `ticks` end at a map change.
ALL_TICKS = "allTicks"
# The longest wait for a round to start, and so to bring the game's own bots back to life.
MAX_EXTRA_S = 130


def end_match(match: LocalMatch) -> None:
    """Stops the match where the invariants of `vimp-sim` can hold. Call it before guests leave.

    The runner judges only the guests that are there at the end, so they stay. But it takes a
    dead player with no actor for a fault, so those leave, and dead bots of the game are waited for.
    """
    if match.is_running:
        match.deliver(match.steps)
        try:
            _leave_without_missing_actors(match)
        except HostCrash as crash:
            match.fail(crash)
    match.stop()
    match.deliver(match.steps)


def scenario_of(match: LocalMatch) -> dict[str, Any]:
    """The match so far. Its timeline is the match's `OpLog`, which lasts until the match closes."""
    settings, ticks = match.settings, max(match.steps, match.ops.last_tick)
    length = {"ticks": ticks}
    # The runner's guests never load another map, so all after that would be another match.
    if match.map_changed_at is not None and match.map_changed_at < ticks and not match.crash:
        length = {"ticks": match.map_changed_at, ALL_TICKS: ticks}
    return {
        "version": 1,
        "seed": settings.seed,
        "map": match.host.info.map,
        "room": settings.room,
        "config": _config_for(settings.config, match.maps_played),
        **length,
        "unusedSnapshotKeys": "*",
        "divergence": None,
        "participants": match.ops.participants,
        "timeline": match.ops or [],
        "meta": {"game": match.game.id, "exact": True},
    }


def _config_for(config: dict[str, Any], played: set[str]) -> dict[str, Any]:
    """A map's data is long, so only that of the maps that were played is kept."""
    maps = {name: data for name, data in config.get("maps", {}).items() if name in played}
    rest = {key: value for key, value in config.items() if key != "maps"}
    return rest | {"maps": maps} if maps else rest


def _leave_without_missing_actors(match: LocalMatch) -> None:
    if match.ops.last_tick > match.steps:  # the runner takes a step after the last op
        match.step_ahead(1)
    last = match.steps + MAX_EXTRA_S / match.step_s
    while match.is_running and match.map_changed_at is None and match.steps < last:
        if not (missing := match.host.missing_actors()):
            return
        for id in missing:
            if id is not None and (link := match.links.get(id)):
                link.disconnect()
        match.apply_requests()
        match.step_ahead(round(1 / match.step_s) if None in missing else 1)
