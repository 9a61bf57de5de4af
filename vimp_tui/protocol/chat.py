"""The reader of chat messages, with the default texts of the engine's chat codes."""

import re
from collections.abc import Sequence

import msgspec

from vimp_tui.protocol.config import ChatConfig
from vimp_tui.protocol.events import ChatLine
from vimp_tui.text import sanitize

MAX_CHAT_LENGTH = 60

# Engine 0.36 leaves these out of CONFIG_DATA unless the game rewords them.
_DEFAULTS = {
    "s:0": "{0} has no room; you stay in {1}",
    "s:1": "You are already in {0}",
    "s:2": "You are now in {0}",
    "s:3": "You are now watching",
    "s:4": "{0} killed {1}",
    "s:5": "{0} joined",
    "s:6": "{0} left",
    "s:7": "The room has a new host",
    "s:9": "The room has a new host: the last one lagged",
    "s:10": "The room has a new host: the last one was away",
    "s:11": "The room has a new host: the last one's network was bad",
    "v:0": "Vote created",
    "v:1": "Vote started",
    "v:2": "Your vote is counted",
    "v:3": "No vote can start now",
    "v:4": "The vote passed",
    "v:5": "The vote failed",
    "v:6": "Say /changehost with nothing after it",
    "v:7": "You are the host",
    "v:8": "The lobby cannot be reached",
    "v:9": "Too soon for another host vote",
    "v:10": "Nobody else can host",
    "v:11": "A host vote is running",
    "v:12": "No host vote can start now",
    "v:13": "The host vote passed, {0} of {1}",
    "v:14": "The host vote failed, {0} of {1}",
    "v:15": "The host vote was called off",
    "m:0": "This map is {0}",
    "m:1": "The next map is {0}",
    "c:0": "No such command",
    "c:1": "You rank {0}",
    "n:0": "That name is not allowed",
    "n:1": "{0} is now called {1}",
}


class Said(msgspec.Struct, frozen=True, array_like=True):
    """A chat message that carries its own text, as the host sends it."""

    text: str | int | float
    name: str | None = None
    team: int | None = None
    color: str | None = None


def read_chat(payload: Said | str, config: ChatConfig, at: float) -> ChatLine:
    """The line to show. Its text is empty where the game silences a code."""
    if isinstance(payload, Said):
        valid = payload.color and re.fullmatch(r"#(?:[0-9a-fA-F]{3}){1,2}", payload.color)
        name = payload.name and sanitize(payload.name, 40)
        return ChatLine(at, sanitize(payload.text), name, payload.team, valid[0] if valid else None)
    group, _, rest = sanitize(payload).partition(":")
    index, _, joined = rest.partition(":")
    return coded_line(f"{group}:{index}", joined.split(",") if joined else (), config, at, payload)


def coded_line(
    code: str, params: Sequence[str], config: ChatConfig, at: float, otherwise: str = ""
) -> ChatLine:
    """The line for a code such as `s:4`, in the game's words, or else ours, or `otherwise`."""
    group, _, index = code.partition(":")
    texts = {str(i): text for i, text in enumerate(config.messages.get(group, ()))}
    template = texts.get(index)
    if template is None:
        template = _DEFAULTS.get(code, otherwise)
    return ChatLine(at, fill(template, params), code=code, params=tuple(params))


def fill(template: str, params: Sequence[object]) -> str:
    """A host's template with `{0}`, `{1}`… filled in."""
    values = {f"{{{index}}}": sanitize(param, 80) for index, param in enumerate(params[:16])}
    return sanitize(
        re.sub(r"\{\d+\}", lambda slot: values.get(slot[0], slot[0]), sanitize(template))
    )
