"""Prints for the user, without failing on a closed pipe, a lost terminal or a narrow encoding."""

import contextlib
import sys
from typing import TextIO

from rich.console import Console, RenderableType

from vimp_tui.text import sanitize
from vimp_tui.util.closed_stdout import flush_or_discard

PIPE_WIDTH = 100


def notify(line: str) -> None:
    _write(sanitize(line, 1000) + "\n", sys.stderr)


def print_rich(renderable: RenderableType, file: TextIO) -> None:
    flush_or_discard(file)  # Rich would flush it too, and end the program at a closed pipe
    width = None if file.isatty() else PIPE_WIDTH
    console = Console(file=file, width=width, markup=False, emoji=False, highlight=False)
    with contextlib.suppress(OSError):
        with console.capture() as captured:
            console.print(renderable, crop=False)
        _write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()), file)


def _write(text: str, file: TextIO) -> None:
    encoding = file.encoding or "utf-8"
    with contextlib.suppress(OSError):
        file.write(text.encode(encoding, "replace").decode(encoding))
        file.flush()
