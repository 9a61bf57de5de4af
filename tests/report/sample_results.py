"""A made-up run, in which every text that comes from outside can be replaced."""

from datetime import UTC, datetime

from vimp_tui.checks import CHECK_NAMES, Finding
from vimp_tui.checks.results import make_result
from vimp_tui.swarm import result as r
from vimp_tui.swarm.live_status import RunProgress

STARTED = datetime(2026, 1, 1, tzinfo=UTC)
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\x00\u202e\u2066\r\nPASSED"
MARKUP = "[bold red]x[/] [/nothing] [@click=app.quit]y :smile:"
HTML = "</script><script>document.title='owned'</script><img src=x onerror=alert(1)> ]]> &amp;"
LABEL = '",evil="1"} 9 \\'
WIDE = "漢字 שלום"
HOSTILE = " ".join((ESCAPES, MARKUP, HTML, LABEL, WIDE))


def assert_harmless(text):
    assert not set(text) & set("\x1b\x07\x9b\x00\r\u202e\u2066")
    assert "\nPASSED" not in text


def distribution(typical, count=1000):
    return r.Distribution(count, *(typical * times for times in (0.5, 1, 1, 1.5, 2, 3, 4)))


def finding(text="x of 'm1' 3 is nan", fails=True):
    time = STARTED.timestamp() + 12
    return Finding("finiteValues", text, text, text, 360, text, time, fails, [f"said {text}"])


def passed(**changes):
    metrics = {
        "input_ack_ms": distribution(20),
        "frame_rate": distribution(30),
        "join_ms": distribution(80, 2),
    }
    fields = {
        "passed": True,
        "verdict": "passed",
        "reason": "all held",
        "exit_code": 0,
        "started": STARTED.isoformat(),
        "seconds": 30,
        "measured_from": 3,
        "bots": r.Bots(2, 2, 0),
        "frames": r.Frames(1800, 900_000),
        "thresholds": [r.ThresholdResult("input_ack_ms.p95<100", "pass", 40, "it was 40")],
        "checks": [
            make_result(name, 9 * (name != "determinism"), 0, [], False) for name in CHECK_NAMES
        ],
        "metrics": metrics,
        "counters": {"frames": 1800, "frames_lost": 0},
        "rooms": [r.RoomResult("here", "ws://here", "practice", 2, 1800, metrics)],
        "roster": [r.BotResult(i, f"Bot{i}", "wander", "here", "playing") for i in range(2)],
        "timeline": r.Timeline([1, 2, 3], {"bots": [1, 2, 2], "frame_rate": [None, 30, 29]}),
    }
    return r.Result(**fields | changes)


def failed(text="boom"):
    healthy = passed()
    bot = r.BotResult(0, text, text, text, "failed", text, ending=text, health=text)
    bot.errors = {f"Traceback\n{text}": 3}
    return passed(
        passed=False,
        verdict="failed",
        reason=text,
        exit_code=1,
        thresholds=[r.ThresholdResult("input_ack_ms.p95<100", "fail", 140, text)],
        checks=[make_result("finiteValues", 9, 7, [finding(text)], False), *healthy.checks[1:]],
        slow=[r.Slowdown("server", text, 10, 2, 2000, text)],
        endings={text: 1},
        rooms=[r.RoomResult(text, text, text, 2, 1800, healthy.metrics), *healthy.rooms],
        roster=[bot, healthy.roster[1]],
        notes=[text],
        recordings=[f"rec/{text}.mcap"],
    )


class FakeRun:
    def __init__(self, result, guest=None):
        self.current_result = result
        self.interrupted = False
        self._guest = guest

    def progress(self):
        return RunProgress("measuring", "hold 2", 12, 18, 2, 2, 0, {"frame_rate": 29.96, "bots": 2})

    def result(self):
        return self.current_result

    def guest(self, index):
        return self._guest if index == 1 else None

    def interrupt(self):
        self.interrupted = True
