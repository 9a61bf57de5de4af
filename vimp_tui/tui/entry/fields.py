"""One row of the entry form, for each kind of control."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Checkbox, Input, Label, RadioButton, RadioSet, Select

from vimp_tui.protocol.form import FormField
from vimp_tui.text import sanitize

MAX_BUTTONS = 8  # more go in a list


class FieldRow(VerticalGroup):
    """One field of the entry form: its label, its control, and any error in its `text`."""

    class Edited(Message):
        """The message that a row posts when the player changes its value."""

    def __init__(self, field: FormField, text: str) -> None:
        super().__init__()
        self.field = field
        self.text = sanitize(text, field.max_length) if field.kind == "text" and text else text
        self._problem = Label(classes="problem")
        self._problem.display = False

    def compose(self) -> ComposeResult:
        field = self.field
        labels = {value: Content(label) for value, label in field.choices.items()}
        if field.kind == "checkbox":
            yield _Checkbox(Content(field.label), self.text == "true", compact=True)
        else:
            yield Label(Content(field.label), classes="label")
        if field.kind in ("text", "number"):
            limit = field.max_length if field.kind == "text" else 32
            yield Input(self.text, max_length=limit, compact=True)
        elif field.kind == "radio" and 0 < len(labels) <= MAX_BUTTONS:
            buttons = [_Radio(label, value == self.text) for value, label in labels.items()]
            yield RadioSet(*buttons, compact=True)
        elif field.has_choices and labels:
            options = [(label, value) for value, label in labels.items()]
            yield Select(options, value=self.text, allow_blank=False, compact=True)
        yield self._problem

    def check(self) -> bool:
        problem = self.field.check(self.text)
        self.show_problem(problem)
        return problem is None

    def show_problem(self, problem: str | None) -> None:
        self._problem.update(Content(f"! {problem}"))
        self._problem.display = problem is not None

    def on_input_changed(self, event: Input.Changed) -> None:
        self._edit(event.value)

    def on_select_changed(self, event: Select.Changed) -> None:
        self._edit(str(event.value))

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        self._edit(self.field.text(event.value))

    def on_radio_set_changed(self, event: RadioSet.Changed) -> None:
        self._edit(list(self.field.choices)[event.index])

    def _edit(self, text: str) -> None:
        if text != self.text:  # a field that nobody has touched reports nothing
            self.text = text
            self.check()
            self.post_message(self.Edited())


class _Checkbox(Checkbox):
    """A checkbox that shows its state in characters, since Textual's own uses colour alone."""

    @property
    def _button(self) -> Content:
        return Content("[x]" if self.value else "[ ]")


class _Radio(RadioButton):
    """A radio button that shows its state in characters."""

    @property
    def _button(self) -> Content:
        return Content("(*)" if self.value else "( )")
