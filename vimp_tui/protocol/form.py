"""The entry form (AUTH_DATA), and the engine's rules for its answers."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import sanitize

Answer = str | float | int | bool
Answers = dict[str, Answer]
Kind = Literal["text", "number", "select", "radio", "checkbox"]

NAME_RULE = (
    "a name has 2 to 15 ASCII letters, digits or _, starts with a letter, "
    "and may have spaces or # inside"
)
MAX_LENGTH = 256  # the host's own limit for a field that states none
MAX_CHOICES = 256
MAX_PATTERN_LENGTH = 2000
MAX_UNROLLED_LENGTH = 500_000
PATTERN_TIME_S = 0.02

_NAME = re.compile(r"[A-Za-z][\w #]{0,13}\w", re.ASCII)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_NUMERIC_ALIASES = ("range", "number")
_KINDS: dict[str, Kind] = {
    **{"select": "select", "radio": "radio", "segmented": "radio"},
    **{"checkbox": "checkbox", "toggle": "checkbox"},
}


class FormField(msgspec.Struct, frozen=True, dict=True):
    """One field of the entry form.

    It is edited as text, whatever its kind: `check` judges that text, and `answer` converts it.
    """

    name: str
    value: Answer | None = None
    options: dict[str, Any] | None = None

    def option(self, name: str) -> Any:
        return (self.options or {}).get(name)

    @cached_property
    def kind(self) -> Kind:
        control = str(self.option("control"))
        numeric = self.option("numeric")
        numeric = control in _NUMERIC_ALIASES if numeric is None else numeric is True
        if control not in _KINDS and (numeric or self.option("unit") is not None):
            return "number"
        listed = self.option("control") is None and self.option("options")
        return _KINDS.get(control, "select" if listed else "text")

    @cached_property
    def choices(self) -> dict[str, str]:
        """Labels by value, for a select or a radio. An entry form has no `source` of them."""
        listed = self.option("options")
        if self.option("source") or not isinstance(listed, list):
            return {}
        items = [each if isinstance(each, dict) else {"value": each} for each in listed]
        return {
            _text(item.get("value")): sanitize(_text(item.get("label", item.get("value"))), 60)
            for item in items[:MAX_CHOICES]
        }

    @property
    def has_choices(self) -> bool:
        return self.kind in ("select", "radio")

    @property
    def shown(self) -> bool:
        return not self.option("hidden") and not (self.has_choices and len(self.choices) == 1)

    @property
    def is_name(self) -> bool:
        return self.kind == "text" and (
            self.name == "name" or self.option("validator") == "isValidName"
        )

    @property
    def label(self) -> str:
        """With the unit and the range, as in `Time (s, 10–60)`."""
        hints = ["s"] if self.option("unit") == "s" else []
        if self._bounds != (-math.inf, math.inf):
            hints.append("–".join(_text(b) if math.isfinite(b) else "…" for b in self._bounds))
        label = sanitize(self.option("label") or self.name, 40)
        return f"{label} ({', '.join(hints)})" if hints and self.kind == "number" else label

    @property
    def max_length(self) -> int:
        return int(min(max(_number(self.option("maxlength"), MAX_LENGTH), 0), 16 * MAX_LENGTH))

    @property
    def default(self) -> str:
        """What the field holds at first: the host's value, or the nearest one that it allows."""
        value = self.option("default") if self.value in (None, "") else self.value
        if self.kind == "number":
            low, high = self._bounds
            return _text(min(max(_number(value, 0) / self._scale, low), high))
        if self.has_choices and _text(value) not in self.choices:
            return next(iter(self.choices), "")
        if self.kind == "checkbox":
            return _text(bool(value) and value != "false")
        return _text(value)

    def check(self, text: str) -> str | None:
        """What is wrong with `text`, by the browser's rules and in its order."""
        if self.has_choices:
            if not self.choices:
                return "no options available"
            return None if text in self.choices else "not an option"
        if self.kind == "checkbox":
            return None if text in ("true", "false") else "must be true or false"
        if not (text := text.strip()):
            needed = self.kind == "number" or self.option("required") or self.is_name
            return "required" if needed else None
        if problem := self._check_number(text) if self.kind == "number" else self._check_text(text):
            return problem
        return _check_pattern(self.option("regExp"), text)

    def answer(self, text: str) -> Answer:
        """What is sent for `text`. A host takes a checkbox only as a string."""
        if self.kind != "number":
            return text.strip() if self.kind == "text" else text
        number = _number(text.strip(), 0) * self._scale
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def text(self, answer: Answer) -> str:
        """The reverse of `answer`. A string is taken as typed."""
        if self.kind == "number" and not isinstance(answer, str | bool):
            return _text(answer / self._scale)
        return _text(answer)

    @property
    def _scale(self) -> int:
        """Seconds are shown, and milliseconds sent."""
        return 1000 if self.option("unit") == "s" else 1

    @property
    def _bounds(self) -> tuple[float, float]:
        return _number(self.option("min"), -math.inf), _number(self.option("max"), math.inf)

    def _check_number(self, text: str) -> str | None:
        number, (low, high) = _number(text, math.nan), self._bounds
        if not math.isfinite(number * self._scale):
            return "must be a number"
        if number < low:
            return f"must be at least {_text(low)}"
        return f"must be at most {_text(high)}" if number > high else None

    def _check_text(self, text: str) -> str | None:
        # JavaScript counts UTF-16 units.
        if len(text.encode("utf-16-le", "replace")) > 2 * self.max_length:
            return f"must be at most {self.max_length} characters"
        if self.option("validator") == "isValidName" and not _NAME.fullmatch(text):
            return NAME_RULE
        return None


