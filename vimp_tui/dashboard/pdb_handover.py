"""Lends the terminal to pdb when a bot reaches a breakpoint under a full-screen app."""

import pdb
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from textual.app import App


@contextmanager
def suspending_for_pdb(app: App[Any]) -> Iterator[None]:
    """In this block, `breakpoint()` and `pdb.set_trace()` hide `app` while they prompt."""
    plain_pdb = pdb.Pdb

    class SuspendingPdb(pdb.Pdb):
        """A pdb that uses the real terminal, which the app has taken from `sys.stdout`."""

        def __init__(self, **options: Any) -> None:
            super().__init__(stdin=sys.__stdin__, stdout=sys.__stdout__, nosigint=True, **options)

        def interaction(self, *arguments: Any) -> None:
            with app.suspend() if app.is_running else nullcontext():
                super().interaction(*arguments)

    pdb.Pdb = SuspendingPdb  # type: ignore[misc, assignment]
    try:
        yield
    finally:
        pdb.Pdb = plain_pdb  # type: ignore[misc]
