"""Runs the app of `vimp-tui` and `play` in the test's own process, with no terminal."""

import asyncio
from contextlib import asynccontextmanager

from tests.tui.entry.press_keys import until
from vimp_tui.tui.match.play_screen import PlayScreen
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.render.options import RenderOptions


class _App(PlayApp):
    """An app that draws no match, since the pictures are not the subject and cost much."""

    def push_screen(self, screen, *arguments, **options):
        if isinstance(screen, PlayScreen):
            screen.draw, screen.MAX_RATE = lambda: None, 1
        return super().push_screen(screen, *arguments, **options)


@asynccontextmanager
async def running(flow):
    """Gives the pilot. What the flow has raised is raised at the end."""
    app = _App(RenderOptions(), "", flow)
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        try:
            yield pilot
        finally:
            app.action_leave(0)
            await asyncio.wait([app._leaving])
    if app._failure:
        raise app._failure


async def in_match(app, after=None):
    """The guest, once its match is on the screen. `after` is the guest of an earlier match."""

    def is_shown():
        assert not app.is_leaving, app._failure
        return isinstance(app.screen, PlayScreen) and app.screen.guest is not after

    await until(is_shown)
    return app.screen.guest
