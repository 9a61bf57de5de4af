"""Runs the reports over a finished result."""

from tests.report.sample import FakeRun
from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter


async def report(result, happenings=(), **outputs):
    async with OutputWriter(OutputOptions(**outputs)) as reports:
        async with reports.live(FakeRun(result)):
            for event in happenings:
                reports.event(event)
        reports.finish(result)
