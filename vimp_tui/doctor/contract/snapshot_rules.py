"""The contract's rules of group D, which check the snapshot schema.

They read it more loosely than `protocol.schema`, which refuses whole what they must explain.
"""

from collections.abc import Iterator

import msgspec

from vimp_tui.doctor.contract.observed_game import ObservedGame

HOT_KINDS = ("indexed8", "indexedNoNull8")
EVENT_KINDS = ("list16", "indexed32")


class _SchemaField(msgspec.Struct, frozen=True):
    """One column of a snapshot key's rows."""

    name: str = ""
    ty: str | None = None
    interp: str | None = None
    role: str | None = None


class _Block(msgspec.Struct, frozen=True, rename="camel"):
    """The layout of one snapshot key."""

    id: int | None = None
    kind: str | None = None
    class_: str | None = msgspec.field(default=None, name="class")
    fields: list[_SchemaField] = []
    optional_from: int | None = None


def _blocks(observed: ObservedGame) -> dict[str, _Block]:
    return observed.read("config.snapshot", dict[str, _Block])


def snapshot_ids(observed: ObservedGame) -> Iterator[str]:
    """no two snapshot keys share an id"""
    owners: dict[int | None, str] = {}
    for key, block in _blocks(observed).items():
        if (first := owners.setdefault(block.id, key)) != key:
            yield f"{first!r} and {key!r} both have id {block.id}"


def snapshot_classes(observed: ObservedGame) -> Iterator[str]:
    """each snapshot key has a class that its kind allows"""
    for key, block in _blocks(observed).items():
        if block.kind in EVENT_KINDS and block.class_ != "event":
            yield f"{key!r} is {block.kind}, so its class must be 'event', not {block.class_!r}"
        elif block.class_ == "hot" and block.kind not in HOT_KINDS:
            yield f"{key!r} is 'hot', so its kind must be {' or '.join(HOT_KINDS)}"


def snapshot_interp(observed: ObservedGame) -> Iterator[str]:
    """only hot f32 fields are interpolated, and a state field is in its place"""
    for key, block in _blocks(observed).items():
        layered = [field.role for field in block.fields[3:5]] == ["z", "level"]
        head = 5 if layered else 3
        for index, field in enumerate(block.fields):
            where = f"{key}.{field.name}"
            if field.interp is not None and (block.class_, field.ty) != ("hot", "f32"):
                yield f"{where} is a {block.class_} {field.ty}; interp works only on a hot f32"
            if field.role != "state" or observed.old_engine:
                continue
            if (index, field.ty) != (head, "u8"):
                yield f"{where} has the role 'state', so it must be a u8 at index {head}"
            if block.optional_from is not None and block.optional_from <= index:
                yield f"{where} has the role 'state', so it must come before optionalFrom"
