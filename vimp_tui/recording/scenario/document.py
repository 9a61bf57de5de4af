"""A scenario as VIMP has it: plain JSON, in which null counts as absent and extra keys stay."""

from pathlib import Path
from typing import Any

import msgspec

from vimp_tui.files import read_json
from vimp_tui.outputs import write_text

Scenario = dict[str, Any]
Op = dict[str, Any]

MAX_FILE_BYTES = 64 << 20
DEFAULT_TICKS = 600
SUFFIX = ".scenario.json"


def read_scenario(path: Path) -> Any:
    """The file's JSON, which has yet to be checked."""
    return read_json(path, object, MAX_FILE_BYTES)


def write_scenario(path: Path, scenario: Scenario) -> None:
    """One op a line, so that a scenario can be read, edited and compared."""
    parts = [f"  {_compact(key)}: {_layout(key, value)}" for key, value in scenario.items()]
    write_text(path, "{\n" + ",\n".join(parts) + "\n}\n")


def _layout(key: str, value: Any) -> str:
    if key in ("participants", "timeline") and value:
        return "[\n" + ",\n".join(f"    {_compact(each)}" for each in value) + "\n  ]"
    if key == "meta" and value and isinstance(value, dict):
        lines = (f"    {_compact(name)}: {_compact(each)}" for name, each in value.items())
        return "{\n" + ",\n".join(lines) + "\n  }"
    return _compact(value)


def _compact(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def is_count(value: Any) -> bool:
    """JavaScript has one kind of number, so 4.0 is as good as 4."""
    return is_number(value) and value >= 0 and value == int(value)


def ticks_of(scenario: Scenario) -> int:
    ticks = scenario.get("ticks")
    return int(ticks) if ticks is not None and is_count(ticks) else DEFAULT_TICKS


def tick_of(op: Op) -> Any:
    return 0 if op.get("tick") is None else op["tick"]


def played(scenario: Scenario) -> list[tuple[int, Op]]:
    """The ops that the runner applies, in its order, each with its index in the timeline."""
    last = ticks_of(scenario)
    ops = [
        (index, op)
        for index, op in enumerate(scenario.get("timeline") or [])
        if isinstance(op, dict) and is_count(tick_of(op)) and tick_of(op) <= last
    ]
    return sorted(ops, key=lambda each: tick_of(each[1]))


def section(value: Any, *keys: str) -> dict[str, Any]:
    """The object at a path of keys; empty where there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def with_timers(scenario: Scenario, **timers: float) -> Scenario:
    merged = section(scenario, "config", "timers") | timers
    return scenario | {"config": section(scenario, "config") | {"timers": merged}}
