"""Examines a server, or a game's folder, and gives doctor's report on it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from vimp_tui.doctor.contract.engine_tool import ToolFailed, run_contract
from vimp_tui.doctor.contract.rules import all_skipped, check_rules
from vimp_tui.doctor.join_steps import JoinProbe
from vimp_tui.doctor.map_checks import check_maps
from vimp_tui.doctor.report import Diagnosis, Report
from vimp_tui.errors import JoinError
from vimp_tui.guest.joiner import Joiner
from vimp_tui.lobby.target import parse_target
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.node_game import NodeGame
from vimp_tui.local.server import FIRST_ROOM, LocalServer
from vimp_tui.text import sanitize

OpenJoiner = Callable[[str], AbstractAsyncContextManager[Joiner]]


async def examine_server(
    target: str, open_joiner: OpenJoiner, room: str | None, name: str
) -> Report:
    report = Report(target=str(parse_target(target).origin))  # a pasted link may hold a token
    probe = JoinProbe()
    try:
        async with open_joiner(target) as joiner:
            server = joiner.server
            report.target = str(server.origin)
            await probe.run(joiner, room, name)
            await probe.observed.fetch_maps(server)
            report.rules = await check_rules(probe.observed, server.http)
    except JoinError as error:
        probe.server_not_reached(error)
        report.rules = all_skipped("the server was not reached")
    return _with_probe(report, probe)


async def examine_game(folder: Path, room: str | None, name: str) -> Report:
    """The rules and maps are checked even if the host cannot start, since they may say why."""
    with NodeGame(folder) as game:
        files = LocalServer(game)  # with no room, it serves only the game's files
        report, probe = Report(target=str(files.origin)), JoinProbe()
        try:
            async with Joiner.hosting(game, {FIRST_ROOM: game.settings()}) as joiner:
                await probe.run(joiner, room, name)
        except HostCrash as crash:
            probe.host_not_started(crash)
        probe.game, probe.observed.manifest = sanitize(game.id), game.manifest
        await probe.observed.fetch_maps(files)
        try:
            report.rules, report.warnings = await run_contract(game.built)
        except ToolFailed as error:
            details = [sanitize(line) for line in error.details]
            failure = Diagnosis("contract", "vimp-contract", "fail", str(error), "error", details)
            report.rules = [failure, *await check_rules(probe.observed, files.http)]
    return _with_probe(report, probe)


def _with_probe(report: Report, probe: JoinProbe) -> Report:
    report.game, report.steps, report.maps = probe.game, probe.steps, check_maps(probe.observed)
    report.warnings = report.warnings + probe.warnings
    return report
