"""The type of an option that takes a length of time."""

from typing import Any, Literal

import asyncclick as click

from vimp_tui.errors import UsageError
from vimp_tui.util.durations import has_no_unit, parse_duration


class DurationType(click.ParamType):  # type: ignore[type-arg]
    """The click type of a time above zero, such as `30s`.

    The option's value is a number in `unit`, which is also the unit of a bare number.
    """

    name = "time"

    def __init__(self, unit: Literal["s", "ms"]) -> None:
        self._unit = unit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            seconds = parse_duration(f"{value}{self._unit}" if has_no_unit(value) else value)
        except UsageError as error:
            self.fail(f"{error}.", param, ctx)
        if seconds < 0.001:
            self.fail(f"{value} is too short; the least is 1ms.", param, ctx)
        return seconds if self._unit == "s" else round(seconds * 1000)
