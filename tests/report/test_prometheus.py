"""The metrics for Prometheus, scraped and parsed as it would."""

import socket

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.report.sample_results import (
    LABEL,
    FakeRun,
    assert_harmless,
    failed,
)
from vimp_tui.errors import UsageError
from vimp_tui.report.prometheus import serve_metrics


async def scrape(run):
    async with serve_metrics(0, lambda: run) as url, aiohttp.ClientSession() as session:
        assert url.startswith("http://127.0.0.1:")
        text = await (await session.get(url)).text()
    assert_harmless(text)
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
        await serve_metrics(taken.getsockname()[1], lambda: None).__aenter__()
