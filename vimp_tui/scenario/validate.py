"""Finds the mistakes in a scenario, above all those that the runner passes over in silence."""

import difflib
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from vimp_tui.errors import unknown_name
from vimp_tui.local.exact_scenario import ALL_TICKS
from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.protocol.outbox import MAX_AIM
from vimp_tui.protocol.votes import MAP_VOTE, TEAM_VOTE
from vimp_tui.scenario.format import (
    ALSO_CHECK,
    ALSO_CHECKED,
    Op,
    Scenario,
    is_count,
    is_number,
    played,
    section,
    tick_of,
    ticks_of,
    whole,
)
from vimp_tui.text import sanitize

MAX_TICKS = 120 * 3600 * 24
AFTER_A_MAP_CHANGE = (
    "the runner's participants never load a new map, so nothing that they do or see after a "
    "change is tested; give the new map a scenario of its own"
)
_STEP_MS = 1000 / 120
_SHORTEST_ROOM_TIME_MS = 10_000
_TIMED_MAP_VOTE = "mapChangeBySystem"

# The runner stops at a `fatal` problem. It runs past a `mistake`, but not as the author meant.
Level = Literal["fatal", "mistake", "warning"]


class Problem(msgspec.Struct, frozen=True):
    """Something wrong in a scenario, at a JSON path."""

    path: str
    level: Level
    message: str

    def __str__(self) -> str:
        return sanitize(f"{self.path}: {self.message}")


class Names(NamedTuple):
    """The names that a game offers. A kind that is None is not known, and is not checked."""

    keys: Collection[str] | None = None
    teams: Collection[str] | None = None
    maps: Collection[str] | None = None
    models: Collection[str] | None = None


class _Field(NamedTuple):
    """The rule for one key: a test of its value, and the words for what is expected."""

    test: Callable[[Any], object]
    expected: str
    required: bool = False
    level: Level = "mistake"


def _is(kind: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kind)


def _list_of(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(test, value))


def _is_vote(data: Any) -> bool:
    return data in ("teams", "maps") or (_list_of(_is(str))(data) and len(data) == 2)


_TEXT = _Field(_is(str), "text", required=True)
_OBJECT = _Field(_is(dict), "an object")
_PLACE = _Field(lambda x: is_number(x) and abs(x) <= MAX_AIM / 2, "a place in the world", True)
_LENGTH = _Field(
    lambda v: is_count(v) and v <= MAX_TICKS, f"a whole number up to {MAX_TICKS}", level="fatal"
)

_TOP = {
    "version": _Field(lambda value: is_number(value) and value == 1, "the number 1", True, "fatal"),
    "participants": _Field(lambda v: v and isinstance(v, list), "a non-empty list", True, "fatal"),
    "timeline": _Field(_is(list), "a list of ops", level="fatal"),
    "ticks": _LENGTH,
    ALL_TICKS: _LENGTH,
    ALSO_CHECK: _Field(lambda value: value in ALSO_CHECKED, '"leak" or "nondeterminism"'),
    "seed": _Field(lambda value: is_count(value) and value < 2**32, "a whole number below 2^32"),
    "map": _Field(_is(str), "a map's name"),
    "dumpTicks": _Field(_is(list), "a list of ticks", level="fatal"),
    "unusedSnapshotKeys": _Field(
        lambda v: v == "*" or _list_of(_is(str))(v), 'a list of keys or "*"', level="fatal"
    ),
    "checkpointEvery": _Field(lambda v: is_number(v) and v > 0, "a time in ms", level="fatal"),
    **dict.fromkeys(("config", "room", "divergence", "game"), _OBJECT),
}
_PARTICIPANT = {
    "id": _Field(_is(str | int), "text", True, "fatal"),
    "name": _TEXT,
    "model": _TEXT,
    "socketId": _Field(_is(str), "text"),
}
_OPS: dict[str, dict[str, _Field]] = {
    "join": {"team": _Field(_is(str), "a team's name")},
    "leave": {},
    "key": {"action": _Field(lambda v: v in ("down", "up"), '"down" or "up"', True), "name": _TEXT},
    "aim": {"x": _PLACE, "y": _PLACE, "flags": _Field(lambda v: is_count(v) and v < 4, "0 to 3")},
    "chat": {"text": _TEXT},
    "vote": {"data": _Field(_is_vote, '[vote, answer], "teams" or "maps"', True)},
    "checkpointRestore": {},
}
_CHOICES = {TEAM_VOTE: "team", MAP_VOTE: "map"}
_ESSENTIAL = "$.participants", "$.timeline", "$.ticks"  # the rest cannot be judged without these


