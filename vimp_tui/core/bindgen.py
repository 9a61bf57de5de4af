"""wasm-bindgen's other convention, which a core built with Cargo's `strip = true` has.

Its allocator has numbered names, and a function with several results writes them to an address
that it takes as an extra first argument.
"""

import struct
from collections.abc import Callable
from typing import Any

from vimp_tui.core.instance import Export, Instance

_ALLOCATOR = {(2, 1): "__wbindgen_malloc", (3, 0): "__wbindgen_free"}
_SCRATCH_BYTES = 16


def binder(instance: Instance) -> Callable[[str], Export | None]:
    """Like `instance.bind`, and gives either kind of core the usual names and results."""
    move_stack = instance.bind("__wbindgen_add_to_stack_pointer")
    if move_stack is None:
        return instance.bind
    signatures = instance.signatures()
    numbered = [name for name in signatures if name.startswith("__wbindgen_export")]
    aliases = {_ALLOCATOR.get(signatures[name]): name for name in numbered}

    def bind(name: str) -> Export | None:
        if (export := instance.bind(name := aliases.get(name, name))) is None:
            return None
        results = struct.Struct("<III" if name == "clientcore_new" else "<II")

        def call(*values: float) -> tuple[Any, ...]:
            if len(values) == signatures[name][0]:
                return export(*values)
            address = move_stack(2**32 - _SCRATCH_BYTES)[0]
            export(address, *values)
            move_stack(_SCRATCH_BYTES)
            return results.unpack(instance.read(address, results.size))

        return call

    return bind
