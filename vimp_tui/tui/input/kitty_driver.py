"""Textual's POSIX driver, with key releases from the kitty keyboard protocol.

Textual's parser dies on the fields that releases add, so they are taken out before it sees them.
See https://sw.kovidgoyal.net/kitty/keyboard-protocol/
"""

import codecs
import contextlib
import os
import re
import select
import time
from collections.abc import Iterable
from typing import cast

from textual import events
from textual._keyboard_protocol import FUNCTIONAL_KEYS
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import Keys

from vimp_tui.tui.input.key_events import KeyDown, KeyUp, place_of

_TEXTUAL_FLAGS = "\x1b[>25u"
OUR_FLAGS = "\x1b[>31u\x1b[?u"  # with event types and base-layout keys; then ask what was set
_EVENT_TYPES = 2
_REPEAT, _RELEASE = "2", "3"
_LOCKS = 64 | 128
_CTRL = 4
_POLL_S = 0.05
_NO_FLAGS = "\x1b[=0u\x1b[?u"  # turn them all off; then ask again
_ANSWER_S = 1

_FLAGS_REPORT = re.compile(r"\x1b\[\?(\d+)u")
_KEY = re.compile(
    r"\x1b\[(?P<code>\d*)(?::\d*(?::(?P<base>\d*))?)?"
    r"(?:;(?P<modifiers>\d*)(?::(?P<type>\d*))?)?(?:;(?P<text>[\d:]*))?(?P<end>[u~ABCDEFHPQS])"
)
_SIDED_MODIFIER = re.compile("(?:left|right)_(shift|control|alt)")


class KittyParser(XTermParser):
    """Textual's input parser, extended to read the repeats and releases of keys."""

    releases = False
    answered = False  # whether the terminal has told its flags

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if report := _FLAGS_REPORT.fullmatch(sequence):
            self.answered = True
            self.releases = bool(int(report[1]) & _EVENT_TYPES)
            return [events.Key(Keys.Ignore, sequence)]
        try:
            if key := _KEY.fullmatch(sequence):
                return self._read(key)
            return list(super()._sequence_to_key_events(sequence, alt))
        except (ValueError, OverflowError):  # a number that is no character
            return [events.Key(Keys.Ignore, sequence)]

    def _read(self, key: re.Match[str]) -> list[events.Key]:
        code, end = int(key["code"] or 1), key["end"]
        place = _place(int(key["base"] or code), end)
        if key["type"] == _RELEASE:
            self.releases = True
            return [cast(events.Key, KeyUp(place))]
        modifiers = (int(key["modifiers"] or 1) - 1) & ~_LOCKS
        if modifiers & _CTRL and not chr(code).isascii() and len(place) == 1:
            code = ord(place)  # Ctrl-C is Ctrl-C in every layout
        plain = f"\x1b[{code};{modifiers + 1 if modifiers else ''};{key['text'] or ''}{end}"
        return [
            KeyDown(each, place, key["type"] == _REPEAT, self.releases)
            for each in super()._sequence_to_key_events(plain)
        ]


def _place(code: int, end: str) -> str:
    if name := FUNCTIONAL_KEYS.get(f"{code}{end}"):
        if modifier := _SIDED_MODIFIER.fullmatch(name):
            return modifier[1].replace("control", "ctrl")
        return name
    return "space" if code == ord(" ") else place_of(chr(code).lower())


class ReleaseDriver(LinuxDriver):
    """A terminal driver that reports key releases.

    It also survives bytes that are not UTF-8, and leaves no key to the shell.
    """

    _parser: KittyParser | None = None

    def write(self, data: str) -> None:
        super().write(OUR_FLAGS if data == _TEXTUAL_FLAGS else data)

    def stop_application_mode(self) -> None:
        self.disable_input()
        parser, self._parser = self._parser, None
        if parser and parser.answered:
            self._read_last_keys()
        super().stop_application_mode()

    def _read_last_keys(self) -> None:
        """Stops the reports of keys, and discards those under way, up to the terminal's answer.

        Textual gives the terminal back first, so the release of Ctrl-Q would reach the shell.
        """
        self.write(_NO_FLAGS)
        self.flush()
        deadline, text = time.monotonic() + _ANSWER_S, ""
        with contextlib.suppress(OSError):  # the terminal is gone
            while not _FLAGS_REPORT.search(text) and (left := deadline - time.monotonic()) > 0:
                if select.select([self.fileno], [], [], left)[0]:
                    if not (data := os.read(self.fileno, 4096)):
                        return
                    text += data.decode("latin-1")

    def _run_input_thread(self) -> None:
        # Textual would print the traceback, and end the app as if nothing were wrong.
        try:
            self.run_input_thread()
        except Exception as error:
            self._loop.call_soon_threadsafe(self._app._handle_exception, error)

    def run_input_thread(self) -> None:
        parser = self._parser = KittyParser()
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], _POLL_S)[0]:
                try:
                    data = os.read(self.fileno, 4096)
                except OSError:  # the terminal is gone
                    return
                if not data:
                    return
                if text := decode(data):  # the parser would take an empty text for the end
                    for event in parser.feed(text):
                        self.process_message(event)
            for event in parser.tick():
                self.process_message(event)
