"""The entry form, built from the host's schema."""

from collections.abc import Callable
from typing import ClassVar

import msgspec
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Button, Footer, Input, Select, Static
from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.form import Form, FormField
from vimp_tui.text import sanitize
from vimp_tui.tui.entry.fields import FieldRow
from vimp_tui.tui.entry.saved_answers import load_answers, save_answers

MAX_LINES = 100


class _HelpLine(msgspec.Struct):
    """One line of the game's instructions: some keys, and what they do."""

    keys: str = ""
    text: str = ""


class _HelpSection(msgspec.Struct):
    """A heading of the game's instructions, with its lines."""

    heading: str = ""
    lines: list[_HelpLine] = []


class _Texts(msgspec.Struct):
    """The title and the instructions that a host sends with its form."""

    title: str = ""
    sections: list[_HelpSection] = []


class EntryForm(Screen[bool]):
    """The screen on which a player fills in the host's form.

    Ends with True once the host has admitted the guest, and False if the player gives up.
    """

    CSS_PATH = "form.tcss"
    AUTO_FOCUS = "Input, Select, RadioSet, Checkbox, Button"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Play", key_display="enter", priority=True),
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss(False)", "Quit"),
    ]

    def __init__(self, guest: Guest, origin: URL) -> None:
        super().__init__()
        self._guest = guest
        self._form = guest.form or Form()
        self._storage_key = f"{origin.host}/{guest.game.id}"
        kept = load_answers(self._storage_key)
        self._rows = [FieldRow(f, self._first_text(f, kept)) for f in self._form.params if f.shown]
        self._status = Static(id="status")
        self._waiting = False
        self._undo: list[Callable[[], None]] = []

    def compose(self) -> ComposeResult:
        try:
            texts = msgspec.convert(self._form.texts, _Texts)
        except msgspec.ValidationError:
            texts = _Texts()
        with VerticalScroll(can_focus=False), VerticalGroup(id="sheet"):
            yield Static(Content(sanitize(texts.title, 60) or self._guest.game.title), id="title")
            yield from self._rows
            yield Button(Content("[ Play ]"), compact=True)
            yield Static(_instructions(texts.sections), id="instructions")
        yield self._status
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._undo = [
            self._guest.on(events.FormRefused, self._refused),
            self._guest.on(events.Admitted, self._admitted),
        ]

    def on_unmount(self) -> None:
        for undo in self._undo:
            undo()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """In an open list, Enter picks."""
        return action != "submit" or not any(each.expanded for each in self.query(Select))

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
        if self.is_current:
            self.dismiss(True)

    def _focus(self, row: FieldRow) -> None:
        self.set_focus(next((each for each in row.children if each.focusable), self.focused))

    def _set_status(self, text: str) -> None:
        self._status.update(Content(text))


def _instructions(sections: list[_HelpSection]) -> Content:
    lines: list[Content] = []
    for section in sections[:MAX_LINES]:
        rows = [(sanitize(e.keys, 24), sanitize(e.text, 100)) for e in section.lines[:MAX_LINES]]
        width = max((len(keys) for keys, _ in rows), default=0)
        lines += [Content(""), Content.styled(sanitize(section.heading, 60), "bold")]
        lines += [Content(f"{keys:{width}}  {text}") for keys, text in rows if keys or text]
    return Content("\n").join(lines[1:MAX_LINES])
