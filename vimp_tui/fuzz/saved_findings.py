"""The folder in which each finding has a scenario and a capture, named by its id."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from vimp_tui.errors import UsageError
from vimp_tui.files.write import check_writable, write_bytes, writing_to
from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.jobs import Occurrence
from vimp_tui.scenario.format import (
    SUFFIX,
    Scenario,
    read_scenario,
    refuse_if_edited,
    section,
    write_scenario,
)
from vimp_tui.scenario.in_words import steps_in_words
from vimp_tui.scenario.shrink import normalized
from vimp_tui.scenario.validate import find_problems
from vimp_tui.text import sanitize


class SavedFinding(NamedTuple):
    """A finding of an earlier search. `needs` are the kinds of action that it takes."""

    id: str
    check: str | None
    message: str
    needs: list[str]
    path: Path
    scenario: Scenario


class FindingsFolder:
    """The folder of one game's findings. What cannot be read or written is told to `notify`."""

    def __init__(self, folder: Path, game_id: str, notify: Callable[[str], object]) -> None:
        self._folder, self._game_id, self._notify = folder, game_id, notify

    def check_writable(self) -> None:
        """Raises `UsageError` now, and not when there is a finding to lose."""
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        check_writable(self._folder / f"finding{SUFFIX}")

    def saved(self) -> Iterator[SavedFinding]:
        for path in sorted(self._folder.glob(f"*{SUFFIX}")):
            try:
                scenario = read_scenario(path)
                if fatal := [each for each in find_problems(scenario) if each.level == "fatal"]:
                    raise UsageError(f"{path}: {fatal[0]}")
            except UsageError as error:
                self._notify(f"a saved finding was not tried: {error}")
                continue
            about = section(scenario, "meta", "finding")
            if "id" in about and section(scenario, "meta").get("game") == self._game_id:
                id, message = (sanitize(about.get(key, "")) for key in ("id", "message"))
                check, needs = about.get("check"), about.get("needs")
                needs = [str(each) for each in needs] if isinstance(needs, list) else []
                check = str(check) if check else None
                yield SavedFinding(id, check, message, needs, path, normalized(scenario))

    def write(
        self, occurrence: Occurrence, needs: list[str], own: Path | None = None
    ) -> Path | None:
        """It replaces no file but the finding's `own`, and not that if the user has edited it."""
        fault, scenario = occurrence.fault, occurrence.scenario
        timeline = [
            {k: v for k, v in op.items() if k != kinds.LABEL} for op in scenario["timeline"]
        ]
        about = {"id": fault.id, "kind": fault.kind, "check": fault.check, "needs": needs}
        about["message"] = fault.message
        meta = {"game": self._game_id, "finding": about, "steps": steps_in_words(scenario)}
        try:
            path = own if own and _is_replaceable(own) else self._free_path(fault.id)
            write_scenario(path, scenario | {"timeline": timeline, "meta": meta})
        except UsageError as error:
            self._notify(f"the scenario of {fault.id} was not saved: {error}")
            return None
        return path

    def write_capture(self, scenario: Path, capture: bytes) -> Path | None:
        if not capture:
            return None
        path = capture_beside(scenario)
        try:
            write_bytes(path, capture)
        except UsageError as error:
            self._notify(f"a capture was not saved: {error}")
            return None
        return path

    def remove(self, scenario: Path) -> None:
        try:
            with writing_to(scenario):
                if _is_replaceable(scenario):
                    scenario.unlink(missing_ok=True)
        except UsageError as error:
            self._notify(f"a scenario was not removed: {error}")

    def _free_path(self, id: str) -> Path:
        names = itertools.chain([id], (f"{id}.{number}" for number in itertools.count(2)))
        paths = (self._folder / f"{name}{SUFFIX}" for name in names)
        with writing_to(self._folder):
            return next(path for path in paths if not path.exists())


def _is_replaceable(path: Path) -> bool:
    try:
        refuse_if_edited(path)
    except UsageError:
        return False
    return True


def capture_beside(scenario: Path) -> Path:
    return scenario.with_name(scenario.name.removesuffix(SUFFIX) + ".mcap")
