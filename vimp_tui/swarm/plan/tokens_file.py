"""Reads the file that gives each bot of a swarm its own token."""

import re
from pathlib import Path

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_text
from vimp_tui.files.syntax_errors import name_character
from vimp_tui.text import unquoted

MAX_TOKENS_BYTES = 128 << 20


def read_tokens(path: Path, needed: int) -> list[str]:
    """The file has one token a line. Blank lines and those that begin with `#` are skipped."""
    tokens = []
    for number, line in enumerate(read_text(path, MAX_TOKENS_BYTES).split("\n"), 1):
        token = unquoted(line)
        if not token or token.startswith("#"):
            continue
        if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]*", token, re.ASCII):
            raise UsageError(f"{path}: line {number} is not a token (a JWT); {_token_fix(token)}")
        tokens.append(token)
    if len(tokens) < needed:
        raise UsageError(f"{path} has {len(tokens)} tokens for {needed} bots; add one for each")
    return tokens


def _token_fix(line: str) -> str:
    """Never quotes the line, which may hold a token."""
    if line.startswith("```"):
        return "remove this Markdown code fence"
    odd = next((each for each in line if not (each.isascii() or each.isalnum())), None)
    return name_character(odd) if odd else "write one token a line, with nothing beside it"
