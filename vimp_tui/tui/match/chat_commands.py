"""Finds out which chat commands a game has.

The engine has none of its own, and no command that lists them.
"""

from typing import NamedTuple

from vimp_tui.guest import Guest
from vimp_tui.text import sanitize

MAX_COMMANDS = 40


class ChatCommand(NamedTuple):
    """A command as it is written, such as `/bot <count>`, and what it does."""

    usage: str
    text: str

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]


# A game that sends a text for one of these chat codes has the command whose answer it is.
_BY_ANSWER = {
    ("n", 1): ChatCommand("/name <name>", "change your name"),
    ("c", 1): ChatCommand("/rank", "show your rank"),
}
_CHANGE_HOST = ChatCommand("/changehost", "vote for another host")


def chat_commands(guest: Guest) -> list[ChatCommand]:
    """Those in the entry form's instructions, then the profile's, then those that can be told."""
    messages = guest.config.modules.chat.params.messages
    sections = guest.form.instructions.sections if guest.form else []
    sources = (
        [ChatCommand(line.keys, line.text) for section in sections for line in section.lines],
        [ChatCommand(*each) for each in guest.profile.commands.items()],
        [each for (group, at), each in _BY_ANSWER.items() if any(messages.get(group, [])[at:][:1])],
        [_CHANGE_HOST] if guest.lobby and guest.can_resume else [],
    )
    commands: list[ChatCommand] = []
    for source in sources:
        known = {each.name for each in commands}
        clean = (ChatCommand(sanitize(use, 30).strip(), sanitize(text, 40)) for use, text in source)
        commands += [each for each in clean if each.usage[:1] == "/" and each.name not in known]
    return commands[:MAX_COMMANDS]
