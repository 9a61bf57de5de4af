"""Bots written as JSON rules. docs/reference/triggers.md has the format."""

from pathlib import Path

from vimp_tui.bot.triggers.format import Program
from vimp_tui.bot.triggers.trigger_bot import TriggerBot
from vimp_tui.bot.triggers.validate import check_program, doubtful_numbers
from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json

__all__ = ["TriggerBot", "load_triggers"]


def load_triggers(path: str | Path) -> type[TriggerBot]:
    """The bot class of a trigger file. Derive from it to add Python."""
    program = read_json(Path(path), Program)
    try:
        check_program(program)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    doubts = tuple(f"{path}: {doubt}" for doubt in doubtful_numbers(program))
    return type(
        "Triggers", (TriggerBot,), {"program": program, "path": Path(path), "_doubts": doubts}
    )
