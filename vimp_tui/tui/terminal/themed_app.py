"""The look that all our apps share, and the command palette in which the user changes it."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol, cast, runtime_checkable

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import SimpleCommand
from textual.driver import Driver
from textual.screen import Screen

from vimp_tui.errors import UsageError
from vimp_tui.text import sanitize
from vimp_tui.tui.input.keyset import Keyset, keyset_files, load_keyset
from vimp_tui.tui.render.options import RENDERERS, Renderer, RenderOptions
from vimp_tui.tui.terminal import capabilities
from vimp_tui.tui.terminal.settings import AUTO, Settings
from vimp_tui.tui.terminal.themes import text_colors, themes_for

log = logging.getLogger(__name__)

PALETTE_KEY = "ctrl+p"
PROBLEM_SHOWN_S = 12
_NO_COMMANDS = ("enter", "tab")  # these keys act on what has the focus, which the palette takes


@runtime_checkable
class DrawsPictures(Protocol):
    """A screen that has to know when the theme or the renderer changes."""

    def set_render_options(self, options: RenderOptions) -> None: ...


@runtime_checkable
class TakesGameKeys(Protocol):
    """A screen that has to know when the keyset changes."""

    def set_keyset(self, keyset: Keyset) -> None: ...


@runtime_checkable
class ShowsWarnings(Protocol):
    """A screen that shows warnings itself, since it would draw over a pop-up."""

    def show_warning(self, text: str) -> None: ...


class ThemedApp(App[None]):
    """A Textual app whose theme, renderer and keyset the user can change, and which remembers them.

    What `asked` leaves at `auto` comes from the settings. `render_options` is the result, with the
    theme settled. `keyset` is None unless the app can play.
    """

    CSS_PATH: ClassVar[Any] = [Path(__file__).with_suffix(".tcss")]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            PALETTE_KEY,
            "command_palette",
            "menu",
            show=False,
            key_display=PALETTE_KEY,
            priority=True,
        )
    ]

    def __init__(self, driver: type[Driver] | None, asked: RenderOptions) -> None:
        if os.environ.get("NO_COLOR") == "":  # which counts as unset, though not for Textual
            del os.environ["NO_COLOR"]
        # Otherwise Textual turns the terminal's own colours to black on black for NO_COLOR.
        super().__init__(driver, ansi_color="NO_COLOR" in os.environ or None)
        self.animation_level = "none"
        self.set_class(not capabilities.has_unicode(), "-ascii", update=False)
        self.settings = Settings()
        self.keyset: Keyset | None = None
        self.render_options = asked
        if asked.renderer == AUTO:
            saved = self.settings.one_of("renderer", RENDERERS)
            self.render_options = replace(asked, renderer=cast(Renderer, saved))
        self._terminal_theme = "light" if capabilities.is_light(asked) else "dark"
        self._themes = {each.name: each for each in themes_for(capabilities.color_depth(self))}
        for theme in self._themes.values():
            self.register_theme(theme)
        self.theme_choice = self._first_theme(asked)
        self._use_theme()

    def on_ready(self) -> None:
        for problem in self.settings.problems:
            self.warn(problem)

    def warn(self, text: str) -> None:
        log.info("%s", text)
        if self.screen_stack and isinstance(self.screen, ShowsWarnings):
            self.screen.show_warning(sanitize(text))
        else:
            self.notify(sanitize(text), severity="warning", timeout=PROBLEM_SHOWN_S, markup=False)

    @property
    def theme_choices(self) -> list[str]:
        return [AUTO, *self._themes]

    def choose_theme(self, name: str) -> None:
        self.theme_choice = name
        self._use_theme()
        self._remember("theme", name)

    def choose_renderer(self, name: str) -> None:
        self.render_options = replace(self.render_options, renderer=cast(Renderer, name))
        self._tell_screens()
        self._remember("renderer", name)

    def choose_keyset(self, name: str) -> None:
        try:
            self.keyset = load_keyset(name)
        except UsageError as error:
            self.warn(str(error))
            return
        for screen in self.screen_stack:
            if isinstance(screen, TakesGameKeys):
                screen.set_keyset(self.keyset)
        self._remember("keyset", name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """In a match, a keyset that uses the palette's key keeps it."""
        if action == "command_palette" and self.keyset and isinstance(self.screen, TakesGameKeys):
            tables = self.keyset.player, self.keyset.spectator, self.keyset.app
            return not any(PALETTE_KEY in keys for table in tables for keys in table.values())
        return True

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        themes = dict.fromkeys(self.theme_choices, "")
        yield self._chooser("Theme", self.theme_choice, themes, self.choose_theme)
        renderer = self.render_options.renderer
        yield self._chooser("Renderer", renderer, RENDERERS, self.choose_renderer)
        if self.keyset:
            keysets = dict.fromkeys(keyset_files(), "")
            yield self._chooser("Keyset", self.keyset.name, keysets, self.choose_keyset)
        for node, binding, *_ in screen.active_bindings.values():
            if binding.show and binding.key not in _NO_COMMANDS:
                run = partial(self.run_action, binding.action, node)
                key = self.get_key_display(binding)
                yield SystemCommand(binding.description.capitalize(), f"The same as {key}", run)

    def _chooser(
        self, title: str, current: str, choices: Mapping[Any, str], choose: Callable[[str], None]
    ) -> SystemCommand:
        """A command that opens a list of `choices`, each with its description."""
        commands = [
            SimpleCommand(_plain(name), partial(choose, name), about or None)
            for name, about in choices.items()
        ]
        search = partial(self.search_commands, commands, f"Choose a {title.lower()}")
        return SystemCommand(title, f"Now {_plain(current)}. Your choice is remembered", search)

    def _first_theme(self, asked: RenderOptions) -> str:
        """`--theme` keeps a remembered theme of the kind that it asks for."""
        everywhere = {theme.name: theme for theme in themes_for(256)}
        saved = self.settings.one_of("theme", everywhere)
        if saved == AUTO:
            return asked.theme
        kind = "dark" if everywhere[saved].dark else "light"
        if asked.theme not in (AUTO, kind):
            return asked.theme
        return saved if saved in self._themes else kind

    def _use_theme(self) -> None:
        theme = self._themes.get(self.theme_choice) or self._themes[self._terminal_theme]
        self.theme = theme.name
        self.render_options = replace(
            self.render_options,
            theme="dark" if theme.dark else "light",
            text_colors=text_colors(theme),
        )
        self._tell_screens()

    def _tell_screens(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, DrawsPictures):
                screen.set_render_options(self.render_options)

    def _remember(self, name: str, value: str) -> None:
        try:
            self.settings.save(name, value)
        except UsageError as error:
            self.clear_notifications()
            self.warn(f"The {name} is changed only until you quit: {error}")


def _plain(name: str) -> str:
    """The palette reads markup, and a keyset is named after its file."""
    return sanitize(name, 60).replace("[", "(").replace("]", ")")
