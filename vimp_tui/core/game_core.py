"""The `GameCore` in a game's `.wasm`: the host's simulation, with a memory that can be put back."""

from functools import cache
from typing import Any

from vimp_tui.core import CoreModule
from vimp_tui.core.bindgen import binder
from vimp_tui.core.instance import Export, Instance
from vimp_tui.errors import CoreError


class GameCore:
    """`settings` is the JSON that the runner made it with. Every method may raise `CoreError`."""

    def __init__(self, module: CoreModule, settings: str) -> None:
        self._instance = Instance(module)
        self._bind = cache(binder(self._instance))
        if start := self._bind("__wbindgen_start"):
            start()
        self._self, _, failed = self._export("gamecore_new")(*self._lower([settings]))
        if failed:
            raise CoreError("the capture's core refused the settings of the game at --game")

    def call(self, method: str, *arguments: Any) -> None:
        results = self._export(f"gamecore_{method}")(self._self, *self._lower(arguments))
        if len(results) == 2 and results[0]:
            self._export("__wbindgen_free")(*results, 1)

    def frame_for(self, game_id: int) -> bytes:
        """A frame with no camera, and with that actor's player block if it has one."""
        no_camera = 0, 0, 0, 0, 0, 0
        (length,) = self._export("gamecore_pack_frame")(self._self, 0, 0, *no_camera, game_id)
        (pointer,) = self._export("gamecore_frame_ptr")(self._self)
        return self._instance.read(pointer, length)

    def save(self) -> bytes:
        return self._instance.read(0, self._instance.size)

    def restore(self, memory: bytes) -> None:
        self._instance.write(0, memory)

    def close(self) -> None:
        self._instance.close()

    def _export(self, name: str) -> Export:
        if export := self._bind(name):
            return export
        raise CoreError(f"the game's core has no {name}")

    def _lower(self, arguments: Any) -> list[float]:
        values: list[float] = []
        for argument in arguments:
            if isinstance(argument, str) and not argument.isdecimal():  # ids come as text
                argument = argument.encode()
            if isinstance(argument, bytes):
                (pointer,) = self._export("__wbindgen_malloc")(len(argument), 1)
                self._instance.write(pointer, argument)
                values += pointer, len(argument)
            else:
                values.append(int(argument) if isinstance(argument, str) else argument)
        return values
