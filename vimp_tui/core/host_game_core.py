"""The `GameCore` in a game's `.wasm`: the host's simulation, which can be saved and restored."""

from vimp_tui.core.bindgen import Argument, BindgenObject
from vimp_tui.core.compile_module import CoreModule
from vimp_tui.errors import CoreError


class GameCore(BindgenObject):
    """The host's half of the game core. `settings` is the JSON that the runner made it with."""

    def __init__(self, module: CoreModule, settings: str) -> None:
        super().__init__(module, "gamecore_new", settings.encode())

    def call(self, method: str, *arguments: Argument) -> None:
        """Takes the arguments as the runner gives them, with each id as text."""
        export = self._export(f"gamecore_{method}")
        if export is None:
            raise CoreError(f"the game's core has no gamecore_{method}")
        self._call(export, map(_id_as_number, arguments))

    def frame_for(self, game_id: int) -> bytes:
        """A frame with no camera, and with that actor's player block if it has one."""
        no_camera = 0, 0, 0, 0, 0, 0
        (length,) = self._invoke("gamecore_pack_frame", 1, self._self, 0, 0, *no_camera, game_id)
        (pointer,) = self._invoke("gamecore_frame_ptr", 1, self._self)
        return self._read(pointer, length)

    def save(self) -> bytes:
        return self._instance.read(0, self._instance.size)

    def restore(self, memory: bytes) -> None:
        self._instance.write(0, memory)


def _id_as_number(argument: Argument) -> Argument:
    return int(argument) if isinstance(argument, str) and argument.isdecimal() else argument
