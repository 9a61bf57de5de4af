"""Refuses a token that was given to the wrong option, without repeating it."""

import itertools
import re

from vimp_tui.errors import UsageError

_TOKEN_ARGUMENT = re.compile(r"""(?:(--[\w-]+)=)?(?:Bearer)?[\s"']*eyJ[\w-]+\.[\w-]+\.""")


def refuse_stray_tokens(arguments: list[str]) -> None:
    """As a name, a room or a file, a token would reach other players, reports or the disk."""
    for before, argument in itertools.pairwise(["", *arguments]):
        if found := _TOKEN_ARGUMENT.match(argument):
            option = found[1] or (before if before.startswith("-") else "an argument")
            if option != "--token":
                hint = "; --tokens takes a file of them" if option == "--tokens" else ""
                raise UsageError(f"{option} was given a token, which belongs after --token{hint}")
