"""What CI servers and Prometheus read, read back as they would."""

import socket
from xml.etree import ElementTree

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.report.sample import HOSTILE, HTML, LABEL, FakeRun, assert_tame, failed, passed
from vimp_tui.errors import UsageError
from vimp_tui.report.junit import junit_report
from vimp_tui.report.prometheus import serving


def test_junit_has_a_case_for_each_check_and_threshold():
    root = ElementTree.fromstring(junit_report(failed()))
    counts = [root.get(each) for each in ("tests", "failures", "errors", "skipped")]
    assert counts == ["22", "3", "0", None]  # Jenkins' xUnit schema has `skipped` only on a suite
    assert [suite.get("skipped") for suite in root] == ["0", "0", "1"]
    failure = root.find(".//testcase[@name='finiteValues']/failure")
    assert failure.get("message") == "boom"
    assert failure.text == "boom\n  room boom, bot boom, seq 360, value boom\n  said boom"
    assert "vimp-sim" in root.find(".//testcase[@name='determinism']/skipped").get("message")


@pytest.mark.parametrize("verdict", ["unreachable", "inconclusive", "interrupted"])
def test_junit_is_not_green_for_a_run_that_did_not_pass(verdict):
    root = ElementTree.fromstring(junit_report(passed(passed=False, verdict=verdict)))
    assert root.find(".//testcase[@name='verdict']/error").get("type") == verdict


def test_hostile_text_stays_text_in_junit():
    root = ElementTree.fromstring(junit_report(failed(HOSTILE + "\ud800\uffff")).encode())
    assert_tame("".join(root.itertext()))
    assert HTML in root.find(".//testcase[@name='finiteValues']/failure").text
    assert root.find(".//script") is None


async def scrape(run):
    async with serving(0, lambda: run) as url, aiohttp.ClientSession() as session:
        assert url.startswith("http://127.0.0.1:")
        text = await (await session.get(url)).text()
    assert_tame(text)
    return [each for family in text_string_to_metric_families(text) for each in family.samples]


async def test_prometheus_gets_the_run_as_it_stands():
    values = {
        (each.name, *each.labels.values()): each.value for each in await scrape(FakeRun(failed()))
    }
    assert values["vimp_bots", "playing"] == values["vimp_bots", "failed"] == 1
    assert values["vimp_now_frame_rate",] == 29.96
    assert values["vimp_frames_total",] == 1800
    assert values["vimp_endings_total", "boom"] == 1
    assert values["vimp_input_ack_ms", "0.95", "here"] == 40
    assert values["vimp_input_ack_ms_count", "here"] == 1000
    assert values["vimp_check_failed", "finiteValues"] == 1
    assert values["vimp_check_failed", "sameFrame"] == 0
    assert values["vimp_threshold_failed", "input_ack_ms.p95<100"] == 1
    assert await scrape(None) == []


async def test_hostile_text_stays_one_label():
    samples = await scrape(FakeRun(failed(f"\x1b[2J\n{LABEL}")))
    assert {label for each in samples for label in each.labels} == {
        *("state", "cause", "room", "quantile", "check", "threshold")
    }
    assert any(each.labels.get("room", "").endswith(LABEL) for each in samples)


async def test_a_port_that_is_taken_is_refused_with_the_way_out():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(UsageError, match="another"),
    ):
        await serving(taken.getsockname()[1], lambda: None).__aenter__()
