"""The game's own WebAssembly ClientCore, run in wasmtime with no JavaScript."""

from vimp_tui.core.client_core import ClientCore
from vimp_tui.core.runtime import CoreModule

__all__ = ["ClientCore", "CoreModule"]
