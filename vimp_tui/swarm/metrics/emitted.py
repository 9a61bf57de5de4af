"""Turns what bots give to `act.emit` into metrics."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from vimp_tui.bot import BotFactory
from vimp_tui.files.read import read_text
from vimp_tui.swarm.metrics.definitions import EMITTED
from vimp_tui.swarm.metrics.histogram import LARGEST, MetricSet

MAX_NAMES = 64  # in a room, since a bot may put a number into each name


class EmittedSamples:
    """What the bots of a room have emitted since the last report."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._values: defaultdict[str, list[float]] = defaultdict(list)

    def declare(self, factory: BotFactory) -> None:
        """Counts the names in a bot's file from 0, so that "never" differs from a misspelt name."""
        for name in _names_in_file(factory):
            if len(self._counts) < MAX_NAMES:
                self._counts[metric_name(name)] += 0

    def add(self, metric: str, number: float | None) -> bool:
        """Gives False if the metric is left out, because there are too many."""
        if metric not in self._counts and len(self._counts) >= MAX_NAMES:
            return False
        self._counts[metric] += 1
        if number is not None:
            self._values[metric].append(number)
        return True

    def move_to(self, measured: MetricSet) -> None:
        for metric, count in self._counts.items():
            measured.count(metric, count)
            self._counts[metric] = 0
        for metric, values in self._values.items():
            measured.add(metric, values, signed=True)
        self._values.clear()


@lru_cache(maxsize=1024)
def metric_name(emitted: str) -> str:
    """The name that a threshold uses: `emit_hit_wall` for `Hit wall`."""
    return EMITTED + re.sub(r"\W+", "_", emitted.lower())


def as_number(value: object) -> float | None:
    return float(min(max(value, -LARGEST), LARGEST)) if isinstance(value, int | float) else None


def _names_in_file(factory: BotFactory) -> Iterator[str]:
    if program := getattr(factory.kind, "program", None):
        from vimp_tui.bot.triggers.format import Program, RaiseEvent

        if isinstance(program, Program):
            actions = (action for trigger in program.triggers for action in trigger.actions)
            yield from (action.name for action in actions if isinstance(action, RaiseEvent))
    if factory.path and factory.path.suffix.lower() == ".py":
        yield from _names_in_python(read_text(factory.path))


@lru_cache(maxsize=16)
def _names_in_python(source: str) -> tuple[str, ...]:
    names = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(attr="emit"), [ast.Constant(str(name)), *_]):
                names.append(name)
    return tuple(names)