def find_problems(scenario: Any, names: Names = Names()) -> list[Problem]:  # noqa: B008
    if not isinstance(scenario, dict):
        return [Problem("$", "fatal", f"expected an object, found {_show(scenario)}")]
    problems = [*_fields("$", scenario, _TOP), *_name("$.map", "map", scenario.get("map"), names)]
    if any(each.level == "fatal" and each.path in _ESSENTIAL for each in problems):
        return problems
    problems += _participants(scenario["participants"], names)
    last = ticks_of(longest := max(scenario, whole(scenario), key=ticks_of))
    for index, op in enumerate(scenario.get("timeline") or []):
        problems += _op(f"$.timeline[{index}]", op, last, names)
    problems += _presence(longest)
    problems += _map_changes(scenario)
    if isinstance(dumps := scenario.get("dumpTicks"), list):
        for index, tick in enumerate(dumps):
            problems += _tick(f"$.dumpTicks[{index}]", tick, ticks_of(scenario))
    return problems


def _fields(path: str, value: dict[str, Any], fields: dict[str, _Field]) -> Iterator[Problem]:
    for key, field in fields.items():
        if value.get(key) is None:
            if field.required:
                yield Problem(f"{path}.{key}", field.level, f"missing; expected {field.expected}")
        elif not field.test(value[key]):
            message = f"expected {field.expected}, found {_show(value[key])}"
            yield Problem(f"{path}.{key}", field.level, message)
    absent = [key for key in fields if key not in value]
    for key in value:
        if key not in fields and (meant := difflib.get_close_matches(key, absent, 1, 0.75)):
            message = f"the runner ignores this key; did you mean {meant[0]!r}?"
            yield Problem(f"{path}.{key}", "mistake", message)


def _name(path: str, what: str, name: Any, names: Names) -> Iterator[Problem]:
    known = getattr(names, f"{what}s")
    if known is not None and isinstance(name, str) and name not in known:
        yield Problem(path, "mistake", unknown_name(what, name, known))


def _participants(participants: list[Any], names: Names) -> Iterator[Problem]:
    seen: set[tuple[str, str]] = set()
    for index, each in enumerate(participants):
        path = f"$.participants[{index}]"
        if not isinstance(each, dict):
            yield Problem(path, "fatal", f"expected an object, found {_show(each)}")
            continue
        yield from _fields(path, each, _PARTICIPANT)
        yield from _name(f"{path}.model", "model", each.get("model"), names)
        for key in ("id", "socketId"):
            if each.get(key) is not None and (key, _show(each[key])) in seen:
                yield Problem(f"{path}.{key}", "mistake", f"{_show(each[key])} is used twice")
            seen.add((key, _show(each.get(key))))


def _tick(path: str, tick: Any, last: int) -> Iterator[Problem]:
    if not is_count(tick):
        message = f"the runner skips this in silence: {_show(tick)} is not a whole number from 0 up"
        yield Problem(path, "mistake", message)
    elif tick > last:
        message = f"the runner skips this in silence: {_show(tick)} is past `ticks` ({last})"
        yield Problem(path, "mistake", message)


