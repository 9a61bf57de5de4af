"""The snapshot schema, which says what the rows of a frame hold."""

import struct
from functools import cached_property
from typing import Annotated, Literal

import msgspec

MAX_FIELDS = 256

_FORMATS = {"f32": "f", "u8": "B", "u16": "H", "u32": "I"}


class Field(msgspec.Struct, frozen=True):
    """One column of a snapshot key's rows."""

    name: str
    ty: Literal["f32", "u8", "u16", "u32"]
    interp: str | None = None
    role: str | None = None


class Block(msgspec.Struct, frozen=True, dict=True, rename="camel"):
    """The layout of one snapshot key. `hot` rows come in every frame, `event` rows on a change."""

    id: Annotated[int, msgspec.Meta(ge=0, le=255)]
    kind: Literal["indexed8", "indexed32", "list16", "indexedNoNull8"]
    class_: Literal["hot", "event"] = msgspec.field(name="class")
    fields: Annotated[tuple[Field, ...], msgspec.Meta(min_length=1, max_length=MAX_FIELDS)]
    optional_from: Annotated[int, msgspec.Meta(ge=0, le=MAX_FIELDS)] | None = None

    @cached_property
    def columns(self) -> dict[str, int]:
        return {field.name: index for index, field in enumerate(self.fields)}

    @cached_property
    def row(self) -> struct.Struct:
        return _layout(self.fields)

    @cached_property
    def short_row(self) -> struct.Struct:
        """A row without its optional tail."""
        return _layout(self.fields[: self.optional_from])


def _layout(fields: tuple[Field, ...]) -> struct.Struct:
    return struct.Struct(">" + "".join(_FORMATS[field.ty] for field in fields))


Schema = dict[str, Block]
