"""Names the cause of a syntax error in a user's TOML or JSON, where the parser names only a place.

The causes are those of text that was typed by hand, or pasted from a page or a chat.
"""

import re
import unicodedata
from typing import Literal

Format = Literal["TOML", "JSON"]

# A cause is the first whose pattern matches the line's start, or the text at the error.
_LINES = {
    r"```|~~~": "this is a Markdown code fence; remove it, and the one at the other end",
    r"<{7}|={7}|>{7}": "this is a mark of a merge conflict; resolve the conflict",
    r"(?i)<!doctype|<html": "this is a web page; download the raw file",
    r"\{\\rtf": "this is rich text; save the file as plain text",
}
_TOML_LINES = {
    r'\{|"\w+":': "this looks like JSON, but the file must be TOML",
    r"---|- |[\w.-]+\s*:": "this looks like YAML, but the file must be TOML: write key = value",
    r"//|;|/\*": "a comment in TOML begins with #",
    r'[^#]*"[^"]*\\[^"]*"': "a backslash in double quotes is an escape; use / or single quotes",
    r"[^=]*=\s*-?\d+,\d": "a number has no comma; write it like 1500 or 0.5",
    r"[^=]*=\s*[\d.]+\s*%": "TOML has no percentages; write 5% as 0.05",
    r"[^=]*=\s*\.\d": "a number needs a digit before its point, as in 0.5",
    r"[^=]*=\s*(?:True|False|TRUE|FALSE|yes|no|on|off)\s*(?:#|$)": "write true or false",
    r"[^#]*\s(?://|;)": "a comment in TOML begins with #",
    r"[^=]*=\s*(?!true\b|false\b)[\d.]*[ :]?[^\W\d]|[^=]*=\s*\d+:\d": (
        'text and times go in quotes, as in "30s"'
    ),
}
_JSON_LINES = {r"\w+\s*=|\[\[?[a-z]": "this looks like TOML, but the file must be JSON"}
_JSON_PLACES = {
    r"//|/\*|#": "JSON has no comments; remove this one",
    r"'": "JSON needs double quotes, not single ones",
    r"(?:True|False|None)\b": "JSON writes true, false and null",
    r"-?(?:NaN|Infinity|undefined)\b": "JSON has no such value; write a number or null",
    r"\w+\s*:": "a key needs double quotes",
    r"\.\.\.": "this stands for something left out; fill it in or remove it",
}
_PLAIN_FORMS = {"QUOTATION": "a straight quote", "SPACE": "an ordinary space", "MINUS": "a hyphen"}
_TEXTS = re.compile(r""" "(?:[^"\\]|\\.)*" | '[^']*' | \#.* """, re.VERBOSE)
_WINDOW = 300  # characters that are looked at on each side of the error


def explain_syntax(problem: str, text: str, format: Format) -> str:
    """`problem` is the parser's message for `text`."""
    if "\0" in text[:100]:
        return "it is not UTF-8 text; save it as UTF-8"
    problem, offset = _locate(problem, text)
    start = text.rfind("\n", 0, offset) + 1
    before = text[max(start, offset - _WINDOW) : offset]
    after = text[offset : offset + _WINDOW].partition("\n")[0]
    cause = _cause(before, after, format) or f"this is not valid {format}: {problem}"
    line = text.count("\n", 0, offset) + 1
    return f"line {line}, column {offset - start + 1}: {cause}"


def name_character(character: str) -> str:
    """Says what a character is that cannot be seen, or that looks like another."""
    name = unicodedata.name(character, "control character")
    plain = next((form for word, form in _PLAIN_FORMS.items() if word in name), None)
    fix = f"replace it with {plain}" if plain and "ZERO WIDTH" not in name else "remove it"
    return f"there is a {name.lower()} (U+{ord(character):04X}); {fix}"


def _locate(problem: str, text: str) -> tuple[str, int]:
    """The message without its place, and that place as an offset into `text`."""
    problem = problem.removeprefix("JSON is malformed: ")
    if byte := re.search(r" \(byte (\d+)\)", problem):
        # Of trailing characters, msgspec has already read the first.
        count = int(byte[1]) - 1 if "trailing characters" in problem else int(byte[1])
        offset = len(text.encode()[:count].decode(errors="ignore"))
        return problem.replace(byte[0], ""), offset
    if place := re.search(r" \(at line (\d+), column (\d+)\)", problem):
        earlier = text.split("\n")[: int(place[1]) - 1]
        offset = sum(len(line) + 1 for line in earlier) + int(place[2]) - 1
        return problem.replace(place[0], ""), offset
    if "truncated" in problem:
        problem = "it ends too early; a bracket or a quote is not closed"
    return problem.removesuffix(" (at end of document)"), len(text.rstrip())


def _cause(before: str, after: str, format: Format) -> str | None:
    line = before + after
    if cause := _first_match(_LINES, line):
        return cause
    if format == "JSON" and (cause := _first_match(_JSON_PLACES, after)):
        return cause
    for character in _TEXTS.sub("", line):
        if character != "\t" and not (" " <= character <= "~" or character.isalnum()):
            return name_character(character)
    return _first_match(_TOML_LINES if format == "TOML" else _JSON_LINES, line)


def _first_match(causes: dict[str, str], text: str) -> str | None:
    text = text.lstrip(" \t")
    return next((cause for pattern, cause in causes.items() if re.match(pattern, text)), None)
