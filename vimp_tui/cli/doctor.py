import asyncclick as click

from vimp_tui.cli.options import json_option, write_json


@click.command()
@json_option
@click.option("--quiet", is_flag=True, help="Print only the failures and the summary.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
async def doctor(json_file: str | None, quiet: bool, strict: bool) -> int:
    """Find why a terminal does not work."""
    from rich.console import Console

    from vimp_tui.doctor.report import Report, show
    from vimp_tui.doctor.terminal import check_terminal

    console = Console(stderr=json_file == "-", markup=False, emoji=False, highlight=False)
    report = Report(terminal=check_terminal())
    show(report.terminal, console, quiet)
    report.conclude(strict)
    console.print(report.summary, soft_wrap=True)
    if json_file:
        write_json(json_file, report)
    return report.exit_code
