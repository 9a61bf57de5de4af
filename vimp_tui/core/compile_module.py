"""Compiles a core, and gives it the few imports that wasm-bindgen asks for."""

import logging
import re
import threading
import time
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import wasmtime

from vimp_tui.errors import CoreError
from vimp_tui.util.address_space_limit import OutOfMemory, address_space_limit

log = logging.getLogger(__name__)

MAX_MEMORY_BYTES = 64 << 20
DEADLINE_S = 2
TICK_S = 0.25
# Under `ulimit -v` there is no room to reserve, so a core's memory moves when it grows.
MEMORY_MOVES = address_space_limit() is not None


# Cores are compiled on several threads at once. `cache` alone would let two of them each make an
# engine, and wasmtime's table of host functions is not safe for threads.
_shared = threading.Lock()


def engine() -> wasmtime.Engine:
    with _shared:
        return _make_engine()


@cache
def _make_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    try:
        config.cache = True
    except wasmtime.WasmtimeError as error:  # its folder cannot be made, or its settings are bad
        log.info("cores are compiled each time, since wasmtime has no cache: %s", error)
    config.epoch_interruption = True
    # Each instance reserves 4 GiB of address space, which spares its code all bounds checks and a
    # sixth of its time. A memory that never moves lets us keep its address.
    config.memory_may_move = MEMORY_MOVES
    if MEMORY_MOVES:
        log.info("address space is limited, so each core reserves little more than it uses")
        config.memory_reservation = 0
        config.memory_reservation_for_growth = 4 << 20
        config.memory_guard_size = 64 << 10
        config.parallel_compilation = False  # each thread would reserve a stack and a heap
    return wasmtime.Engine(config)


def raise_if_out_of_memory(error: Exception) -> None:
    """The system's refusal to give a core its memory is no fault of the core."""
    if re.search(r"mmap failed|failed to (reserve|allocate)|Cannot allocate memory", str(error)):
        raise OutOfMemory from error


class Epoch:
    """The clock by which a core's calls time out. Its thread lives only while some store does."""

    def __init__(self) -> None:
        self.tick = 0
        self._stores: weakref.WeakSet[wasmtime.Store] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._running = False

    def watch(self, store: wasmtime.Store) -> None:
        with self._lock:
            self._stores.add(store)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="core deadline", daemon=True).start()

    def forget(self, store: wasmtime.Store) -> None:
        """Takes no lock, since a finalizer may call this on a thread that holds it."""
        self._stores.discard(store)

    def _run(self) -> None:
        while True:
            time.sleep(TICK_S)
            engine().increment_epoch()
            self.tick += 1
            with self._lock:
                if not self._stores:
                    self._running = False
                    return


epoch = Epoch()


class CoreModule:
    """A compiled core. Compiling can take seconds the first time, so keep it off the event loop."""

    def __init__(self, wasm: bytes) -> None:
        self.errors: list[str] = []  # the text of the last Error that a core made
        self.linker = wasmtime.Linker(engine())
        self.linker.allow_shadowing = True
        if not wasm.startswith(b"\0asm"):
            raise CoreError("the game's core is not a WebAssembly file; tell the server's owner")
        try:
            self.module = wasmtime.Module(engine(), wasm)
        except wasmtime.WasmtimeError as error:
            raise_if_out_of_memory(error)
            raise CoreError(f"the game's core does not compile: {error}") from error
        for wanted in self.module.imports:
            if isinstance(wanted.type, wasmtime.FuncType) and wanted.name:
                function = _import(wanted.name, wanted.type, self.errors)
                with _shared:
                    self.linker.define_func(
                        wanted.module, wanted.name, wanted.type, function, access_caller=True
                    )

    @property
    def methods(self) -> list[str]:
        """The names of the ClientCore's methods."""
        prefix = "clientcore_"
        names = (export.name for export in self.module.exports)
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _import(name: str, kind: wasmtime.FuncType, errors: list[str]) -> Callable[..., Any]:
    """Import names end in a hash, so they are matched by their stem."""

    def throw(caller: wasmtime.Caller, pointer: int, length: int) -> None:
        raise CoreError(f"the game's core failed: {_text(caller, pointer, length)}")

    def make_error(caller: wasmtime.Caller, pointer: int, length: int) -> int | None:
        errors[:] = [_text(caller, pointer, length)]
        return 0 if [*map(str, kind.results)] == ["i32"] else None  # a handle that we never follow

    def grow_table(caller: wasmtime.Caller) -> None:
        """Done by `Instance` beforehand: a `Caller` cannot reach tables."""

    def refuse(caller: wasmtime.Caller, *arguments: object) -> None:
        raise CoreError(f"the game's core called {name}, which only a browser has")

    stems: dict[str, Callable[..., Any]] = {
        "wbindgen_throw": throw,
        "_Error_": make_error,
        "init_externref_table": grow_table,
    }
    return next((function for stem, function in stems.items() if stem in name), refuse)


def _text(caller: wasmtime.Caller, pointer: int, length: int) -> str:
    memory = caller["memory"]
    if not isinstance(memory, wasmtime.Memory):
        return ""
    return memory.read(caller, pointer, pointer + min(length, 500)).decode(errors="replace")
