"""Loads a bot from a name, a file or a class, and checks it and its options.

This happens before anything connects, so that an error in a bot stops the run at once.
"""

import copy
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, get_origin, get_type_hints

import msgspec

from vimp_tui.bot.base import Bot
from vimp_tui.bot.folder_imports import new_module
from vimp_tui.bot.script import Script
from vimp_tui.bot.thread_and_task_tracking import work_of_module
from vimp_tui.bot.tracebacks import describe
from vimp_tui.bot.watchdog import LOAD_POLLS, guarded
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.files.read import read_text, shipped_dir

log = logging.getLogger(__name__)

_SUFFIXES = (".py", ".json")
WAITING_KINDS = (
    inspect.iscoroutinefunction,
    inspect.isgeneratorfunction,
    inspect.isasyncgenfunction,
)


class BotFactory(NamedTuple):
    """A factory for bots of one class with one set of options.

    `load_bot(source, options)` gives the same factory in another process.
    """

    name: str
    source: str  # a shipped bot's name, or a path with `:Class` if that was given
    path: Path | None  # the user's file
    kind: type[Bot]
    options: Mapping[str, Any]

    @property
    def doubts(self) -> tuple[str, ...]:
        """Warnings of values in the bot's file that were probably meant in another unit."""
        return self.kind._doubts

    def make(self, seed: int, index: int) -> Bot:
        bot = self.kind()
        vars(bot).update(copy.deepcopy(self.options), seed=seed, index=index)
        bot.init()
        return bot


def shipped_bots() -> dict[str, Path]:
    paths = sorted(shipped_dir("bots").iterdir())
    return {path.stem: path for path in paths if path.suffix in _SUFFIXES}


def load_bot(
    bot: str | Path | type[Bot], options: Mapping[str, Any] | None = None, base: Path = Path()
) -> BotFactory:
    """`bot` is a shipped bot's name, a class, or a file under `base`, perhaps with `:Class`."""
    if isinstance(bot, Bot):
        raise UsageError(f"give the class {type(bot).__name__}, not an instance of it")
    if isinstance(bot, type):
        name, source, path, kind = bot.__name__.lower(), bot.__name__.lower(), None, bot
    elif shipped := shipped_bots().get(str(bot)):
        name, source, path, kind = str(bot), str(bot), None, _load_class(shipped, "")
    else:
        file, _, wanted = str(bot).rpartition(".py:")
        file, wanted = (f"{file}.py", wanted) if file else (wanted, "")
        path = base / Path(file).expanduser()
        if path.suffix.lower() not in _SUFFIXES:
            raise UsageError(
                f"{unknown_name('bot', file, shipped_bots())}, or give a .py or .json file"
            )
        name, kind = wanted.lower() or path.stem, _load_class(path, wanted)
        path = path.resolve()
        source = f"{path}:{wanted}" if wanted else str(path)
    _check_class(kind, name)
    log.debug("loaded the bot %s from %s", name, source)
    return BotFactory(name, source, path, kind, _checked_options(kind, name, options or {}))


def _load_class(path: Path, wanted: str) -> type[Bot]:
    if path.suffix.lower() == ".json":
        from vimp_tui.bot.triggers import load_triggers  # its many classes take time to make

        return load_triggers(path)
    module = run_module(path, "the bot")
    found = {
        name: each
        for name, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Bot) and each.__module__ == module.__name__
    }
    if wanted:
        if wanted not in found:
            raise UsageError(f"{path}: {unknown_name('class', wanted, found)}")
        return found[wanted]
    bases = {base for each in found.values() for base in each.__mro__[1:]}
    leaves = list(dict.fromkeys(each for each in found.values() if each not in bases))
    if len(leaves) > 1:
        names = ", ".join(each.__name__ for each in leaves)
        first = leaves[0].__name__
        raise UsageError(f"{path} has several bots ({names}); name one, as {path}:{first}")
    if leaves:
        return leaves[0]
    if inspect.iscoroutinefunction(run := vars(module).get("run")):
        return type("Script", (Script,), {"run": run, "__module__": module.__name__})
    raise UsageError(
        f"{path} has no bot; derive a class from vimp_tui.Bot, or write `async def run`"
    )


