"""The `scenario drive` command, which plays a scenario against a live room."""

from contextlib import AsyncExitStack
from pathlib import Path

import asyncclick as click

from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import (
    Access,
    access_options,
    json_option,
    room_option,
    target_argument,
)
from vimp_tui.files.write import write_json
from vimp_tui.text import sanitize


@click.command()
@shared.file_argument
@target_argument
@room_option
@click.option("--record", type=shared.PATH, metavar="DIR", help="Write a capture there.")
@json_option
@access_options
async def drive(
    file: Path,
    target: str | None,
    room: str | None,
    record: Path | None,
    json_file: str | None,
    access: Access,
) -> None:
    """Play a scenario in a live room, with a guest for each player."""
    from vimp_tui.capture import Recorder
    from vimp_tui.scenario.drive import ScenarioDriver

    scenario = shared.read_runnable(file, strict=True)
    async with access.joiner(target, opponents=0) as joiner, AsyncExitStack() as stack:
        chosen = await joiner.pick_room(room)
        game = await joiner.load_game(chosen)
        recorder = None
        if record:
            recorder = await Recorder.of(
                joiner.server, chosen, game, record, on_error=shared.notify
            )
            await stack.enter_async_context(recorder)
        driver = ScenarioDriver(joiner, chosen, game, recorder)
        result = await driver.play(scenario)
    lines = result.remarks()
    lines += [f"recorded {path}" for path in (recorder.paths if recorder else ())]
    for line in (*lines, f"{file}: played {result.played} op(s) in {game.title}"):
        print(sanitize(line), file=shared.for_people(json_file))
    if json_file:
        write_json(json_file, result)
