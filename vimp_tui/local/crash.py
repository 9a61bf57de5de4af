"""The error for a local host that threw an exception, hung or died, with its stack."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from vimp_tui.errors import Disconnected
from vimp_tui.text import sanitize

SHOWN_FRAMES = 8
NO_SOURCE_MAP = (
    "for source lines, set `build.sourcemap: true` in vite.config.js and run `npm run build`"
)


class StackFrame(Struct, frozen=True):
    """One call of a host's stack. `file` is relative to the game's folder, or to the engine's."""

    function: str
    file: str
    line: int
    column: int
    code: str  # the source line, or the part of a bundle's line around the column
    owner: Literal["game", "engine"]
    bundled: bool = False  # it is in a bundle that has no source map
    # These two stay the same when the game is built again: the function, and the names nearby.
    scope: str = ""
    words: str = ""

    @property
    def is_in_core(self) -> bool:
        return not self.line

    @property
    def place(self) -> str:
        if self.is_in_core:
            return sanitize(self.file, 200)
        column = f":{self.column}" if self.bundled else ""
        return sanitize(f"{self.file}:{self.line}{column}", 200)

    def __str__(self) -> str:
        function = sanitize(self.function, 100)
        return f"at {function} ({self.place})" if function else f"at {self.place}"


class HostCrash(Disconnected):
    """The end of a local host. `stack` has the innermost call first."""

    cause = "host_crash"

    def __init__(
        self, message: str, stack: Sequence[StackFrame] = (), *, is_hang: bool = False
    ) -> None:
        super().__init__(message)
        self.stack = list(stack)
        self.is_hang = is_hang
        self.details = _stack_lines(stack)
        for line in self.details:
            self.add_note(f"  {line}")  # for a traceback, such as a failed test's


def _stack_lines(stack: Sequence[StackFrame]) -> list[str]:
    """The stack as it is shown, with the code of the innermost call that has any."""
    lines = []
    innermost = next((frame for frame in stack if frame.code), None)
    for frame in stack[:SHOWN_FRAMES]:
        lines.append(str(frame))
        if frame is innermost:
            lines.append(f"    {sanitize(frame.code, 160)}")
    if any(frame.bundled for frame in stack):
        lines.append(NO_SOURCE_MAP)
    return lines
