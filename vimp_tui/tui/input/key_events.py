"""Key events that Textual lacks, and the names that keysets give to keys."""

import string

from textual import events
from textual.keys import key_to_character

MODIFIERS = ("shift", "ctrl", "alt")

# The browser's `keyCode`, by which a game names its keys.
KEY_CODES = {
    **{8: "backspace", 9: "tab", 13: "enter", 16: "shift", 17: "ctrl", 18: "alt", 27: "escape"},
    **dict(enumerate(("space", "pageup", "pagedown", "end", "home"), 32)),
    **dict(enumerate(("left", "up", "right", "down"), 37)),
    **{45: "insert", 46: "delete"},
    **{ord(key): key.lower() for key in string.digits + string.ascii_uppercase},
    **dict(enumerate(string.digits + "*+", 96)),
    **{109: "-", 110: ".", 111: "/"},
    **{111 + number: f"f{number}" for number in range(1, 13)},
    **dict(enumerate(";=,-./`", 186)),
    **dict(enumerate("[\\]'", 219)),
}
NAMED_KEYS = tuple(name for name in KEY_CODES.values() if len(name) > 1)

# Letters by their place on the keyboard, for terminals that report only the letter. A dot is a
# key that types no letter of its own.
_US = "qwertyuiop[]asdfghjkl;'zxcvbnm,."
_LAYOUTS = (
    "йцукенгшщзхъфывапролджэячсмитьбю",  # Russian
    "........ў..ї.і........є.........",  # Ukrainian and Belarusian, where they differ
    ".ςερτυθιοπ..ασδφγηξκλ..ζχψωβνμ..",  # Greek
    "..קראטוןםפ..שדגכעיחלךף.זסבהנמצתץ",  # Hebrew
    "ضصثقفغعهخحجدشسيبلاتنمكطئءؤر.ىةوز",  # Arabic
)
_PLACES = {
    letter: place
    for layout in _LAYOUTS
    for letter, place in zip(layout, _US, strict=True)
    if letter != "."
}


class KeyDown(events.Key):
    """A `Key` from the kitty protocol. `place` names the key that a US keyboard has there."""

    def __init__(self, key: events.Key, place: str, repeat: bool, has_release: bool) -> None:
        super().__init__(key.key, key.character)
        self.place = place
        self.repeat = repeat
        self.has_release = has_release  # whether a `KeyUp` will follow


KeyDown.handler_name = events.Key.handler_name  # every widget takes it for an ordinary key


class KeyUp(events.InputEvent, bubble=False):
    """The event that the active screen gets when a key is let go, if the terminal can tell."""

    key = ""  # Textual's parser asks this of whatever a key's sequence gives

    def __init__(self, place: str) -> None:
        super().__init__()
        self.place = place


def is_repeat(event: events.Key) -> bool:
    """Whether the key is known to have been down already."""
    return isinstance(event, KeyDown) and event.repeat


def names_of(event: events.Key) -> tuple[str, ...]:
    """What a keyset may call this key, the best name first."""
    *held, last = event.key.split("+")
    typed = (event.character if event.is_printable else key_to_character(last)) or last
    typed = typed.lower() if typed.strip() and typed.isprintable() else last
    place = event.place if isinstance(event, KeyDown) else _PLACES.get(typed, typed)
    if chord := [modifier for modifier in held if modifier != "shift"]:
        return ("+".join([*chord, typed]),)
    # Letters count by their place, so that WASD stays a cross; signs such as ? by their look.
    return (typed, place) if typed in string.punctuation else (place, typed)


def place_of(letter: str) -> str:
    return _PLACES.get(letter, letter) if letter.isalpha() else letter
