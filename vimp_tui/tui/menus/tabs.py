"""A line of tabs that shows the chosen one in characters as well as in colour."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.widgets import Static


class TabLine(Static):
    """A line of titles, of which one is chosen. A click on another gives its index to `choose`."""

    DEFAULT_CSS = """
    TabLine {
        max-height: 3;
        link-style: none;
        link-color: $text-muted;
        link-style-hover: underline;
        link-color-hover: $foreground;
        link-background-hover: $background;
    }
    """

    def __init__(self, choose: Callable[[int], object]) -> None:
        super().__init__()
        self._choose = choose

    def show(self, titles: Sequence[str], chosen: int) -> None:
        tabs = [
            Content.styled(f"[{title}]", "bold $text-accent")
            if index == chosen
            else Content.styled(f" {title} ", f"@click=choose({index})")
            for index, title in enumerate(titles)
        ]
        self.update(Content(" ").join(tabs))

    def action_choose(self, index: int) -> None:
        self._choose(index)
