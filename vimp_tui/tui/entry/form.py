"""The entry form, built from the host's schema."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, RadioButton, RadioSet, Select, Static
from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.form import Form, FormField, InstructionSection
from vimp_tui.text import sanitize
from vimp_tui.tui.entry.fields import FieldRow
from vimp_tui.tui.entry.saved_answers import load_answers, save_answers
from vimp_tui.tui.menus.screen import MenuScreen, Pane

MAX_LINES = 100


class EntryForm(MenuScreen[None]):
    """The screen on which a player fills in the host's form.

    It ends once the host has admitted the guest.
    """

    CSS_PATH = "form.tcss"
    AUTO_FOCUS = "Input, Select, RadioSet, Checkbox, Button"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "play", key_display="enter", priority=True),
        Binding("tab", "app.focus_next", "next field"),
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", show=False, priority=True),
        Binding("left", "step_list(-1)", show=False),
        Binding("right", "step_list(1)", show=False),
        Binding("escape", "app.back", "back"),
    ]

    def __init__(self, guest: Guest, origin: URL) -> None:
        super().__init__(guest.game.title, str(origin))
        self._guest = guest
        self._form = guest.form or Form()
        self._storage_key = f"{origin.host}/{guest.game.id}"
        kept = load_answers(self._storage_key)
        self._rows = [FieldRow(f, self._first_text(f, kept)) for f in self._form.params if f.shown]
        self._status = Static(id="status")
        self._waiting = False
        self._undo: list[Callable[[], None]] = []

    def compose_body(self) -> ComposeResult:
        texts = self._form.instructions
        with Horizontal(id="panes"):
            with Pane(sanitize(texts.title, 60) or self._guest.game.title, id="fields"):
                if self._guest.has_token:
                    yield Static(Content(f"You play as {self._guest.name}."), id="player")
                yield from self._rows
                yield Button(Content("[ Play ]"), compact=True)
                yield self._status
            if texts.sections:
                with VerticalScroll(id="instructions", classes="pane") as instructions:
                    instructions.border_title = "How to play"
                    yield Static(_instructions(texts.sections))

    def on_mount(self) -> None:
        self._undo = [
            self._guest.on(events.FormRefused, self._refused),
            self._guest.on(events.Admitted, self._admitted),
        ]

    def on_unmount(self) -> None:
        for undo in self._undo:
            undo()

    def set_focus(
        self, widget: Widget | None, scroll_visible: bool = True, from_app_focus: bool = False
    ) -> None:
        """Scrolls to a field's whole row, where Textual would leave its label out of view."""
        super().set_focus(widget, False, from_app_focus)
        if widget and scroll_visible:
            shown = widget.parent if isinstance(widget.parent, FieldRow) else widget
            self.call_after_refresh(shown.scroll_visible, animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An open list keeps Enter and the arrows."""
        is_list_open = any(each.expanded for each in self.query(Select))
        return not (is_list_open and action in ("submit", "move"))

    def action_move(self, step: int) -> None:
        """To the next field, once the arrow can go no further within this one."""
        focused = self.focused
        if isinstance(focused, RadioSet):
            buttons = list(focused.query(RadioButton))
            if 0 <= focused.pressed_index + step < len(buttons):
                buttons[focused.pressed_index + step].value = True
                return
        elif isinstance(focused, VerticalScroll) and (step > 0 or focused.scroll_y):
            raise SkipAction
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_step_list(self, step: int) -> None:
        select = self.focused
        if isinstance(select, Select) and isinstance(row := select.parent, FieldRow):
            values = list(row.field.choices)
            select.value = values[(values.index(str(select.value)) + step) % len(values)]

    def on_button_pressed(self) -> None:
        self._submit()

    on_input_submitted = on_button_pressed

    def on_field_row_edited(self) -> None:
        self._set_status("")

    def action_submit(self) -> None:
        if isinstance(self.focused, Input):
            raise SkipAction  # or Enter would overtake the letters that arrived with it
        self._submit()

    def _submit(self) -> None:
        if self._waiting:
            return
        if wrong := [row for row in self._rows if not row.check()]:
            self._focus(wrong[0])
            return
        try:
            self._guest.submit({row.field.name: row.text for row in self._rows})
        except UsageError as error:
            self._set_status(f"! {error}")
        else:
            self._waiting = True
            self._set_status("Entering...")

    def _first_text(self, field: FormField, kept: dict[str, str]) -> str:
        text = kept.get(str(field.option("storage")))
        if text is not None and field.check(text) is None:
            return text
        return field.default or (self._guest.name if field.is_name else "")

    def _refused(self, event: events.FormRefused) -> None:
        self._waiting = False
        problems = {refusal.name: refusal.error for refusal in event.refusals[:8]}
        self._set_status("\n".join(f"! The host refused {n}: {e}" for n, e in problems.items()))
        for row in reversed(self._rows):
            if row.field.name in problems:
                self._focus(row)

    def _admitted(self, event: events.Admitted) -> None:
        stored = [row for row in self._rows if row.field.option("storage")]
        if stored:
            save_answers(
                self._storage_key, {str(row.field.option("storage")): row.text for row in stored}
            )
        self.finish(None)

    def _focus(self, row: FieldRow) -> None:
        self.set_focus(next((each for each in row.children if each.focusable), self.focused))

    def _set_status(self, text: str) -> None:
        self._status.update(Content(text))


def _instructions(sections: list[InstructionSection]) -> Group:
    """A table for each section, so that a long text wraps beside its keys."""
    parts: list[RenderableType] = []
    room = MAX_LINES
    for section in sections[:MAX_LINES]:
        table = Table.grid(padding=(0, 2, 0, 0))
        table.add_column(style="bold", no_wrap=True)
        for line in section.lines[:room]:
            if line.keys or line.text:
                table.add_row(Text(sanitize(line.keys, 24)), Text(sanitize(line.text, 100)))
        room -= table.row_count
        parts += [Text(), Text(sanitize(section.heading, 60), "dim"), table]
    return Group(*parts[1:])
