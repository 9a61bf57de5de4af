"""Lets a bot import the files beside it, without mixing them up with another folder's.

`sys.modules` has one entry for each name, so two bots could not both have a `helper.py` in it. Each
folder therefore becomes a package with a unique name, and its modules get an `__import__` that
turns `import helper` into an import from that package.
"""

import builtins
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_PREFIX = "vimp_folder_"
_folders: dict[str, "_Folder"] = {}  # by the name of the package


def new_module(name: str, path: Path) -> ModuleType:
    """An empty module for the bot's file at `path`, whose imports look in its folder first."""
    folder = path.resolve().parent
    package = _PREFIX + hashlib.sha256(bytes(folder)).hexdigest()[:16]
    if package not in _folders:
        _folders[package] = _Folder(package, folder)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    importlib.invalidate_caches()  # the folder's files may have been written a moment ago
    module = ModuleType(name)
    vars(module).update(
        __file__=str(path.absolute()), __package__=package, __builtins__=_folders[package].builtins
    )
    return module


def name_in_folder(module_name: str) -> str:
    """The name by which a bot imports that module: without its folder's package, if it has one."""
    package, _, name = module_name.partition(".")
    return name if name and package in _folders else module_name


class _Folder:
    """A folder that holds bots, as a package, and the import functions of its modules."""

    def __init__(self, package: str, path: Path) -> None:
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._package = package
        self._path = [str(path)]
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = self._path
        sys.modules[package] = importlib.util.module_from_spec(spec)
        # `importlib.import_module` does not call `__import__`, so these modules get their own.
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._has(top, (globals or {}).get("__file__")):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        module = builtins.__import__(f"{self._package}.{name}", fromlist=fromlist or ("__name__",))
        if fromlist == [] and _is_free(name):
            # C code, such as `pickle.load`, asks in this way and then reads `sys.modules` itself.
            sys.modules[name] = module
        return module if fromlist else sys.modules[f"{self._package}.{top}"]

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        if not name.startswith(".") and self._has(name.partition(".")[0], None):
            name = f"{self._package}.{name}"
        return importlib.import_module(name, package)

    def _has(self, name: str, importer: str | None) -> bool:
        """Whether `import name`, in the file `importer`, means something in this folder."""
        if not name or name in sys.builtin_module_names:
            return False
        spec = PathFinder.find_spec(name, self._path)
        if spec is None:
            return False
        if spec.origin is None or _same_file(spec.origin, importer):
            # Neither a folder of data called `json` nor a bot called `random.py` hides the library.
            return _is_free(name) and PathFinder.find_spec(name) is None
        # A file that the program has already imported is shared, not run a second time.
        return _is_free(name) or not _same_file(
            spec.origin, getattr(sys.modules[name], "__file__", None)
        )


def _is_free(name: str) -> bool:
    """Whether the program has no module of that name, other than some bot's helper."""
    return name not in sys.modules or sys.modules[name].__name__.startswith(_PREFIX)


def _same_file(path: str, other: str | None) -> bool:
    return other is not None and Path(path).resolve() == Path(other).resolve()


class _Finder:
    """An import finder that gives the modules of a bot's folder to `_Loader`."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in _folders:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    """An import loader that runs a helper with the `__import__` of its folder."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _folders[self.name.partition(".")[0]].builtins
        super().exec_module(module)
