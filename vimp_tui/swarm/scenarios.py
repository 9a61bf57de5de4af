"""Makes the scenarios of a finished run's captures."""

import asyncio
from pathlib import Path

from vimp_tui.errors import VimpError
from vimp_tui.swarm.result import Result

# Fitting scenarios to their frames gets a quarter of the run's time, within these bounds.
BUDGET_S = (3, 60)


async def add_scenarios(result: Result) -> None:
    """Adds each scenario to the result. One that cannot be made does not change the verdict."""
    from vimp_tui.recording.scenario import export_beside

    captures = [Path(path) for path in result.recordings]
    least, most = BUDGET_S
    budget = least if result.verdict == "interrupted" else min(max(result.seconds / 4, least), most)
    for capture in captures:
        try:
            for each in await asyncio.to_thread(
                export_beside, capture, budget=budget / len(captures)
            ):
                result.recordings.append(str(each.path))
                result.notes.append(f"{each.path.name}: {each.summary}")
        except VimpError as error:
            result.notes.append(f"no scenario was made: {error}")
