"""The settings file, and changing the theme, renderer and keyset in an app."""

import pytest
from textual.screen import Screen

from tests.tui.entry.press_keys import choose_command
from vimp_tui.errors import UsageError
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp
from vimp_tui.tui.terminal.settings import Settings


@pytest.fixture
def file():
    path = Settings().path
    path.parent.mkdir(parents=True)
    return path


def test_a_file_as_an_editor_saves_it_is_read_and_keeps_its_comments(file):
    file.write_bytes('\ufeff# mine\r\ntheme = " Nord "  # cold\r\nkeyset = "vi"'.encode())
    settings = Settings()
    assert (settings.one_of("theme", ["nord"]), settings.keyset().name) == ("nord", "vi")
    assert not settings.problems
    settings.save("theme", "light")
    settings.save("renderer", "ascii")
    assert file.read_text().splitlines() == [
        *("# mine", 'theme = "light"  # cold', 'keyset = "vi"', 'renderer = "ascii"')
    ]


@pytest.mark.parametrize("content", [b"", b" \n", b"# nothing yet\n"])
def test_an_empty_file_is_no_problem(file, content):
    file.write_bytes(content)
    Settings().save("theme", "light")
    assert (Settings().one_of("theme", ["light"]), Settings().problems) == ("light", [])


@pytest.mark.parametrize("content", [b"theme = nord", "theme = “nord”".encode(), b"\xff\xfet\0"])
def test_a_broken_file_is_named_and_never_overwritten(file, content):
    file.write_bytes(content)
    settings = Settings()
    assert settings.one_of("theme", ["nord"]) == "auto"
    (problem,) = settings.problems
    assert str(file) in problem and "line 1" in problem
    with pytest.raises(UsageError, match="line 1"):
        settings.save("theme", "light")
    assert file.read_bytes() == content


def test_one_wrong_setting_spoils_no_other(file):
    file.write_text('them = "nord"\ntheme = 3\nkeyset = "emacs"\nrenderer = "ascii"\n')
    settings = Settings()
    assert (settings.one_of("renderer", ["ascii"]), settings.keyset().name) == ("ascii", "default")
    causes = "did you mean 'theme'", "in quotes", "unknown keyset 'emacs'"
    assert all(cause in line for cause, line in zip(causes, settings.problems, strict=True))


@pytest.mark.parametrize(
    ("saved", "asked", "env", "theme"),
    [
        ("nord", "auto", {}, "nord"),
        ("nord", "dark", {}, "nord"),
        ("nord", "light", {}, "light"),
        ("auto", "auto", {"COLORFGBG": "0;15"}, "light"),
        ("dark", "auto", {"COLORFGBG": "0;15"}, "dark"),
        ("solarized-light", "auto", {"NO_COLOR": "1"}, "light"),
    ],
)
def test_which_theme_an_app_starts_with(file, monkeypatch, saved, asked, env, theme):
    file.write_text(f'theme = "{saved}"')
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    app = TerminalApp(RenderOptions(theme=asked))
    assert (app.theme, app.settings.problems) == (theme, [])


class Listening(Screen):
    """A screen that keeps what the app tells it."""

    def set_render_options(self, options):
        self.options = options

    def set_keyset(self, keyset):
        self.keyset = keyset


async def test_the_palette_changes_the_open_screen_and_the_next_start(file):
    app, screen = TerminalApp(), Listening()
    app.keyset = app.settings.keyset()
    async with app.run_test() as pilot:
        await app.push_screen(screen)
        await choose_command(pilot, "Theme", "solarized-light")
        app.choose_renderer("ascii")
        app.choose_keyset("vi")
    assert (screen.options.theme, screen.options.renderer) == ("light", "ascii")
    assert "ACCENT" in dict(screen.options.text_colors) and screen.keyset.name == "vi"
    again = TerminalApp()
    assert (again.render_options, again.settings.keyset()) == (screen.options, screen.keyset)
    assert TerminalApp(RenderOptions("blocks")).render_options.renderer == "blocks"
