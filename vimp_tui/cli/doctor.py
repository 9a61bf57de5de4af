"""The `doctor` command, which checks this terminal, or a server and its game."""

from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.shared_options import (
    Access,
    access_options,
    json_option,
    room_option,
    target_argument,
)
from vimp_tui.errors import JoinError
from vimp_tui.files.write import write_json

if TYPE_CHECKING:
    from vimp_tui.doctor.report import Report


@click.command()
@target_argument
@room_option
@click.option("--name", default="Doctor", show_default=True, help="The name to enter with.")
@json_option
@click.option("--quiet", is_flag=True, help="Print only the failures and the summary.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@access_options
async def doctor(
    target: str | None,
    room: str | None,
    name: str,
    json_file: str | None,
    quiet: bool,
    strict: bool,
    access: Access,
) -> int:
    """Find why a server, game or terminal does not work.

    With no TARGET, checks this terminal. With one, enters as a spectator, timing each step, and
    then checks the game by the rules of vimp-contract.
    """
    from rich.console import Console

    from vimp_tui.doctor.report import Report, show
    from vimp_tui.doctor.terminal_checks import check_terminal

    if target is None:
        report = Report(terminal=check_terminal())
    else:
        report = await _examine(target, room, name, access)
    report.conclude(strict)
    show(report, Console(stderr=json_file == "-"), quiet)
    if json_file:
        write_json(json_file, report)
    return report.exit_code


async def _examine(target: str, room: str | None, name: str, access: Access) -> "Report":
    from vimp_tui.doctor.contract.rules import all_skipped, check_rules
    from vimp_tui.doctor.join_steps import JoinProbe
    from vimp_tui.doctor.map_checks import check_maps
    from vimp_tui.doctor.report import Report
    from vimp_tui.lobby.target import parse_target

    report = Report(target=str(parse_target(target).origin))  # a pasted link may hold a token
    probe = JoinProbe()
    try:
        async with access.joiner(target) as joiner:
            server = joiner.server
            report.target = str(server.origin)
            await probe.run(joiner, room, name)
            await probe.observed.fetch_maps(server)
            report.rules = await check_rules(probe.observed, server.http)
    except JoinError as error:
        probe.server_not_reached(error)
        report.rules = all_skipped("the server was not reached")
    report.maps = check_maps(probe.observed)
    report.game, report.steps, report.warnings = probe.game, probe.steps, probe.warnings
    return report
