"""The `rooms` command, which lists a lobby's rooms."""

import asyncclick as click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vimp_tui.cli.shared_options import Access, json_option, trust_options
from vimp_tui.files.write import write_json


@click.command()
@click.argument("target")
@json_option
@trust_options
async def rooms(target: str, json_file: str | None, access: Access) -> None:
    """List a lobby's rooms."""
    async with access.open(target) as server:
        listed = await server.rooms()
    if json_file:
        write_json(json_file, listed)
    if json_file == "-":
        return
    if server.dedicated:
        print(f"{server.origin} is a dedicated server: one room of {listed[0].game}.")
    elif not listed:
        print(f"{server.origin} has no rooms.")
    else:
        table = Table("ROOM", "GAME", "PLAYERS", "REGION", "INFO", box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for room in listed:
            cells = room.id, room.game, f"{room.players}/{room.size or '?'}", room.region, room.info
            table.add_row(*map(Text, cells))
        Console(width=None if Console().is_terminal else 300).print(table)
