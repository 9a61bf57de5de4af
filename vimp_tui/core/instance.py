"""One running core: its memory, its limits, and calls into it.

`wasmtime.Func.__call__` costs about 125 µs, more than most of what a core does, so each export is
bound once to the C API instead. This is the only module that uses wasmtime's private names.
"""

import ctypes
import struct
from collections.abc import Callable
from typing import Any

import wasmtime
from wasmtime import _ffi, _func

from vimp_tui.core.compile_module import (
    DEADLINE_S,
    MAX_MEMORY_BYTES,
    MEMORY_MOVES,
    TICK_S,
    CoreModule,
    engine,
    epoch,
    raise_if_out_of_memory,
)
from vimp_tui.errors import CoreError

Export = Callable[..., tuple[Any, ...]]

_POINTER = ctypes.c_void_p
_call = ctypes.CFUNCTYPE(_POINTER, _POINTER, _POINTER, _POINTER, ctypes.c_size_t, _POINTER)(
    ("wasmtime_func_call_unchecked", _ffi.dll)
)
# Arguments and results share an array of 16-byte slots.
_SLOTS = {"i32": "I12x", "i64": "Q8x", "f32": "f12x", "f64": "d8x"}
_CLOSED = "the core is closed"


class WrongCall(CoreError):
    """The error for arguments that do not fit an export, which was therefore not called."""


class _Store(wasmtime.Store):
    """A store that says whether it is freed, since `Instance` keeps raw pointers into it.

    The garbage collector may free it before it runs another finalizer that still uses the core.
    """

    is_closed = False

    def close(self) -> None:
        # Marked first, since after Ctrl-C in the middle of this wasmtime would free it again.
        if not self.is_closed:
            self.is_closed = True
            super().close()


class Instance:
    """A running copy of a core. After its first `failure`, every call raises that again."""

    def __init__(self, module: CoreModule) -> None:
        self.failure: CoreError | None = None
        self._store = store = _Store(engine())
        store.set_limits(MAX_MEMORY_BYTES, table_elements=100_000, tables=4, memories=1)
        epoch.watch(store)
        self._renew_deadline()
        try:
            self._exports = module.linker.instantiate(store, module.module).exports(store)
            if isinstance(table := self._exports.get("__wbindgen_externrefs"), wasmtime.Table):
                table.grow(store, 4, None)  # wasm-bindgen's undefined, null, true and false
        except (wasmtime.WasmtimeError, wasmtime.Trap) as error:
            failure = self._fail(error)
            if isinstance(error, wasmtime.WasmtimeError):
                raise_if_out_of_memory(error)
            raise failure from error
        memory = self._exports.get("memory")
        if not isinstance(memory, wasmtime.Memory):
            raise self._fail(CoreError("the game's core exports no memory"))
        self._memory = memory
        self._view = memoryview(b"")

    def signatures(self) -> dict[str, tuple[int, int]]:
        """How many arguments and results each exported function has."""
        types = {
            name: each.type(self._store)
            for name, each in self._exports.items()
            if isinstance(each, wasmtime.Func)
        }
        return {name: (len(each.params), len(each.results)) for name, each in types.items()}

    def bind(self, name: str) -> Export | None:
        """The export as a function from numbers to a tuple of numbers; an i32 is unsigned."""
        function = self._exports.get(name)
        if not isinstance(function, wasmtime.Func):
            return None
        signature = function.type(self._store)
        try:
            arguments, results = _layout(signature.params), _layout(signature.results)
        except KeyError:
            return None  # a reference, which an unchecked call cannot pass safely
        count = max(1, len(signature.params), len(signature.results))
        slots = (_ffi.wasmtime_val_raw_t * count)()
        trap = ctypes.POINTER(_ffi.wasm_trap_t)()
        context = ctypes.cast(self._store._context(), _POINTER)
        target, at_slots, at_trap = map(ctypes.byref, (function._func, slots, trap))

        def call(*values: float) -> tuple[Any, ...]:
            if self._store.is_closed:
                raise self._fail(CoreError(_CLOSED))
            if self._tick != epoch.tick:
                self._renew_deadline()
            try:
                arguments.pack_into(slots, 0, *values)
            except (struct.error, OverflowError) as wrong:
                raise WrongCall(f"the game's core's {name} takes other arguments") from wrong
            error = _call(context, target, at_slots, count, at_trap)
            if MEMORY_MOVES:
                self._view = memoryview(b"")
            if error or trap:
                self._raise(error, trap)
            return results.unpack_from(slots)

        return call

    @property
    def size(self) -> int:
        """Of the memory, in bytes."""
        return self._memory.data_len(self._store)

    def read(self, pointer: int, length: int) -> bytes:
        return bytes(self._span(pointer, length))

    def write(self, pointer: int, data: bytes) -> None:
        self._span(pointer, len(data))[:] = data

    def close(self) -> None:
        self._fail(CoreError(_CLOSED))

    def _span(self, pointer: int, length: int) -> memoryview:
        if self._store.is_closed:
            raise self._fail(CoreError(_CLOSED))
        if pointer + length > len(self._view):
            self._view = memoryview(self._memory.get_buffer_ptr(self._store)).cast("B")
            if pointer + length > len(self._view):
                raise self._fail(CoreError("the game's core pointed outside its memory"))
        return self._view[pointer : pointer + length]

    def _renew_deadline(self) -> None:
        self._tick = epoch.tick
        self._store.set_epoch_deadline(round(DEADLINE_S / TICK_S))

    def _raise(self, error: int | None, trap: Any) -> None:
        failure: Exception = (
            wasmtime.WasmtimeError._from_ptr(
                ctypes.cast(error, ctypes.POINTER(_ffi.wasmtime_error_t))
            )
            if error
            else wasmtime.Trap._from_ptr(trap)
        )
        try:
            _func.maybe_raise_last_exn()  # what one of our imports raised
        except Exception as raised:
            failure = raised
        except BaseException:  # Ctrl-C, which also left the core in the middle of its work
            self.close()
            raise
        raise self._fail(failure) from None

    def _fail(self, error: Exception) -> CoreError:
        """A core that has trapped is in no known state, so it is never called again."""
        if self.failure is None:
            self.failure = error if isinstance(error, CoreError) else _explain(error)
            self._view = memoryview(b"")
            epoch.forget(self._store)
            self._store.close()
        return self.failure


def _layout(types: list[wasmtime.ValType]) -> struct.Struct:
    return struct.Struct("<" + "".join(_SLOTS[str(kind)] for kind in types))


def _explain(error: Exception) -> CoreError:
    reason = str(error).strip().rpartition("\n")[2].strip().removeprefix("wasm trap: ")
    if reason.endswith("interrupt"):
        return CoreError(f"the game's core ran for over {DEADLINE_S} s; tell the game's author")
    return CoreError(
        f"the game's core trapped ({reason}), or needs over {MAX_MEMORY_BYTES >> 20} MiB; "
        "tell the game's author"
    )
