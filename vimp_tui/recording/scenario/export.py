"""From a capture to scenarios."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vimp_tui.recording.scenario.document import SUFFIX, write_scenario
from vimp_tui.recording.scenario.draft import Draft
from vimp_tui.recording.scenario.reading import Reader
from vimp_tui.recording.tape import Tape

# A short budget costs accuracy. Only a capture that takes longer than this to read loses its end.
READING_S = 10


@dataclass(frozen=True)
class Exported:
    path: Path
    summary: str
    meta: dict[str, Any]


def drafts(tape: Tape, seed: int | None = None, budget: float = math.inf) -> Iterator[Draft]:
    """Each stretch, fitted. The fit gets `budget` seconds of processor time in all."""
    reader = Reader(tape, time.thread_time() + max(budget, READING_S))
    deadline = time.thread_time() + budget
    for index, stretch in enumerate(reader.stretches):
        draft = Draft(stretch, seed)
        left = len(reader.stretches) - index
        if reader.cut_at is not None and left == 1:
            draft.notes.append(f"only the capture's first {reader.cut_at:.0f} s were read")
        draft.fit(time.thread_time() + (deadline - time.thread_time()) / left)
        yield draft


def save(draft: Draft, first: Path, index: int, capture: Path) -> Exported:
    """The second scenario of a capture is NAME.2.scenario.json, and so on."""
    suffix = SUFFIX if first.name.endswith(SUFFIX) else first.suffix
    path = first.with_name(f"{first.name.removesuffix(suffix)}.{index + 1}{suffix}")
    meta = {"capture": capture.name, "part": index + 1} | draft.meta()
    write_scenario(path if index else first, draft.scenario() | {"meta": meta})
    return Exported(path if index else first, draft.summary(), meta)


def export_beside(capture: Path, seed: int | None = None, budget: float = 5) -> list[Exported]:
    """Writes a capture's scenarios beside it, with a fit of at most `budget` seconds. Blocks."""
    first = capture.with_suffix(SUFFIX)
    fitted = drafts(Tape(capture), seed, budget)
    return [save(draft, first, index, capture) for index, draft in enumerate(fitted)]
