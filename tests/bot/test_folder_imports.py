"""A bot imports the files beside it, and never another folder's."""

import json
import pickle
import sys

import pytest

from vimp_tui import UsageError
from vimp_tui.bot import BotDriver, load_bot

BOT = """
from vimp_tui import Bot
{top}
class Mine(Bot):
    def read(self):
        {body}
"""


@pytest.fixture
def make(tmp_path):
    def make(folder, top, body, files, name="bot.py"):
        for file, text in {**files, name: BOT.format(top=top, body=body)}.items():
            path = tmp_path / folder / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("FOLDER", repr(folder)))
        return BotDriver(load_bot(tmp_path / folder / name)).bot

    return make


HELPER = {"helper.py": "NAME = FOLDER"}
PACKAGE = {"kit/__init__.py": "", "kit/parts.py": "from helper import NAME", **HELPER}


@pytest.mark.parametrize(
    ("top", "body", "files"),
    [
        ("import helper", "return helper.NAME", HELPER),
        ("from helper import *", "return NAME", HELPER),
        ("from . import helper", "return helper.NAME", HELPER),
        ("", "import helper; return helper.NAME", HELPER),
        ("import importlib.util", "return importlib.import_module('helper').NAME", HELPER),
        ("import kit.parts", "return kit.parts.NAME", PACKAGE),
        ("import kit.parts as parts", "return parts.NAME", PACKAGE),
        ("", "from kit import parts; return parts.NAME", PACKAGE),
        ("from kit.parts import NAME", "return NAME", {"kit/parts.py": "NAME = FOLDER"}),
        (
            "import a",
            "return a.f()",
            {"a.py": "def f(): import helper; return helper.NAME", **HELPER},
        ),
        ("import json", "return json.NAME", {"json.py": "NAME = FOLDER"}),
    ],
)
def test_two_folders_each_have_their_own(make, top, body, files):
    path = list(sys.path)
    first, second = make("red", top, body, files), make("blue", top, body, files)
    assert [first.read(), second.read(), first.read()] == ["red", "blue", "red"]
    assert (sys.path, sys.modules["json"]) == (path, json)


def test_a_bot_does_not_find_another_folders_helper(make):
    make("red", "import helper", "pass", HELPER)
    with pytest.raises(UsageError, match="No module named 'helper'"):
        make("blue", "import helper", "pass", {})


def test_bots_of_one_folder_share_a_helper(make):
    bots = [
        make("red", "import helper", "return helper", HELPER, name) for name in ("a.py", "b.py")
    ]
    assert bots[0].read() is bots[1].read()


def test_neither_a_data_folder_nor_the_bots_own_name_hides_a_library(make):
    top, body = "import json, colorsys", "return json, colorsys.rgb_to_hsv(0, 0, 0)"
    assert make("red", top, body, {"json/a.txt": ""}, "colorsys.py").read() == (json, (0, 0, 0))


def test_a_helper_that_the_program_has_imported_is_not_run_twice(make, tmp_path, monkeypatch):
    bot = make("red", "", "import shared_with_tests as it; return it", {"shared_with_tests.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "red")
    module = __import__("shared_with_tests")
    assert bot.read() is module
    del sys.modules["shared_with_tests"]


def test_a_helpers_classes_pickle(make):
    files = {"model.py": "class Model: name = FOLDER"}
    body = "return pickle.loads(b'cmodel\\nModel\\n.')()"
    bots = [make(folder, "import pickle", body, files) for folder in ("red", "blue")]
    assert [pickle.loads(pickle.dumps(bot.read())).name for bot in bots] == ["red", "blue"]
    del sys.modules["model"]


def test_an_error_in_a_helper_is_placed_there(make):
    with pytest.raises(UsageError, match=r"helper\.py:2: ZeroDivisionError"):
        make("red", "import helper", "pass", {"helper.py": "\n1 / 0"})