def run_module(path: Path, what: str) -> ModuleType:
    """Runs a user's file as a module that can import those beside it, and whose classes pickle.

    `what` says what the file should hold, for the `UsageError` that tells why it cannot be run.
    """
    text = read_text(path)
    name = "vimp_bot_" + hashlib.sha256(f"{path.resolve()}\0{text}".encode()).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    module = sys.modules[name] = new_module(name, path)
    try:
        # `optimize=0` keeps the bot's asserts under `python -O`.
        code = compile(text, path, "exec", dont_inherit=True, optimize=0)
        guarded(LOAD_POLLS, work_of_module(name).context.run, exec, code, vars(module))
    except KeyboardInterrupt:
        del sys.modules[name]
        raise
    except BaseException as error:  # `sys.exit()` and `pytest.skip()` too
        del sys.modules[name]
        raise UsageError(f"cannot load {what}: {describe(error)}") from error
    return module


def _check_class(kind: type[Bot], name: str) -> None:
    """Refuses the errors that would otherwise make a bot that silently does nothing."""
    if not issubclass(kind, Bot):
        raise UsageError(f"{kind.__name__} is not a bot; derive it from vimp_tui.Bot")
    for method in (kind.init, kind.tick, kind.shutdown):
        if any(is_kind(method) for is_kind in WAITING_KINDS):
            raise UsageError(f"{_where(method)} cannot wait; a bot that waits is a vimp_tui.Script")
    try:
        inspect.signature(kind.tick).bind("self", "frame", "act")
    except TypeError:
        raise UsageError(f"{_where(kind.tick)} must take `self, frame, act`") from None
    if kind.tick is Bot.tick and hasattr(kind, "run"):
        raise UsageError(f"the bot {name} has `run` but no `tick`; derive it from vimp_tui.Script")
    if kind.tick is Bot.tick:
        for _, method in inspect.getmembers(kind, inspect.isfunction):
            takes_a_tick = list(inspect.signature(method).parameters)[1:] == ["frame", "act"]
            if takes_a_tick and method is not Bot.tick:
                raise UsageError(f"{_where(method)} would never be called; name it `tick`")
    if issubclass(kind, Script) and kind.run is Script.run and kind.tick is Script.tick:
        raise UsageError(f"the bot {name} is a script with no `run`; write `async def run(self)`")
    if issubclass(kind, Script) and not inspect.iscoroutinefunction(kind.run):
        raise UsageError(f"the bot {name}: a script's `run` must be an `async def`")


def _where(method: Callable[..., object]) -> str:
    code = inspect.unwrap(method).__code__
    return f"{code.co_filename}:{code.co_firstlineno}: `{code.co_name}`"


def _checked_options(kind: type[Bot], name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    try:
        hints = get_type_hints(kind, include_extras=True)
    except NameError as error:
        raise UsageError(f"the bot {name} has an annotation that is wrong: {error}") from error
    hints |= get_type_hints(Bot, include_extras=True)
    types = {
        key: hint
        for key, hint in hints.items()
        if not key.startswith("_") and get_origin(hint) is not ClassVar
    }
    checked = {}
    for key, value in ({"rate": kind.rate, "budget": kind.budget} | dict(given)).items():
        if key not in types:
            raise UsageError(f"the bot {name}: {unknown_name('option', key, types)}")
        try:
            checked[key] = msgspec.convert(value, types[key])
        except (msgspec.ValidationError, TypeError) as error:
            raise UsageError(f"the bot {name}: option {key!r}: {error}") from error
    return {key: checked[key] for key in given}
