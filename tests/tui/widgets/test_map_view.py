"""The map widget, in an app that is not ours."""

from textual.app import App

from tests.tui.frozen_match import battle
from vimp_tui.tui.widgets.map_view import MapView


async def test_the_map_widget_fits_the_whole_map_into_any_app():
    class Dashboard(App):
        def compose(self):
            yield MapView()

    async with Dashboard().run_test(size=(70, 20)) as pilot:
        view = pilot.app.query_one(MapView)
        view.show(battle().guest.look(), names={"2": "Bob", "4": "Dan"})
        lines = [strip.text for strip in view.render_lines(view.size.region)]
    assert [len(line) for line in lines] == [70] * 20
    assert "Bob" in "".join(lines) and "Dan" in "".join(lines)
