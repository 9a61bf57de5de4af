"""The `compare` command, which lists what differs between the results of two swarms."""

import sys
from pathlib import Path

import asyncclick as click

from vimp_tui.cli.shared_options import json_option
from vimp_tui.files.write import write_json


@click.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything got worse or gameplay changed.")
@json_option
async def compare(old: Path, new: Path, exit_code: bool, json_file: str | None) -> int:
    """List what differs between two results of `swarm --json`."""
    from vimp_tui.report import baseline
    from vimp_tui.report.comparison_summary import comparison_section
    from vimp_tui.report.safe_print import print_rich

    comparison = baseline.compare(baseline.read_baseline(old), baseline.read_baseline(new))
    if json_file:
        write_json(json_file, comparison)
    if json_file != "-":
        print_rich(comparison_section(comparison, "Compare"), sys.stdout)
    return 1 if exit_code and (comparison.having("worse") or comparison.having("changed")) else 0