def _op(path: str, op: Any, last: int, names: Names) -> Iterator[Problem]:
    if not isinstance(op, dict):
        yield Problem(path, "fatal", f"expected an object, found {_show(op)}")
        return
    yield from _tick(f"{path}.tick", tick_of(op), last)
    kind = op.get("op")
    if not isinstance(kind, str) or kind not in _OPS:
        yield Problem(f"{path}.op", "fatal", unknown_name("op", kind, _OPS))
        return
    judged_elsewhere = dict.fromkeys(("tick", "op", "who"), _Field(_is(object), ""))
    yield from _fields(path, op, _OPS[kind] | judged_elsewhere)
    if kind == "key":
        yield from _name(f"{path}.name", "key", op.get("name"), names)
    elif kind == "join":
        yield from _name(f"{path}.team", "team", op.get("team") or None, names)
    elif kind == "chat" and isinstance(op.get("text"), str) and len(op["text"]) > MAX_CHAT_LENGTH:
        yield Problem(f"{path}.text", "warning", f"the host keeps {MAX_CHAT_LENGTH} characters")
    elif kind == "vote":
        match op.get("data"):
            case [str(vote), answer] if vote in _CHOICES:
                yield from _name(f"{path}.data[1]", _CHOICES[vote], answer, names)


def _presence(scenario: Scenario) -> Iterator[Problem]:
    """Follows who is in the room, in the order that the runner takes the ops."""
    ids = (each.get("id") for each in scenario["participants"] if isinstance(each, dict))
    declared = dict.fromkeys(id for id in ids if isinstance(id, str | int))
    present: set[str | int] = set()
    for index, op in played(scenario):
        path, kind, who = f"$.timeline[{index}].who", op.get("op"), op.get("who")
        if kind not in [*_OPS] or kind == "checkpointRestore":
            continue
        level: Level = "mistake" if kind == "leave" and isinstance(who, Hashable) else "fatal"
        if not isinstance(who, str | int) or who not in declared:
            yield Problem(path, level, unknown_name("participant", who, map(str, declared)))
        elif kind == "join":
            if who in present:
                yield Problem(path, "mistake", f"{who!r} has joined already")
            present.add(who)
        elif who not in present:
            yield Problem(path, level, _absence(op))
        elif kind == "leave":
            present.remove(who)
    if not present:
        message = "nobody is in the room at the last tick, so the runner has no client to check"
        yield Problem("$.timeline", "warning", message)


def _map_changes(scenario: Scenario) -> Iterator[Problem]:
    """Warns of the first thing that can change the map."""
    for index, op in played(scenario):
        match op.get("op"), op.get("data"):
            case "vote", [vote, _] if vote in (MAP_VOTE, _TIMED_MAP_VOTE):
                message = f"this vote can change the map; {AFTER_A_MAP_CHANGE}"
                yield Problem(f"$.timeline[{index}]", "warning", message)
                return
    # The runner lays `config` over `room`, and bounds only the latter.
    timers, room = section(scenario, "config", "timers"), section(scenario, "room")
    if is_number(timers.get("mapTime")):
        path, map_ms = "$.config.timers.mapTime", timers["mapTime"]
    elif is_number(room.get("mapTime")):
        path, map_ms = "$.room.mapTime", max(room["mapTime"], _SHORTEST_ROOM_TIME_MS)
    else:
        return
    step_ms = timers["timeStep"] if is_number(timers.get("timeStep")) else _STEP_MS
    if map_ms < ticks_of(scenario) * step_ms:
        message = (
            f"these {map_ms} ms run out before the last tick, and the vote that follows can "
            f"change the map; {AFTER_A_MAP_CHANGE}"
        )
        yield Problem(path, "warning", message)


def _absence(op: Op) -> str:
    outcome = "skips this in silence" if op["op"] == "leave" else "stops here"
    return f"the runner {outcome}: {op['who']!r} is not in the room at tick {tick_of(op)}"


def _show(value: Any) -> str:
    return sanitize(msgspec.json.encode(value).decode(), 60)
