"""The record of the votes and options that a host has offered.

An unknown team or map name kills a host, so nothing else may be sent.
"""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol.chat import fill
from vimp_tui.protocol.config import VoteConfig, VoteTemplate
from vimp_tui.protocol.events import Listed, VoteOffered
from vimp_tui.text import sanitize

TEAM_VOTE = "teamChange"
MAP_VOTE = "mapChange"
HOST_VOTE = "@changeHost"  # the lobby's, like every name that starts with @

Options = Annotated[list[str], msgspec.Meta(max_length=1024)]


class Question(msgspec.Struct, frozen=True):
    """A host's request to vote. `values` are the options, or the name of a list of them."""

    name: str
    params: list[Any] | None = None
    values: str | Options | None = None


class Votes:
    """The offers that one guest has had, against which its answers are checked."""

    def __init__(self, config: VoteConfig) -> None:
        self._config = config
        # Votes by name: each option as it is shown, and as it must go back.
        self._offers: dict[str, dict[str, str]] = {}
        self._awaiting: dict[str, VoteOffered] = {}  # by the list that holds their options

    @property
    def menu(self) -> dict[str, str]:
        """The votes that a guest may start, with their titles."""
        return {name: sanitize(template.title) for name, template in self._config.menu}

    def asked(self, question: Question, at: float) -> VoteOffered | str | None:
        """The vote to show, the name of a list to request first, or None for an unknown vote."""
        template = self._config.templates.get(question.name)
        if template is None or question.name.startswith("@"):
            return None
        title = fill(template.title, question.params or ())
        options = question.values or template.options
        return self._open(question.name, VoteTemplate(title, options, template.untimed), at, True)

    def start(self, name: str, at: float) -> VoteOffered | str:
        """Like `asked`, for an entry of the menu."""
        templates = dict(self._config.menu)
        if name not in templates:
            raise UsageError(unknown_name("vote", name, templates))
        return self._open(name, templates[name], at, False)

    def listed(
        self, options: list[str], are_teams: bool, at: float
    ) -> Iterator[Listed | VoteOffered]:
        """Takes a list of teams or of maps, and gives it with any vote that waited for it."""
        if are_teams:
            listed = Listed(at, "teams", self._remember(TEAM_VOTE, options))
        else:
            listed = Listed(at, "maps", self._remember(MAP_VOTE, options))
        yield listed
        if vote := self._awaiting.pop(listed.name, None):
            yield replace(vote, at=at, options=self._remember(vote.name, options))

    def offered(self, name: str) -> tuple[str, ...]:
        return tuple(self._offers.get(name, ()))

    def ballot(self, name: str, option: str) -> list[str]:
        """The payload that answers a vote."""
        if name not in self._offers:
            raise UsageError(unknown_name("vote", name, self._offers))
        if option not in self._offers[name]:
            what = {TEAM_VOTE: "team", MAP_VOTE: "map"}.get(name, "answer")
            raise UsageError(unknown_name(what, option, self._offers[name]))
        return [name, self._offers[name][option]]

    def _open(
        self, name: str, template: VoteTemplate, at: float, from_host: bool
    ) -> VoteOffered | str:
        duration = None if template.untimed else self._config.time
        vote = VoteOffered(at, name, sanitize(template.title), (), duration, from_host)
        if isinstance(template.options, str):
            self._awaiting[template.options] = vote
            return template.options
        return replace(vote, options=self._remember(name, template.options or []))

    def _remember(self, name: str, options: list[str]) -> tuple[str, ...]:
        self._offers[name] = {sanitize(option, 80): option for option in options}
        return tuple(self._offers[name])
