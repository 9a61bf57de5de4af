"""The run's metrics for Prometheus to scrape, on loopback."""

import contextlib
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from vimp_tui.errors import UsageError
from vimp_tui.swarm.live_status import RunStatus
from vimp_tui.swarm.metrics.definitions import EMITTED, METRICS, SERIES
from vimp_tui.swarm.result import Result
from vimp_tui.text import sanitize

HOST = "127.0.0.1"
QUANTILES = {"0": "min", "0.5": "p50", "0.9": "p90", "0.95": "p95", "0.99": "p99", "1": "max"}


@contextlib.asynccontextmanager
async def serve_metrics(port: int, run: Callable[[], RunStatus | None]) -> AsyncIterator[str]:
    """Serves the metrics, and gives their URL. It uses the event loop, as `RunStatus` requires."""

    async def scrape(request: web.Request) -> web.Response:
        status = run()
        body = generate_latest(_Collector(status)) if status else b""
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.router.add_get("/metrics", scrape)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except (OSError, OverflowError) as error:
            why = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
            raise UsageError(
                f"cannot serve metrics on port {port}: {why}; give --prometheus another, or 0"
            ) from error
        yield f"http://{HOST}:{runner.addresses[0][1]}/metrics"
    finally:
        await runner.cleanup()


class _Collector(Collector):
    """A run's current figures, as Prometheus' client library asks for them."""

    def __init__(self, run: RunStatus) -> None:
        self._run = run

    def collect(self) -> Iterator[Metric]:
        result, progress = self._run.result(), self._run.progress()
        yield GaugeMetricFamily("vimp_bots_wanted", "bots that the plan wants now", progress.wanted)
        states = Counter[str](bot.state for bot in result.roster)
        yield _with_samples(GaugeMetricFamily("vimp_bots", "bots by state"), "state", states)
        for name, value in progress.latest_values.items():
            series = SERIES[name]
            about = f"{series.text}, in the last second ({series.unit})"
            yield GaugeMetricFamily(f"vimp_now_{name}", about, value)
        for name, count in result.counters.items():
            # What bots emit is a histogram too, and two families cannot share a name.
            suffix = "_events" if name.startswith(EMITTED) else ""
            yield CounterMetricFamily(_family_name(name + suffix), METRICS[name].text, count)
        endings = CounterMetricFamily("vimp_endings", "kicks, drops and failed joins by cause")
        yield _with_samples(endings, "cause", result.endings)
        yield from _summaries(result)
        for what, outcomes in (("check", result.checks), ("threshold", result.thresholds)):
            family = GaugeMetricFamily(f"vimp_{what}_failed", f"1 for a {what} that has failed")
            yield _with_samples(
                family, what, {each.name: each.status == "fail" for each in outcomes}
            )


def _family_name(metric: str) -> str:
    """Prometheus takes only ASCII, and a bot may emit any name."""
    return "vimp_" + metric.encode("ascii", "backslashreplace").decode().replace("\\", "_")


def _with_samples(family: Metric, label: str, values: Mapping[str, float]) -> Metric:
    name = f"{family.name}_total" if family.type == "counter" else family.name
    for key, value in values.items():
        family.add_sample(name, {label: sanitize(key, 200)}, value)
    return family


def _summaries(result: Result) -> Iterator[Metric]:
    """Each histogram by room, since the warm-up. What belongs to no room has an empty label."""
    for name, overall in result.metrics.items():
        family = Metric(_family_name(name), METRICS[name].text, "summary")
        rooms = {room.name: room.metrics[name] for room in result.rooms if name in room.metrics}
        for room, values in (rooms or {"": overall}).items():
            labels = {"room": sanitize(room, 200)}
            for quantile, figure in QUANTILES.items():
                family.add_sample(
                    family.name, labels | {"quantile": quantile}, getattr(values, figure)
                )
            family.add_sample(f"{family.name}_count", labels, values.count)
            family.add_sample(f"{family.name}_sum", labels, values.count * values.mean)
        yield family
