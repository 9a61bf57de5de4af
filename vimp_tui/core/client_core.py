"""The ClientCore's methods, by wasm-bindgen's calling conventions."""

import contextlib
import json
from array import array
from typing import Any

import msgspec
import numpy as np

from vimp_tui.core.bindgen import binder
from vimp_tui.core.instance import Export, Instance, WrongCall
from vimp_tui.core.runtime import CoreModule
from vimp_tui.errors import CoreError
from vimp_tui.protocol import frames
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.maps import MapData
from vimp_tui.protocol.messages import HostPort

MAX_ANSWER_BYTES = 16 << 20

_MAP_FIELDS = (
    *("map", "step", "scale", "setId", "physicsStatic", "physicsDynamic"),
    *("levels", "ramps", "levelHeight", "game"),
)

Argument = str | bytes | float


class ClientCore:
    """Interpolates frames and predicts the own actor. Every method may raise `CoreError`.

    `divergence` is the engine's setting of that name; with it, `take_divergence` has records.
    """

    def __init__(
        self, module: CoreModule, config: Config, divergence: dict[str, Any] | None = None
    ) -> None:
        self._module = module
        self._instance = Instance(module)
        self._exports: dict[str, Export | None] = {}
        self._bind = binder(self._instance)
        if start := self._instance.bind("__wbindgen_start"):
            start()
        settings = self._lower((msgspec.json.encode(_settings(config, divergence)),))
        self._self, _, failed = self._invoke("clientcore_new", 3, *settings)
        if failed:
            raise self._refusal("the game's configuration")

    def has(self, method: str) -> bool:
        return self._export(f"clientcore_{method}") is not None

    def call(self, method: str, *arguments: Argument) -> bytes | None:
        """Calls a method that a core may lack, and gives the text or bytes that it returns."""
        export = self._export(f"clientcore_{method}")
        results = export(self._self, *self._lower(arguments)) if export else ()
        if len(results) != 2 or not results[0]:
            return None
        answer = self._read(*results)
        self._invoke("__wbindgen_free", 0, *results, 1)
        return answer

    def hook(self, method: str, *arguments: Argument) -> bytes | None:
        """Like `call`, for a method that a profile names and may have guessed wrong."""
        with contextlib.suppress(WrongCall):
            return self.call(method, *arguments)
        return None

    def push_frame(self, data: bytes, now: float) -> bool:
        """False if the core cannot read the frame."""
        pointer, length = self._lower((data,))
        return bool(self._invoke("clientcore_push_frame", 1, self._self, pointer, length, now)[0])

    def sample(self, now: float) -> "array[float]":
        """Advances to `now`, and gives a copy of the hot buffer, as doubles."""
        (length,) = self._invoke("clientcore_sample", 1, self._self, now)
        (pointer,) = self._invoke("clientcore_hot_ptr", 1, self._self)
        singles = np.frombuffer(self._read(pointer, 4 * length), "<f4")
        with np.errstate(invalid="ignore"):  # some NaNs signal
            return array("d", singles.astype(float).tobytes())

    def set_map(self, data: MapData) -> None:
        fields = {name: data.raw[name] for name in _MAP_FIELDS if name in data.raw}
        text = self._lower((msgspec.json.encode(fields),))
        if self._invoke("clientcore_set_map", 2, self._self, *text)[1]:
            raise self._refusal("the map")

    def ask(self, method: str, *arguments: Argument) -> Any:
        """The JSON answer of a method such as `debug_json`, `take_divergence` or `abi_describe`."""
        try:
            return json.loads(self.call(method, *arguments) or b"null")
        except (ValueError, RecursionError) as error:
            raise CoreError(f"the core's {method} gave bad JSON") from error

    def dispatch(self, op: str, payload: bytes = b"") -> bytes | None:
        """Runs one of the ops that `abi_describe` lists. None if the core does not handle it."""
        answer = self.call("dispatch", op, payload)
        return b"" if answer == b"\0" else answer or None

    def close(self) -> None:
        self._instance.close()
        self._exports.clear()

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

    def _lower(self, arguments: tuple[Argument, ...]) -> list[float]:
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


def _settings(config: Config, divergence: dict[str, Any] | None) -> dict[str, Any]:
    prediction = config.prediction
    engine = {
        "timeStepMs": prediction.time_step,
        "snapshot": {
            "version": frames.VERSION,
            "port": HostPort.FRAME,
            "keys": config.raw["snapshot"],
        },
        "interpolation": config.raw.get("interpolation"),
    }
    if divergence is not None:
        engine["divergence"] = divergence
    game = {key: value for key, value in (prediction.core_params or {}).items() if key != "seed"}
    game["playerKeys"] = config.raw.get("prediction", {}).get("playerKeys", {})
    game["models"] = prediction.models
    game["weapons"] = prediction.weapons
    return {"engine": engine, "game": game}
