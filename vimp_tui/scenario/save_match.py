"""Writes a local match's exact scenario to a file."""

import logging
from contextlib import suppress
from pathlib import Path

from vimp_tui.capture.writer import new_path
from vimp_tui.errors import UsageError
from vimp_tui.files.write import writing_to
from vimp_tui.local.exact_scenario import scenario_of
from vimp_tui.local.match import LocalMatch
from vimp_tui.scenario.format import MAX_FILE_BYTES, SUFFIX, read_scenario, section, write_scenario

log = logging.getLogger(__name__)

DEFAULT_FOLDER = Path("recordings")


def save_match(match: LocalMatch, place: Path, name: str) -> Path:
    """`place` is a capture, beside which the scenario goes, or a folder for one with that `name`.

    Call `end_match` first. Raises `UsageError` if the file cannot be written.
    """
    with writing_to(place):
        if place.suffix == ".mcap" and not place.is_dir():
            path = place.with_suffix(SUFFIX)
        else:
            path = new_path(place, match.game.id, name, suffix=SUFFIX)
    write_scenario(path, scenario_of(match))
    if path.stat().st_size > MAX_FILE_BYTES:
        log.warning("%s is over %d MiB, so vimp-tui cannot read it", path, MAX_FILE_BYTES >> 20)
    return path


def exact_scenario_beside(capture: Path) -> Path | None:
    """The scenario that was saved with a local match's capture. No export could be as good."""
    path = capture.with_suffix(SUFFIX)
    with suppress(UsageError):
        about = section(read_scenario(path), "meta")
        return path if about.get("exact") or "finding" in about else None
    return None
