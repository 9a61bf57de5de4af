"""Runs `vimp-sim`, and tells a failed invariant from a crash, and both from a failure to start."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.local.engine_tools import environment_for_engine_tools
from vimp_tui.scenario.format import MAX_FILE_BYTES, Scenario, ticks_of
from vimp_tui.text import sanitize
from vimp_tui.util.check_status import Status

START_S = 120

log = logging.getLogger(__name__)

# The runner exits with 1 for all of these as it does for a crash; only its words differ. It also
# puts `scenario: ` before failures of the game, such as a host swap that cannot be resumed.
_NOT_STARTED = re.compile(
    r"^unknown option |^option '|ERR_MODULE_NOT_FOUND|/env: .*node"
    r"|^Error: scenario: (unknown op |join references unknown |participant .* has not joined)"
    r"|\b(parseScenario|loadGamePackage|loadGameForSim|loadFromManifest)\b",
    re.MULTILINE,
)


class Invariant(msgspec.Struct, frozen=True):
    """One of the runner's checks, with its result."""

    id: int
    name: str
    status: Status
    title: str = ""
    violations: list[str] = []
    note: str | None = None


class Crash(msgspec.Struct, frozen=True):
    """An exception that ended the runner."""

    error: str
    stack: list[str] = []

    @property
    def signature(self) -> str:
        """The error and the function that threw it. Numbers go, since ids change in shrinking."""
        where = self.stack[0].partition(" (")[0] if self.stack else ""
        return re.sub(r"\d+", "#", f"{self.error} {where}")

    def __str__(self) -> str:
        return f"{self.error} {self.stack[0].partition(' (')[0]}" if self.stack else self.error


class SimResult(msgspec.Struct, frozen=True):
    """The result of one run. `report` is the runner's report.json, which a crash does not leave."""

    invariants: list[Invariant] = []
    crash: Crash | None = None
    report: dict[str, Any] = {}

    @property
    def failed(self) -> list[str]:
        return [each.name for each in self.invariants if each.status == "fail"]

    @property
    def map_changed_at(self) -> int | None:
        """The tick of the first change of the map."""
        match self.report.get("mapChanges"):
            case [{"tick": int(tick)}, *_]:
                return tick
        return None

    @property
    def verdict(self) -> Literal["passed", "failed", "crashed"]:
        if self.crash:
            return "crashed"
        return "failed" if self.failed else "passed"


class VimpSim:
    """The `vimp-sim` program for one built game. `flags` go to every run."""

    def __init__(self, game: Path, program: Path | None = None, flags: Sequence[str] = ()) -> None:
        if not game.exists():
            raise UsageError(f"there is no game at {game}; give --game the folder of a built game")
        self.game = game.resolve()
        self.program = _find(self.game, program)
        self.flags = flags
        self.runs = 0

    def run(self, scenario: Scenario, *flags: str) -> SimResult:
        self.runs += 1
        with tempfile.TemporaryDirectory(prefix="vimp-tui-") as folder:
            file = Path(folder, "scenario.json")
            file.write_bytes(msgspec.json.encode(scenario))
            places = "--game", str(self.game), "--scenario", str(file), "--out", folder
            # No scenario runs slower than the match did, with a core for each participant.
            deadline = START_S + ticks_of(scenario) // 120 * len(scenario["participants"])
            try:
                done = subprocess.run(
                    [self.program, *places, *self.flags, *flags],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=deadline,
                    env=environment_for_engine_tools(),
                )
            except subprocess.TimeoutExpired:
                return SimResult(crash=Crash(f"the runner did not finish within {deadline} s"))
            except OSError as error:
                raise UsageError(f"cannot run {self.program}: {error.strerror}") from error
            log.debug("%s ended with code %d: %s", self.program, done.returncode, done.stderr)
            if report := next(Path(folder).glob("*/report.json"), None):
                return _reported(report)
        return self._unreported(done.returncode, done.stderr)

    def _unreported(self, code: int, stderr: str) -> SimResult:
        lines = [sanitize(line.strip()) for line in stderr.splitlines() if line.strip()]
        thrown = next((line for line in lines if re.match(r"\w*Error\b", line)), None)
        error = thrown or next(iter(lines), f"the runner ended with code {code} and no message")
        if flag := re.match(r"unknown option '(.*)'", error):
            raise UsageError(f"{self.program} has no {flag[1]}; it needs a newer engine")
        if code in (0, 126, 127) or _NOT_STARTED.search(stderr):
            raise UsageError(f"{self.program} could not run the scenario on {self.game}: {error}")
        return SimResult(crash=Crash(error, [line for line in lines if line.startswith("at ")]))


def _reported(path: Path) -> SimResult:
    report = read_json(path, dict[str, Any], MAX_FILE_BYTES)
    try:
        return SimResult(msgspec.convert(report.get("invariants"), list[Invariant]), None, report)
    except msgspec.ValidationError as error:
        raise UsageError(f"the runner's report has no invariants that we know: {error}") from error


def _find(game: Path, given: Path | None) -> str:
    if named := given or os.environ.get("VIMP_SIM"):
        source = "--sim" if given else "VIMP_SIM"
        # A Path drops a leading ./, after which `which` would look only on PATH.
        if found := shutil.which(str(Path(named).absolute())) or shutil.which(str(named)):
            return found
        raise UsageError(f"vimp-sim was not found: {source} names {named}, which is no program")
    folders = [folder / "node_modules" / ".bin" for folder in (game, *game.parents)]
    path = os.pathsep.join([*map(str, folders), *os.get_exec_path()])
    if found := shutil.which("vimp-sim", path=path):
        return found
    raise UsageError(
        "vimp-sim was not found; run `npm install` in the game, or give --sim or VIMP_SIM"
    )