class InstructionLine(msgspec.Struct, frozen=True):
    """One line of the game's instructions: some keys or a chat command, and what they do."""

    keys: str = ""
    text: str = ""


class InstructionSection(msgspec.Struct, frozen=True):
    """A heading of the game's instructions, with its lines."""

    heading: str = ""
    lines: list[InstructionLine] = []


class Instructions(msgspec.Struct, frozen=True):
    """The title and the instructions that a host sends with its form."""

    title: str = ""
    sections: list[InstructionSection] = []


class Form(msgspec.Struct, frozen=True):
    """The form that a guest fills in to enter a room."""

    params: Annotated[list[FormField], msgspec.Meta(max_length=64)] = []
    texts: dict[str, Any] | None = None

    @property
    def instructions(self) -> Instructions:
        """Empty if the host's `texts` have another shape, since one can enter without them."""
        try:
            return msgspec.convert(self.texts, Instructions)
        except msgspec.ValidationError:
            return Instructions()

    def fill(self, name: str, given: Mapping[str, Answer]) -> Answers:
        """The answers to send: those `given`, then `name`, then the host's defaults."""
        fields = {field.name: field for field in self.params}
        texts = {key: field.default for key, field in fields.items()}
        for key, field in fields.items():
            if field.is_name and (key == "name" or not texts[key]):
                texts[key] = name
        for key, value in given.items():
            if key not in fields:
                raise UsageError(unknown_name("form field", key, fields))
            field = fields[key]
            texts[key] = field.text(value)
            if problem := field.check(texts[key]):
                if field.choices:
                    raise UsageError(unknown_name(key, value, field.choices))
                raise UsageError(f"the form does not take {key} = {value!r}: {problem}")
        return {key: fields[key].answer(text) for key, text in texts.items()}


class Refusal(msgspec.Struct, frozen=True):
    """The host's objection to one field."""

    name: str
    error: str = "not valid"


def _text(value: object) -> str:
    """As a browser's control would hold it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def _number(value: object, otherwise: float) -> float:
    text = _text(value)
    number = float(text) if len(text) <= MAX_LENGTH and _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else otherwise


def _check_pattern(pattern: object, text: str) -> str | None:
    """A pattern that cannot be used here is no rule, as in the browser; the host still judges."""
    if not isinstance(pattern, str) or not 0 < len(pattern) <= MAX_PATTERN_LENGTH:
        return None
    # Compiling writes every counted repeat out, and has no deadline. Inline flags and recursion
    # could hide one, and are not JavaScript.
    repeats = math.prod(int(count) or 1 for count in re.findall(r"\{(\d+)", pattern))
    if repeats * len(pattern) > MAX_UNROLLED_LENGTH or re.search(r"\(\?[^:=!<]", pattern):
        return None
    import regex  # unlike `re`, it can give up

    try:
        matched = regex.fullmatch(f"(?:{pattern})", text, regex.ASCII, timeout=PATTERN_TIME_S)
    except TimeoutError:  # the host would hang on it too
        return "takes too long to check; try something shorter"
    except (regex.error, RecursionError, OverflowError, ValueError):
        return None
    return None if matched else "invalid format"
