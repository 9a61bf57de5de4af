"""The rows of a menu, each of which takes the keyboard and the mouse."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.widget import Widget

from vimp_tui.text import sanitize

LABEL_WIDTH = 13


class Row(Widget, can_focus=True):
    """The base of the rows: one line, which is in reverse while it has the focus."""

    DEFAULT_CSS = """
    Row {
        height: 1;
        padding: 0 1;
        &:hover { background: $surface; }
        &:focus { color: $text-accent; text-style: bold reverse; }
    }
    """

    def styled(self, text: str, style: str) -> Content:
        """In reverse, a second colour would be a patch."""
        return Content(text) if self.has_focus else Content.styled(text, style)


class ActionRow(Row):
    """A row that does something at Enter, a click or its `digit`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "choose", key_display="enter")
    ]

    def __init__(
        self, label: str, run: Callable[[], object], note: str = "", digit: int | None = None
    ) -> None:
        super().__init__()
        self.label, self.digit = sanitize(label), digit
        self._run, self._note = run, note

    def render(self) -> Content:
        digit = self.styled(f"{self.digit or ' '} ", "bold $text-accent")
        return spread(digit + self.label, self.styled(self._note, "$text-muted"), self.size.width)

    def action_choose(self) -> None:
        self._run()

    def on_click(self, click: Click) -> None:
        if click.chain == 1:
            self._run()


class ChoiceRow(Row):
    """A row whose value Left, Right, Enter or a click changes. `current` gives that value."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "step(1)", "change", key_display="enter"),
        Binding("right,space", "step(1)", show=False),
        Binding("left", "step(-1)", show=False),
    ]

    def __init__(
        self,
        label: str,
        choices: Sequence[str],
        current: Callable[[], str],
        choose: Callable[[str], object],
    ) -> None:
        super().__init__()
        self.label = label
        self._choices, self._current, self._choose = choices, current, choose
        self._tried = ""

    @property
    def value(self) -> str:
        return self._current()

    def render(self) -> Content:
        label = self.styled(f"  {self.label}".ljust(LABEL_WIDTH), "$text-muted")
        room = max(self.size.width - LABEL_WIDTH - 4, 1)
        value = Content(sanitize(self.value)).truncate(room)
        left, right = (self.styled(arrow, "$text-muted") for arrow in ("< ", " >"))
        return spread(label + left + value + right, Content(), self.size.width)

    def action_step(self, step: int) -> None:
        if not self._choices:
            raise SkipAction
        # From the choice that was refused, if one was, or there would be no way past it.
        start = self._tried or self.value
        index = self._choices.index(start) if start in self._choices else -1
        wanted = self._choices[(index + step) % len(self._choices)]
        self._choose(wanted)
        self._tried = "" if self.value == wanted else wanted
        self.refresh()

    def on_click(self, click: Click) -> None:
        on_left_arrow = abs(click.x - self.gutter.left - LABEL_WIDTH) <= 1
        self.action_step(-1 if on_left_arrow else 1)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line of that width with a text at each end. Where both do not fit, the left is cut."""
    room = max(width - right.cell_length - 1, 0) if right else width
    return (left.truncate(room, pad=True) + (" " if right else "") + right).truncate(width)
