"""The `scenario` group of commands."""

import asyncclick as click

from vimp_tui.cli.scenario.check import check
from vimp_tui.cli.scenario.drive import drive
from vimp_tui.cli.scenario.export import export
from vimp_tui.cli.scenario.shrink import shrink
from vimp_tui.cli.scenario.sim import sim


@click.group(commands=[export, check, sim, shrink, drive])
def scenario() -> None:
    """Make, check, simulate, shrink or play a VIMP scenario."""
