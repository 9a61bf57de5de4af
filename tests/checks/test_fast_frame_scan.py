"""The quick scan against the exact reader, on any schema and any damage."""

import math

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from vimp_tui.checks.fast_frame_scan import BodyScanner
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.protocol.frames import FrameError, read_body, read_header
from vimp_tui.protocol.schema import Schema

VALUES = {
    "f32": st.sampled_from([0.0, 0.0, 1.5, -300.25, 65535.99, 1e30] * 4 + [math.nan, -math.inf]),
    "u8": st.sampled_from([0, 1, 0x7F, 0xFF]),
    "u16": st.sampled_from([0, 0x7F80, 0xFFFF]),
    "u32": st.sampled_from([0, 0x7FC00000, 0xFFFFFFFF]),
}


@st.composite
def bodies(draw):
    """A schema, and a few bodies for it, of which some are damaged."""
    blocks = {}
    for id in range(draw(st.integers(1, 3))):
        types = draw(st.lists(st.sampled_from([*VALUES, "f32"]), min_size=1, max_size=4))
        blocks[f"k{id}"] = {
            "id": id,
            "kind": draw(st.sampled_from(["indexed8", "indexed32", "list16", "indexedNoNull8"])),
            "class": "event",
            "fields": [{"name": f"f{at}", "ty": ty} for at, ty in enumerate(types)],
            "optionalFrom": draw(st.none() | st.integers(0, len(types))),
        }
    schema = msgspec.convert(blocks, Schema)
    made = []
    for _ in range(2):
        content = {}
        for key, block in schema.items():
            row = st.tuples(*(VALUES[field.ty] for field in block.fields))
            removable = block.kind in ("indexed8", "indexed32")
            rows = draw(st.lists(row | st.none() if removable else row, max_size=5))
            content[key] = rows if block.kind == "list16" else dict(enumerate(rows))
        body = write_body(content, schema)
        made += [body, body, body[: draw(st.integers(0, len(body)))], body + b"\x09"]
    return schema, made


def is_sound(body, schema):
    try:
        blocks, unread = read_body(read_header(write_header(1, 0, (0, 0)) + body), schema)
    except FrameError:
        return False
    rows = [r for rows in blocks.values() for r in (rows if type(rows) is list else rows.values())]
    return not unread and all(math.isfinite(value) for row in rows for value in row or ())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(bodies())
def test_the_scan_and_the_reader_agree(case):
    schema, made = case
    scanner = BodyScanner(schema)
    found_sound = [scanner.sound_blocks(body) is not None for body in made]
    assert found_sound == [is_sound(body, schema) for body in made]
