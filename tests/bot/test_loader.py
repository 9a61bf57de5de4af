"""Loading a bot from a name, a file or a class, and refusing a wrong one."""

import pytest

from vimp_tui import UsageError
from vimp_tui.bot import BotDriver, load_bot, shipped_bots

HEAD = "from vimp_tui import Bot, Script\n"
GOOD = HEAD + "class Mine(Bot):\n    pace: float = 1\n"


@pytest.fixture
def load(tmp_path):
    def load(text, options=None, suffix=""):
        (tmp_path / "mine.py").write_bytes(text.encode())
        return load_bot(f"mine.py{suffix}", options, base=tmp_path)

    return load


def test_all_the_shipped_bots_load_by_name():
    names = {"idle", "wander", "hunter", "forager", "spectator", "chatter", "churner", "monkey"}
    assert names <= shipped_bots().keys()
    assert [BotDriver(load_bot(name)).factory.name for name in names] == list(names)


def test_options_are_checked_and_set_before_init(load):
    text = GOOD + "    def init(self):\n        self.seen = self.pace, self.seed, self.index\n"
    factory = load(text, {"pace": 3, "rate": 20, "team": "red"})
    driver = BotDriver(load_bot(factory.source, factory.options), seed=7, index=2)
    assert (driver.bot.seen, driver.rate, driver.bot.team) == ((3, 7, 2), 20, "red")


def test_bots_do_not_share_an_options_value(load):
    factory = load(HEAD + "class Mine(Bot):\n    stops: list[int] = []\n", {"stops": [1]})
    first, second = BotDriver(factory).bot, BotDriver(factory).bot
    first.stops.pop()
    assert second.stops == [1]


def test_a_file_saved_on_windows_loads(load):
    assert load("\ufeff" + GOOD.replace("\n", "\r\n")).kind.pace == 1


def test_a_base_class_is_not_a_second_bot_and_a_class_can_be_named(load):
    text = GOOD + "class Fast(Mine):\n    pace = 2\n"
    assert load(text).kind.pace == 2
    assert load(text, suffix=":Mine").kind.pace == 1


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (HEAD + "class Mine(Bot)\n", None, r"mine\.py:2: SyntaxError"),
        (HEAD + "\nimport nothing_of_the_kind\n", None, r"mine\.py:3: ModuleNotFoundError"),
        (HEAD + "import json\njson.loads('{')\n", None, r"mine\.py:3: .*JSONDecodeError"),
        ("raise SystemExit(0)", None, r"mine\.py:1: SystemExit"),
        ("x = 1\0", None, "cannot load the bot"),
        (HEAD, None, "has no bot"),
        (GOOD + "class Other(Bot): pass\n", None, r"several bots \(Mine, Other\)"),
        (GOOD + "    async def tick(self, frame, act): pass\n", None, r"py:4: `tick` cannot wait"),
        (GOOD + "    def tick(self, frame): pass\n", None, r"py:4: `tick` must take"),
        (GOOD + "    async def run(self): pass\n", None, "derive it from vimp_tui.Script"),
        (HEAD + "class Mine(Script):\n    def run(self): pass\n", None, "must be an `async def`"),
        (HEAD + "class Mine(Script):\n    async def go(self): pass\n", None, "with no `run`"),
        (GOOD + "    def init(self):\n        self.rate = 0\n", None, "`rate` must be above 0"),
        (GOOD + "    def __init__(self):\n        assert 1 == 2\n", None, "py:5: .*assert 1 == 2"),
        (GOOD + "    def init(self):\n        raise BaseException('no')\n", None, "py:5: Base"),
        (GOOD + "    def on_tick(self, frame, act): pass\n", None, "py:4: `on_tick` would never"),
        (GOOD + "    rate = 0\n", None, "option 'rate'"),
        (GOOD + "    def init(self):\n        1 / 0\n", None, r"mine\.py:5: ZeroDivisionError"),
        (GOOD, {"pase": 2}, "did you mean 'pace'"),
        (GOOD, {"pace": "fast"}, "option 'pace': Expected `float`"),
        (GOOD, {"rate": 1000}, "option 'rate'"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, text, options, words):
    with pytest.raises(UsageError, match=words):
        BotDriver(load(text, options))


@pytest.mark.parametrize(
    ("name", "words"), [("huntr", "did you mean 'hunter'"), ("absent.py", "cannot read absent.py")]
)
def test_an_unknown_bot(name, words):
    with pytest.raises(UsageError, match=words):
        load_bot(name)
