"""Runs a game's WebAssembly core in wasmtime, with no JavaScript."""

from vimp_tui.core.client_core import ClientCore
from vimp_tui.core.compile_module import CoreModule

__all__ = ["ClientCore", "CoreModule"]
