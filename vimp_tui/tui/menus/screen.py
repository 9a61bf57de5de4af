"""The frame of every menu: a title line, panes, and a line of keys."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, Static

from vimp_tui.text import sanitize
from vimp_tui.tui.menus.rows import ActionRow, spread
from vimp_tui.util.redaction import redact

T = TypeVar("T")


class TitleBar(Widget):
    """The top line, which says where the user is. `note` is at its right end."""

    DEFAULT_CSS = "TitleBar { dock: top; height: 1; padding: 0 1; background: $panel; }"

    def __init__(self, title: str, note: str = "") -> None:
        super().__init__()
        self._title, self._note = title, note

    def show_note(self, note: str) -> None:
        self._note = note
        self.refresh()

    def render(self) -> Content:
        title = Content.assemble(("vimp-tui", "bold $text-accent"), "  ", (self._title, "bold"))
        return spread(title, Content.styled(self._note, "$text-muted"), self.size.width)


class Pane(Vertical):
    """A titled box. It leaves the arrow keys to the screen, and scrolls to what has the focus."""

    DEFAULT_CSS = "Pane { height: auto; overflow: hidden auto; }"

    def __init__(self, title: str, *children: Widget, id: str | None = None) -> None:
        super().__init__(*children, id=id, classes="pane")
        self.border_title = Content(title)


class Problem(Static):
    """The place for an error's message, which takes no room while there is none."""

    DEFAULT_CSS = "Problem { max-height: 5; padding: 0 1; }"

    def __init__(self, text: str = "") -> None:
        super().__init__(classes="problem")
        self.show(text)

    def show(self, text: str) -> None:
        self.update(Content(f"! {sentence(text)}"))
        self.display = bool(text)


class MenuScreen(Screen[T]):
    """The base of the menus. Up and Down move the focus, and a digit picks the row that has it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
        *(Binding(str(digit), f"pick({digit})", show=False) for digit in range(1, 10)),
    ]

    def __init__(self, title: str, note: str = "") -> None:
        super().__init__()
        self.title_bar = TitleBar(title, note)
        self._is_finished = False

    def compose(self) -> ComposeResult:
        yield self.title_bar
        yield from self.compose_body()
        yield Footer()

    def compose_body(self) -> ComposeResult:
        yield from ()

    def action_pick(self, digit: int) -> None:
        for row in self.query(ActionRow):
            if row.digit == digit:
                row.focus().action_choose()

    def finish(self, result: T) -> None:
        """Ends the screen with its first result, also from under the command palette."""
        if not self._is_finished and self in self.app.screen_stack:
            self._is_finished = True
            while self.app.screen is not self:
                self.app.pop_screen()
            self.dismiss(result)


def sentence(message: object) -> str:
    """An error's message as a screen shows it. One that begins with an address keeps its case."""
    text = sanitize(redact(str(message)), 1000)
    return text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text
