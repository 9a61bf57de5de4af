"""Passes a finished result, and events before it, to the outputs of the `swarm` command."""

from tests.report.sample_results import FakeRun
from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter


async def report(result, run_events=(), **outputs):
    async with OutputWriter(OutputOptions(**outputs)) as writer:
        async with writer.live(FakeRun(result)):
            for event in run_events:
                writer.event(event)
        writer.finish(result)
