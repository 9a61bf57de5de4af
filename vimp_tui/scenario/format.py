"""A scenario as VIMP has it: plain JSON, in which null counts as absent and extra keys stay."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.files.write import is_stream, write_text, writing_to
from vimp_tui.local.exact_scenario import ALL_TICKS

Scenario = dict[str, Any]
Op = dict[str, Any]

MAX_FILE_BYTES = 256 << 20  # about 12 hours of 8 bots that fight
DEFAULT_TICKS = 600
DEFAULT_SEND_RATE = 4  # ticks from one frame to the next
SUFFIX = ".scenario.json"
# The key for a fault that takes more than one plain run to see, and the kinds that it may name.
ALSO_CHECK = "alsoCheck"
ALSO_CHECKED = ("leak", "nondeterminism")

_CHECKSUM = '    "checksum": '


def read_scenario(path: Path) -> Any:
    """The file's JSON, which has yet to be checked."""
    return read_json(path, object, MAX_FILE_BYTES)


def write_scenario(path: Path, scenario: Scenario) -> None:
    """One op a line, so that a scenario can be read, edited and compared.

    `meta.checksum` is of the lines above it, and tells later whether the file was edited.
    """
    write_text(path, _signed(_lines(scenario)))


def refuse_if_edited(path: Path) -> None:
    """Raises `UsageError` unless `path` is free, or holds a scenario just as we wrote it."""
    with writing_to(path):
        if is_stream(path) or not path.is_file() or not path.stat().st_size or _is_unedited(path):
            return
    raise UsageError(
        f"{path} exists, and was edited or is not ours; choose another name with -o, "
        "or add --force to replace it"
    )


def _is_unedited(path: Path) -> bool:
    digest = hashlib.sha256()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if line.startswith(_CHECKSUM):
                return line + file.read(100) == _ending(digest.hexdigest())
            digest.update(line.encode())
    return False


def _signed(lines: Iterable[str]) -> Iterator[str]:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.encode())
        yield line
    yield _ending(digest.hexdigest())


def _ending(checksum: str) -> str:
    return f'{_CHECKSUM}"{checksum[:16]}"\n  }}\n}}\n'


def _lines(scenario: Scenario) -> Iterator[str]:
    """All but the checksum, which is the last key of `meta`, itself the last key."""
    yield "{\n"
    for key, value in scenario.items():
        if key in ("participants", "timeline") and value:
            yield f'  "{key}": [\n'
            for number, each in enumerate(value, 1):
                yield f"    {_compact(each)}{',' if number < len(value) else ''}\n"
            yield "  ],\n"
        elif key != "meta":
            yield f"  {_compact(key)}: {_compact(value)},\n"
    yield '  "meta": {\n'
    meta = scenario.get("meta") or {}
    for key, value in meta.items() if isinstance(meta, dict) else [("original", meta)]:
        if key != "checksum":
            yield f"    {_compact(key)}: {_compact(value)},\n"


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


def whole(scenario: Scenario) -> Scenario:
    """With the ticks after its first map change, which only a local match can play."""
    if not is_count(ticks := scenario.get(ALL_TICKS)):
        return scenario
    return {key: value for key, value in scenario.items() if key != ALL_TICKS} | {"ticks": ticks}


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
