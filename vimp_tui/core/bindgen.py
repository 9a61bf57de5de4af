"""Calls into a core by wasm-bindgen's conventions, in place of the JavaScript that it generates."""

import struct
from collections.abc import Callable, Iterable
from typing import Any

from vimp_tui.core.compile_module import CoreModule
from vimp_tui.core.instance import Export, Instance
from vimp_tui.errors import CoreError

MAX_ANSWER_BYTES = 16 << 20

Argument = str | bytes | float

_ALLOCATOR = {(2, 1): "__wbindgen_malloc", (3, 0): "__wbindgen_free"}
_SCRATCH_BYTES = 16


class BindgenObject:
    """An object of a Rust class that a core exports, alone in an instance of that core.

    Every method may raise `CoreError`.
    """

    def __init__(self, module: CoreModule, constructor: str, settings: bytes) -> None:
        self._module = module
        self._instance = Instance(module)
        self._exports: dict[str, Export | None] = {}
        self._bind = _binder(self._instance)
        if start := self._export("__wbindgen_start"):
            start()
        self._self, _, failed = self._invoke(constructor, 3, *self._lower((settings,)))
        if failed:
            raise self._refusal("the game's configuration")

    def close(self) -> None:
        self._instance.close()
        self._exports.clear()

    def _call(self, export: Export, arguments: Iterable[Argument]) -> bytes | None:
        """Calls a method of the object, and gives the text or bytes that it returns."""
        results = export(self._self, *self._lower(arguments))
        if len(results) != 2 or not results[0]:
            return None
        answer = self._read(*results)
        self._invoke("__wbindgen_free", 0, *results, 1)
        return answer

    def _export(self, name: str) -> Export | None:
        if name not in self._exports:
            if self._instance.failure:
                raise self._instance.failure
            self._exports[name] = self._bind(name)
        return self._exports[name]

    def _invoke(self, name: str, count: int, *values: float) -> tuple[Any, ...]:
        """Calls an export that every core must have, with `count` whole numbers as results."""
        export = self._export(name)
        results = export(*values) if export else None
        if results is None or len(results) != count or (count and type(results[0]) is not int):
            raise CoreError(f"the game's core has no usable {name}; it is not a VIMP core")
        return results

    def _lower(self, arguments: Iterable[Argument]) -> list[float]:
        """Text and bytes become a pointer and a length; the core frees them."""
        values: list[float] = []
        for argument in arguments:
            if isinstance(argument, str | bytes):
                data = argument.encode() if isinstance(argument, str) else argument
                (pointer,) = self._invoke("__wbindgen_malloc", 1, len(data), 1)
                self._instance.write(pointer, data)
                values += pointer, len(data)
            else:
                values.append(argument)
        return values

    def _read(self, pointer: int, length: int) -> bytes:
        if type(pointer) is not int or type(length) is not int or length > MAX_ANSWER_BYTES:
            raise CoreError(f"the game's core gave an answer over {MAX_ANSWER_BYTES >> 20} MiB")
        return self._instance.read(pointer, length)

    def _refusal(self, what: str) -> CoreError:
        return CoreError(f"the game's core refused {what}: {''.join(self._module.errors)}")


def _binder(instance: Instance) -> Callable[[str], Export | None]:
    """Like `instance.bind`, but also gives a stripped core the usual names and results.

    In a core that was built with Cargo's `strip = true`, the allocator has numbered names, and a
    function with several results writes them to an address that is its extra first argument.
    """
    move_stack = instance.bind("__wbindgen_add_to_stack_pointer")
    if move_stack is None:
        return instance.bind
    signatures = instance.signatures()
    numbered = [name for name in signatures if name.startswith("__wbindgen_export")]
    aliases = {_ALLOCATOR.get(signatures[name]): name for name in numbered}

    def bind(name: str) -> Export | None:
        name = aliases.get(name, name)
        export = instance.bind(name)
        if export is None:
            return None
        results = struct.Struct("<III" if name.endswith("core_new") else "<II")

        def call(*values: float) -> tuple[Any, ...]:
            if len(values) == signatures[name][0]:
                return export(*values)
            address = move_stack(2**32 - _SCRATCH_BYTES)[0]
            export(address, *values)
            move_stack(_SCRATCH_BYTES)
            return results.unpack(instance.read(address, results.size))

        return call

    return bind
