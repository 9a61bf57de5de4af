"""Runs the `vimp-contract` of a game's own engine, which sees the source that a guest cannot."""

import asyncio
import contextlib
import json
import logging
from typing import Any

import msgspec

from vimp_tui.doctor.report import Diagnosis
from vimp_tui.errors import VimpError
from vimp_tui.local.built_game import BuiltGame
from vimp_tui.local.engine_tools import environment_for_engine_tools
from vimp_tui.local.node_process import find_node
from vimp_tui.text import sanitize
from vimp_tui.util.check_status import Status

log = logging.getLogger(__name__)

TOOL = "bin/vimp-contract.js"
TIMEOUT_S = 60
SHOWN_LINES = 8


class ToolFailed(VimpError):
    """The error for a `vimp-contract` that gave no report."""


class _RuleResult(msgspec.Struct):
    """One rule in the tool's report."""

    id: str
    name: str
    status: Status
    title: str = ""
    level: str = "error"
    violations: list[str] = []
    note: str | None = None

    def diagnosis(self) -> Diagnosis:
        reason = f"expected: {self.title}" if self.status == "fail" else self.title
        if self.note:
            reason = self.note if self.status == "skip" else f"{reason}; {self.note}"
        return Diagnosis(
            sanitize(self.id) or "?",
            sanitize(self.name),
            self.status,
            sanitize(reason),
            "warn" if self.level == "warn" else "error",
            [sanitize(each) for each in self.violations],
        )


class _ToolReport(msgspec.Struct):
    """The tool's report. `notes` say what it could not load."""

    results: list[_RuleResult]
    notes: list[str] = []


async def run_contract(game: BuiltGame) -> tuple[list[Diagnosis], list[str]]:
    """The verdict on each of the engine's rules, and the tool's notes. Raises `ToolFailed`."""
    tool = game.engine() / TOOL
    if not tool.is_file():
        update = game.run("npm install --save-dev vimp-engine@latest")
        raise ToolFailed(f"the game's vimp-engine has no {TOOL}; {update}")
    log.info("running %s", tool)
    process = await asyncio.create_subprocess_exec(
        *(find_node(), tool, "--game", game.root, "--json"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        cwd=game.root,
        env=environment_for_engine_tools(),
    )
    try:
        async with asyncio.timeout(TIMEOUT_S):
            printed, errors = await process.communicate()
    except TimeoutError:
        why = "importing the game's code may hang, or start a timer"
        raise ToolFailed(f"vimp-contract did not end in {TIMEOUT_S} s; {why}") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    try:
        report = msgspec.convert(_last_json(printed.decode(errors="replace")), _ToolReport)
    except (ValueError, msgspec.ValidationError) as error:
        log.debug("the output of vimp-contract is no report: %s", error)
        failure = ToolFailed(f"vimp-contract gave no report, and exited {process.returncode}")
        failure.details = errors.decode(errors="replace").strip().splitlines()[:SHOWN_LINES]
        raise failure from None
    return [each.diagnosis() for each in report.results], [sanitize(each) for each in report.notes]


def _last_json(printed: str) -> Any:
    """The game's own code may print before and after the report, which begins with a line `{`."""
    return json.JSONDecoder().raw_decode(printed, f"\n{printed}".rindex('\n{\n  "'))[0]
