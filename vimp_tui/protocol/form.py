"""AUTH_DATA: the form that a guest fills in to enter."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from vimp_tui.errors import UsageError, unknown

Answer = str | float | int | bool
Answers = dict[str, Answer]

NAME_RULE = (
    "a name has 2 to 15 ASCII letters, digits or _, starts with a letter, "
    "and may have spaces or # inside"
)


class FormField(msgspec.Struct, frozen=True):
    name: str
    value: Answer | None = None
    options: dict[str, Any] = {}

    @property
    def choices(self) -> list[Any]:
        """The values that a select offers; empty for other controls."""
        listed = self.options.get("options")
        if not isinstance(listed, list):
            return []
        return [item.get("value") if isinstance(item, dict) else item for item in listed]


class Form(msgspec.Struct, frozen=True):
    params: Annotated[list[FormField], msgspec.Meta(max_length=64)] = []
    texts: dict[str, Any] = {}

    def fill(self, name: str, given: Mapping[str, Answer]) -> Answers:
        """The answers to send: those `given`, then `name`, then the host's defaults."""
        fields = {field.name: field for field in self.params}
        for key, value in given.items():
            if key not in fields:
                raise UsageError(unknown("form field", key, fields))
            if fields[key].choices and value not in fields[key].choices:
                raise UsageError(unknown(key, value, map(str, fields[key].choices)))
        defaults = {key: name if key == "name" else _default(f) for key, f in fields.items()}
        return {**defaults, **given}


def _default(field: FormField) -> Answer:
    if field.choices and field.value not in field.choices:
        first: Answer = field.choices[0]
        return first
    return "" if field.value is None else field.value


class Refusal(msgspec.Struct, frozen=True):
    """The host's objection to one field."""

    name: str
    error: str = "not valid"
