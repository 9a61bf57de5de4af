"""The `doctor` command, which checks this terminal, a server and its game, or a game's folder."""

from pathlib import Path

import asyncclick as click

from vimp_tui.cli.shared_options import (
    Access,
    access_options,
    json_option,
    room_option,
    target_argument,
)
from vimp_tui.files.write import write_json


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
    then checks the game by the rules of vimp-contract, and its maps for spawn points in walls
    and openings in their borders. TARGET is a server's address or a game's folder.
    """
    from rich.console import Console

    from vimp_tui.doctor.report import Report, show
    from vimp_tui.doctor.terminal_checks import check_terminal

    if target is None:
        report = Report(terminal=check_terminal())
    else:
        from vimp_tui.doctor.examine import examine_game, examine_server
        from vimp_tui.local.built_game import is_game

        if is_game(target):
            report = await examine_game(Path(target), room, name)
        else:
            report = await examine_server(target, access.joiner, room, name)
    report.conclude(strict)
    show(report, Console(stderr=json_file == "-"), quiet)
    if json_file:
        write_json(json_file, report)
    return report.exit_code
