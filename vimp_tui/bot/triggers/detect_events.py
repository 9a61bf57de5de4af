"""Detects the events that triggers wait for, by comparing one tick with the one before."""

from collections.abc import Iterator, Mapping
from typing import Any

from vimp_tui.bot.frame import MAP_PATIENCE_S, Frame, check_vote_name, is_cleared
from vimp_tui.bot.triggers import format as f
from vimp_tui.bot.triggers.expressions import Fields, group, panel_name
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol import events
from vimp_tui.world.state import Table


class EventDetector:
    """The event detector of one bot. It remembers what it needs of the last tick.

    Call `detect` once a tick for each distinct event, whether or not a trigger is enabled.
    """

    def __init__(self) -> None:
        self._before: dict[f.TriggerEvent, Any] = {}
        self._lost_actor_at: float | None = None  # until it is known to be a death or a new map

    def detect(
        self, when: f.TriggerEvent, frame: Frame, regions: Mapping[str, f.Region]
    ) -> list[Fields]:
        match when:
            case f.OnTick():
                return [{}]
            case f.OnAfter():
                return _once_if(self._rose(when, frame.time >= when.seconds))
            case f.OnEvery():
                return _once_if(self._rose(when, frame.time // when.seconds))
            case f.OnSpawn():
                return _once_if(self._rose(when, frame.me is not None))
            case f.OnDeath():
                return _once_if(self._died(when, frame))
            case f.OnEventRow():
                since = self._remember(when, frame.world.time, frame.world.time)
                return list(_rows(_table(frame, when.key, since)).values())
            case f.OnEntityAppeared():
                rows = _rows(_table(frame, when.key))
                return self._changes(when, rows, gone=isinstance(when, f.OnEntityGone))
            case f.OnEnterRegion():
                who = [frame.me] if when.who == "me" else group(frame, when.who)
                inside = [
                    each for each in who if each and regions[when.region].holds(each.x, each.y)
                ]
                rows = {each.id: {"id": each.id, "x": each.x, "y": each.y} for each in inside}
                return self._changes(when, rows, gone=isinstance(when, f.OnLeaveRegion))
            case f.OnPanelChanged():
                before = self._remember(when, frame.panel, {})
                if when.name is None:
                    names = list({**before, **frame.panel})
                else:
                    names = [panel_name(frame, when.name)]
                return [
                    {"name": name, "value": frame.panel.get(name), "before": before.get(name)}
                    for name in names
                    if frame.panel.get(name) != before.get(name)
                ]
            case f.OnVote(name=str(name)):
                check_vote_name(frame, name)
        return [fields for event in frame.events for fields in _fields_of(when, event)]

    def _died(self, when: f.TriggerEvent, frame: Frame) -> bool:
        """A map load takes the actor too, and is no death."""
        alive = frame.me is not None
        if self._remember(when, alive, False) and not alive:
            self._lost_actor_at = frame.time
        if self._lost_actor_at is None:
            return False
        loaded = any(isinstance(each, events.Entered) for each in frame.events)
        if not loaded and is_cleared(frame) and frame.time < self._lost_actor_at + MAP_PATIENCE_S:
            return False
        self._lost_actor_at = None
        return not loaded

    def _remember(self, when: f.TriggerEvent, now: Any, first: Any) -> Any:
        before, self._before[when] = self._before.get(when, first), now
        return before

    def _rose(self, when: f.TriggerEvent, now: float) -> bool:
        return bool(now > self._remember(when, now, 0))

    def _changes(self, when: f.TriggerEvent, rows: dict[str, Fields], gone: bool) -> list[Fields]:
        before = self._remember(when, rows, {})
        some, others = (before, rows) if gone else (rows, before)
        return [fields for id, fields in some.items() if id not in others]


def _once_if(happened: bool) -> list[Fields]:
    """One event that has no fields, or none."""
    return [{}] if happened else []


def _table(frame: Frame, key: str, since: float | None = None) -> Table:
    kinds = {name: block.kind == "list16" for name, block in frame.world.schema.items()}
    keys = [name for name, is_event in kinds.items() if is_event == (since is not None)]
    if key not in keys:
        raise UsageError(unknown_name("snapshot key", key, keys))
    return frame.world.table(key) if since is None else frame.world.table(key, since)


def _rows(table: Table) -> dict[str, Fields]:
    return {
        id: dict(zip(table.block.columns, row, strict=False), id=id)
        for id, row in zip(table.ids, table.rows.tolist(), strict=True)
    }


def _fields_of(when: f.TriggerEvent, event: events.Event) -> Iterator[Fields]:
    match when, event:
        case f.OnChat(contains=contains, code=code), events.ChatLine() as line:
            if (contains or "").casefold() in line.text.casefold() and code in (None, line.code):
                yield {"text": line.text, "name": line.name, "code": line.code}
        case f.OnVote(name=name), events.VoteOffered() as vote if name in (None, vote.name):
            yield {"name": vote.name, "text": vote.title, "value": next(iter(vote.options), None)}
        case f.OnRoundStart(), events.Announced(kind="round_start") as announced:
            yield {"text": announced.text}
        case f.OnRoundEnd(), events.Announced(kind="winner" | "game_over") as announced:
            yield {"text": announced.text, "value": next(iter(announced.params), None)}
        case f.OnMapLoaded(), events.MapLoaded(bare=False):
            yield {}
