"""The `ClientCore` in a game's `.wasm`, which a guest runs to show the world."""

import contextlib
import json
from array import array
from typing import Any

import msgspec
import numpy as np

from vimp_tui.core.bindgen import Argument, BindgenObject
from vimp_tui.core.compile_module import CoreModule
from vimp_tui.core.instance import WrongCall
from vimp_tui.core.prediction_divergence import Divergence
from vimp_tui.errors import CoreError
from vimp_tui.protocol import frames
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.maps import MapData
from vimp_tui.protocol.messages import HostPort

_MAP_FIELDS = (
    *("map", "step", "scale", "setId", "physicsStatic", "physicsDynamic"),
    *("levels", "ramps", "levelHeight", "game"),
)

_DIVERGENCE: msgspec.json.Decoder[Divergence | None] = msgspec.json.Decoder(Divergence | None)


class ClientCore(BindgenObject):
    """A guest's half of the game core, which interpolates frames and predicts the own actor.

    `divergence` is the engine's setting of that name; with it, `take_divergence` has records.
    """

    def __init__(
        self, module: CoreModule, config: Config, divergence: dict[str, Any] | None = None
    ) -> None:
        settings = msgspec.json.encode(_settings(config, divergence))
        super().__init__(module, "clientcore_new", settings)

    def call(self, method: str, *arguments: Argument) -> bytes | None:
        """Calls a method that a core may lack, and gives the text or bytes that it returns."""
        export = self._export(f"clientcore_{method}")
        return self._call(export, arguments) if export else None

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
        singles = np.frombuffer(self._read(pointer, 4 * length), np.float32)
        with np.errstate(invalid="ignore"):  # or a signalling NaN would print a warning
            return array("d", singles.astype(float).tobytes())

    def set_map(self, data: MapData) -> None:
        fields = {name: data.raw[name] for name in _MAP_FIELDS if name in data.raw}
        text = self._lower((msgspec.json.encode(fields),))
        if self._invoke("clientcore_set_map", 2, self._self, *text)[1]:
            raise self._refusal("the map")

    def ask(self, method: str, *arguments: Argument) -> Any:
        """The JSON answer of a method such as `debug_json` or `abi_describe`."""
        try:
            return json.loads(self.call(method, *arguments) or b"null")
        except (ValueError, RecursionError) as error:
            raise CoreError(f"the core's {method} gave bad JSON") from error

    def take_divergence(self) -> Divergence | None:
        """The records since the last call, or None if the core keeps none."""
        try:
            return _DIVERGENCE.decode(self.call("take_divergence") or b"null")
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise CoreError(f"the game's core gave a bad divergence record: {error}") from error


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
