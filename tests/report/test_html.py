"""The HTML report, read back as a browser would parse it."""

import json
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from tests.report.sample_results import HOSTILE, HTML, assert_harmless, failed, passed
from vimp_tui.report.baseline import compare
from vimp_tui.report.html import html_report
from vimp_tui.swarm.result import Bots, Frames, Result, Timeline


class Page(HTMLParser):
    def __init__(self, result, comparison=None, folder=Path()):
        super().__init__()
        self.tags, self.links, self.scripts, self.text = Counter(), [], [], ""
        self.feed(html_report(result, comparison, folder))

    def handle_starttag(self, tag, attributes):
        self.tags[tag, *(name for name, _ in attributes)] += 1
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)
        elif self.cdata_elem != "style":
            self.text += data

    @property
    def figures(self):
        return json.loads(self.scripts[0])


def test_the_report_holds_all_that_it_needs_and_charts_the_timeline():
    page = Page(passed())
    assert page.links == [] and "plotly.js" in page.scripts[1][:100]
    bots, rate = page.figures
    assert bots["data"][0]["x"] == [1000, 2000, 3000]
    assert rate["data"][0]["y"] == [None, 30, 29]
    assert "What failed" not in page.text


def test_a_failure_is_told_and_marked_on_the_charts():
    page = Page(failed(), compare(passed(), failed()))
    assert "At 0:12 · room boom · bot boom · seq 360 · value boom" in " ".join(page.text.split())
    assert "pass → fail" in page.text
    marks = [(mark["x0"], mark["x1"]) for mark in page.figures[0]["layout"]["shapes"]]
    assert marks == [(0, 3000), (10_000, 12_000), (12_000, 12_000)]


def test_recordings_are_linked_from_where_the_report_lies():
    result = passed(recordings=["out/rec/a #1.mcap", "out/html/javascript:x"])
    page = Page(result, folder=Path("out/html"))
    assert page.links == ["./../rec/a%20%231.mcap", "./javascript%3Ax"]


def test_hostile_text_adds_no_tag_and_reaches_no_chart():
    hostile, harmless = failed(HOSTILE), failed("a\nb")
    page = Page(hostile, compare(hostile, passed()))
    assert page.tags == Page(harmless, compare(harmless, passed())).tags
    assert page.figures == Page(harmless).figures
    assert HTML in page.text
    assert_harmless(page.text.replace("\nPASSED", ""))  # a traceback keeps its lines


def test_a_run_that_reached_nothing_has_a_small_report():
    result = Result(
        passed=False,
        verdict="unreachable",
        reason="nobody answers",
        started=passed().started,
        bots=Bots(),
        frames=Frames(),
        timeline=Timeline(),
    )
    assert "nobody answers" in Page(result).text
    assert len(html_report(result, None, Path())) < 20_000
